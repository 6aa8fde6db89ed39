"""The guards, run on one candidate at a time: a decision mostly has to check only its favourite."""

from collections.abc import Callable, Sequence

from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Segment
from hexapla.guards.amounts import damages_amount
from hexapla.guards.copying import is_untranslated
from hexapla.guards.language import is_in_other_language
from hexapla.guards.length import is_cut_off, is_looping, is_overlong
from hexapla.guards.numbers import DIGIT, damages_number
from hexapla.guards.refusal import has_note, is_refusal
from hexapla.text.codes.compare import damaged_codes

Guard = Callable[[str, str], str | None]  # from a source and a translation to a flag, or None if it passes
Check = Callable[[Segment, str], tuple[str, ...]]  # `flags_of`, with its guards and prose settled

# Flags for a text that is no translation at all. Where every candidate has a flag, any other is preferred.
NO_TRANSLATION = frozenset({"empty", "untranslated", "refusal", "language", "looping"})


def flags_of(
    segment: Segment,
    text: str,
    guards: Sequence[Guard] = (),
    prose: Sequence[str] = (),
    language: LanguagePair | None = None,
) -> tuple[str, ...]:
    """What is wrong with `text` as a translation of the segment. The other candidates show what is normal.

    `prose` are tags that may be translated, and `language` is the pair for a segment that names none.
    """
    source, pair = segment.source, segment.language or language
    if not source.strip():
        return ("overlong",) if text.strip() else ()
    if not text.strip():
        return ("empty",)
    peers = [other for other in segment.texts if other != text and other.strip()]
    others = [text] * (segment.texts.count(text) - 1) + peers
    has_figure = DIGIT.search(source)
    flags = [
        is_untranslated(source, text, peers) and "untranslated",
        is_refusal(source, text) and "refusal",
        pair and is_in_other_language(source, text, () if segment.language else others, pair.target) and "language",
        has_note(source, text) and "note",
        is_looping(source, text) and "looping",
        is_cut_off(source, text, peers) and "cut-off",
        is_overlong(source, text, peers) and "overlong",
        *damaged_codes(source, text, prose, segment.kept, segment.markup),
        has_figure and (damages_number(source, text, others) or damages_amount(source, text, pair)) and "number",
        *(guard(source, text) for guard in guards),
    ]
    return tuple(flag for flag in flags if flag)
