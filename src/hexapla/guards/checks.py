"""The guards, run on one candidate at a time: a decision mostly has to check only its favourite."""

from collections.abc import Callable, Sequence

from hexapla.core.segment import Segment
from hexapla.guards.copying import is_untranslated
from hexapla.guards.length import is_cut_off, is_looping, is_overlong
from hexapla.guards.numbers import damages_number
from hexapla.text.codes.compare import damaged_codes

Guard = Callable[[str, str], str | None]  # from a source and a translation to a flag, or None if it passes
Check = Callable[[Segment, str], tuple[str, ...]]  # `flags_of`, with its guards and prose settled

# Flags for a text that is no translation at all. Where every candidate has a flag, any other is preferred.
NO_TRANSLATION = frozenset({"empty", "untranslated", "looping"})


def flags_of(segment: Segment, text: str, guards: Sequence[Guard] = (), prose: Sequence[str] = ()) -> tuple[str, ...]:
    """What is wrong with `text` as a translation of the segment. The other candidates show what is normal.

    `prose` are tags that may be translated.
    """
    source = segment.source
    if not source.strip():
        return ("overlong",) if text.strip() else ()
    if not text.strip():
        return ("empty",)
    peers = [other for other in segment.texts if other != text and other.strip()]
    flags = [
        is_untranslated(source, text, peers) and "untranslated",
        is_looping(source, text) and "looping",
        is_cut_off(source, text, peers) and "cut-off",
        is_overlong(source, text, peers) and "overlong",
        *damaged_codes(source, text, prose),
        damages_number(source, text) and "number",
        *(guard(source, text) for guard in guards),
    ]
    return tuple(flag for flag in flags if flag)
