"""What a passage holds in any of these formats: text, and codes that stand for the file's own markup."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any, Literal

from hexapla.localisation.directives import StringFormat
from hexapla.localisation.document import UnitError
from hexapla.text.codes.masking import Code, Content, joined, plain
from hexapla.text.codes.patterns import ICU_CHOICE, PLAIN_TEXT

PROSE = StringFormat(PLAIN_TEXT, None)
Role = Literal["alone", "open", "close"]
_SPACE = re.compile(r"[ \t\n\f\r](?:[ \t\n\f\r]+|(?<! ))")
_CONTROL = re.compile("[\x00-\x08\x0b\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class NativeMarkup(str):
    """A code's native. As a string it reads the same in a source and its translation, so it has no alt text."""

    __slots__ = ("held", "is_link")
    held: Any  # what the format needs to write it
    is_link: bool


class Extracted(list[str | Code]):
    """A passage's content that knows how its file spelt it, so that an earlier translation is kept to the letter."""

    __slots__ = ("origin",)

    def __init__(self, content: Iterable[str | Code], origin: Any) -> None:
        super().__init__(content)
        self.origin = origin


def code_of(
    name: str, held: Any, role: Role = "alone", key: str = "", *, ordered: bool = False, is_link: bool = False
) -> Code:
    """An ICU message in a code span is respelt, or its whole passage would be read as one."""
    native = NativeMarkup(ICU_CHOICE.sub(r"{\1 \2", name) if "{" in name else name)
    native.held, native.is_link = held, is_link
    return Code(native, key or name, role, ordered)


def codes_in(content: Content) -> list[Code]:
    return [part for part in content if isinstance(part, Code)]


def has_text(content: Content) -> bool:
    for part in content:  # noqa: SIM110  # quicker than any()
        if isinstance(part, str) and part.strip():
            return True
    return False


def collapsed(parts: Content) -> Content:
    """On one line, with single spaces and none at its ends. A no-break space is text."""
    if len(parts) == 1 and isinstance(text := parts[0], str) and text.isprintable() and "  " not in text:
        return [text] if (text := text.strip(" ")) else []
    content: Content = [
        _SPACE.sub(" ", part) if isinstance(part, str) and ("  " in part or not part.isprintable()) else part
        for part in (joined(parts) if len(parts) > 1 else parts)
    ]
    if content and isinstance(first := content[0], str):
        content[0] = first.lstrip(" ")
    if content and isinstance(last := content[-1], str):
        content[-1] = last.rstrip(" ")
    return list(filter(None, content))


def as_markup_and_text(content: Content, source: Content) -> Content:
    """A placeholder that masking found is text again. A memory's plain text gets the source's codes back."""
    if isinstance(content, Extracted):
        return content
    parts = [
        part if isinstance(part, str) or isinstance(part.native, NativeMarkup) else part.native for part in content
    ]
    parts = content if parts == content else joined(parts)
    if len(parts) == 1 < len(source) and isinstance(parts[0], str):
        return _with_codes(parts[0], codes_in(source)) or parts
    return parts


def _with_codes(text: str, codes: list[Code]) -> Content | None:
    free: dict[str, deque[Code]] = defaultdict(deque)
    for code in codes:
        free[code.native].append(code)
    parts = re.split(f"({'|'.join(map(re.escape, sorted(free, key=len, reverse=True)))})", text)
    if sorted(parts[1::2]) != sorted(code.native for code in codes):
        return None
    return joined(free[part].popleft() if at % 2 else part for at, part in enumerate(parts))


def twins_of(content: Content, source: Content) -> dict[Code, Code]:
    """For each code of a passage from another file, the source's code that it stands for, if there is one."""
    free: dict[tuple[str, str], deque[Code]] = defaultdict(deque)
    for code in codes_in(source):
        free[code.key, code.role].append(code)
    return {code: own.popleft() for code in codes_in(content) if (own := free.get((code.key, code.role)))}


def check_content(content: Content, source: Content) -> None:
    """What no such format can hold, or what would make the passage vanish from the translated file."""
    if isinstance(content, Extracted):
        return
    parts = as_markup_and_text(content, source)
    text = "".join([part for part in parts if isinstance(part, str)])
    if not text.strip():
        raise UnitError("its translation has no text")
    if not text.isprintable() and set(_CONTROL.findall(text)).difference(plain(source)):
        raise UnitError("its translation has a control character")
    if len(parts) > 4 and _nests_links(parts) and not _nests_links(source):
        raise UnitError("its translation puts a link inside a link")


def _nests_links(content: Content) -> bool:
    return "oo" in "".join([part.role[0] for part in content if isinstance(part, Code) and part.native.is_link])
