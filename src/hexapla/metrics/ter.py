"""TER (Snover et al., 2006), with tercom's greedy search for shifts under the limits that sacreBLEU sets."""

import numpy as np

from hexapla.core.arrays import Floats, Ints, Ints32, Keys
from hexapla.core.kernels import kernel
from hexapla.metrics.base import Metric, MetricBatch, error_rate
from hexapla.text.tokens import Tokens

LONGEST_BLOCK = 10
FARTHEST_SHIFT = 50
MOST_TRIALS = 1000  # for one output and reference; the round that reaches it is discarded
BAND = 25
_UNREACHED = 2**30
# Columns of `spans`: a row of the banded matrix covers columns _LOW to _HIGH, and its column c is at _ORIGIN + c.
_LOW, _HIGH, _ORIGIN = range(3)


class Ter(Metric):
    """A row: the fewest edits to any reference, and the mean reference length."""

    name = "ter"
    width = 2
    higher_is_better = False
    tokeniser = "none"
    lowercase = True
    chunk_characters = 100_000

    def count(self, batch: MetricBatch) -> Floats:
        tokens = self.tokens(batch.texts)
        edits = _edits_of(tokens, batch.pair_outputs, batch.pair_references)
        return np.column_stack([edits[batch.least(edits)], batch.mean(tokens.counts()[batch.pair_references])])

    def score(self, statistics: Floats) -> Floats:
        return error_rate(statistics[..., 0], statistics[..., 1])


def _edits_of(tokens: Tokens, outputs: Ints, references: Ints) -> Ints:
    rows, columns = tokens.counts()[outputs], tokens.counts()[references]
    slopes = columns / np.maximum(rows, 1)
    bands = np.where(slopes > 2 * BAND, np.ceil(slopes / 2 + BAND), BAND)
    # A stored row has room for the band, for its drift to the next row, and for unreached cells at both ends.
    widths = np.minimum(2 * bands + np.ceil(slopes), columns) + 3
    pairs = np.column_stack([outputs, references, bands, widths]).astype(np.int64)
    edits = rows + columns  # as they stay where one side is empty
    _count_edits(
        tokens.keys, tokens.bounds, pairs, int(tokens.counts().max()) + 1, int(((rows + 1) * widths).max()), edits
    )
    return edits


@kernel
def _count_edits(keys: Keys, bounds: Ints, pairs: Ints, longest: int, most_cells: int, edits: Ints) -> None:
    drafts = np.empty((2, longest), np.uint64)  # the output as shifted so far, and with one more shift
    spans, links = np.zeros((longest, 3), np.int64), np.empty((3, longest), np.int64)
    cells = np.empty((3, most_cells), np.int32)  # three banded matrices
    shifts = np.empty((MOST_TRIALS + LONGEST_BLOCK + 1, 3), np.int64)
    for pair in range(len(pairs)):
        output, reference, band, width = pairs[pair, 0], pairs[pair, 1], pairs[pair, 2], pairs[pair, 3]
        given, wanted = keys[bounds[output] : bounds[output + 1]], keys[bounds[reference] : bounds[reference + 1]]
        if len(given) and len(wanted):
            for at in range(len(given)):
                drafts[0, at] = given[at]
            _lay_out(len(given), len(wanted), band, width, spans, cells)
            edits[pair] = _edits(drafts[0][: len(given)], drafts[1][: len(given)], wanted, spans, links, cells, shifts)


@kernel
def _lay_out(rows: int, columns: int, band: int, width: int, spans: Ints, cells: Ints32) -> None:
    """The band, and its first row in each of the matrices."""
    cells[:, : (rows + 1) * width] = _UNREACHED
    for row in range(rows + 1):
        diagonal = int(row * (columns / rows))
        spans[row, _LOW], spans[row, _HIGH] = max(0, diagonal - band), min(columns + 1, diagonal + band)
        spans[row, _ORIGIN] = row * width + 1 - spans[row, _LOW]
    for column in range(spans[1, _HIGH]):
        cells[:, column + 1] = column


@kernel
def _edits(words: Keys, moved: Keys, wanted: Keys, spans: Ints, links: Ints, cells: Ints32, shifts: Ints) -> int:
    """Apply the best shift for as long as one lowers the edit distance."""
    costs, trial_costs, remaining = cells[0], cells[1], cells[2]
    applied = trials = changed = int(np.int64(0))  # a bare 0 would compile the callees twice
    while True:
        _fill(words, wanted, spans, costs, changed, len(words))
        distance = costs[spans[len(words), _ORIGIN] + len(wanted)]
        _align(words, wanted, spans, costs, links)
        count = _list_shifts(words, wanted, links, shifts, MOST_TRIALS - trials)
        trials += count
        if not count or trials >= MOST_TRIALS:
            return applied + int(distance)
        _fill_backwards(words, wanted, spans, remaining)
        best = (0, 0, 0, 0)  # most gain, then the longest block, the earliest origin, the earliest destination
        for trial in range(count):
            start, length, target = shifts[trial, 0], shifts[trial, 1], shifts[trial, 2]
            changed, settled = _move(words, start, length, target, moved)
            for cell in range(*_cells_of(spans, changed)):
                trial_costs[cell] = costs[cell]
            _fill(moved, wanted, spans, trial_costs, changed, settled)  # only the rows of the words that moved
            after = _UNREACHED
            for cell in range(*_cells_of(spans, settled)):
                after = min(after, trial_costs[cell] + remaining[cell])
            rank = (distance - after, length, -start, -target)
            if rank > best:
                best = rank
        if best[0] <= 0:
            return applied + int(distance)
        changed, _ = _move(words, -best[2], best[1], -best[3], moved)
        words, moved, applied = moved, words, applied + 1


@kernel
def _cells_of(spans: Ints, row: int) -> tuple[int, int]:
    return spans[row, _ORIGIN] + spans[row, _LOW], spans[row, _ORIGIN] + spans[row, _HIGH]


@kernel
def _fill(words: Keys, wanted: Keys, spans: Ints, costs: Ints32, known_rows: int, last_row: int) -> None:
    """The cost of reaching each cell, given that the matrix is right down to row `known_rows`."""
    for row in range(known_rows + 1, last_row + 1):
        word, here, above, cost = words[row - 1], spans[row, _ORIGIN], spans[row - 1, _ORIGIN], _UNREACHED
        for column in range(spans[row, _LOW], spans[row, _HIGH]):
            diagonal = costs[above + column - 1] + (word != wanted[column - 1])
            cost = min(diagonal, costs[above + column] + 1, cost + 1)
            costs[here + column] = cost


@kernel
def _fill_backwards(words: Keys, wanted: Keys, spans: Ints, remaining: Ints32) -> None:
    """The cost from each cell to the end."""
    for row in range(len(words), 0, -1):
        cost = _UNREACHED
        for column in range(spans[row, _HIGH] - 1, spans[row, _LOW] - 1, -1):
            cost = 0 if row == len(words) and column == len(wanted) else cost + 1
            if row < len(words) and column + 1 >= spans[row + 1, _LOW]:
                below = spans[row + 1, _ORIGIN] + column
                cost = min(cost, remaining[below] + 1)
                if column < len(wanted):
                    cost = min(cost, remaining[below + 1] + (words[row] != wanted[column]))
            remaining[spans[row, _ORIGIN] + column] = cost


@kernel
def _align(words: Keys, wanted: Keys, spans: Ints, costs: Ints32, links: Ints) -> None:
    """Three rows: the place after each wanted word's partner; whether each word, and each wanted word, is right."""
    row, column = len(words), len(wanted)
    links[:, : max(row, column)] = 0
    while row and column:
        cost, above = costs[spans[row, _ORIGIN] + column], spans[row - 1, _ORIGIN] + column
        same = words[row - 1] == wanted[column - 1]
        if costs[above - 1] + (not same) == cost:
            row, column = row - 1, column - 1
            links[0, column], links[1, row], links[2, column] = row + 1, same, same
        elif costs[above] + 1 == cost:
            row -= 1
        else:
            column -= 1
            links[0, column] = row


@kernel
def _list_shifts(words: Keys, wanted: Keys, links: Ints, shifts: Ints, most: int) -> int:
    """Rows of (start, length, target), for blocks that equal a span of `wanted` with an error on both sides."""
    places, right, wanted_right = links[0], links[1], links[2]
    count = 0
    for start in range(len(words)):
        for twin in range(max(0, start - FARTHEST_SHIFT), min(len(wanted), start + FARTHEST_SHIFT + 1)):
            all_right = all_wanted_right = 1
            for last in range(min(LONGEST_BLOCK, len(words) - start, len(wanted) - twin)):
                if words[start + last] != wanted[twin + last] or start < places[twin] <= start + last + 1:
                    break
                all_right &= right[start + last]
                all_wanted_right &= wanted_right[twin + last]
                if all_right or all_wanted_right:
                    continue
                for before in range(twin - 1, twin + last + 1):
                    target = places[before] if before >= 0 else 0
                    if before < twin or target != shifts[count - 1, 2]:
                        shifts[count, 0], shifts[count, 1], shifts[count, 2] = start, last + 1, target
                        count += 1
                if count >= most:
                    return count
    return count


@kernel
def _move(words: Keys, start: int, length: int, target: int, moved: Keys) -> tuple[int, int]:
    """Write the words with the block shifted, and say from where to where they changed."""
    landing = target - length if target > start + length else min(target, len(words) - length)
    for at in range(len(words)):
        rest = at if at < landing else at - length  # the place among the words outside the block
        inside = landing <= at < landing + length
        moved[at] = words[start + at - landing if inside else rest if rest < start else rest + length]
    return min(start, landing), max(start, landing) + length
