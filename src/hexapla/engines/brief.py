"""A text for a language model, with what a translator would be told about it."""

import html
import re
from functools import cached_property

from hexapla.core.segment import Context, Markup
from hexapla.text.codes.markup import MARKUP_TAG, tag_name
from hexapla.text.codes.masking import VOID_TAG
from hexapla.text.codes.patterns import PLACEHOLDER, Custom, custom_matches
from hexapla.text.codes.protection import Protected

Terms = tuple[tuple[str, str], ...]
GAP = "…"  # in context, where a code or hidden text stood
MASK = re.compile(r'</?[gx]\d+/?>|<img hexapla="\d+"/>')
MATCHES_SHOWN = 2
_VARIABLE = re.compile(r"%\S{1,40}|\{[^{}]{0,60}\}|#")
_WORD = re.compile(r"[^\W\d_]{3}")
_SERIAL = re.compile(r"[\da-f-]{8,}|[a-z]{,8}[\W_]?\d[\d\W_]*", re.IGNORECASE)  # a hash, or a number with a prefix
_LONGEST_KEY = 100


class Brief:
    """Context shows nothing that the text itself would hide. It is worked out only for a text that is to be sent."""

    def __init__(
        self, text: str, markup: Markup = "text", context: Context | None = None, terms: Terms = (), custom: Custom = ()
    ) -> None:
        self.text, self.markup, self.context, self.terms = text, markup, context or Context(), terms
        self.drafts: tuple[str, ...] = ()  # for a repair: earlier translations, each with its faults
        self._custom = custom

    def __len__(self) -> int:
        return len(self.text)

    def __str__(self) -> str:
        return self.text

    @cached_property
    def key(self) -> str:
        """Unless it tells nothing: a number, a hash, or what the text or the notes say already."""
        key = self.context.key.strip()
        if not _WORD.search(key) or _SERIAL.fullmatch(key) or key in self.context.notes.split("\n"):
            return ""
        for found in custom_matches(self._custom, key):
            key = key.replace(found[0], GAP)
        return "" if letters_of(key) == letters_of(self.text) else key[-_LONGEST_KEY:]

    @cached_property
    def placeholders(self) -> tuple[tuple[str, str], ...]:
        return tuple(pair for pair in self.context.placeholders if not custom_matches(self._custom, pair[1]))

    @cached_property
    def neighbours(self) -> tuple[str, str]:
        return self._as_prose(self.context.before), self._as_prose(self.context.after)

    @cached_property
    def matches(self) -> list[tuple[str, str]]:
        nearest = list(self.context.matches)[:MATCHES_SHOWN]
        return [(self._hidden(match.source), self._hidden(match.target)) for match in nearest]

    def _hidden(self, masked: str) -> str:
        markup: Markup = "xml" if MASK.search(masked) else "text"
        text = Protected(masked, markup, self._custom).text
        return VOID_TAG.sub(GAP, text) if markup == "xml" else MASK.sub(GAP, text)

    def _as_prose(self, text: str) -> str:
        if self.markup != "text":  # some tags hide what they hold, so they are read before they go
            text = html.unescape(MARKUP_TAG.sub(GAP, Protected(text, self.markup, self._custom).text))
        sent = Protected(text, "text", self._custom)
        return sent.text if sent.markup == "text" else html.unescape(MASK.sub(GAP, sent.text))


def placeholder_shown(code: str) -> str:
    """What may be told of a code: a variable, or a tag's name. An address or protected text stays hidden."""
    if tag := re.match(r"<[A-Za-z]", code) and not MASK.match(code) and MARKUP_TAG.match(code):
        return f"<{tag_name(tag[0])}>"
    is_variable = _VARIABLE.fullmatch(code) or (
        PLACEHOLDER.fullmatch(code) and code.startswith(("{", "$", "#", "\\", "<%"))
    )
    return code if is_variable else ""


def between_tags(text: str, markup: Markup) -> str:
    """What `Context.max_length` counts."""
    return text.strip() if markup == "text" else html.unescape(MARKUP_TAG.sub("", text.strip()))


def letters_of(text: str) -> str:
    """Enough to know a text again, however its codes are masked."""
    return re.sub(r"[\W\d_]+", "", between_tags(text, "xml")).casefold()
