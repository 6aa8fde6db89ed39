"""N-best lists from Moses and fairseq: any number of candidates for each segment, from no particular engine."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.segment import Segment
from hexapla.formats.corpus import Corpus, checked_corpus
from hexapla.formats.lines import lines_to_hold, stream_lines

_NUMBER = r"[-+]?(?:\d+\.?\d*+(?:[eE][-+]?\d+)?|\.\d+|inf)"
_SCORE = re.compile(_NUMBER)
_MOSES_START = re.compile(r"\s*\d+ \|\|\| ")
_MOSES = re.compile(rf"\s*(\d{{1,12}}) \|\|\|([^|]*+.*?)\|\|\|[^|]*+\|\|\|\s*+({_NUMBER})\s*+(?:\|\|\|.*)?")
_FAIRSEQ = re.compile(r"([STHD])-(\d{1,12})(?:(?:\t| +)(.*))?")  # copying from a terminal turns tabs to spaces
_FAIRSEQ_START = re.compile(r"[HD]-\d+(?:\t| +-\d+\.\d)")
_LONGEST_LINE = 2**20  # features and token scores outgrow the text

_NumberedLines = Iterator[tuple[int, str]]  # each with its number
Entries = Mapping[int, list[tuple[float, str]]]


def is_nbest(path: Path, encoding: str) -> bool:
    top = [line for line in islice(stream_lines(path, encoding, _LONGEST_LINE), 1000) if line.strip()]
    return bool(top and _MOSES_START.match(top[0])) or any(map(_FAIRSEQ_START.match, top))


def open_nbest(path: Path, encoding: str, source_given: bool) -> Corpus:
    lines: _NumberedLines = (
        (n, line) for n, line in enumerate(lines_to_hold(path, encoding, _LONGEST_LINE), 1) if line.strip()
    )
    first = next(lines)
    lines, moses = chain([first], lines), _MOSES_START.match(first[1])
    entries, sources, references = (_moses(path, lines), {}, {}) if moses else _fairseq(path, lines)
    if not sources and not source_given:
        raise InputError(f"{path}: this n-best list does not hold the text that it translates; add --source FILE")
    if not source_given and (lost := entries.keys() - sources.keys()):
        raise InputError(f"{path}: no line starts with S-{min(lost)}; restore that line, or add --source FILE")
    ids = range(_count(path, entries.keys() | sources.keys()))
    segments = [_segment(sources.get(n, ""), entries.get(n, []), references.get(n)) for n in ids]
    return checked_corpus(path, (), segments)


def _moses(path: Path, lines: _NumberedLines) -> Entries:
    entries = defaultdict(list)
    for number, line in lines:
        if not (fields := _MOSES.fullmatch(line)):
            raise InputError(f"{path}, line {number}: not a Moses entry; write id ||| text ||| features ||| total")
        entries[int(fields[1])].append((float(fields[3]), fields[2].strip(" ")))
    return entries


def _fairseq(path: Path, lines: _NumberedLines) -> tuple[Entries, dict[int, str], dict[int, str]]:
    texts: dict[str, dict[int, str]] = {"S": {}, "T": {}}
    entries: dict[str, Entries] = {"H": defaultdict(list), "D": defaultdict(list)}
    for number, line in lines:
        if not (fields := _FAIRSEQ.fullmatch(line)):
            continue  # token scores, alignments and the log
        kind, key, rest = fields[1], int(fields[2]), fields[3] or ""
        if kind in texts:
            if texts[kind].setdefault(key, rest) != rest:
                raise InputError(f"{path}, line {number}: {kind}-{key} has had another text; give one run at a time")
            continue
        score, _, text = re.sub(r"^(\S+) +", r"\1\t", rest).partition("\t")
        if not _SCORE.fullmatch(score):
            raise InputError(f"{path}, line {number}: no score; write {kind}-id, score and text, with tabs between")
        entries[kind][key].append((float(score), text))
    return {**entries["H"], **entries["D"]}, texts["S"], texts["T"]  # D is H detokenised


def _count(path: Path, ids: Iterable[int]) -> int:
    """Ids start at 0. One that a decoder skipped keeps its place."""
    present = sorted(ids)
    count = present[-1] + 1
    if count > 2 * len(present) + 1:
        raise InputError(f"{path}: has only {len(present)} of the ids 0 to {count - 1}; give the whole list")
    if count > len(present):
        log.warning("%s: %d of the ids 0 to %d have no entry, and stay empty", path, count - len(present), count - 1)
    return count


def _segment(source: str, entries: list[tuple[float, str]], reference: str | None) -> Segment:
    ranked = sorted(entries, key=lambda entry: -entry[0])
    return Segment(
        source,
        texts=tuple([text for _, text in ranked]),
        engines=(None,) * len(ranked),
        references=() if reference is None else (reference,),
        scores={"decoder": tuple([max(score, -1e30) for score, _ in ranked])},  # -inf would spoil any arithmetic
    )
