"""An engine stuck on a word or phrase."""

from hexapla.base.arrays import Codes
from hexapla.base.jit import kernel
from hexapla.text.tokens import codes_of

_LONGEST_LOOP = 200  # characters


def is_looping(source: str, text: str) -> bool:
    surplus = _surplus(codes_of(f"{text} ".lower()), True)
    return surplus >= 12 and surplus >= 12 + 4 * _surplus(codes_of(f"{source} ".lower()), False)


@kernel
def _surplus(codes: Codes, strict: bool) -> int:
    """The most characters that only repeat what stands just before them.

    When strict, a word must come four times running, a phrase three times or a sentence twice.
    """
    most = 0
    for period in range(1, min(_LONGEST_LOOP, len(codes) // 2) + 1):
        repeats = 1 if period >= 30 or not strict else 2 if period >= 12 else 3
        least = max(repeats * period, 4)
        at = period + least - 1
        while at < len(codes):  # a run of that length cannot lie between two places so far apart
            start = end = at
            while end < len(codes) and codes[end] == codes[end - period]:
                end += 1
            while end > at and start > period and codes[start - 1] == codes[start - 1 - period]:
                start -= 1
            most = max(most, end - start if end - start >= least else 0)
            at = end + least
    return most
