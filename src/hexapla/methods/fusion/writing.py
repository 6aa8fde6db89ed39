"""Applying splices to drafts, and turning a draft back into text as its engines wrote it."""

from itertools import pairwise

import numpy as np

from hexapla.base.arrays import Ints, bounds_of, owners_of, ranges
from hexapla.methods.fusion.lattice import Drafts, Splices
from hexapla.text.batch import Batch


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
