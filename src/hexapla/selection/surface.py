"""Features that need no training: a candidate's surface, and its agreement with its source and the other candidates."""

from collections.abc import Collection, Sequence

import numpy as np

from hexapla.core.arrays import Floats, Ints
from hexapla.text.batch import Batch
from hexapla.text.ngrams import NgramTable
from hexapla.text.tokens import classes_of

Features = dict[str, Floats]  # by name, a value for each candidate

_KINDS = {
    "punctuation": r"\p{P}",
    "capitals": r"\p{Lu}",
    "digits": r"\p{N}",
    "stops": ".!?…。！？।؟",
    "opening": r"(\[{（【",
    "closing": r")\]}）】",
    "quotes": '"„“”«»「」',
    "straight_quotes": "\"'",
}


def surface_features(batch: Batch, wanted: Collection[str]) -> Features:
    """Those of the groups surface, source and rivals that are wanted, with names such as surface.words."""
    groups = {"rivals": _rival_agreement(batch)} if "rivals" in wanted else {}
    if "surface" in wanted or "source" in wanted:
        counts, ends_in_stop = _character_counts(batch)
        groups |= {"surface": _surface(batch, counts), "source": _source_agreement(batch, counts, ends_in_stop)}
    return {f"{group}.{name}": values[batch.text_of] for group, own in groups.items() for name, values in own.items()}


def weighted_agreement(batch: Batch, votes: Floats) -> Floats:
    """Each candidate's overlap in characters with the other candidates of its segment, weighted by their votes."""
    table, own = batch.character_table, votes[:, None]
    totals = table.totals()[batch.text_of]
    shared = table.collect(table.spread(batch.per_text(votes)))[batch.text_of] - own * totals
    sizes = totals * (segment_sums(batch, own) - 2 * own) + segment_sums(batch, own * totals)
    overlap: Floats = (2 * shared / (sizes + 1e-3)).mean(axis=1)
    return overlap


def segment_sums(batch: Batch, values: Floats) -> Floats:
    """[candidate, column]: the sum over the candidates of its segment."""
    return np.column_stack([batch.per_segment(column) for column in values.T])[batch.segment_of]


def engine_numbers(batch: Batch, engines: Sequence[str]) -> Ints:
    """Each candidate's engine, from 1, or 0 if it is none of these."""
    numbers: dict[str | None, int] = {engine: number for number, engine in enumerate(engines, 1)}
    return np.array([numbers.get(engine, 0) for engine in batch.engines], np.int64)


def _character_counts(batch: Batch) -> tuple[Features, Floats]:
    """For each text: how many characters of each kind it has, and whether the last is a stop."""
    bits = {name: 1 << place for place, name in enumerate(_KINDS)}
    characters = batch.characters
    kinds = classes_of(characters.codes[characters.starts], *zip(bits.values(), _KINDS.values(), strict=True))
    marked = np.flatnonzero(kinds)
    owners = np.searchsorted(characters.bounds, marked, side="right") - 1
    counts = {
        name: np.bincount(owners, (kinds[marked] & bit) > 0, len(batch.texts)).astype(float)
        for name, bit in bits.items()
    }
    last = np.append(0, kinds)[characters.bounds[1:]] * (characters.counts() > 0)
    return counts, (last & bits["stops"] > 0) * 1.0


def _surface(batch: Batch, counts: Features) -> Features:
    words, characters, table = batch.words.counts(), batch.characters.counts(), batch.word_table
    return {
        "words": np.log1p(words),
        "characters": np.log1p(characters),
        "punctuation": counts["punctuation"] / (words + 1),
        "capitals": counts["capitals"] / (words + 1),
        "straight_quotes": np.minimum(counts["straight_quotes"], 2),
        "unclosed": np.minimum(abs(counts["opening"] - counts["closing"]) + counts["quotes"] % 2, 2),
        "repeats": table.collect(np.minimum(table.repeats, 1.0))[:, 1] / (words + 1),
    }


def _source_agreement(batch: Batch, counts: Features, ends_in_stop: Floats) -> Features:
    source, table = batch.source_at[batch.group_of], batch.word_table
    characters = np.log1p(batch.characters.counts())
    copied = table.collect(table.spread(batch.is_source.astype(float))) / (table.totals() + 1)
    gaps = {name: np.log1p(abs(counts[name] - counts[name][source])) for name in ("punctuation", "digits", "stops")}
    return {
        "length_ratio": characters - characters[source],
        "copied_words": copied[:, 0],
        "copied_phrases": copied[:, 2],
        **{f"{name}_gap": gap for name, gap in gaps.items()},
        "ending_differs": abs(ends_in_stop - ends_in_stop[source]),
    }


def _rival_agreement(batch: Batch) -> Features:
    """Each distinct text has one vote, so that copies of an engine do not outvote the rest."""
    voters = np.sign(batch.per_text(np.ones(len(batch.text_of))))
    rivals = np.maximum(np.bincount(batch.group_of, voters)[batch.group_of] - 1, 1)
    lengths, table = np.log1p(batch.characters.counts()), batch.word_table
    excess = np.clip(lengths - _rivals_sum(batch, lengths[:, None] * voters[:, None])[:, 0] / rivals, -1, 1)
    votes, words = table.spread(voters), batch.words.counts() + 1
    common = (2 * votes > (rivals + 1)[batch.source_at][table.row_groups()]) & (table.row_orders() == 0)
    all_common = np.bincount(table.row_groups(), common, len(batch.segments))[batch.group_of]
    return {
        **_overlap(batch, "word", table, voters, rivals),
        **_overlap(batch, "character", batch.character_table, voters, rivals),
        "lone_words": table.collect((votes == 1) * 1.0)[:, 0] / words,
        "missed_words": (all_common - table.collect(common * 1.0)[:, 0]) / (all_common + 1),
        "shorter": np.maximum(-excess, 0),
        "longer": np.maximum(excess, 0),
    }


def _overlap(batch: Batch, unit: str, table: NgramTable, voters: Floats, rivals: Floats) -> Features:
    totals = table.totals() * voters[:, None]
    shared = table.collect(table.spread(voters)) - totals
    return {
        f"{unit}_precision": (shared / np.maximum(totals * rivals[:, None], 1)).mean(axis=1),
        f"{unit}_recall": (shared / np.maximum(_rivals_sum(batch, totals), 1)).mean(axis=1),
    }


def _rivals_sum(batch: Batch, values: Floats) -> Floats:
    """[text, column]: the sum over the other texts of the segment."""
    sums: Floats = np.add.reduceat(values, batch.group_bounds[:-1])[batch.group_of] - values
    return sums
