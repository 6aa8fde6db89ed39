"""The search for the best fused text.

The pieces' scores add up, so it is a shortest path, which may change candidates wherever both have a clean cut.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from hexapla.core.arrays import Bools, Floats
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Choice, Segment, Span
from hexapla.guards.checks import Check
from hexapla.selection.fusion.cohesion import clashes
from hexapla.selection.ranking import is_translation
from hexapla.text.identification import likeliest_language
from hexapla.text.pieces import Pieces

SWITCH_PENALTY = 0.02  # in what one matched word earns: for less than that, one engine's paragraph reads better
_TRIES = 8


def fuse_sentences(
    segment: Segment, pieces: Pieces, scores: Floats, choice: Choice, check: Check, language: LanguagePair | None
) -> Choice:
    """The choice with better sentences of other candidates, if that breaks no rule. `scores` are [piece, candidate]."""
    donors, language = _donors(segment, choice), segment.language or language
    texts, scores = [[piece.texts[at] for piece in pieces.segments] for at in donors], scores[:, donors]
    for _ in range(_TRIES if is_translation(choice) else 0):
        path = _best_path(scores, pieces.clean[:, donors])
        fused = _joined(segment, pieces, [donors[at] for at in path], choice)
        if fused.text == choice.text:
            break
        target = language.target if language else likeliest_language(choice.text)
        if clash := next(clashes(texts, path, target), None):
            scores[clash.pieces, clash.candidate] = -np.inf
        elif set(flags := check(segment, fused.text)) <= set(choice.flags):
            return fused._replace(flags=flags)
        else:
            flagged = [at for at in set(path) - {0} if check(segment, segment.texts[donors[at]])]
            scores[:, flagged or [max(path)]] = -np.inf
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
