"""Which candidates people found a major error in."""

from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from hexapla.core.arrays import Floats
from hexapla.core.segment import Judgment, Segment

MAJOR_PENALTY = 5  # in MQM
_LIGHT_EDIT = 10  # characters; a correction that changes more has mended more than a word or some punctuation


def major_errors(segments: Sequence[Segment]) -> Floats:
    """For each candidate 1 or 0, a share where raters differ, or NaN where nobody told.

    MQM scores tell, and so do good marks. Other scores have no known scale, and need error spans beside them.
    """
    scores = [one.value for segment in segments for one in segment.judgments if one.kind == "score"]
    is_mqm = bool(scores) and max(scores) == 0 and min(scores) < 0
    spans = [error for segment in segments for error in segment.errors if not error.judge]
    # Where none is major, severities were most likely not given.
    marked = {error.engine for error in spans} if any(error.severity == "major" for error in spans) else set()
    if not (marked or any(segment.judgments for segment in segments)):
        return np.full(sum(len(segment.texts) for segment in segments), np.nan)

    def was_read(engine: str | None, has_score: bool) -> bool:
        """For errors. Where no score tells which texts were read, all those of an engine with some spans were."""
        return bool(marked) and (has_score if scores else engine in marked)

    return np.array([label for segment in segments for label in _labels(segment, is_mqm, was_read)], np.float64)


def _labels(segment: Segment, is_mqm: bool, was_read: Callable[[str | None, bool], bool]) -> list[float]:
    def label(engine: str | None, said: list[Judgment]) -> float:
        scores = [one.value for one in said if one.kind == "score"]
        if is_mqm and scores:
            return float(sum(scores) / len(scores) <= -MAJOR_PENALTY)
        if marks := [one.value for one in said if one.kind == "good"]:
            return 1 - sum(marks) / len(marks)
        severities = [error.severity for error in segment.errors if error.engine == engine and not error.judge]
        return float("major" in severities) if was_read(engine, bool(scores or severities)) else np.nan

    return [label(engine, [one for one in segment.judgments if one.engine == engine]) for engine in segment.engines]


def with_corrections_as_marks(reviewed: Sequence[Segment]) -> list[Segment]:
    """The references of reviewed segments are corrections. They tell whether the best candidate was fit to use.

    Corrected segments alone would overstate the risk. So a reviewer who does correct vouches for the texts that they
    ranked first and left alone.
    """
    correctors = {one.rater for segment in reviewed if segment.references for one in segment.judgments}

    def marks(segment: Segment) -> list[Judgment]:
        if any(one.kind == "good" for one in segment.judgments):
            return []
        if not segment.references:
            best = {one.engine for one in segment.judgments if one.value == 1 and one.rater in correctors}
            return [Judgment(engine, 1, "good") for engine in sorted(best)]
        edits = [Levenshtein.distance(text, segment.references[0], score_cutoff=1_000) for text in segment.texts]
        light = min(_LIGHT_EDIT, len(segment.references[0]) / 4)
        nearest = (engine for engine, edit in zip(segment.engines, edits, strict=True) if engine and edit == min(edits))
        return [Judgment(engine, float(min(edits) <= light), "good") for engine in nearest]

    return [segment._replace(judgments=(*segment.judgments, *marks(segment))) for segment in reviewed]
