"""Which candidates people found a major error in."""

from collections.abc import Sequence

import numpy as np

from hexapla.core.arrays import Floats
from hexapla.core.segment import Judgment, Segment

MAJOR_PENALTY = 5  # in MQM


def major_errors(segments: Sequence[Segment]) -> Floats:
    """For each candidate 1 or 0, a share where raters differ, or NaN where nobody told.

    MQM scores tell, and so do good marks. Other scores have no known scale, and need error spans beside them.
    """
    scores = [one.value for segment in segments for one in segment.judgments if one.kind == "score"]
    is_mqm = bool(scores) and max(scores) == 0 and min(scores) < 0
    has_spans = any(not error.judge for segment in segments for error in segment.errors)
    return np.array([label for segment in segments for label in _labels(segment, is_mqm, has_spans)], np.float64)


def _labels(segment: Segment, is_mqm: bool, has_spans: bool) -> list[float]:
    def label(engine: str | None, said: list[Judgment]) -> float:
        scores = [one.value for one in said if one.kind == "score"]
        if is_mqm and scores:
            return float(sum(scores) / len(scores) <= -MAJOR_PENALTY)
        if marks := [one.value for one in said if one.kind == "good"]:
            return 1 - sum(marks) / len(marks)
        severities = [error.severity for error in segment.errors if error.engine == engine and not error.judge]
        return float("major" in severities) if severities or (scores and has_spans) else np.nan

    return [label(engine, [one for one in segment.judgments if one.engine == engine]) for engine in segment.engines]
