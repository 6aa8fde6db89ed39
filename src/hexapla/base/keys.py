"""Finding a hash among sorted ones. Hashes are evenly spread, so their leading bits say where to look."""

import numpy as np

from hexapla.base.arrays import Ints32, Keys, bounds_of
from hexapla.base.jit import kernel


def buckets_of(keys: Keys) -> Ints32:
    """Where the keys with each value of `key >> bucket_shift(keys)` start."""
    shift = bucket_shift(keys)
    return bounds_of(np.bincount((keys >> shift).astype(np.int64), minlength=2 ** (64 - int(shift)))).astype(np.int32)


def bucket_shift(keys: Keys) -> np.uint64:
    """Leaves enough leading bits for about one key to a bucket."""
    return np.uint64(64 - max(len(keys).bit_length(), 1))


@kernel
def place_of(key: np.uint64, keys: Keys, buckets: Ints32, shift: np.uint64) -> int:
    """-1 if it is not there."""
    bucket = np.int64(key >> shift)
    for at in range(buckets[bucket], buckets[bucket + 1]):
        if keys[at] == key:
            return at
    return -1
