"""Whether a translation would break its program. A person may rightly change much else."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from hexapla.formats.xml import Element
from hexapla.localisation.directives import StringFormat
from hexapla.localisation.document import Unit
from hexapla.localisation.elements import name_of
from hexapla.text.codes.compare import damaged_codes
from hexapla.text.codes.masking import Code, Content, plain
from hexapla.text.codes.patterns import ICU_CHOICE, placeholders_in

_HINT = re.compile(r"[%{}$~]")
_GUESSED = StringFormat().directives
_placeholders = lru_cache(2**16)(placeholders_in)  # of sources, which every language has
_STANDING_FOR_ARGUMENTS = ("x", "ph")


def is_broken(unit: Unit, targets: Sequence[Content]) -> bool:
    """A plural form may leave out its count, or use one that only another wording has."""
    if len(targets) != len(unit.sources):  # a tool has segmented it
        return _differ(unit, [*chain(*unit.sources)], [*chain(*targets)], ())
    if not unit.forms and len(targets) == 1:
        return _differ(unit, unit.sources[0], targets[0], ())
    wordings = [form.wordings for form in unit.forms] or [()] * len(targets)
    return any(_differ(unit, *parts) for parts in zip(unit.sources, targets, wordings, strict=True))


def takes_other_arguments(unit: Unit, at: int) -> bool:
    """Of one translation in a declared format, such as c-format, where their order and types count too."""
    wordings = unit.forms[at].wordings if unit.forms else ()
    return _is_declared(unit) and _differ(unit, unit.sources[at], unit.targets[at], wordings)


def _differ(unit: Unit, source: Content, target: Content, wordings: Sequence[str]) -> bool:
    if len(source) == len(target) == 1 and _is_only_words(source[0]) and _is_only_words(target[0]):
        return False
    text, translation, is_form = plain(source), plain(target), bool(unit.forms)
    if "{" in text and ICU_CHOICE.search(text):
        return "placeholder" in damaged_codes(text, translation)
    if not is_form and Code in map(type, (*source, *target)) and _elements(source) != _elements(target):
        return True
    if not (_HINT.search(text) or _HINT.search(translation)) or text == translation:
        return False
    if not _is_declared(unit) and _placeholders(text) == placeholders_in(translation):
        return False
    if is_form:
        supplied = {argument for wording in wordings or [text] for argument in unit.format.arguments(wording)}
        return not unit.format.arguments(translation) <= supplied
    if not _is_declared(unit):
        return "placeholder" in damaged_codes(text, translation)
    return unit.format.arguments(text) != unit.format.arguments(translation)


def _is_declared(unit: Unit) -> bool:
    """Whether the file says what its syntax is."""
    return unit.format.directives is not None and unit.format.directives != _GUESSED


def _is_only_words(part: str | Code) -> bool:
    return isinstance(part, str) and not _HINT.search(part)


def _elements(content: Content) -> set[str]:
    codes = (part for part in content if isinstance(part, Code) and isinstance(part.native, Element))
    return {code.key for code in codes if name_of(code.native) in _STANDING_FOR_ARGUMENTS}
