"""The last step before an engine, for files, requests and Python strings alike: what is not prose is hidden.

Unlike a file's own masking, it refuses no answer. Each comes back in the source's spelling, for the guards to judge.
"""

import re
from collections.abc import Iterator

from hexapla.core.segment import Markup
from hexapla.text.codes.accelerators import accelerator_in
from hexapla.text.codes.markup import MARKUP_TAG
from hexapla.text.codes.masking import VOID_TAG, Code, Content, Masked, placeholder_code
from hexapla.text.codes.patterns import (
    HIDDEN,
    ICU_CHOICE,
    LITERAL_HINT,
    PLAIN_TEXT,
    TYPED_ARGUMENT,
    VERBATIM,
    Custom,
    Syntax,
    choice_frames,
    custom_matches,
)

_LONE_APOSTROPHE = re.compile(r"(?<=\w)'\Z")
_Span = tuple[int, int, Code | None]  # with no code, it is shown as it is


class Protected:
    """A source as engines get it, and the way back. `custom` finds the user's own codes and names.

    `mark` is the one that the source's file uses for accelerators, if it has any.
    """

    __slots__ = ("_accelerator", "_is_icu", "_masked", "kept", "markup", "text")

    def __init__(self, source: str, markup: Markup, custom: Custom = (), mark: str = "") -> None:
        source = source.strip()
        is_own = any("&" in found[0] or "_" in found[0] for found in custom_matches(custom, source))
        self._accelerator = (
            None if is_own or markup == "html" else accelerator_in(source, mark, escaped=markup == "xml")
        )
        self._is_icu = markup == "text" and bool(TYPED_ARGUMENT.search(source) or ICU_CHOICE.search(source))
        self.text = self._accelerator.removed(source) if self._accelerator else source
        content = _cut(self.text, markup, custom)
        codes = [part for part in content if isinstance(part, Code) and not VOID_TAG.fullmatch(part.native)]
        self.kept = tuple(code.native for code in codes if code.key in ("literal", "link"))
        self._masked = Masked(content, VERBATIM._replace(numbered=True, is_markup=markup != "text")) if codes else None
        self.markup: Markup = "xml" if codes and markup == "text" else markup
        self.text = self._masked.text if self._masked else self.text

    def restore(self, answer: str) -> str:
        texts, codes = self._masked.split(answer) if self._masked else ([answer], [])
        texts = self._accelerator.added(texts) if self._accelerator else texts
        if self._is_icu:  # where d'{name} would start a quotation
            texts = [_LONE_APOSTROPHE.sub("''", text) for text in texts[:-1]] + texts[-1:]
        return "".join(text + code for text, code in zip(texts, [*codes, ""], strict=True))


def _cut(text: str, markup: Markup, custom: Custom) -> Content:
    """Where spans overlap, the first wins, and then the longest."""
    content, at = Content(), 0
    for start, end, code in sorted(_spans(text, markup, custom), key=lambda span: (span[0], -span[1])):
        if at <= start < end:
            content += text[at:start], code or text[start:end]
            at = end
    return [*content, text[at:]]


def _spans(text: str, markup: Markup, custom: Custom) -> Iterator[_Span]:
    for tag in MARKUP_TAG.finditer(text) if markup != "text" else ():
        yield *tag.span(), Code(tag[0], "") if VOID_TAG.fullmatch(tag[0]) else None  # its number may be needed
    for start, end in choice_frames(text):
        yield start, end, Code(text[start:end], "")
    for found in (Syntax() if markup == "text" else PLAIN_TEXT).matches(text):
        yield *found.span(), placeholder_code(found[0])
    for found in HIDDEN.finditer(text) if LITERAL_HINT.search(text) else ():
        if found[0].endswith("[") or found[0].startswith("]"):
            yield *found.span(), Code(found[0], "link", "close" if found[0][0] == "]" else "open")
        else:
            yield *found.span(), Code(found[0], "literal")
    for found in custom_matches(custom, text):
        yield *found.span(), Code(found[0], "literal")
