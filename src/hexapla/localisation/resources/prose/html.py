"""HTML pages and fragments. A passage is the text and inline elements between two tags of blocks."""

import re
from collections import defaultdict
from collections.abc import Iterable
from html import unescape

import webencodings

from hexapla.localisation.resources.prose.content import code_of
from hexapla.localisation.resources.prose.html_tags import (
    ATTRIBUTES,
    TAG,
    TEMPLATE,
    HtmlTag,
    InlineTags,
    tag_of,
    template,
    writer,
)
from hexapla.localisation.resources.prose.spans import Edit, SpannedFile, TextSpan, if_language
from hexapla.localisation.resources.saved import Saved, text_of
from hexapla.text.codes.masking import Content

_OPAQUE = ("script", "style", "textarea", "iframe", "xmp", "noembed", "noframes")  # they hold neither tags nor prose
_TOKEN = re.compile(
    rf"(?=[<{{])(?:{TAG.pattern}|(?P<template>{TEMPLATE}|<\?(?:php|=).*?(?:\?>|\Z))"
    r"|<!--(?:-?>|.*?(?:--!?>|\Z))|<!\[CDATA\[.*?(?:\]\]>|\Z)|<[!?/][^>]*+>?)",
    re.DOTALL,
)
_INLINE = frozenset(
    "a abbr acronym b bdi bdo big br cite code data del dfn em font i img input ins kbd mark math nobr q rb rp rt ruby"  # noqa: SIM905
    " s samp small span strike strong sub sup svg time tt u var wbr".split()
)
_BLOCKS = (
    "address article aside blockquote div dl fieldset figure footer form h1 h2 h3 h4 h5 h6 header hr main nav ol p"
)
# The elements whose end tag may be left out before each start tag.
_ENDS = {
    **dict.fromkeys((*_BLOCKS.split(), "pre", "section", "table", "ul"), ("p",)),
    **dict.fromkeys(("dd", "dt"), ("p", "dd", "dt")),
    **dict.fromkeys(("td", "th"), ("p", "td", "th")),
    **dict.fromkeys(("tbody", "tfoot"), ("p", "td", "th", "tr", "thead", "tbody")),
    "tr": ("p", "td", "th", "tr"),
    "li": ("p", "li"),
    "option": ("option",),
    "body": ("head",),
}
_LANGUAGE = re.compile(rf"""(?i)<html(?=\s)(?={ATTRIBUTES}>)[^>]*?\slang\s*=\s*["']?([\w-]+)""")
_CHARSET = re.compile(rb"""(?i)<meta\s[^>]*?charset\s*=\s*["']?([\w-]+)""")
_SPACES = " \t\n\f\r"
_HEAD = 4096  # characters in which a page declares itself


class Html(SpannedFile):
    def decoded(self, data: bytes) -> tuple[str, Saved]:
        """A page keeps the encoding that it declares. What that lacks is written as character references."""
        found = _CHARSET.search(data, 0, _HEAD)
        declared = webencodings.lookup(found[1].decode()) if found else None
        if not declared or declared.name.startswith(("utf", "replacement", "x-user")):
            return super().decoded(data)
        text, saved = text_of(data, self.path, declared.name)
        own = saved._replace(codec=declared.codec_info.name)
        return text, saved if saved.encoded(text) == data and not data.isascii() else own

    def edits(self, text: str) -> Iterable[Edit]:
        self.language = if_language(found[1]) if (found := _LANGUAGE.search(text, 0, _HEAD)) else None
        return HtmlReader(text).read(text)


class HtmlReader:
    """Remembers which elements are open, so that the HTML blocks of a Markdown file can be read one by one."""

    def __init__(self, text: str) -> None:
        self.keeps = False  # inside an element that is not translated
        self._text = text
        self._open: list[tuple[str, bool]] = []  # each with `keeps` as it was before
        self._counts: dict[str, int] = defaultdict(int)
        self._known: dict[str, HtmlTag] = {}

    def read(self, view: str, offset: int = 0, *, pin_first: bool = False) -> list[Edit]:
        """`view` is the text from `offset` on, or as long as that. A pinned tag is part of no passage."""
        self._view, self._offset = view, offset
        self._edits: list[Edit] = []
        self._parts: Content = []
        self._tags, self._start, self._kept_from, at = InlineTags(), 0, -1, 0
        while found := _TOKEN.search(view, at):
            if (text := view[at : found.start()]) and not self.keeps and (self._parts or text.strip(_SPACES)):
                self._parts.append(unescape(text))
            at = self._token(found, pin_first and not at)
        self._end_kept(len(view), False) if self.keeps else self._parts.append(unescape(view[at:]))
        self._flush(len(view), len(view))
        return self._edits

    def _token(self, found: re.Match[str], pinned: bool) -> int:
        start, end = found.span()
        if not found["name"]:
            if self.keeps:
                return end
            if pinned or not (found["template"] or found[0].startswith("<!--")) or self._has_own_line(start, end):
                self._flush(start, end)
            else:
                self._parts.append(template(self._raw(start, end)))
            return end
        tag = self._known.get(found[0]) or tag_of(found)
        if not tag.edits:
            self._known[found[0]] = tag
        if tag.name in _OPAQUE and not (tag.is_end or tag.is_empty):
            close = re.compile(rf"(?i)</{tag.name}(?=[\s/>])[^>]*>?|\Z").search(self._view, end)
            tag, end = tag._replace(is_empty=True), close.end() if close else end
        self._tag(tag, start, end, tag.name in _INLINE and not pinned and found[0][-1] == ">")
        return end

    def _has_own_line(self, start: int, end: int) -> bool:
        """And no text before it. Such a comment or statement is layout, and no part of a sentence."""
        return self._view[end : end + 1] in "\n" and not self._parts

    def _tag(self, tag: HtmlTag, start: int, end: int, is_inline: bool) -> None:
        kept = self.keeps
        ends_kept = self._close(tag.name) if tag.is_end else self._begin(tag)
        if kept and self.keeps:
            return
        if kept:
            self._end_kept(end if ends_kept else start, ends_kept)
        if ends_kept:
            return
        if is_inline and self.keeps and not tag.is_end:
            self._kept_from = start
        elif is_inline and not (kept or self.keeps):
            self._tags.add(self._parts, self._raw(start, end), tag)
        else:
            self._flush(start, end)
            for first, last, piece in tag.edits:
                self._edits.append((self._offset + start + first, self._offset + start + last, piece))

    def _begin(self, tag: HtmlTag) -> bool:
        for name in _ENDS.get(tag.name, ()):
            if self._open and self._open[-1][0] == name:
                self._close(name)
        if not tag.is_empty:
            self._open.append((tag.name, self.keeps))
            self._counts[tag.name] += 1
            self.keeps = self.keeps if tag.translate is None else not tag.translate
        return False

    def _close(self, name: str) -> bool:
        """Whether this is the end tag of an element that is kept."""
        while self._counts[name]:
            inside, (last, self.keeps) = self.keeps, self._open.pop()
            self._counts[last] -= 1
            if last == name:
                return inside and not self.keeps
        return False

    def _end_kept(self, end: int, is_closed: bool) -> None:
        if self._kept_from < 0:
            self._start = end
        elif not is_closed:  # words that were moved after it would be inside it
            self._flush(self._kept_from, end)
        else:
            self._parts.append(code_of(raw := self._raw(self._kept_from, end), [raw]))
        self._kept_from = -1

    def _flush(self, end: int, resume: int) -> None:
        if self._parts:
            view = self._view[self._start : end]
            if inner := view.strip(_SPACES):
                start = self._start + view.index(inner[0])
                span = TextSpan(self._raw(start, start + len(inner)), self._parts, writer())
                self._edits.append((self._offset + start, self._offset + start + len(inner), span))
                self._tags = InlineTags()
            self._parts = []
        self._start = resume

    def _raw(self, start: int, end: int) -> str:
        return self._text[self._offset + start : self._offset + end]
