"""Reviewers' corrections, as answers to the segments that they apply to."""

import html
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from xml.parsers import expat

from hexapla.core.console import log
from hexapla.core.feedback import Case, Review, formality_key
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Segment
from hexapla.store.database import is_disk_full
from hexapla.store.reviews import FILE, FeedbackStore
from hexapla.text.codes.markup import MARKUP_TAG, repair_markup, tag_name


class Corrections:
    """Those in a data folder, as they are at each call. It creates no file."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._store: FeedbackStore | None = None
        self._warn_once = lru_cache(1)(log.warning)

    def find(self, segments: Sequence[Segment], pair: LanguagePair, formality: str = "default") -> list[str | None]:
        """For each segment, the newest made in the context of its notes, or else in none. No outer whitespace."""
        if not (self._store or (self._folder / FILE).exists()):
            return [None] * len(segments)
        manner = formality_key(formality)
        cases = (
            Case(pair, one.source.strip(), formality=manner, context=one.context.notes.strip()) for one in segments
        )
        keys = [(key := case.key, key[: Case.SOURCE_KEY]) for case in cases]
        found = self._stored({key for both in keys for key in both})
        reviews = (found.get(own) or found.get(general) for own, general in keys)
        return [_fitted(review, one) if review else None for review, one in zip(reviews, segments, strict=True)]

    def close(self) -> None:
        if self._store:
            self._store.close()

    def _stored(self, keys: set[str]) -> dict[str, Review]:
        try:
            self._store = self._store or FeedbackStore(self._folder)
            return self._store.corrections(keys)
        except OSError as error:  # even a reader has to make SQLite's index file
            if not is_disk_full(error):
                raise
            self._warn_once(f"Going on without reviewers' corrections: {error}")
            return {}


def _fitted(review: Review, segment: Segment) -> str | None:
    """One correction serves plain text, HTML and XML. None if it would break the document."""
    text, source = review.correction or "", segment.source
    if segment.markup == "text":
        is_plain = html.unescape(source) == source and not MARKUP_TAG.search(source)
        return html.unescape(text) if review.case.markup and is_plain else text
    names, parts = set(map(tag_name, MARKUP_TAG.findall(source))), MARKUP_TAG.split(text)
    for at in range(1, len(parts), 2):
        if tag_name(parts[at]) not in names and not parts[at].endswith("/>"):  # a word in angle brackets
            parts[at] = html.escape(parts[at], quote=False)
    text = repair_markup("".join(parts), source)
    return text if _is_well_formed(text) or not _is_well_formed(source) else None


def _is_well_formed(fragment: str) -> bool:
    try:
        expat.ParserCreate().Parse(f"<fragment>{fragment}</fragment>", True)
    except expat.ExpatError:
        return False
    return True
