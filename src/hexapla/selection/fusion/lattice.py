"""Aligning donors to a draft, listing the possible splices, applying them, and writing a draft out as text."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Bools, Ints, Ints32, Keys, bounds_of, owners_of, ranges
from hexapla.core.kernels import kernel
from hexapla.text.batch import Batch
from hexapla.text.tokens import Tokens

MOST_GAPS = 4  # differences that one splice may take in, unless it takes all those of a sentence


class Drafts(NamedTuple):
    """Each segment's text so far, as places among the batch's tokens."""

    tokens: Ints
    spacing: Ints  # for each, the token whose preceding white space it takes
    bounds: Ints


class Splices(NamedTuple):
    """Each puts a donor's tokens `first` to `last` in place of `start` to `end` of `Drafts.tokens`.

    The draft and the donor have the same token, or the same end of the text, on either side.
    """

    segment: Ints
    donor: Ints  # a text of the batch
    start: Ints
    end: Ints
    first: Ints
    last: Ints

    def where(self, kept: Bools | Ints) -> "Splices":
        return Splices(*(field[kept] for field in self))


def drafts_of(words: Tokens, backbones: Ints) -> Drafts:
    """`backbones` holds a text for each segment, or -1 to leave the segment out."""
    sizes = words.counts()[backbones] * (backbones >= 0)
    tokens = ranges(words.bounds[backbones], sizes)
    return Drafts(tokens, tokens, bounds_of(sizes))


def sentences_of(drafts: Drafts, ends_sentence: Bools) -> Ints:
    """For each token of the drafts, the number of its sentence."""
    opens = np.append(False, ends_sentence[drafts.tokens])
    opens[drafts.bounds] = True
    return np.cumsum(opens[:-1])


def splices_of(words: Tokens, drafts: Drafts, sentences: Ints, donors: Ints, segments: Ints) -> Splices:
    sizes = words.counts()[donors]
    longest = int(max(sizes.max(initial=0), np.diff(drafts.bounds).max())) + 1
    found = np.empty((int(sizes.sum() + len(donors)) * (MOST_GAPS + 1), 6), np.int64)
    count = _list_splices(words, drafts.bounds, words.keys[drafts.tokens], sentences, donors, segments, longest, found)
    return Splices(*np.ascontiguousarray(found[:count].T))


_START, _END, _FIRST, _LAST = range(4)  # columns of a gap: its extent in the draft, and in the donor


@kernel
def _list_splices(
    words: Tokens,
    draft_bounds: Ints,
    draft_keys: Keys,
    sentences: Ints,
    donors: Ints,
    segments: Ints,
    longest: int,
    found: Ints,
) -> int:
    keys, bounds, count = words.keys, words.bounds, 0
    lengths, gaps = np.zeros((longest, longest), np.int32), np.empty((longest, 4), np.int64)
    for turn in range(len(donors)):
        segment, donor = segments[turn], donors[turn]
        here, stop, there = draft_bounds[segment], draft_bounds[segment + 1], bounds[donor]
        total = _align(draft_keys[here:stop], keys[there : bounds[donor + 1]], lengths, gaps)
        leader = 0  # the first gap of the present sentence
        for closing in range(total):
            end = here + gaps[closing, _END]
            next_gap = min(here + gaps[closing + 1, _START], stop - 1) if closing + 1 < total else -1
            is_last = next_gap < 0 or sentences[next_gap] != sentences[min(end, stop - 1)]
            for opening in range(leader, closing + 1):
                if closing - opening < MOST_GAPS or (is_last and opening == leader):
                    row = found[count]
                    row[0], row[1], row[2], row[3] = segment, donor, here + gaps[opening, _START], end
                    row[4], row[5] = there + gaps[opening, _FIRST], there + gaps[closing, _LAST]
                    count += 1
            leader = closing + 1 if is_last else leader
    return count


@kernel
def _align(ours: Keys, theirs: Keys, lengths: Ints32, gaps: Ints) -> int:
    """List the gaps between the matches of a longest common subsequence."""
    lengths[len(ours), : len(theirs) + 1] = 0
    for i in range(len(ours) - 1, -1, -1):
        lengths[i, len(theirs)] = 0
        for j in range(len(theirs) - 1, -1, -1):
            lengths[i, j] = max(lengths[i + 1, j], lengths[i, j + 1], lengths[i + 1, j + 1] + (ours[i] == theirs[j]))
    i = j = count = 0
    inside = False
    while i < len(ours) or j < len(theirs):
        if i < len(ours) and j < len(theirs) and ours[i] == theirs[j]:
            i, j, inside = i + 1, j + 1, False
            continue
        if not inside:
            gaps[count, _START], gaps[count, _FIRST] = i, j
            count, inside = count + 1, True
        if j == len(theirs) or (i < len(ours) and lengths[i + 1, j] >= lengths[i, j + 1]):
            i += 1
        else:
            j += 1
        gaps[count - 1, _END], gaps[count - 1, _LAST] = i, j
    return count


def spliced(drafts: Drafts, splices: Splices) -> Drafts:
    """The donor's spacing holds at both seams, since it too has the tokens on either side."""
    sizes, owners = splices.last - splices.first, owners_of(drafts.bounds)
    spacing, is_followed = drafts.spacing.copy(), splices.end < drafts.bounds[splices.segment + 1]
    spacing[splices.end[is_followed]] = splices.last[is_followed]
    kept = np.setdiff1d(np.arange(len(owners)), ranges(splices.start, splices.end - splices.start), assume_unique=True)
    added = ranges(splices.first, sizes)
    segments = np.concatenate([np.repeat(splices.segment, sizes), owners[kept]])
    order = np.lexsort((np.concatenate([np.repeat(splices.start, sizes), kept]), segments))
    tokens, spacing = (np.concatenate([added, old[kept]])[order] for old in (drafts.tokens, spacing))
    return Drafts(tokens, spacing, bounds_of(np.bincount(segments, minlength=len(drafts.bounds) - 1)))


def written(batch: Batch, drafts: Drafts, segments: Ints) -> list[list[tuple[str, int]]]:
    """For each of these segments, its runs of text, each with the text of the batch that it is from."""
    words, whole = batch.words, "".join(batch.texts)
    texts = owners_of(words.bounds)
    tokens, spacing = drafts.tokens, drafts.spacing
    opens = np.append(True, (np.diff(tokens) != 1) | (spacing[1:] != tokens[1:]) | (np.diff(texts[tokens]) != 0))
    results = []
    for segment in segments.tolist():
        start, end = drafts.bounds[segment : segment + 2].tolist()
        cuts = [start, *(start + 1 + np.flatnonzero(opens[start + 1 : end])).tolist(), end]
        runs = []
        for first, after in pairwise(cuts):
            gap = whole[words.ends[spacing[first] - 1] : words.starts[spacing[first]]] if first > start else ""
            runs.append(
                (gap + whole[words.starts[tokens[first]] : words.ends[tokens[after - 1]]], int(texts[tokens[first]]))
            )
        results.append(runs)
    return results
