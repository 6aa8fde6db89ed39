"""`sync`: every file of a project, in every language, through the one pipeline."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from math import ceil
from typing import NamedTuple

from hexapla.core.arguments import checked
from hexapla.core.console import log, under_one_bar
from hexapla.core.errors import InputError
from hexapla.core.files import check_writable, claimed, stamp_of
from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Segment
from hexapla.pipeline.config import Config
from hexapla.pipeline.options import DEFAULTS, Options
from hexapla.pipeline.translator import CHUNK_SEGMENTS, Translator
from hexapla.project.history import History
from hexapla.project.language import Language
from hexapla.project.lock import Record, Records, lock_text
from hexapla.project.opening import OpenedFile
from hexapla.project.paths import files_of, translations_named
from hexapla.project.report import SyncReport
from hexapla.project.settings import Project, tag_of
from hexapla.project.state import Snapshot
from hexapla.project.translated import TranslatedFile

SECONDS_BETWEEN_WRITES = 10  # the lock is written whole, so not after every quick language


class Workload(NamedTuple):
    """What one language asks, as `Translator.estimate` takes it."""

    items: Sequence[Segment]
    pair: LanguagePair
    options: Options


class ProjectSync:
    """It reads and checks the project's files when it first needs them. No engine is asked before `run`.

    `languages` are those to work on, if not all. `keep_edits` lets people's translations stand though their source
    has changed.
    """

    @checked
    def __init__(self, project: Project, languages: Sequence[str] = (), *, keep_edits: bool = False) -> None:
        self.project, self._keep_edits = project, keep_edits
        self._tags = list(dict.fromkeys(map(tag_of, languages))) or list(project.targets)
        if unknown := [tag for tag in self._tags if tag not in project.targets]:
            raise InputError(f"{project.file}: {unknown[0]} is not among the targets: {', '.join(project.targets)}")
        self._files = files_of(project)
        targets = [file.targets[tag] for file in self._files for tag in self._tags]
        if folder := next((path for path in targets if path.is_dir()), None):
            raise InputError(f"{folder}: is a folder, where a translation is to be written; change the target")
        self.paths = list(dict.fromkeys([*(file.source for file in self._files), *targets]))
        self._lock_stamp, self._snapshot = stamp_of(project.lock), Snapshot(project, self.paths)
        settled = self._snapshot.settled()
        self._settled = settled if [one.language for one in settled or ()] == self._tags else None

    def check(self) -> SyncReport:
        """How the files stand. It writes nothing."""
        if not (self._settled or self._records):
            log.warning(f"{self.project.lock} is missing or empty, so no translation can be known to be out of date.")
        return SyncReport(self._settled or [language.report(done=False) for language in self._languages()])

    @property
    def needs_engines(self) -> bool:
        return any(language.items for language in self._planned)

    @checked
    def workloads(self, config: Config, options: Options = DEFAULTS) -> list[Workload]:
        """For each language with something to ask. Its own settings and model fill in what `options` leaves open."""
        asking = [language for language in self._planned if language.items]
        return [Workload(one.items, one.pair, self.project.options(one.pair.target, config, options)) for one in asking]

    @checked
    def run(self, translator: Translator, options: Options = DEFAULTS) -> SyncReport:
        """Translate, and write the files and the lock; call it once."""
        if self._settled:
            return SyncReport(self._settled)
        how = {one.pair: one.options for one in self.workloads(translator.config, options)}
        for pair, own in how.items():
            translator.jobs(pair, own)  # a language that no engine has is refused before any other is paid for
        spent, written, finished, last = translator.spending.spent, list[str](), list[Language](), time.monotonic()
        parts = [(language, ceil(len(language.items) / CHUNK_SEGMENTS)) for language in self._planned]
        with claimed(self.project.lock, self._lock_stamp), closing(under_one_bar(parts, "Translating", "chunk")) as bar:
            for language in bar:
                language.translate(translator, how.get(language.pair, DEFAULTS))
                finished.append(language)
                if language is self._planned[-1] or time.monotonic() - last > SECONDS_BETWEEN_WRITES:
                    written += self._write(finished)
                    finished, last = [], time.monotonic()
            reports = [language.report(done=True) for language in self._planned]
            report = SyncReport(reports, list(dict.fromkeys(written)), translator.spending.spent - spent)
            if report.is_complete:
                self._snapshot.settle([one._afterwards() for one in reports])
        return report

    def _languages(self) -> Iterator[Language]:
        """Each with its files, as they are."""
        opened, names = list(map(OpenedFile, self._files)), {file.name for file in self._files}
        for tag in self._tags:
            records = {name: own for (name, language), own in self._records.items() if language == tag}
            history = History(records, names, recovered=self._lock[1])
            yield Language(self.project, tag, opened, history, self._keep_edits)

    @cached_property
    def _lock(self) -> tuple[Records, bool]:
        return self._snapshot.read_lock()

    @property
    def _records(self) -> Records:
        return self._lock[0]

    @cached_property
    def _planned(self) -> list[Language]:
        languages = [] if self._settled else list(self._languages())
        for language in languages:
            language.plan()
            for file in language.files:
                if (file.has_changed() or any(one.is_wanted for one in file.entries)) and file.path.parent.is_dir():
                    check_writable(file.path)
        return languages

    def _write(self, languages: Sequence[Language]) -> list[str]:
        """The lock goes first, with the old and the new, so that it is right whichever files get written."""
        ahead, after = dict(self._records), dict(self._records)
        changed: list[tuple[TranslatedFile, bytes]] = []
        for language in languages:
            for file in language.files:
                place, old = (file.file.name, file.pair.target), list(file.records())
                new = old
                if file.has_changed():
                    changed.append((file, data := file.rendered()))
                    new = self._read_back(file, data)
                after[place] = [*new, *language.kept(file)]
                ahead[place] = [*old, *after[place], *language.in_transit(file)]
        for file in (file for file, _ in changed if file.loses_edits):
            file.saved_as = os.path.relpath(self._snapshot.save(file.path), self.project.folder)
            log.warning(f"{file.path}: takes its source's layout. The version that a person edited is {file.saved_as}.")
        if changed:
            self._snapshot.write_lock(lock_text(ahead))
        paths = [file.path for file, data in changed if self._snapshot.write(file.path, file.final(data))]
        self._records.update(after)
        self._forget_the_gone({language.pair.target for language in languages})
        self._snapshot.write_lock(lock_text(self._records))
        return [path.relative_to(self.project.folder).as_posix() for path in paths]

    def _read_back(self, file: TranslatedFile, data: bytes) -> list[Record]:
        copy = self._snapshot.scratch(file.path.name, data)
        try:
            return list(file.records_in(copy))
        except InputError as error:
            raise InputError(f"{file.path}: is left as it was, since its new text could not be read: {error}") from None
        finally:
            copy.unlink()

    def _forget_the_gone(self, done: set[str]) -> None:
        """A translation that the project no longer lists keeps its records for as long as its file is there."""
        names = {file.name for file in self._files}
        for name, tag in list(self._records):
            if tag not in self.project.targets or (tag in done and name not in names):
                if not (path := next(translations_named(self.project, name, tag), None)):
                    del self._records[name, tag]
                elif tag in done:
                    log.info(f"{path}: its source is no longer in the project. It stays until you delete it.")
