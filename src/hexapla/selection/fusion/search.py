"""Scoring splices, and taking those that raise a draft's expected score.

Two constraints keep sentences whole. Every n-gram that a splice makes must stand in some donor, as often. And every
other bigram of the sentence must stand in a donor that has the splice too, which keeps a verb in agreement with a
distant subject, and stops a phrase that a donor moved from being lost or doubled.
"""

from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Bools, Floats, Ints, Ints32, Keys
from hexapla.core.kernels import kernel
from hexapla.selection.consensus.votes import NgramLevel
from hexapla.selection.fusion.lattice import Drafts, Splices
from hexapla.text.batch import WORD_ORDERS
from hexapla.text.ngrams import extend_key

_SPREAD = 2**31 - 1


class NgramLookup(NamedTuple):
    """The rows of the word table, found by segment, n-gram and repeat."""

    slots: Ints32
    names: Keys
    utilities: Floats
    holders: Ints  # a bit for each donor of the segment, the lowest for the backbone
    held: Bools  # by the draft; taking a splice changes it
    needs_two: Bools  # for each segment, whether a splice needs two donors


def ngram_lookup(words: NgramLevel, utilities: Floats, holders: Ints, needs_two: Bools) -> NgramLookup:
    rows = np.flatnonzero(holders)
    slots = np.full(2 ** (3 * len(rows)).bit_length(), -1, np.int32)
    names = words.table.keys + (words.segments << 32 | words.table.repeats).astype(np.uint64) * np.uint64(_SPREAD)
    _fill(names, rows, slots)
    return NgramLookup(slots, names, utilities, holders, holders & 1 > 0, needs_two)


def score_splices(
    lookup: NgramLookup, keys: Keys, drafts: Drafts, sentences: Ints, splices: Splices, floors: Floats | float = np.inf
) -> Floats:
    """What each splice adds, or minus infinity if it breaks a constraint.

    Each in turn is taken if it adds more than its floor, and no sentence that it touches has changed yet.
    """
    lowest, highest = drafts.bounds[splices.segment], drafts.bounds[splices.segment + 1]
    reach = np.maximum(splices.start - WORD_ORDERS + 1, lowest), np.minimum(splices.end + WORD_ORDERS - 1, highest)
    opening = np.searchsorted(sentences, sentences[np.minimum(splices.start, highest - 1)])
    closing = np.searchsorted(sentences, sentences[np.minimum(splices.end, highest - 1)], "right")
    rows = np.column_stack([splices.segment, *splices[2:], *reach, opening, closing])
    room = int(np.maximum(splices.end - splices.start, splices.last - splices.first).max(initial=0)) + 2 * WORD_ORDERS
    scratch = np.zeros(len(sentences), np.bool_), np.empty(room, np.uint64), np.empty(2 * WORD_ORDERS * room, np.int64)
    gains = np.full(len(rows), -np.inf)
    _score_splices(rows, floors + np.zeros(len(rows)), keys[drafts.tokens], keys, *lookup, *scratch, gains)
    return gains


@kernel
def _score_splices(
    splices: Ints,
    floors: Floats,
    draft: Keys,
    keys: Keys,
    slots: Ints32,
    names: Keys,
    utilities: Floats,
    holders: Ints,
    held: Bools,
    needs_two: Bools,
    busy: Bools,
    window: Keys,
    flipped: Ints,
    gains: Floats,
) -> None:
    for turn in range(len(splices)):
        own = splices[turn]
        segment, start, end, first, last = own[0], own[1], own[2], own[3], own[4]
        before, after, opening, closing = own[5], own[6], own[7], own[8]
        if busy[min(before, opening) : max(after, closing)].any():
            continue
        left, right = start - before, after - end
        size = left + last - first + right
        for at in range(size):
            outer = before + at if at < left else after - size + at
            window[at] = keys[first + at - left] if left <= at < size - right else draft[outer]
        removed, _ = _flip(draft[before:after], left, right, segment, False, slots, names, holders, held, flipped)
        added, supporters = _flip(
            window[:size], left, right, segment, True, slots, names, holders, held, flipped[removed:]
        )
        for at in range(opening, closing - 1):
            if supporters and (at + 1 < start or at >= end):
                pair = extend_key(extend_key(np.uint64(0), draft[at]), draft[at + 1])
                supporters = (
                    supporters if holders[_row_of(pair, segment, np.int64(0), slots, names)] & supporters else 0
                )
        gain = 0.0
        for at in range(removed + added):
            gain += utilities[flipped[at]] if at >= removed else -utilities[flipped[at]]
        gains[turn] = gain if (supporters & (supporters - 1) if needs_two[segment] else supporters) else -np.inf
        if gains[turn] > floors[turn]:
            busy[opening:closing] = True
        else:
            for row in flipped[: removed + added]:
                held[row] = not held[row]


@kernel
def _flip(
    window: Keys,
    left: int,
    right: int,
    segment: int,
    adding: bool,
    slots: Ints32,
    names: Keys,
    holders: Ints,
    held: Bools,
    flipped: Ints,
) -> tuple[int, int]:
    """Take up or let go the n-grams that lie in neither margin alone.

    Returns their number, and the donors that have all their words and pairs: none if an n-gram is not to be had.
    """
    count, supporters = 0, -1
    for at in range(len(window) - right):
        key = np.uint64(0)
        for order in range(min(WORD_ORDERS, len(window) - at)):
            key = extend_key(key, window[at + order])
            if at + order >= left:
                row = _next_row(key, segment, adding, slots, names, held)
                if row < 0:
                    return count, 0
                supporters &= holders[row] if order < 2 else -1
                held[row], flipped[count], count = adding, row, count + 1
    return count, supporters


@kernel
def _next_row(key: np.uint64, segment: int, adding: bool, slots: Ints32, names: Keys, held: Bools) -> np.int64:
    """An n-gram's first free row, or its last held one; -1 if there is none.

    Held repeats come first, and a long paragraph has dozens, so the search gallops and then halves.
    """
    last_held = first_free = np.int64(-1)
    low, high, repeat = np.int64(0), np.int64(_SPREAD), np.int64(0)
    while low < high:
        row = _row_of(key, segment, repeat, slots, names)
        if row >= 0 and held[row]:
            last_held, low = row, repeat + 1
        else:
            first_free, high = row, repeat
        repeat = min(2 * low - 1, (low + high) // 2)
    return first_free if adding else last_held


@kernel
def _row_of(key: np.uint64, segment: int, repeat: np.int64, slots: Ints32, names: Keys) -> np.int64:
    return np.int64(slots[_slot_of(key + np.uint64(segment << 32 | repeat) * np.uint64(_SPREAD), names, slots)])


@kernel
def _slot_of(name: np.uint64, names: Keys, slots: Ints32) -> np.int64:
    slot = np.int64(name & np.uint64(len(slots) - 1))
    while slots[slot] >= 0 and names[slots[slot]] != name:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _fill(names: Keys, rows: Ints, slots: Ints32) -> None:
    for row in rows:
        slots[_slot_of(names[row], names, slots)] = row
