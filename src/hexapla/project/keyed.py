"""Translations that a key ties to their sources: resource files, PO and XLIFF."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from hexapla.core.languages import LanguagePair
from hexapla.formats.lines import PO, suffix_of
from hexapla.localisation.catalogue import Catalogue, Doubt
from hexapla.localisation.document import Unit, UnitError
from hexapla.localisation.resources.base import SourceFile, TargetFile
from hexapla.project.history import History
from hexapla.project.lock import DRAFT, EDITED, HUMAN, MACHINE, PEOPLE, Record
from hexapla.project.paths import ProjectFile
from hexapla.project.texts import digest_of, source_of
from hexapla.project.translated import Displaced, Entry, TranslatedFile
from hexapla.text.codes.masking import Content

CatalogueKind = Callable[[Path, Path | None, LanguagePair, str], Catalogue]


class _ByKey(TranslatedFile):
    def _compare(
        self,
        units: Iterable[tuple[str, Unit]],
        obsolete: Mapping[str, Sequence[Content]],
        history: History,
        keep_edits: bool,
    ) -> None:
        self.entries = [Entry(key, unit, source_of(unit), _state_of(unit)) for key, unit in units]
        found = [(entry, digest_of(entry.unit.targets)) for entry in self.entries if entry.state == "current"]
        self._history, self._known = history, defaultdict[str, list[Record]](list)
        for record in history.of_file(self.file.name, {text for _, text in found}):
            if record.kept:
                self.displaced.append(Displaced(record))
            else:
                self._known[record.key].append(record)
        self._by_text = {record.text: record for own in self._known.values() for record in own}
        self._present = {*(entry.key for entry in self.entries), *obsolete}
        renamed = {record.source for key in obsolete for record in self._known.get(key, ())}
        for entry, text in found:
            if entry.source in renamed and entry.key not in self._known and text == digest_of(entry.unit.sources):
                entry.state = "missing"  # an extractor has filled a renamed key with its source
                continue
            entry.record = record = self._record_of(entry, text)
            if record.source != entry.source and keep_edits and record.by in PEOPLE and not self._doubt(entry.key):
                entry.record = entry.record_of(text, record.by)
            elif record.source != entry.source:
                entry.state = "stale"
                self.displaced.append(Displaced(record, entry.unit.targets))
        # A key that the source never had, as far as the lock knows, is the translator's own.
        for key in filter(self._known.__contains__, obsolete):
            self.displaced.append(Displaced(_made(self._known[key], digest_of(obsolete[key])), obsolete[key]))
            self.removed.append(key)

    def _release(self) -> bool:
        """Whether it will not be written, as most files will not. Its units then let go of the parsed file."""
        del self._known, self._by_text, self._present
        if self.removed or any(entry.is_wanted for entry in self.entries):
            return False
        for entry in self.entries:
            entry.unit = entry.unit._replace(fill=_refuse_filling)
        return True

    def _record_of(self, entry: Entry, text: str) -> Record:
        """The source that an existing translation was made from, and who wrote it."""
        own, is_draft = self._known.get(entry.key, ()), entry.unit.status == "draft"
        standing = [one for one in own if one.source == entry.source]
        if (doubt := self._doubt(entry.key)) and (doubt.certain or not standing):
            unseen = Record("", "", text, DRAFT if doubt.machine else HUMAN, doubt.source)
            origin = _made(own, text) if own else self._by_text.get(text, unseen)
            return origin._replace(key=entry.key, source="" if origin.source == entry.source else origin.source)
        by = next((one.by for one in standing if one.text == text), None)
        if by := by or (None if standing else self._history.author_of(entry.source, text)):
            return entry.record_of(text, EDITED if by == DRAFT and not is_draft else by)  # or a person approved it
        if standing and all(one.text != text for one in own):
            return entry.record_of(text, EDITED)
        if own:
            return _made(own, text)
        if is_draft and (copied := self._by_text.get(text)):  # by msgmerge, along with hexapla's remark
            return copied._replace(key=entry.key)
        if not self.keyed_by_source and (old := self._by_text.get(text)) and old.key not in self._present:
            return old._replace(key=entry.key)  # renamed in both files, while its source changed
        return entry.record_of(text, DRAFT if is_draft else HUMAN)

    def _doubt(self, key: str) -> Doubt | None:
        return None

    def records_in(self, copy: Path) -> Iterator[Record]:
        written = {key: unit for key, unit in self._units_in(copy) if _state_of(unit) == "current"}
        for entry in self.entries:
            if entry.new and (unit := written.get(entry.key)):
                by = DRAFT if entry.by == MACHINE and unit.status == "draft" else entry.by
                yield entry.record_of(digest_of(unit.targets), by)
            elif entry.new:  # as where a plural is left out for want of another form
                entry.new = None
            elif entry.record and entry.key in written:
                yield entry.record

    @abstractmethod
    def _units_in(self, path: Path) -> Iterable[tuple[str, Unit]]: ...


def _refuse_filling(*_: object) -> None:
    raise UnitError("its file is up to date")


def _made(own: Sequence[Record], text: str) -> Record:
    """The record of this text among its key's. If there is none, a person has edited it."""
    return next((one for one in own if one.text == text), None) or own[-1]._replace(text=text, by=EDITED)


def _state_of(unit: Unit) -> Literal["current", "missing", "locked"]:
    """Before the lock has had its say."""
    return "locked" if unit.status == "locked" else "current" if unit.targets else "missing"


class ResourceTranslation(_ByKey):
    takes_foreign_markup = True

    def __init__(
        self, file: ProjectFile, pair: LanguagePair, source: SourceFile, history: History, keep_edits: bool
    ) -> None:
        super().__init__(file, pair)
        self._source, self._target = source, source.target(self.path)
        units = self._keyed(self._target)
        obsolete = {key: [content] for key, content in self._target.obsolete(pair).items()}
        self._compare(units, obsolete, history, keep_edits)
        self._own_keys = obsolete.keys() - self.removed
        if self._release():
            del self._target

    def rendered(self) -> bytes:
        self._target.drop(self.removed)
        return self._target.rendered()

    def final(self, rendered: bytes) -> bytes:
        """A file with all languages has got others since it was read."""
        if not self._source.multilingual:
            return rendered
        self._target = type(self._source)(self.path, self._source.encoding).target(self.path)
        new = {entry.key: entry.new for entry in self.entries if entry.new}
        for key, unit in self._keyed(self._target):
            if translation := new.get(key):
                unit.fill(translation, ())
        return self.rendered()

    def _units_in(self, path: Path) -> list[tuple[str, Unit]]:
        source = type(self._source)(path, self._source.encoding) if self._source.multilingual else self._source
        target = source.target(path)
        # The translator's own text gives way where the source has a group of that name, or the reverse.
        self.loses_edits = bool(self._own_keys and self._own_keys - target.obsolete(self.pair).keys())
        return self._keyed(target)

    def _keyed(self, target: TargetFile) -> list[tuple[str, Unit]]:
        return [(unit.context.key, unit) for unit in target.units(self.pair)]


class CatalogueTranslation(_ByKey):
    def __init__(
        self, file: ProjectFile, pair: LanguagePair, kind: CatalogueKind, history: History, keep_edits: bool
    ) -> None:
        super().__init__(file, pair)
        self._kind, self.keyed_by_source = kind, suffix_of(file.source) in PO
        self._catalogue = self._open(self.path if self.path.is_file() and self.path.stat().st_size else None)
        obsolete = {key: unit.targets for key, unit in self._catalogue.obsolete().items()}
        self._compare(self._catalogue.units(), obsolete, history, keep_edits)
        if self._release():
            del self._catalogue

    def rendered(self) -> bytes:
        self._catalogue.drop(self.removed)
        return self._catalogue.rendered()

    def _open(self, path: Path | None) -> Catalogue:
        return self._kind(self.file.source, path, self.pair, self.file.settings.encoding)

    def _doubt(self, key: str) -> Doubt | None:
        return self._catalogue.doubt_about(key)

    def _units_in(self, path: Path) -> Iterable[tuple[str, Unit]]:
        return self._open(path).units()
