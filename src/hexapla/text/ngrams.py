"""The n-gram table: for each group of texts, which texts hold which n-gram occurrence.

A row is an occurrence, such as "the second 'of the'". Two texts share as many rows as they have clipped matches,
so metrics, votes and features all come down to `spread` (from texts to rows) and `collect` (back to texts).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hexapla.core.arrays import Bools, Floats, Ints, Ints32, Keys, bounds_of, owners_of, ranges
from hexapla.core.kernels import kernel
from hexapla.text.tokens import Tokens


class NgramTable(NamedTuple):
    """Rows run group by group, and within a group from unigrams up. Order n is at index n - 1."""

    rows_at: Ints32  # [order, token]: the row of the n-gram that starts there, or -1 too near the text's end
    keys: Keys  # for each row, a hash of its n-gram, the same in every group and run
    firsts: Ints32  # for each row, the token at which it is first seen
    repeats: Ints32  # for each row, 0 for an n-gram's first occurrence in a text, 1 for its second, and so on
    row_bounds: Ints  # the rows of group g and order index n start at `row_bounds[g * orders + n]`
    token_bounds: Ints  # as `Tokens.bounds`

    @property
    def orders(self) -> int:
        return len(self.rows_at)

    def row_orders(self) -> Ints:
        """Each row's order index."""
        return np.repeat(np.arange(len(self.row_bounds) - 1) % self.orders, np.diff(self.row_bounds))

    def row_groups(self) -> Ints:
        group_bounds = self.row_bounds[:: self.orders]
        return np.repeat(np.arange(len(group_bounds) - 1), np.diff(group_bounds))

    def totals(self) -> Ints:
        """[text, order]: how many n-grams each text has."""
        return np.maximum(np.diff(self.token_bounds)[:, None] - np.arange(self.orders), 0)

    def spread(self, text_values: ArrayLike) -> Floats:
        """For each row, the sum of the values of the texts that hold it."""
        sums = np.zeros(len(self.keys))
        _spread(self.rows_at, self.token_bounds, np.ascontiguousarray(text_values, np.float64), sums)
        return sums

    def collect(self, row_values: ArrayLike) -> Floats:
        """[text, order]: the sum of the values of the rows that each text holds."""
        sums = np.zeros((len(self.token_bounds) - 1, self.orders))
        _collect(self.rows_at, self.token_bounds, np.ascontiguousarray(row_values, np.float64), sums)
        return sums


def ngram_table(tokens: Tokens, group_bounds: Ints, orders: int, probes: Bools | None = None) -> NgramTable:
    """Index n-grams up to `orders` tokens long. Group g is the texts `group_bounds[g]` to `group_bounds[g + 1]`.

    A text among the `probes` is only there to be matched with those before it: its other n-grams share one row.
    """
    probes = np.zeros(len(tokens.bounds) - 1, np.bool_) if probes is None else probes
    rows_at = np.full((orders, len(tokens.keys)), -1, np.int32)
    keys, firsts, repeats = np.empty(rows_at.size, np.uint64), *np.empty((2, rows_at.size), np.int32)
    row_bounds = np.zeros((len(group_bounds) - 1) * orders + 1, np.int64)
    widest = int(np.diff(tokens.bounds[group_bounds]).max(initial=0))
    table = NgramTable(rows_at, keys, firsts, repeats, row_bounds, tokens.bounds)
    slots, links = np.empty(8 * widest + 8, np.int32), np.empty((widest, 3), np.int32)
    count = _intern(tokens.keys, group_bounds, probes, table, slots, links)
    return table._replace(keys=keys[:count], firsts=firsts[:count], repeats=repeats[:count])


@kernel
def extend_key(key: np.uint64, token: np.uint64) -> np.uint64:
    """The key of an n-gram with one more token. The empty n-gram's key is 0."""
    mixed = (key * np.uint64(0xD6E8FEB86659FD93) + token) * np.uint64(0x9E3779B97F4A7C15)
    return mixed ^ (mixed >> np.uint64(32))


# Columns of `links`. The first two are kept on an n-gram's first row: the last text that had it, and at which row.
_TEXT, _LATEST, _NEXT = 0, 1, 2


@kernel
def _intern(tokens: Keys, group_bounds: Ints, probes: Bools, table: NgramTable, slots: Ints32, links: Ints32) -> int:  # noqa: C901
    """Fill the table, and count its rows. In this hottest loop of all, a call to a helper would cost too much."""
    (rows_at, keys, firsts, repeats, row_bounds, token_bounds), running = table, np.zeros(len(tokens), np.uint64)
    count, orders = 0, len(rows_at)
    for group in range(len(group_bounds) - 1):
        mask = 1
        while mask < 3 * (token_bounds[group_bounds[group + 1]] - token_bounds[group_bounds[group]]):
            mask = 2 * mask + 1
        slots[: mask + 1] = -1
        for order in range(orders):
            base, spare = count, -1  # slots that point below the base are left from a lower order, and so free
            for text in range(group_bounds[group], group_bounds[group + 1]):
                for at in range(token_bounds[text], token_bounds[text + 1] - order):
                    key = running[at] = extend_key(running[at], tokens[at + order])
                    slot = np.int64(key & np.uint64(mask))
                    while slots[slot] >= base and keys[slots[slot]] != key:
                        slot = (slot + 1) & mask
                    if slots[slot] < base:
                        if probes[text] and spare >= 0:
                            rows_at[order, at] = spare
                            continue
                        spare = count if probes[text] else spare
                        slots[slot], links[count - base, _TEXT] = count, -1
                    row = head = slots[slot]
                    repeat = 0
                    if links[head - base, _TEXT] == text:
                        latest = links[head - base, _LATEST]
                        if links[latest - base, _NEXT] < 0:
                            links[latest - base, _NEXT] = count
                        row, repeat = links[latest - base, _NEXT], repeats[latest] + 1
                    if row == count:
                        keys[row], firsts[row], repeats[row], links[row - base, _NEXT] = key, at, repeat, -1
                        count += 1
                    links[head - base, _TEXT], links[head - base, _LATEST], rows_at[order, at] = text, row, row
            row_bounds[group * orders + order + 1] = count
    return count


@kernel
def _spread(rows_at: Ints32, token_bounds: Ints, text_values: Floats, sums: Floats) -> None:
    for text in range(len(text_values)):
        value = text_values[text]
        for order in range(len(rows_at) if value else 0):
            for row in rows_at[order, token_bounds[text] : max(token_bounds[text + 1] - order, 0)]:
                sums[np.uint32(row)] += value


@kernel
def _collect(rows_at: Ints32, token_bounds: Ints, row_values: Floats, sums: Floats) -> None:
    for text in range(len(sums)):
        for order in range(len(rows_at)):
            total = 0.0
            for row in rows_at[order, token_bounds[text] : max(token_bounds[text + 1] - order, 0)]:
                total += row_values[np.uint32(row)]
            sums[text, order] = total


class Overlaps(NamedTuple):
    """One value for each ordered pair of texts in a group, a text with itself included."""

    first: Ints
    second: Ints
    shared: Floats  # the sum over the orders of the matches, times the first text's weight for that order
    mirror: Ints  # the same pair the other way round


def overlaps_of(table: NgramTable, group_bounds: Ints, weights: Floats) -> Overlaps:
    """The n-grams that every two texts of a group share, by AND and popcount. `weights` are [text, order]."""
    groups, sizes = owners_of(group_bounds), np.diff(group_bounds)
    lowest, counts = group_bounds[groups], sizes[groups]
    first, second = np.repeat(np.arange(len(groups)), counts), ranges(lowest, counts)
    starts = bounds_of(counts)[:-1] - lowest  # the pair (i, j) is at `starts[i] + j`
    bits = np.empty((sizes.max(initial=0), np.diff(table.row_bounds).max(initial=0) // 64 + 1), np.uint64)
    shared = np.zeros(len(first))
    _add_shared(table, group_bounds, weights, starts, bits, shared)
    return Overlaps(first, second, shared, starts[second] + first)


@kernel
def _add_shared(
    table: NgramTable, group_bounds: Ints, weights: Floats, starts: Ints, bits: Keys, shared: Floats
) -> None:
    rows_at, token_bounds, row_bounds = table.rows_at, table.token_bounds, table.row_bounds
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


def buckets_of(keys: Keys) -> Ints32:
    """Where the sorted keys with each value of `key >> bucket_shift(keys)` start. Hashes are evenly spread."""
    shift = bucket_shift(keys)
    return bounds_of(np.bincount((keys >> shift).astype(np.int64), minlength=2 ** (64 - int(shift)))).astype(np.int32)


def bucket_shift(keys: Keys) -> np.uint64:
    """Leaves enough leading bits for about one key to a bucket."""
    return np.uint64(64 - max(len(keys).bit_length(), 1))


@kernel
def place_of(key: np.uint64, keys: Keys, buckets: Ints32, shift: np.uint64) -> int:
    """-1 if it is not there."""
    bucket = np.int64(key >> shift)
    for at in range(buckets[bucket], buckets[bucket + 1]):
        if keys[at] == key:
            return at
    return -1
