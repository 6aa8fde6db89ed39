"""The features of each n-gram, from which a network predicts whether a reference would have it.

None names an engine, so a network serves any line-up.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hexapla.base.arrays import Floats, Floats32, Ints, Ints32, bounds_of, owners_of
from hexapla.base.jit import kernel
from hexapla.methods.consensus.levels import Level
from hexapla.methods.consensus.memory import History, Recollection
from hexapla.methods.consensus.voters import Ballots
from hexapla.text.batch import Batch
from hexapla.text.classes import classes_of

Columns = dict[str, NDArray[Any]]


class _Family(NamedTuple):
    """For each row, the rows of its n-gram less its last token and less its first. A single token is its own."""

    prefixes: Ints
    suffixes: Ints

    def of_parts(self, name: str, values: Floats32) -> Columns:
        return _both(name, values.take(self.prefixes), values.take(self.suffixes))

    def over_tokens(self, values: NDArray[Any]) -> Floats32:
        """For each row, the sum of the values of its tokens' own rows."""
        sums = np.empty((2, len(values)), np.float32)
        _over_tokens(self.prefixes, self.suffixes, values.astype(np.float32, copy=False), *sums)
        total: Floats32 = sums[0]
        return total


def gather_evidence(batch: Batch, levels: list[Level], ballots: Ballots, recalled: Recollection) -> list[Floats32]:
    """[feature, row] for each level."""
    form = np.round(recalled.form * ballots.equal * 2**24) / 2**24  # on the votes' grid
    families = list(map(_family, levels))
    words, pieces = (
        _votes(batch, level, family, form) | _company(batch, level, ballots) | _past(family, history)
        for level, family, history in zip(levels, families, recalled.histories, strict=True)
    )
    characters = bounds_of(batch.words.ends - batch.words.starts)  # where each word starts among the characters
    piece_votes = np.add.reduceat(levels[1].trusted[levels[1].table.rows_at[0]], characters[:-1])
    words |= _spelling(batch, levels[0], families[0], piece_votes)
    pieces |= _words_around(levels[1], levels[0], owners_of(characters), words)
    return [np.array(list(columns.values()), np.float32) for columns in (words, pieces)]


def _votes(batch: Batch, level: Level, family: _Family, form: Floats) -> Columns:
    table, trusted, equal = level.table, level.trusted.astype(np.float32), level.equal.astype(np.float32)
    in_form = table.spread(batch.per_text(form)) - trusted * batch.per_segment(form)[level.segments]
    left, right = np.zeros((2, len(trusted)), np.float32)
    _best_extensions(*family, trusted, left, right)
    return {
        "trusted": trusted,
        "equal": equal,
        "in form": _damped(16 * in_form.astype(np.float32)),
        **family.of_parts("trusted part", trusted),
        **family.of_parts("equal part", equal),
        **_both("trusted extension", left, right),
        "order": level.orders,
        "single": level.orders == 0,
        "repeated": table.repeats > 0,
        "in source": table.spread(batch.is_source) > 0,
    }


def _company(batch: Batch, level: Level, ballots: Ballots) -> Columns:
    """What all the rows of a segment share. Not the spread of trust: it would give away the block held out."""
    votes, squares = (np.bincount(level.segments, x, len(batch.segments)) for x in (level.trusted, level.trusted**2))
    values = {
        "agreement": squares / np.maximum(votes, 1e-9),
        "length": np.log1p(votes),
        "few engines": batch.per_segment(ballots.equal**2),
    }
    sizes = np.diff(level.table.row_bounds[:: level.table.orders])
    return {name: np.repeat(value.astype(np.float32), sizes) for name, value in values.items()}


def _past(family: _Family, history: History) -> Columns:
    luck = _damped(history.surprise / (history.variance + 1))
    near_luck = _damped(history.near_surprise / (history.near_variance + 0.3))
    hits = np.log(1 + history.hits)
    return {
        "luck": luck,
        "tries": np.log(1 + history.variance),
        **family.of_parts("luck of part", luck),
        "luck of tokens": family.over_tokens(luck),
        "near luck": near_luck,
        "near luck of parts": near_luck.take(family.prefixes) + near_luck.take(family.suffixes),
        "hits": hits,
        "near hits": np.log(1 + history.near_hits),
        "hits of part": np.minimum(hits.take(family.prefixes), hits.take(family.suffixes)),
    }


def _spelling(batch: Batch, words: Level, family: _Family, piece_votes: Floats) -> Columns:
    tokens, firsts, count = batch.words, words.table.firsts, (words.orders + 1).astype(np.float32)
    signs = classes_of(tokens.codes[tokens.starts], (1, r"\p{P}\p{S}"))
    length = family.over_tokens((tokens.ends - tokens.starts).take(firsts))
    return {
        "trusted tokens": family.over_tokens(words.trusted) / count,
        "trusted pieces": family.over_tokens(piece_votes.take(firsts)) / length,
        "characters": np.log(length / count),
        "signs": family.over_tokens(signs.take(firsts)) / count,
    }


def _words_around(pieces: Level, words: Level, word_of: Ints, columns: Columns) -> Columns:
    """Features of the words in which a piece was first seen."""
    first = word_of.take(pieces.table.firsts)
    spanned = word_of.take(pieces.table.firsts + pieces.orders) - first
    rows = _rows(words.table.rows_at, spanned, first)
    names = ("trusted", "luck", "near luck", "tries", "signs")
    return {"words spanned": spanned} | {f"{name} of words": columns[name].take(rows) for name in names}


def _family(level: Level) -> _Family:
    rows_at, firsts, longer = level.table.rows_at, level.table.firsts, level.orders > 0
    return _Family(
        _rows(rows_at, level.orders - longer, firsts), _rows(rows_at, level.orders - longer, firsts + longer)
    )


def _rows(rows_at: Ints32, orders: Ints, tokens: NDArray[np.signedinteger]) -> Ints:
    return np.asarray(rows_at.take(orders * rows_at.shape[1] + tokens), np.int64)


def _both(name: str, one: Floats32, other: Floats32) -> Columns:
    return {f"least {name}": np.minimum(one, other), f"most {name}": np.maximum(one, other)}


def _damped(values: Floats32) -> Floats32:
    """The inverse hyperbolic sine, by the functions that NumPy runs many rows at a time."""
    return np.asarray(np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values))


@kernel
def _best_extensions(prefixes: Ints, suffixes: Ints, votes: Floats32, left: Floats32, right: Floats32) -> None:
    for row in range(len(votes)):
        if prefixes[row] != row:
            left[suffixes[row]] = max(left[suffixes[row]], votes[row])
            right[prefixes[row]] = max(right[prefixes[row]], votes[row])


@kernel
def _over_tokens(prefixes: Ints, suffixes: Ints, values: Floats32, sums: Floats32, lasts: Floats32) -> None:
    """A row's parts come before it."""
    for row in range(len(values)):
        is_single = prefixes[row] == row
        lasts[row] = values[row] if is_single else lasts[suffixes[row]]
        sums[row] = lasts[row] if is_single else sums[prefixes[row]] + lasts[row]
