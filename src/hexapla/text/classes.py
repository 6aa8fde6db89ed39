"""Character classes as a table by code point. A class is a bit and the inside of a regular expression's brackets."""

from functools import cache

import numpy as np
import regex

from hexapla.base.arrays import Bytes, Codes

# A table takes time to make, so it ends with the first of these that the text allows: alphabets and their
# punctuation; ideographs; emoji; everything.
_SIZES = (0x3000, 0x10000, 0x20000, 0x110000)


def class_table(codes: Codes, *classes: tuple[int, str]) -> Bytes:
    """For at least these code points, the bits of the classes that each is in."""
    highest = int(codes.max(initial=0))
    return _table(next(size for size in _SIZES if size > highest), classes)


def classes_of(codes: Codes, *classes: tuple[int, str]) -> Bytes:
    return class_table(codes, *classes).take(codes)


@cache
def _table(size: int, classes: tuple[tuple[int, str], ...]) -> Bytes:
    everything = np.arange(size, dtype=np.uint32).tobytes().decode("utf-32-le", "surrogatepass")
    table = np.zeros(size, np.uint8)
    for bit, members in classes:
        for run in regex.finditer(f"[{members}]+", everything) if members else ():
            table[run.start() : run.end()] |= bit
    return table
