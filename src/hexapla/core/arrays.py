"""Array types, and arithmetic on ragged arrays: item i of one holds `values[bounds[i]:bounds[i + 1]]`."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
CodePoints = NDArray[np.uint32]  # code points
Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]
Ints32 = NDArray[np.int32]
Keys = NDArray[np.uint64]


def bounds_of(sizes: Iterable[int]) -> Ints:
    """The bounds of items that have these sizes."""
    counts = sizes if isinstance(sizes, np.ndarray) else np.fromiter(sizes, np.int64)
    bounds = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=bounds[1:])
    return bounds


def owners_of(bounds: Ints) -> Ints:
    """For each value, the item that holds it."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def ranges(firsts: Ints, sizes: Ints) -> Ints:
    """Runs of consecutive numbers, end to end."""
    return np.arange(sizes.sum()) + np.repeat(firsts - bounds_of(sizes)[:-1], sizes)
