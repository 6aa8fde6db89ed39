"""What a file tells a language model about a sentence, beyond its notes and key."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Literal

from hexapla.core.segment import Context
from hexapla.engines.brief import GAP, MASK, between_tags, placeholder_shown
from hexapla.localisation.document import Unit
from hexapla.localisation.elements import meaning_of
from hexapla.localisation.fuzzy import NearestMatches
from hexapla.text.codes.masking import Code, Masked, plain

_MOST_EXPLAINED = 20  # tags of one sentence
_LONGEST_LABEL = 60


def as_neighbour(unit: Unit) -> str:
    """Without what is not to be translated: a locked unit, and whatever a code holds."""
    if unit.status == "locked":
        return ""
    return "".join([part if isinstance(part, str) else GAP for part in unit.sources[0]])


def with_hints(context: Context, unit: Unit, sentence: Masked) -> Context:
    """The unit's context, with what is particular to one of its sentences."""
    if isinstance(context.matches, NearestMatches):
        context = context._replace(matches=NearestMatches(context.matches.index, sentence.text))
    if sentence.markup != "text":
        context = context._replace(placeholders=tuple(_placeholders(sentence)))
    if limit := _length_limit(unit, sentence):
        context = context._replace(max_length=limit[0], length_unit=limit[1])
    return context


def _placeholders(sentence: Masked) -> Iterator[tuple[str, str]]:
    for tag in [tag for tag in MASK.findall(sentence.text) if tag[1] != "/"][:_MOST_EXPLAINED]:
        [native] = sentence.split(tag)[1] or [tag]  # a sample number's tag leads to no code, and explains itself
        # XLIFF's own label for a code is meant for translators.
        label = "" if isinstance(native, str) else native.get("equiv-text") or native.get("disp") or ""
        if native != tag and (shown := placeholder_shown(meaning_of(Code(native, ""))) or label[:_LONGEST_LABEL]):
            yield tag, shown


def _length_limit(unit: Unit, sentence: Masked) -> tuple[int, Literal["characters", "bytes"]] | None:
    """What is left for a sentence's words. Formats have many kinds of limit, so the unit is asked what fits."""
    others = [""] * (len(unit.sources) - 1)
    ample = 8 * len(sentence.text) + 200  # a higher limit says nothing
    if unit.fits(["x" * ample, *others]) or not unit.fits(["x", *others]):
        return None
    most, accented = (bisect_left(range(ample), True, key=_too_long(unit, letter)) - 1 for letter in "xé")
    source = sentence.restore(sentence.text) or []
    length_unit: Literal["characters", "bytes"] = "bytes" if accented == most // 2 else "characters"
    if others and not unit.fits(["x" * most] * len(unit.sources)):  # its segments share one limit
        most = most * len(plain(source)) // max(sum(len(plain(one)) for one in unit.sources), 1)
    codes = len(plain(source)) - len(between_tags(sentence.text, sentence.markup))
    return max(most - codes, 1), length_unit


def _too_long(unit: Unit, letter: str) -> Callable[[int], bool]:
    return lambda length: not unit.fits([letter * length, *[""] * (len(unit.sources) - 1)])
