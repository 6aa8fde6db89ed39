"""The guards, run on one candidate at a time: a decision mostly has to check only its favourite."""

from collections.abc import Callable, Sequence

from hexapla.corpus.segment import Segment
from hexapla.guards.copying import is_untranslated
from hexapla.guards.length import is_cut_off, is_overlong
from hexapla.guards.loops import is_looping
from hexapla.guards.markup import damaged_markup
from hexapla.guards.numbers import damages_number

Guard = Callable[[str, str], str | None]  # from a source and a translation to a flag, or None if it is sound
Check = Callable[[Segment, str], tuple[str, ...]]  # `flags_of`, with its guards and prose settled

# Flags for a text that is no translation at all. When nothing is sound, any other defect is the lesser evil.
FATAL = frozenset({"empty", "untranslated", "looping"})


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
        *damaged_markup(source, text, prose),
        damages_number(source, text) and "number",
        *(guard(source, text) for guard in guards),
    ]
    return tuple(flag for flag in flags if flag)
