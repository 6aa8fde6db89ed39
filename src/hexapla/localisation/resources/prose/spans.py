"""A text file as stretches that stay and spans that are translated. What is unchanged keeps its spelling."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hexapla.core.languages import LANGUAGE_TAG, LanguagePair, primary
from hexapla.formats.lines import read_bytes
from hexapla.localisation.resources.base import Passage, ProseFile
from hexapla.localisation.resources.prose.content import (
    PROSE,
    Extracted,
    as_markup_and_text,
    codes_in,
    collapsed,
    has_text,
    twins_of,
)
from hexapla.localisation.resources.saved import Saved, text_of
from hexapla.text.codes.masking import Code, Content

Speller = Callable[[Code], str]
Writer = Callable[[Content, Speller], str]  # escapes a translation; equal writers mean equal places


class TextSpan:
    """Its codes hold pieces in turn, as an image does its alt text. Without text of its own, it is no passage."""

    __slots__ = ("content", "holders", "notes", "number", "raw", "write")

    def __init__(self, raw: str, parts: Content, write: Writer, notes: str = "") -> None:
        self.raw, self.content, self.write, self.notes = raw, Extracted(collapsed(parts), self), write, notes
        self.holders = [code for code in self.content if isinstance(code, Code) and len(code.native.held) > 1]
        self.number = -1


class Declaration(NamedTuple):
    """Something that depends on the file's language."""

    raw: str
    updated: Callable[[LanguagePair], str]


Piece = str | TextSpan | Declaration
Edit = tuple[int, int, Piece]


def cut(text: str, edits: Iterable[Edit]) -> list[Piece]:
    """The edits are in order."""
    pieces: list[Piece] = []
    at = 0
    for start, end, piece in edits:
        pieces += text[at:start], piece
        at = end
    return [*pieces, text[at:]]


def raw_of(pieces: Sequence[Piece]) -> str:
    return "".join([piece if isinstance(piece, str) else piece.raw for piece in pieces])


def language_tag(raw: str, joiner: str = "-") -> Declaration:
    """It becomes the target language if it names the source's."""

    def updated(pair: LanguagePair) -> str:
        is_source = primary(raw) == primary(pair.source) and pair.source != pair.target
        return pair.target.replace("-", joiner) if is_source else raw

    return Declaration(raw, updated)


def if_language(tag: str) -> str | None:
    return tag if LANGUAGE_TAG.fullmatch(tag) else None


class SpannedFile(ProseFile):
    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        super().__init__(path, encoding)
        text, self._saved = self.decoded(read_bytes(path))
        self._pieces = cut(text, self.edits(text))
        line = 1
        for piece in self._pieces:
            if isinstance(piece, TextSpan):
                self._list(piece, f"line {line}")
            line += (piece if isinstance(piece, str) else piece.raw).count("\n")

    def decoded(self, data: bytes) -> tuple[str, Saved]:
        return text_of(data, self.path, self.encoding)

    @abstractmethod
    def edits(self, text: str) -> Iterable[Edit]: ...

    def render(self, translations: Mapping[int, Content], pair: LanguagePair) -> bytes:
        return self._saved.encoded(_Rendering(translations, pair).text(self._pieces))

    def _list(self, span: TextSpan, place: str) -> None:
        holders = span.holders
        if has_text(span.content):
            span.number = len(self.passages)
            self.passages.append(Passage(place, span.content, span.notes, PROSE))
            holders = sorted(holders, key=lambda code: code.key)  # an order that stays when a translation moves them
        for code in holders:
            for piece in code.native.held:
                if isinstance(piece, TextSpan):
                    self._list(piece, place)


class _Rendering(NamedTuple):
    translations: Mapping[int, Content]
    pair: LanguagePair

    def text(self, pieces: Sequence[Piece]) -> str:
        return "".join([piece if isinstance(piece, str) else self._piece(piece) for piece in pieces])

    def _piece(self, piece: TextSpan | Declaration) -> str:
        if isinstance(piece, Declaration):
            return piece.updated(self.pair)
        content = as_markup_and_text(self.translations.get(piece.number, piece.content), piece.content)
        if content == piece.content and not piece.holders:
            return piece.raw
        origin = piece if content == piece.content else getattr(content, "origin", None)
        is_earlier = origin is not None and origin is not piece
        twins = twins_of(content, piece.content) if is_earlier else {}

        def spell(code: Code) -> str:
            """The texts inside an earlier translation's code are passages of the source, and may have changed."""
            held: list[Any] = code.native.held
            if len(held) == 1:
                return str(held[0])
            if is_earlier and code not in twins:
                return raw_of(held)
            return self.text(twins.get(code, code).native.held)

        kept = _patched(origin, spell) if isinstance(origin, TextSpan) and origin.write == piece.write else None
        return piece.write(collapsed(content), spell) if kept is None else kept


def _patched(span: TextSpan, spell: Speller) -> str | None:
    """As it is spelt, but for the texts inside its codes. None where such a code is spelt over several lines."""
    parts, done, at = [], 0, 0
    for code in codes_in(span.content):
        old, new = raw_of(code.native.held), spell(code)
        if (found := span.raw.find(old, at)) < 0 and old != new:
            return None
        at = at if found < 0 else found + len(old)
        if old != new:
            parts += [span.raw[done:found], new]
            done = at
    return "".join([*parts, span.raw[done:]])
