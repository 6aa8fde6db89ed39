"""How long a source is, for what grows with it: a gain, its variance, and the worth of another call."""

from collections.abc import Sequence

import numpy as np

from hexapla.base.arrays import Floats


def sizes_of(sources: Sequence[str]) -> Floats:
    """Characters, and a few more so that a blank has a size."""
    return np.fromiter(map(len, sources), np.float64, len(sources)) + 5
