"""Limits on input, set above what users really bring. Past them the refusal is quick."""

from hexapla.core.errors import InputError
from hexapla.core.segment import Segment

SEGMENT_CHARACTERS = 100_000
CANDIDATES = 2_000
NESTING = 100  # of the keys in a resource file
REPLY_BYTES = 2**24  # of one call to an engine
ROW_CHARACTERS = 2**24  # of one line of a table
UNPACKED_BYTES = 2**30  # of a file that has to be read whole
# Text packs to a third and an n-best list to a thirtieth. The ratio is checked only past SMALL_BYTES unpacked.
EXPANSION, SMALL_BYTES = 200, 2**24


def check_unpacked(name: object, size: int, packed: int, *, whole: bool) -> None:
    """For a file that is to be held in memory (`whole`) or spooled, as its unpacked `size` grows."""
    if whole and size > UNPACKED_BYTES:
        raise InputError(f"{name}: over the limit of {UNPACKED_BYTES:,} bytes for this format; split it")
    if packed and size > max(SMALL_BYTES, EXPANSION * packed):
        raise InputError(f"{name}: unpacks to over the limit of {EXPANSION} times its size; unpack it yourself")


def check_candidates(place: str, count: int) -> None:
    if count > CANDIDATES:
        raise InputError(f"{place}: {count:,} candidates, over the limit of {CANDIDATES:,}; keep fewer")


def check_segment(segment: Segment, place: str = "A segment") -> None:
    check_candidates(place, len(segment.texts))
    if len(segment.engines) != len(segment.texts):
        raise InputError(f"{place}: {len(segment.texts)} texts but {len(segment.engines)} engines; name one for each")
    if segment.scores and any(len(row) != len(segment.texts) for row in segment.scores.values()):
        raise InputError(f"{place}: {len(segment.texts)} texts but another number of scores; give one for each, or NaN")
    if max(map(len, (segment.source, *segment.texts, *segment.references))) > SEGMENT_CHARACTERS:
        raise InputError(f"{place}: a text is longer than the limit of {SEGMENT_CHARACTERS:,} characters; split it")
