"""Translation memories: exact matches, which of them need a review, and the pairs for fuzzy matches."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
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
    """The same text wins over one with other codes, then the same context, and then the last one read.

    An entry is indexed only when a source with its text is looked up, since a run may want five of a million.
    """

    def __init__(self, paths: Iterable[Path], pair: LanguagePair, encoding: str = "utf-8") -> None:
        self._entries: dict[tuple[object, ...], _Entry] = {}
        self._added: list[_Entry] = []
        self._unindexed: dict[object, list[_Entry]] = defaultdict(list)  # by text, and by masked text
        self.fuzzy = FuzzyIndex()
        for path in paths:
            document, unit = open_memory(path, encoding), None
            for unit in document.approved(document.language(pair)):
                self.add(unit)
            if unit is None:
                log.warning(f"{path}: holds no approved translation for {pair}, so it can give no match.")

    def add(self, unit: Unit) -> None:
        """One with a target for each source."""
        for at, source in enumerate(unit.sources):
            self._added.append(entry := _Entry(unit, at))
            self.fuzzy.add(source, unit.targets[at], unit.format.syntax)
            for group in _groups(source):
                self._unindexed[group].append(entry)

    def pairs(self) -> Iterator[tuple[str, str]]:
        """Its sources and their translations."""
        return ((plain(unit.sources[at]), plain(unit.targets[at])) for unit, at, _ in self._added)

    def matches(self, unit: Unit) -> list[MemoryMatch | None]:
        """One for each source of a unit, where codes and length limit allow."""
        found = [next(self._matches(unit, at), None) if self._added else None for at in range(len(unit.sources))]
        fits = any(found) and unit.fits([plain(match.content) if match else "" for match in found])
        return found if fits else [None] * len(found)

    def add_fuzzy(self, source: Content | str, target: Content | str, syntax: Syntax = PLAIN_TEXT) -> None:
        """A pair that is never an exact match, such as a person's translation of a source that has changed since."""
        self.fuzzy.add(_as_content(source), _as_content(target), syntax)

    def _index(self, group: object) -> None:
        for entry in self._unindexed.pop(group, ()):
            for key in _keys(group, entry.unit, entry.at):
                old = self._entries.get(key)
                self._entries[key] = entry._replace(contested=True) if old and _contests(old, entry) else entry

    def _closest(self, unit: Unit, at: int) -> Iterator[_Entry]:
        for group in _groups(unit.sources[at]):
            self._index(group)
            yield from filter(None, map(self._entries.get, _keys(group, unit, at)))

    def _matches(self, unit: Unit, at: int) -> Iterator[MemoryMatch]:
        for entry in self._closest(unit, at):
            if content := _as_it_stands(entry, unit, at) or _in_own_codes(entry, unit, at):
                doubts = {
                    "other-placeholders": _has_other_codes(entry.unit.sources[entry.at], unit.sources[at]),
                    "broken-codes": _is_broken(plain(unit.sources[at]), plain(content)),
                    "other-context": entry.contested or _has_other_context(entry.unit, unit),
                }
                yield MemoryMatch(content, tuple(filter(doubts.get, doubts)))


def pairs_in(units: Iterable[Unit]) -> Iterator[tuple[str, str]]:
    """The sources and texts of those that have a translation."""
    for unit in units:
        if unit.status in ("translated", "draft") and len(unit.sources) == len(unit.targets):
            yield from zip(map(plain, unit.sources), map(plain, unit.targets), strict=True)


def _as_content(text: Content | str) -> Content:
    return [text] if isinstance(text, str) else text


def _groups(source: Content) -> tuple[object, ...]:
    """What a source shares with its matches: its text, or else all but its codes."""
    return _groups_of_text(source[0]) if len(source) == 1 and isinstance(source[0], str) else _find_groups(source)


@lru_cache(2**16)  # every language of a project has the same sources
def _groups_of_text(text: str) -> tuple[object, ...]:
    return _find_groups([text])


def _find_groups(source: Content) -> tuple[object, ...]:
    text, masked = _text(source).strip(), whole_source(source, Syntax())
    return (text,) if masked.markup == "text" else (text, (masked.text,))


def _keys(group: object, unit: Unit, at: int) -> Iterator[tuple[object, ...]]:
    """The closest first. A plural form matches only one that was made for the same number."""
    form = _form(unit, at)
    if isinstance(group, str):
        yield _text(unit.sources[at]), form, unit.meaning, unit.context.notes, unit.context.key
        yield group, form.shown, unit.meaning or unit.context.notes
    yield group, form.shown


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
