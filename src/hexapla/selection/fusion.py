"""Fusion: taking each sentence of a paragraph from the candidate that translated it best.

The consensus scores every piece of every candidate (`text/pieces.py`), and its scores add up. So the best text is a
shortest path, which may change from one candidate to another wherever both have a clean cut.
"""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from hexapla.core.arrays import Bools, Floats
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Choice, Segment, Span
from hexapla.guards.checks import Check
from hexapla.selection.ranking import is_translation
from hexapla.text.address import forms_of_address
from hexapla.text.identification import likeliest_language
from hexapla.text.pieces import Pieces

SWITCH_PENALTY = 0.05  # in what one matched word earns: for less than that, one engine's paragraph reads better
_TRIES = 4
_QUOTE = re.compile('["„“”«»「」]')


def fuse_sentences(
    segment: Segment, pieces: Pieces, scores: Floats, choice: Choice, check: Check, language: LanguagePair | None
) -> Choice:
    """The choice with better sentences of other candidates, if that breaks no rule. `scores` are [piece, candidate]."""
    if not is_translation(choice):
        return choice
    donors, language = _donors(segment, choice), segment.language or language
    for _ in range(_TRIES):
        path = [donors[at] for at in _best_path(scores[:, donors], pieces.clean[:, donors])]
        fused = _joined(segment, pieces, path, choice)
        if fused.text == choice.text:
            break
        used = [at for at in donors if at in path and at != choice.place]
        if not (barred := _clashing(segment, pieces, path, [choice.place, *used], language)):
            if set(flags := check(segment, fused.text)) <= set(choice.flags):
                return fused._replace(flags=flags)
            barred = [at for at in used if check(segment, segment.texts[at])] or used[-1:]
        donors = [at for at in donors if at not in barred]
    return choice


def in_line_with(scores: Floats, pieces: Pieces, choice: Choice) -> Floats:
    """Pieces' scores that add up to the choice's own, which may know better: from a reranker, a judge or a preference.

    The consensus then only tells which of a candidate's sentences are its better ones.
    """
    sizes = np.array([sum(map(len, piece.texts)) for piece in pieces.segments])
    totals, own = scores.sum(0), np.array(choice.scores)
    wanted = own * _spread(totals) / max(_spread(own), 1e-9)
    return np.asarray(scores + np.outer(sizes / max(sizes.sum(), 1), wanted - totals))


def _spread(scores: Floats) -> float:
    """Among the better half, since a broken candidate can be any way behind."""
    return float(scores.max() - np.sort(scores)[(len(scores) - 1) // 2])


def _donors(segment: Segment, choice: Choice) -> list[int]:
    """The places of the distinct candidates not known to fail a guard: the picked one, then from the best down."""
    places, flagged = {choice.text: choice.place}, {segment.texts[one.candidate - 1] for one in choice.rejected}
    for at in sorted(range(len(segment.texts)), key=lambda at: (-choice.scores[at], str(segment.engines[at]))):
        if segment.texts[at].strip() and segment.texts[at] not in flagged:
            places.setdefault(segment.texts[at], at)
    return list(places.values())


def _best_path(scores: Floats, clean: Bools) -> list[int]:
    """By Viterbi's algorithm, a column for each row. A tie goes to the earlier column."""
    totals, steps = scores[0], []
    for row, may_switch in zip(scores[1:], clean, strict=True):
        leader = np.where(may_switch, totals, -np.inf).argmax()
        switches = may_switch & (totals[leader] - SWITCH_PENALTY > totals)
        totals = np.where(switches, totals[leader] - SWITCH_PENALTY, totals) + row
        steps.append((int(leader), switches))
    path = [int(totals.round(6).argmax())]
    for leader, switches in reversed(steps):
        path.append(leader if switches[path[-1]] else path[-1])
    return path[::-1]


def _joined(segment: Segment, pieces: Pieces, path: Sequence[int], choice: Choice) -> Choice:
    """It stays the picked candidate's choice if that has a part in it, and is otherwise that of the first used."""
    runs = groupby(zip(path, pieces.segments, strict=True), lambda step: step[0])
    spans = [Span("".join(piece.texts[at] for _, piece in run), segment.engines[at]) for at, run in runs]
    place = choice.place if choice.place in path else path[0]
    if len(spans) > 1:
        picked = choice.text
        spans[0] = spans[0]._replace(text=picked.removesuffix(picked.lstrip()) + spans[0].text.lstrip())
        spans[-1] = spans[-1]._replace(text=spans[-1].text.rstrip() + picked.removeprefix(picked.rstrip()))
    text = "".join(span.text for span in spans)
    if text in segment.texts:
        place, spans = next((at for at in path if segment.texts[at] == text), segment.texts.index(text)), []
    return choice._replace(text=text, engine=segment.engines[place], candidate=place + 1, spans=tuple(spans))


def _clashing(
    segment: Segment, pieces: Pieces, path: Sequence[int], used: Sequence[int], language: LanguagePair | None
) -> list[int]:
    """The first candidate whose form of address, quotation marks or line breaks do not go with those before it."""
    picked = segment.texts[used[0]]
    target = language.target if language else likeliest_language(picked)
    forms, quotes = set[str](), set[str]()
    for at in used:
        text, taken = segment.texts[at], [piece for piece, own in zip(pieces.segments, path, strict=True) if own == at]
        own_forms = set(forms_of_address(text, target))
        own_quotes = set(_QUOTE.findall(text if at == used[0] else "".join(piece.texts[at] for piece in taken)))
        same_lines = all(piece.texts[at].count("\n") == piece.texts[used[0]].count("\n") for piece in taken)
        if (len(own_forms) > 1 and at != used[0]) or not (
            same_lines and (own_forms <= forms or not forms) and (own_quotes <= quotes or not quotes)
        ):
            return [at]
        forms, quotes = forms or own_forms, quotes or own_quotes
    return []
