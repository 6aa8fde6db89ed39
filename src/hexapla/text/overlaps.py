"""The n-grams that every two texts of a group share, counted by AND and popcount over the rows of the table."""

from typing import NamedTuple

import numpy as np

from hexapla.base.arrays import Floats, Ints, Ints32, Keys, bounds_of, owners_of, ranges
from hexapla.base.jit import kernel
from hexapla.text.ngrams import NgramTable


class Overlaps(NamedTuple):
    """One value for each ordered pair of texts in a group, a text with itself included."""

    first: Ints
    second: Ints
    shared: Floats  # the sum over the orders of the matches, times the first text's weight for that order
    mirror: Ints  # the same pair the other way round


def overlaps_of(table: NgramTable, group_bounds: Ints, weights: Floats) -> Overlaps:
    """`weights` are [text, order]."""
    groups, sizes = owners_of(group_bounds), np.diff(group_bounds)
    lowest, counts = group_bounds[groups], sizes[groups]
    first, second = np.repeat(np.arange(len(groups)), counts), ranges(lowest, counts)
    starts = bounds_of(counts)[:-1] - lowest  # the pair (i, j) is at `starts[i] + j`
    bits = np.empty((sizes.max(initial=0), np.diff(table.row_bounds).max(initial=0) // 64 + 1), np.uint64)
    shared = np.zeros(len(first))
    _add_shared(table.rows_at, table.token_bounds, table.row_bounds, group_bounds, weights, starts, bits, shared)
    return Overlaps(first, second, shared, starts[second] + first)


@kernel
def _add_shared(
    rows_at: Ints32,
    token_bounds: Ints,
    row_bounds: Ints,
    group_bounds: Ints,
    weights: Floats,
    starts: Ints,
    bits: Keys,
    shared: Floats,
) -> None:
    for stretch in range(len(row_bounds) - 1):
        group, order = divmod(stretch, len(rows_at))
        lowest, base = group_bounds[group], row_bounds[stretch]
        width = (row_bounds[stretch + 1] - base + 63) // 64
        for text in range(lowest, group_bounds[group + 1]):
            own = bits[text - lowest][:width]
            own[:] = 0
            for at in range(token_bounds[text], token_bounds[text + 1] - order):
                own[(rows_at[order, at] - base) >> 6] |= np.uint64(1) << np.uint64((rows_at[order, at] - base) & 63)
            for other in range(lowest, text + 1):
                matches = _common_bits(own, bits[other - lowest])
                shared[starts[text] + other] += matches * weights[text, order]
                if other < text:
                    shared[starts[other] + text] += matches * weights[other, order]


@kernel
def _common_bits(ours: Keys, theirs: Keys) -> np.uint64:
    """The compiler knows this way to count bits, and uses the processor's own instruction."""
    count = np.uint64(0)
    for at in range(len(ours)):
        x = ours[at] & theirs[at]
        x -= (x >> np.uint64(1)) & np.uint64(0x5555555555555555)
        x = (x & np.uint64(0x3333333333333333)) + ((x >> np.uint64(2)) & np.uint64(0x3333333333333333))
        x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
        count += (x * np.uint64(0x0101010101010101)) >> np.uint64(56)
    return count
