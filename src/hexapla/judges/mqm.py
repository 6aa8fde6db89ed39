"""From a list of errors to a score and to places in the text, with GEMBA-MQM's weights."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from hexapla.engines.service import EngineError
from hexapla.judges.judge import JudgeInput, JudgeVerdict, Mark
from hexapla.text.codes.patterns import PLACEHOLDER

PENALTIES = {"critical": 25, "major": 5, "minor": 1}
MOST_PENALTY = 25
_NEAR = 85  # per cent: models mend or misspell what they quote
_NEAR_LENGTHS = range(8, 300)  # a shorter quotation is near anything, and a longer one slow to align


class Annotation(NamedTuple):
    severity: str  # a key of PENALTIES
    category: str = ""
    quotes: tuple[str, ...] = ()  # the first that is in the candidate shows the error; a correction may follow it
    cells: tuple[str, ...] = ()  # where nothing is quoted, one of these may be the words, or only an explanation

    @property
    def is_omission(self) -> bool:
        return "omission" in self.category.lower()

    @property
    def is_non_translation(self) -> bool:
        return bool(re.search("non.?translation", self.category, re.IGNORECASE))


def verdict_of(annotations: Sequence[Annotation], candidate: JudgeInput) -> JudgeVerdict | EngineError:
    """An error that cannot be placed still counts, unless the whole list seems to be about another text."""
    if not _is_about(annotations, candidate):
        return EngineError("it listed errors in words that the text does not have")
    errors: dict[object, tuple[str, tuple[int, int] | None]] = {}
    for number, one in enumerate(annotations):
        severity, place = "critical" if one.is_non_translation else one.severity, _place(one, candidate.text)
        if not (place and _is_kept_code(candidate.text[slice(*place)], candidate.source)):
            errors[severity, place or one.quotes or number] = severity, place  # a summary may repeat an error
    penalty = sum(PENALTIES[severity] for severity, _ in errors.values())
    # A major error with no place, such as an omission, still has to raise the risk.
    placed = ((severity, place or (0, 0)) for severity, place in errors.values() if place or severity != "minor")
    marks = {Mark(*place, "minor" if severity == "minor" else "major") for severity, place in placed}
    return JudgeVerdict(float(-min(penalty, MOST_PENALTY)), tuple(sorted(marks)))


def _is_about(annotations: Sequence[Annotation], candidate: JudgeInput) -> bool:
    """Only quotations can show that it is not. That of an omission may be the words that should have been there."""
    if not any(one.quotes and not (one.is_omission or one.is_non_translation) for one in annotations):
        return True
    return any(_find(one.quotes, text) for one in annotations for text in (candidate.text, candidate.source))


def _place(annotation: Annotation, text: str) -> tuple[int, int] | None:
    if annotation.is_non_translation:
        return 0, len(text)
    return None if annotation.is_omission else _find(annotation.quotes or annotation.cells, text)


def _find(quotes: Iterable[str], text: str) -> tuple[int, int] | None:
    """As whole words if it can; failing that anywhere, in any case, or nearly."""
    for quote in quotes:
        pattern = r"\s+".join(map(re.escape, quote.split())) or re.escape(quote)
        forms = (rf"(?<!\w){pattern}(?!\w)", rf"(?i)(?<!\w){pattern}(?!\w)", f"(?i){pattern}")
        if quote and (found := next(filter(None, (re.search(form, text) for form in forms)), None)):
            return found.span()
        if len(quote) in _NEAR_LENGTHS and (near := fuzz.partial_ratio_alignment(quote, text, score_cutoff=_NEAR)):
            return near.dest_start, near.dest_end
    return None


def _is_kept_code(span: str, source: str) -> bool:
    """Whether it is only one of the source's placeholders, which some models call untranslated."""
    return bool(PLACEHOLDER.fullmatch(span)) and span in source
