"""The n-gram table: for each group of texts, which texts hold which n-gram occurrence.

A row is an occurrence, such as "the second 'of the'". Two texts share as many rows as they have clipped matches,
so metrics, votes and features all come down to `spread` (from texts to rows) and `collect` (back to texts).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hexapla.base.arrays import Bools, Floats, Ints, Ints32, Keys
from hexapla.base.jit import kernel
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
    scratch = np.empty(8 * widest + 8, np.int32), np.empty((widest, 3), np.int32), np.zeros_like(tokens.keys)
    texts = tokens.keys, tokens.bounds, group_bounds, probes
    count = _intern(*texts, rows_at, keys, firsts, repeats, row_bounds, *scratch)
    return NgramTable(rows_at, keys[:count], firsts[:count], repeats[:count], row_bounds, tokens.bounds)


@kernel
def extend_key(key: np.uint64, token: np.uint64) -> np.uint64:
    """The key of an n-gram with one more token. The empty n-gram's key is 0."""
    mixed = (key * np.uint64(0xD6E8FEB86659FD93) + token) * np.uint64(0x9E3779B97F4A7C15)
    return mixed ^ (mixed >> np.uint64(32))


# Columns of `links`. The first two are kept on an n-gram's first row: the last text that had it, and at which row.
_TEXT, _LATEST, _NEXT = 0, 1, 2


@kernel
def _intern(  # noqa: C901  (the hottest loop of all; a call to a helper would slow it)
    tokens: Keys,
    token_bounds: Ints,
    group_bounds: Ints,
    probes: Bools,
    rows_at: Ints32,
    keys: Keys,
    firsts: Ints32,
    repeats: Ints32,
    row_bounds: Ints,
    slots: Ints32,
    links: Ints32,
    running: Keys,
) -> int:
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
