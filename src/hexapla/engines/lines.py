"""For engines that know only single lines: a text goes line by line, and is put together again."""

import re
from collections.abc import Sequence
from itertools import islice

from hexapla.engines.engine import EngineError

# Programs disagree on what ends a line, so none of these is ever sent.
_BREAKS = "\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_LINE = re.compile(rf"(\S(?:[^{_BREAKS}]*\S)?)")


class Lines:
    def __init__(self, texts: Sequence[str]) -> None:
        self._parts = [_LINE.split(text) for text in texts]  # white space and lines in turn
        self.lines = [line for parts in self._parts for line in parts[1::2]]

    def rejoined(self, answers: Sequence[str | EngineError]) -> list[str | EngineError]:
        """The texts with their lines replaced by these. A text that lost a line fails as a whole."""
        if len(answers) != len(self.lines):
            detail = f"{len(answers)} for {len(self.lines)}"
            raise EngineError("it must write one line for each line that it reads", detail=detail)
        rest = iter(answers)
        return [_filled(parts, list(islice(rest, len(parts) // 2))) for parts in self._parts]


def _filled(parts: list[str], answers: list[str | EngineError]) -> str | EngineError:
    text = [parts[0]]
    for answer, space in zip(answers, parts[2::2], strict=True):
        if isinstance(answer, EngineError) or not answer.strip():
            return answer
        text += answer.strip(), space
    return "".join(text)
