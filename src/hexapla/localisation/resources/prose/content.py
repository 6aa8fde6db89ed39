"""What a passage holds in any of these formats: text, and codes that stand for the file's own markup."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any, Literal

from hexapla.localisation.directives import StringFormat
from hexapla.localisation.document import UnitError
from hexapla.text.codes.masking import Code, Content, is_blank, joined
from hexapla.text.codes.patterns import PLAIN_TEXT

PROSE = StringFormat(PLAIN_TEXT, None)
Role = Literal["alone", "open", "close"]
_SPACE = re.compile(r"[\t\n\f\r][ \t\n\f\r]*| [ \t\n\f\r]+")
_CONTROL = re.compile("[\x00-\x08\x0b\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class NativeMarkup(str):
    """A code's native. As a string it reads the same in a source and its translation, so it has no alt text."""

    held: Any  # what the format needs to write it
    is_link: bool = False


class Extracted(list[str | Code]):
    """A passage's content that knows how its file spelt it, so that an earlier translation is kept to the letter."""

    __slots__ = ("origin",)

    def __init__(self, content: Iterable[str | Code], origin: Any) -> None:
        super().__init__(content)
        self.origin = origin


def code_of(
    name: str, held: Any, role: Role = "alone", key: str = "", *, ordered: bool = False, is_link: bool = False
) -> Code:
    native = NativeMarkup(name)
    native.held, native.is_link = held, is_link
    return Code(native, key or name, role, ordered)


def codes_in(content: Content) -> list[Code]:
    return [part for part in content if isinstance(part, Code)]


def has_text(content: Content) -> bool:
    return any(isinstance(part, str) and not part.isspace() for part in content if part)


def collapsed(parts: Content) -> Content:
    """On one line, with single spaces and none at its ends. A no-break space is text."""
    content: Content = [_SPACE.sub(" ", part) if isinstance(part, str) else part for part in _joined(parts)]
    if content and isinstance(first := content[0], str):
        content[0] = first.lstrip(" ")
    if content and isinstance(last := content[-1], str):
        content[-1] = last.rstrip(" ")
    return list(filter(None, content))


def _joined(parts: Content) -> Content:
    return joined(parts) if len(parts) > 1 else parts


def as_markup_and_text(content: Content, source: Content) -> Content:
    """A placeholder that masking found is text again. A memory's plain text gets the source's codes back."""
    if isinstance(content, Extracted):
        return content
    parts = _joined([p if isinstance(p, str) or isinstance(p.native, NativeMarkup) else p.native for p in content])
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
    if is_blank(content) or not has_text(parts := as_markup_and_text(content, source)):
        raise UnitError("its translation has no text")
    if any(isinstance(part, str) and not part.isprintable() and _CONTROL.search(part) for part in parts):
        raise UnitError("its translation has a control character")
    if len(parts) > 4 and _nests_links(parts) and not _nests_links(source):
        raise UnitError("its translation puts a link inside a link")


def _nests_links(content: Content) -> bool:
    roles = "".join(code.role[0] for code in codes_in(content) if code.native.is_link)
    return "oo" in roles
