"""Several texts in one prompt: numbering them, and telling whether a reply kept each under its number.

Numbers alone do not show it, since a model that drops a text goes on counting. So each answer starts with an anchor,
the first and last word of the text that it translates. Answers are also compared with the sources beside their own, by
what survives translation: codes, figures, the closing mark, length and spelling.
"""

import html
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from statistics import median
from typing import NamedTuple
from unicodedata import normalize

from rapidfuzz.distance import Indel

from hexapla.text.codes.markup import MARKUP_TAG

NUMBERED_LINE = re.compile(r"^[^\S\n]*+\**+\[(\d{1,6})\]\**+[^\S\n]?", re.MULTILINE)
ARROW = "=>"  # between an anchor and its translation
_WORD = re.compile(r"[^\W_]+")
_FIGURE = re.compile(r"[0-9]+")
_CLOSING = {"?": "?", "؟": "?", "!": "!", ":": ":", ".": ".", "。": ".", "।": "."}
_ALIKE = 0.6  # sources this similar may well have one translation
_ABBREVIATED = 3  # characters; so may such short ones, though they are unlike
_PLAIN_SHIFT = 3.0  # how much better a run of answers has to fit the sources beside their own
_PLAIN_SWAP = 1.5  # likewise for two that would fit each other's
_USUAL_SPREAD = 0.5  # of the logarithm of a length
_SIMILARITY_WEIGHT = 4


def numbered(texts: Iterable[str]) -> str:
    return "".join(f"\n[{number}] {text}" for number, text in enumerate(texts, 1)) + "\n"


def numbered_answers(reply: str, count: int) -> list[str] | None:
    """In the order of their numbers. None unless each number comes once, and with a text."""
    parts = NUMBERED_LINE.split(reply)
    answers = sorted(zip(map(int, parts[1::2]), map(str.strip, parts[2::2]), strict=True))
    whole = [number for number, text in answers if text] == list(range(1, count + 1)) and len(answers) == count
    return [text for _, text in answers] if whole else None


def is_anchor_of(anchor: str, text: str) -> bool:
    """Models differ on what a word is, most of all without spaces, so any words of the text will do."""
    quoted, own = (_WORD.findall(normalize("NFKC", one).replace("_", "").casefold()) for one in (anchor, text))
    letters = "".join(own)
    return bool(quoted) == bool(own) and all(word in letters for word in quoted)


class _Signs(NamedTuple):
    marks: Counter[str]  # tags and figures
    closing: str
    size: float  # the logarithm of its length
    words: str

    @staticmethod
    def of(text: str) -> "_Signs":
        words = normalize("NFKC", html.unescape(MARKUP_TAG.sub(" ", text))).strip().casefold()
        marks = Counter([tag.rstrip("/> ") for tag in MARKUP_TAG.findall(text)] + _FIGURE.findall(words))
        return _Signs(marks, _CLOSING.get(words[-1:], ""), math.log(len(words.encode()) + 6), words)


class Alignment:
    """How well the answers of one reply fit their sources, and those nearby."""

    def __init__(self, sources: Sequence[str], answers: Sequence[str]) -> None:
        self._sources, self._answers = list(map(_Signs.of, sources)), list(map(_Signs.of, answers))
        self._pairs = list(zip(self._sources, self._answers, strict=True))
        self._growth = median(answer.size - source.size for source, answer in self._pairs)
        self._own = [self._misfit(at, at) for at in range(len(sources))]
        self._repeats = list(self._find_repeats(answers))

    def is_shifted(self) -> bool:
        """Whether a run of answers belongs to other sources. A model that has lost its place often repeats one."""
        stutters = any(at == first + 1 and not self._is_abbreviated(at) for first, at in self._repeats)
        return (
            stutters or self._has_moved_marks() or any(self._best_run(step) > _PLAIN_SHIFT for step in (-2, -1, 1, 2))
        )

    def doubtful(self) -> set[int]:
        """The places of answers that are repeated, or that seem swapped or merged with the next."""
        pairs = [(at, at + 1) for at in range(len(self._own) - 1) if self._is_swapped(at) or self._is_merged(at)]
        telling = (pair for pair in (*self._repeats, *pairs) if not all(map(self._is_abbreviated, pair)))
        return {at for pair in telling for at in pair}

    def _is_abbreviated(self, at: int) -> bool:
        return len(self._sources[at].words) <= _ABBREVIATED

    def _find_repeats(self, answers: Sequence[str]) -> Iterator[tuple[int, int]]:
        latest: dict[str, int] = {}
        for at, answer in enumerate(answers):
            if answer in latest and _similarity(self._sources[latest[answer]], self._sources[at]) < _ALIKE:
                yield latest[answer], at
            latest[answer] = at

    def _has_moved_marks(self) -> bool:
        """One answer has lost a tag or figure that another has gained."""
        lost = {mark for source, answer in self._pairs for mark in source.marks - answer.marks}
        return any(lost.intersection(answer.marks - source.marks) for source, answer in self._pairs)

    def _best_run(self, step: int) -> float:
        gains = (self._gain(at, at + step) for at in range(max(-step, 0), len(self._own) - max(step, 0)))
        return max(accumulate(gains, lambda run, gain: max(run, 0) + gain), default=0)

    def _is_swapped(self, at: int) -> bool:
        return self._gain(at, at + 1) + self._gain(at + 1, at) > _PLAIN_SWAP

    def _is_merged(self, at: int) -> bool:
        (source, answer), (next_source, next_answer) = self._pairs[at : at + 2]
        gained = (answer.marks - source.marks) & next_source.marks
        runs_on = answer.words.endswith(f" {next_answer.words}") and next_source.words not in source.words
        is_long = answer.size - source.size - self._growth > _USUAL_SPREAD / 3
        return (runs_on and is_long) or any(mark.startswith("<") for mark in gained)

    def _gain(self, answer: int, source: int) -> float:
        return self._own[answer] - self._misfit(answer, source)

    def _misfit(self, answer_at: int, source_at: int) -> float:
        """Bounded, so that no single free translation makes a shift. Names and cognates make texts similar."""
        answer, source = self._answers[answer_at], self._sources[source_at]
        length = min(((answer.size - source.size - self._growth) / _USUAL_SPREAD) ** 2, 1.5)
        signs = (source.closing != answer.closing) + (source.marks != answer.marks)
        return length + signs - _SIMILARITY_WEIGHT * _similarity(source, answer)


def _similarity(one: _Signs, other: _Signs) -> float:
    return Indel.normalized_similarity(one.words, other.words)
