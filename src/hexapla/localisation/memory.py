"""Translation memories: exact matches, which of them need a review, and the pairs for fuzzy matches."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hexapla.core.console import log
from hexapla.core.languages import LanguagePair
from hexapla.localisation.document import PluralForm, Unit
from hexapla.localisation.elements import meaning_of
from hexapla.localisation.fuzzy import FuzzyIndex
from hexapla.localisation.icu import is_element, is_icu
from hexapla.localisation.registry import open_memory
from hexapla.text.codes.compare import damaged_codes
from hexapla.text.codes.masking import Content, Masked, plain
from hexapla.text.codes.patterns import ICU_CHOICE, PLAIN_TEXT, VERBATIM, Syntax, closed_tags


class MemoryMatch(NamedTuple):
    content: Content  # in the codes of the unit that it is for
    flags: tuple[str, ...]  # why it needs a review


class _Entry(NamedTuple):
    unit: Unit
    at: int
    contested: bool = False  # an entry with another context has another translation


class TranslationMemory:
    """The same text wins over one with other codes, then the same context, and then the last one read."""

    def __init__(self, paths: Iterable[Path], pair: LanguagePair, encoding: str = "utf-8") -> None:
        self._entries: dict[tuple[object, ...], _Entry] = {}
        self.fuzzy = FuzzyIndex()
        for path in paths:
            document, unit = open_memory(path, encoding), None
            for unit in document.approved(document.language(pair)):
                for at in range(len(unit.sources)):
                    self._add(_Entry(unit, at))
            if unit is None:
                log.warning(f"{path}: holds no approved translation for {pair}, so it can give no match.")

    def matches(self, unit: Unit) -> list[MemoryMatch | None]:
        """One for each source of a unit, where codes and length limit allow."""
        found = [next(self._matches(unit, at), None) if self._entries else None for at in range(len(unit.sources))]
        fits = any(found) and unit.fits([plain(match.content) if match else "" for match in found])
        return found if fits else [None] * len(found)

    def add_fuzzy(self, source: Content | str, target: Content | str, syntax: Syntax = PLAIN_TEXT) -> None:
        """A pair that is never an exact match, such as a person's translation of a source that has changed since."""
        self.fuzzy.add(_as_content(source), _as_content(target), syntax)

    def _add(self, entry: _Entry) -> None:
        self.add_fuzzy(entry.unit.sources[entry.at], entry.unit.targets[entry.at], entry.unit.format.syntax)
        for key in _keys(entry.unit, entry.at):
            old = self._entries.get(key)
            self._entries[key] = entry._replace(contested=True) if old and _contests(old, entry) else entry

    def _matches(self, unit: Unit, at: int) -> Iterator[MemoryMatch]:
        for entry in filter(None, map(self._entries.get, _keys(unit, at))):
            if content := _as_it_stands(entry, unit, at) or _in_own_codes(entry, unit, at):
                doubts = {
                    "other-placeholders": _has_other_codes(entry.unit.sources[entry.at], unit.sources[at]),
                    "broken-codes": _is_broken(plain(unit.sources[at]), plain(content)),
                    "other-context": entry.contested or _has_other_context(entry.unit, unit),
                }
                yield MemoryMatch(content, tuple(filter(doubts.get, doubts)))


def _as_content(text: Content | str) -> Content:
    return [text] if isinstance(text, str) else text


def _keys(unit: Unit, at: int) -> Iterator[tuple[object, ...]]:
    """The closest first. A plural form matches only one that was made for the same number."""
    text, form = _text(unit.sources[at]), _form(unit, at)
    yield text, form, unit.meaning, unit.context.notes, unit.context.key
    yield text.strip(), form.shown, unit.meaning or unit.context.notes
    yield text.strip(), form.shown
    if (masked := whole_source(unit.sources[at], Syntax())).markup != "text":
        yield None, masked.text, form.shown


def _form(unit: Unit, at: int) -> PluralForm:
    return unit.forms[at] if unit.forms else PluralForm()


def _text(content: Content) -> str:
    """With what its codes stand for, so that it is the same in any format."""
    return "".join([part if isinstance(part, str) else meaning_of(part) or "\uffff" for part in content])


def whole_source(source: Content, syntax: Syntax) -> Masked:
    return Masked(source, VERBATIM if is_icu(source) else syntax)


def _as_it_stands(entry: _Entry, unit: Unit, at: int) -> Content | None:
    """The very translation, if the source is the very same and the program can format it."""
    source, target = unit.sources[at], entry.unit.targets[entry.at]
    if any(map(is_element, (*source, *target))):
        return None
    text, translation = plain(source), plain(target)
    ends = [(one.startswith("\n"), one.endswith("\n")) for one in (text, translation)]
    if plain(entry.unit.sources[entry.at]) != text or ends[0] != ends[1]:
        return None
    if is_icu(source) or not (unit.format.directives or entry.unit.format.directives):
        return [translation]
    form, used = _form(unit, at), unit.format.arguments(translation)
    supplied = {argument for wording in form.wordings or [text] for argument in unit.format.arguments(wording)}
    return [translation] if used == supplied or (unit.forms and used < supplied) else None


def _in_own_codes(entry: _Entry, unit: Unit, at: int) -> Content | None:
    theirs, own = (
        whole_source(source, unit.format.syntax) for source in (entry.unit.sources[entry.at], unit.sources[at])
    )
    return own.restore(theirs.tag_translation(entry.unit.targets[entry.at])) if theirs.text == own.text else None


def _is_broken(source: str, translation: str) -> bool:
    """A person may rightly change much, but not leave a tag open or an ICU message malformed."""
    if ICU_CHOICE.search(source):
        return "placeholder" in damaged_codes(source, translation)
    if not (paired := closed_tags(source)):
        return False
    starts, ends = Counter(re.findall(r"<([\w:.-]+)[\s>]", translation)), Counter(closed_tags(translation))
    return any(starts[name] != ends[name] for name in paired)


def _has_other_codes(theirs: Content, own: Content) -> bool:
    """An element that does not say what it stands for may stand for anything."""
    texts = _text(theirs).strip(), _text(own).strip()
    return texts[0] != texts[1] and "\uffff" not in "".join(texts)


def _has_other_context(theirs: Unit, own: Unit) -> bool:
    """Notes only tell two units apart if both have some."""
    if theirs.meaning or own.meaning:
        return (theirs.meaning or theirs.context.notes) != (own.meaning or own.context.notes)
    return bool(theirs.context.notes and own.context.notes) and theirs.context.notes != own.context.notes


def _contests(old: _Entry, new: _Entry) -> bool:
    """In one and the same context, the later translation is a revision."""
    differ = _text(old.unit.targets[old.at]).strip() != _text(new.unit.targets[new.at]).strip()
    same_text = _text(old.unit.sources[old.at]) == _text(new.unit.sources[new.at])
    return old.contested or (differ and same_text and old.unit.context != new.unit.context)
