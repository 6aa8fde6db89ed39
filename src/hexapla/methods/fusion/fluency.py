"""What a language model of the references makes of each splice."""

import numpy as np

from hexapla.base.arrays import Floats, Ints, bounds_of, ranges
from hexapla.features.language_model import LanguageModel
from hexapla.methods.fusion.lattice import Drafts, Splices
from hexapla.text.tokens import Tokens


def fluency_gains(model: LanguageModel, words: Tokens, drafts: Drafts, splices: Splices) -> Floats:
    """The change in log-probability around each splice. It is taken per word, or the shorter side would always win."""
    left = np.minimum(model.order - 1, splices.start - drafts.bounds[splices.segment])
    right = np.minimum(model.order - 1, drafts.bounds[splices.segment + 1] - splices.end)
    keys = np.concatenate([words.keys[drafts.tokens], words.keys])

    def per_word(first: Ints, size: Ints) -> Floats:
        firsts, sizes = (
            np.column_stack([splices.start - left, first, splices.end]),
            np.column_stack([left, size, right]),
        )
        windows = words._replace(keys=keys[ranges(firsts.ravel(), sizes.ravel())], bounds=bounds_of(sizes.sum(1)))
        return np.asarray(model.score(windows).log_probability / (sizes.sum(1) + 1))

    after = per_word(splices.first + len(drafts.tokens), splices.last - splices.first)
    return np.asarray((after - per_word(splices.start, splices.end - splices.start)) * (left + right + 2))
