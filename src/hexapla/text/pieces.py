"""Cutting all the texts of a segment at the same places in their content.

The sentences of one candidate, the pivot, set the pieces. Every other text is cut where the fewest of the words that
it shares with the pivot end up on the wrong side. That cut is clean only if it also falls between two of its own
sentences. So a text that joins two sentences still votes on both, and takes no boundary from the others.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Bools, Ints, bounds_of, owners_of
from hexapla.core.kernels import kernel
from hexapla.core.languages import LanguagePair, primary
from hexapla.core.segment import Segment
from hexapla.text.batch import Batch
from hexapla.text.ngrams import ngram_table
from hexapla.text.sentences import may_have_sentences, sentence_starts
from hexapla.text.tokens import WORDS, Tokens

MOST_SENTENCES = 200  # aligning takes time for each sentence and word; a longer text is picked whole
_ORDERS = 2
# In shared n-grams on the wrong side.
_BOUNDARY_BONUS, _DRIFT_COST, _MOST_CROSSING = 4.0, 10.0, 2
_STRETCH = 1.5  # how much longer or shorter than the pivot's a piece beside a clean cut may be
_SLACK = 12  # characters, so that a short piece may differ by more


class Pieces(NamedTuple):
    """A segment in pieces, each with the segment's engines. Their texts keep their white space, and so add up."""

    segments: list[Segment]
    clean: Bools  # [cut, candidate]: whether it may give way to another candidate there


def cut_segments(segments: Sequence[Segment], language: LanguagePair | None) -> list[Pieces]:
    """References are cut too. A segment with no cut that two texts share is its own only piece."""
    starts = [_starts(segment, segment.language or language) for segment in segments]
    pivots = [_pivot(segment, own) if own else "" for segment, own in zip(segments, starts, strict=True)]
    found = [Pieces([segment], np.zeros((0, len(segment.texts)), bool)) for segment in segments]
    if places := [at for at, pivot in enumerate(pivots) if pivot]:
        batch = Batch([segments[at] for at in places], with_references=True)
        cut = _cut(batch, [starts[at] for at in places], [pivots[at] for at in places], language)
        for at, pieces in zip(places, cut, strict=True):
            found[at] = pieces
    return found


def flattened(pieces: Sequence[Pieces]) -> list[Segment]:
    return [segment for one in pieces for segment in one.segments]


def _starts(segment: Segment, pair: LanguagePair | None) -> dict[str, list[int]]:
    """Nothing where few texts have several sentences: they have split one, and could seldom be fused."""
    texts = set(segment.texts)
    if sum(map(may_have_sentences, texts)) < max(2, len(texts) / 2):
        return {}
    target = primary(pair.target) if pair else "en"
    return {text: sentence_starts(text, target) for text in {*texts, *segment.references}}


def _pivot(segment: Segment, starts: dict[str, list[int]]) -> str:
    """A text with the usual number of sentences, if two texts have several."""
    texts = sorted((text for text in set(segment.texts) if text.strip()), key=lambda text: (len(starts[text]), text))
    if len(texts) < 2 or not starts[texts[-2]]:
        return ""
    usual = next(len(starts[text]) for text in texts[len(texts) // 2 :] if starts[text])
    alike = sorted((text for text in texts if len(starts[text]) == usual), key=len)
    return alike[len(alike) // 2] if usual < MOST_SENTENCES else ""


def _cut(
    batch: Batch, starts: list[dict[str, list[int]]], pivots: list[str], language: LanguagePair | None
) -> list[Pieces]:
    # A word that opens a sentence in one text may be inside one in another. Only İ would change its length.
    words, groups = WORDS([text.replace("İ", "I").lower() for text in batch.texts]), batch.group_of.tolist()
    marked = np.zeros(len(words.codes) + 1, bool)
    for text, group, is_source, origin in zip(
        batch.texts, groups, batch.is_source, words.text_bounds.tolist(), strict=False
    ):
        pair = batch.segments[group].language or language
        own = sentence_starts(text, primary(pair.source) if pair else "en") if is_source else starts[group][text]
        marked[[origin + start for start in own]] = True
    opens = marked[words.starts]
    pivot_at = np.array(
        [batch.texts.index(text, at) for text, at in zip(pivots, batch.group_bounds.tolist(), strict=False)]
    )
    counts = np.diff(np.append(0, opens.cumsum())[words.bounds])[pivot_at][batch.group_of]
    bounds = bounds_of(counts)
    cuts, clean = np.zeros(bounds[-1], np.int64), np.zeros(bounds[-1], bool)
    _align(
        words, _labels(words, batch.group_bounds, opens, pivot_at), opens, pivot_at[batch.group_of], bounds, cuts, clean
    )
    return [_pieces(batch, at, cuts, clean, bounds, pivot_at[at]) for at in range(len(batch.segments))]


def _labels(words: Tokens, group_bounds: Ints, opens: Bools, pivot_at: Ints) -> Ints:
    """[order, word]: the pivot's sentence with the n-gram that starts there, if both have it just once; or -1."""
    table, owners = ngram_table(words, group_bounds, _ORDERS), owners_of(words.bounds)
    sentences = opens.cumsum()
    sentences -= np.append(0, sentences)[words.bounds[:-1]][owners]
    labels, of_row = np.full(table.rows_at.shape, -1), np.full(len(table.keys) + 1, -1)
    in_pivot = np.isin(owners, pivot_at)
    for rows, own in zip(table.rows_at, labels, strict=True):
        _, inverse, counts = np.unique(table.keys[rows] + owners.astype(np.uint64), False, True, True)
        single = (counts[inverse] == 1) & (rows >= 0)
        of_row[rows[single & in_pivot]] = sentences[single & in_pivot]
        own[single] = of_row[rows[single]]
    return labels


@kernel
def _align(words: Tokens, labels: Ints, opens: Bools, pivots: Ints, bounds: Ints, cuts: Ints, clean: Bools) -> None:
    """For each text, the character at which each piece but the first starts, and whether that cut is clean."""
    origins, lengths = words.text_bounds, np.diff(words.text_bounds)
    for text, pivot in enumerate(pivots):
        first, end, own = (
            words.bounds[text],
            words.bounds[text + 1],
            slice(words.bounds[pivot], words.bounds[pivot + 1]),
        )
        goals, chosen = (words.starts[own][opens[own]] - origins[pivot]) / lengths[pivot], first
        for cut, goal in enumerate(goals):
            crossing = ((labels[:, first:end] >= 0) & (labels[:, first:end] <= cut)).sum()
            best, place, lowest = np.inf, bounds[text] + cut, chosen
            least = own_crossing = crossing
            for at in range(first, end):
                offset = words.starts[at] - origins[text]
                cost = crossing + _DRIFT_COST * abs(offset / lengths[text] - goal) - _BOUNDARY_BONUS * opens[at]
                if at >= lowest and cost < best:
                    best, chosen, own_crossing, cuts[place] = cost, at, crossing, offset
                least = min(least, crossing)
                for label in labels[:, at]:
                    crossing += 0 if label < 0 else 1 if label > cut else -1
            clean[place] = chosen < end and opens[chosen] and own_crossing <= min(least, _MOST_CROSSING)


def _pieces(batch: Batch, at: int, cuts: Ints, clean: Bools, bounds: Ints, pivot: int) -> Pieces:
    segment, (first, end) = batch.segments[at], batch.group_bounds[at : at + 2]
    own, texts = slice(bounds[first], bounds[end]), batch.texts[first:end]
    edges = np.column_stack([np.zeros(len(texts), int), cuts[own].reshape(len(texts), -1), list(map(len, texts))])
    sizes = np.diff(edges) + _SLACK
    ratios = sizes / sizes[pivot - first]
    fits = (sizes > _SLACK) & (np.abs(np.log(ratios)) < np.log(_STRETCH))
    is_clean = clean[own].reshape(len(texts), -1) & fits[:, 1:] & fits[:, :-1]
    source, candidates = batch.source_at[at] - first, batch.text_of[batch.bounds[at] : batch.bounds[at + 1]] - first
    kept = is_clean[:source].sum(0) > 1
    parts = [
        [text[a:b] for a, b in pairwise(row)]
        for text, row in zip(texts, edges[:, [True, *kept, True]].tolist(), strict=True)
    ]
    order, bare = candidates.tolist(), segment._replace(judgments=(), scores=None, errors=())
    pieces = [
        bare._replace(source=row[source], texts=tuple([row[text] for text in order]), references=row[source + 1 :])
        for row in zip(*parts, strict=True)
    ]
    return Pieces(pieces if kept.any() else [segment], is_clean[candidates][:, kept].T)
