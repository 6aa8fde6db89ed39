"""SRT and WebVTT. A passage is a speaker's sentence, in as many cues as it takes. Timings are never rewritten.

Subtitle libraries write a file again in their own layout, so only the cues' texts are found here, and replaced.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar, NamedTuple

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.formats.lines import read_bytes
from hexapla.localisation.resources.base import Passage, ProseFile
from hexapla.localisation.resources.prose import cue_text
from hexapla.localisation.resources.prose.content import PROSE, Extracted, as_markup_and_text, collapsed
from hexapla.localisation.resources.prose.cue_text import JOINER, STOP, CueSyntax, Turn, runs_on, sentence_of
from hexapla.localisation.resources.prose.spans import if_language, language_tag
from hexapla.localisation.resources.prose.spreading import spread, width_of
from hexapla.localisation.resources.saved import text_of
from hexapla.text.codes.masking import Content

_LONGEST_PAUSE = 2.5  # seconds within a sentence
_MOST_CUES = 10  # of one passage, for captions without punctuation
_LINE_WIDTH = 42
_MOST_LINES = 6
_COMMAS = ",;:、，；،"
_TIME = r"(?:\d{1,4}:)?\d\d?:\d\d?(?:[.,]\d{1,4})?"
_TIMING = re.compile(rf"(?m)^[ \t\ufeff]*({_TIME})[ \t]*-->[ \t]*({_TIME})[^\n]*\n?")
_TIMESTAMP = re.compile(rf"<{_TIME}>")
_BROKEN_TIMING = re.compile(r"(?m)^[ \t]*-?\d+:\d[^\n]{,20}?-+ ?>[ \t]*-?\d")
_LANGUAGE = re.compile(r"WEBVTT.*\n(?:.+\n)*?Language: *([\w-]+)")


class _Cue(NamedTuple):
    start: int  # of its text in the file
    end: int
    times: tuple[str, str]
    turns: list[Turn]


class _Shown(NamedTuple):
    """A turn as it is to be written."""

    label: str
    raw: str
    text: str


class Subtitles(ProseFile):
    syntax: ClassVar[CueSyntax]
    after_text: ClassVar[re.Pattern[str]]  # what comes between a cue's text and the next timing

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        super().__init__(path, encoding)
        self._text, self._saved = text_of(read_bytes(path), path, encoding)
        self._check()
        self.language = if_language(found[1]) if (found := _LANGUAGE.match(self._text)) else None
        self._cues = list(self._read_cues())
        self._sentences: list[list[Turn]] = []
        self._seams: list[tuple[Turn, Turn, bool]] = []  # where only the text tells whether a sentence runs on
        self._find_sentences()

    def render(self, translations: Mapping[int, Content], pair: LanguagePair) -> bytes:
        new: dict[int, _Shown] = {}  # by the turn's identity
        for at, content in translations.items():
            source, turns = self.passages[at].content, self._sentences[at]
            if (content := as_markup_and_text(content, source)) != source:
                new.update(zip(map(id, turns), self._spread(content, turns, pair.target), strict=True))
        for before, after, joined in self._seams:
            _mark_seam(new, before, after, joined)
        parts, done = [], 0
        if found := _LANGUAGE.match(self._text):
            parts, done = [self._text[: found.start(1)], language_tag(found[1]).updated(pair)], found.end(1)
        for cue in self._cues:
            shown = [(turn, new.get(id(turn)) or turn) for turn in cue.turns]
            if any((one.label, one.raw) != (turn.label, turn.raw) for turn, one in shown):
                lines = [f"{turn.head}{one.label}{one.raw}{turn.tail}" for turn, one in shown]
                parts += [self._text[done : cue.start], "\n".join(filter(None, lines))]
                done = cue.end
        return self._saved.encoded("".join([*parts, self._text[done:]]))

    def _check(self) -> None:
        if self._text.strip() and not (self._text.startswith("WEBVTT") or _TIMING.search(self._text)):
            raise InputError(
                f"{self.path}: has no timing such as 00:00:01,000 --> 00:00:02,000; give a file of subtitles"
            )

    def _read_cues(self) -> Iterator[_Cue]:
        text = self._text
        timings = list(_TIMING.finditer(text))
        self._check_timings(0, timings[0].start() if timings else len(text))
        for timing, end in zip(timings, [*(one.start() for one in timings[1:]), len(text)], strict=False):
            self._check_timings(start := timing.end(), end)
            after = self.after_text.search(text, start - 1, end)
            whole = text[start : after.start() if after else end]
            start += len(whole) - len(whole.lstrip())
            turns = self.syntax.turns(payload) if (payload := whole.strip()) else []
            yield _Cue(start, start + len(payload), (timing[1], timing[2]), turns)

    def _check_timings(self, start: int, end: int) -> None:
        if self._text.find(">", start, end) >= 0 and (found := _BROKEN_TIMING.search(self._text, start, end)):
            line = self._text.count("\n", 0, found.start()) + 1
            raise InputError(f"{self.path}, line {line}: this timing cannot be read; write it as the format asks")

    def _find_sentences(self) -> None:
        places, line, done = [], 1, 0
        for before, cue in zip([None, *self._cues], self._cues, strict=False):
            line, done = line + self._text.count("\n", done, cue.start), cue.start
            for turn in (turn for turn in cue.turns if turn.text.strip(JOINER + STOP)):
                if before and turn is cue.turns[0] and self._may_join(before, cue):
                    self._seams.append((before.turns[-1], turn, runs_on(before.turns[-1].text, turn.text)))
                    if self._seams[-1][2]:
                        self._sentences[-1].append(turn)
                        continue
                self._sentences.append([turn])
                places.append(f"line {line}")
        for place, turns in zip(places, self._sentences, strict=True):
            self.passages.append(Passage(place, Extracted(sentence_of(turns), turns), "", PROSE))

    def _may_join(self, before: _Cue, cue: _Cue) -> bool:
        """By what a translation leaves as it is. A word's own timestamp ties it to its cue."""
        turns, turn = self._sentences[-1] if self._sentences else [], cue.turns[0]
        if not (turns and before.turns and turns[-1] is before.turns[-1]) or len(turns) >= _MOST_CUES:
            return False
        if turn.label or turn.head not in ("", turns[0].head) or _TIMESTAMP.search(turns[-1].raw + turn.raw):
            return False
        return -0.5 < _seconds(cue.times[0]) - _seconds(before.times[1]) <= _LONGEST_PAUSE

    def _spread(self, content: Content, turns: list[Turn], language: str) -> Iterator[_Shown]:
        """Where the words do not reach, the last of them stay on the screen."""
        earlier = getattr(content, "origin", None)
        if isinstance(earlier, list) and len(earlier) == len(turns):
            for own, one in zip(turns, earlier, strict=True):
                yield _Shown(one.label if own.label and one.label else own.label, one.raw, one.text)
            return
        parts = spread(collapsed(content), [width_of(turn.text) for turn in turns], language, _COMMAS)
        for at, turn in enumerate(turns):
            part = parts[min(at, len(parts) - 1)]
            text = "".join([one for one in part if isinstance(one, str)]).strip()
            count = max(turn.raw.count("\n") + 1, 1 + (width_of(text) > _LINE_WIDTH and not turn.label))
            lines = spread(part, [1] * min(count, _MOST_LINES, 1 + width_of(text) // 20), language, f"{_COMMAS}.!?。]")
            yield _Shown(turn.label, "\n".join(map(self.syntax.line, lines)), text)


def _mark_seam(new: dict[int, _Shown], before: Turn, after: Turn, joined: bool) -> None:
    """Where the translation's punctuation would group the cues otherwise than the source's does."""
    one, following = new.get(id(before)) or before, new.get(id(after)) or after
    if runs_on(one.text, following.text) != joined:
        mark = JOINER if joined else STOP
        new[id(before)] = _Shown(one.label, one.raw.rstrip(JOINER + STOP) + mark, one.text + mark)


def _seconds(time: str) -> float:
    *hours, minutes, seconds = time.split(":")
    return 3600 * int(hours[0] if hours else 0) + 60 * int(minutes) + float(seconds.replace(",", "."))


class Srt(Subtitles):
    syntax = cue_text.SRT
    after_text = re.compile(r"\n[ \t\ufeff]*\d+[ \t\r]*\n\Z(?<!\n\n)")


class WebVtt(Subtitles):
    syntax = cue_text.WEBVTT
    after_text = re.compile(r"\n\r?\n")

    def _check(self) -> None:
        if not self._text.startswith("WEBVTT"):
            raise InputError(f"{self.path}, line 1: a WebVTT file starts with WEBVTT; add that line, or name it .srt")
