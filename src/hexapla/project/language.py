"""All the files of a project in one language: what they need, and how they stand."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

from msgspec.structs import replace

from hexapla.core.segment import Segment
from hexapla.localisation.document import Unit
from hexapla.localisation.filling import FilePlan, fill_units
from hexapla.localisation.memory import TranslationMemory, pairs_in
from hexapla.localisation.placeholders import is_broken
from hexapla.localisation.planning import Outline
from hexapla.pipeline.options import Options
from hexapla.pipeline.translator import Translator
from hexapla.project.history import History
from hexapla.project.lock import EDITED, PEOPLE, Record
from hexapla.project.opening import OpenedFile
from hexapla.project.paths import translations_named
from hexapla.project.report import LanguageReport, Note, NoteKind
from hexapla.project.reuse import left_behind, move, outdated_in
from hexapla.project.settings import Project
from hexapla.project.texts import readable, wording_of
from hexapla.project.translated import Displaced, Entry, TranslatedFile
from hexapla.text.codes.masking import plain

RISKIEST = 10
_KEEPING = "a person's; if it is right for this source, run `sync --keep-edits`"


class Language:
    def __init__(
        self, project: Project, tag: str, opened: Sequence[OpenedFile], history: History, keep_edits: bool = False
    ) -> None:
        self.pair, self._project, self._history = project.pair(tag), project, history
        self.files = [one.translation(self.pair, history, keep_edits) for one in opened]
        self._failures: dict[int, str] = {}  # by the id() of an entry
        self._inconsistencies: list[str] = []

    def human_units(self, authors: Sequence[str] = PEOPLE) -> Iterator[Unit]:
        for entry in (entry for file in self.files for entry in file.entries if entry.state == "current"):
            if entry.record and entry.record.by in authors and len(entry.unit.targets) == len(entry.unit.sources):
                yield entry.unit

    def plan(self) -> None:
        """Move what can be moved, and find what is left to ask."""
        spare = [one for file in self.files for one in file.displaced]
        self._moved = {one.record.digests for one in move(self.files, chain(spare, self._left_behind()))}
        self._outdated = {file: outdated_in(file, self._moved) for file in self.files}
        files = [file for file in self.files if not file.obstacle and any(one.is_wanted for one in file.entries)]
        self._plans = {file: FilePlan(self._outline(file), self.pair, self._memory) for file in files}

    @cached_property
    def items(self) -> list[Segment]:
        return [item for plan in self._plans.values() for item in plan.items]

    def translate(self, translator: Translator, options: Options) -> None:
        if not self._plans:
            return
        current = (one for file in self.files for one in file.entries if one.state == "current")
        known = chain(self._memory.pairs(), pairs_in(one.unit for one in current if not one.is_by_a_person))
        remaining = fill_units(list(self._plans.values()), self.pair, translator, options, known)
        self._inconsistencies = list(map(str, remaining))
        for file, plan in self._plans.items():
            self._failures |= {id(file.entries[one.unit - 1]): one.reason for one in plan.report.failures}

    def in_transit(self, file: TranslatedFile) -> Iterator[Record]:
        """The texts that leave a file, for the lock to hold until every file is written."""
        return (one.kept() for one in file.displaced if one.record.digests in self._moved or one.record.by in PEOPLE)

    def kept(self, file: TranslatedFile) -> Iterator[Record]:
        return (one.record for one in self._outdated[file])

    def report(self, *, done: bool) -> LanguageReport:
        """After the run, or of the files as they are."""
        counts, notes, risky = Counter[str](), list[Note](), list[Note]()
        for file in self.files:
            for entry in file.entries:
                counts[outcome := _outcome(entry)] += 1
                notes += self._notes_on(file, entry, outcome)
                if outcome in ("translated", "reused") and entry.new and (entry.new.flags or entry.new.risk):
                    risky.append(self._note("risky", file, entry, ", ".join(entry.new.flags)))
            is_behind = file.lags and not (done and file.has_changed())
            if file.obstacle or (is_behind and not any(entry.is_wanted for entry in file.entries)):
                counts["stale"] += 1
                notes.append(Note("stale", self._name(file), detail=file.obstacle or "its source has changed"))
            counts["removed"] += len(file.removed) if done and file.has_changed() else 0
            notes += self._replaced(file) if done else ()
        notes += (Note("inconsistent", detail=line) for line in self._inconsistencies)
        return LanguageReport(
            self.pair.target,
            **{name: count for name, count in counts.items() if name != "locked"},
            broken=sum(note.kind == "broken" for note in notes),
            flagged=sum(bool(note.detail) for note in risky),
            notes=notes,
            riskiest=heapq.nlargest(RISKIEST, risky, Note.urgency),
        )

    def _notes_on(self, file: TranslatedFile, entry: Entry, outcome: str) -> Iterator[Note]:
        if entry.is_wanted:
            detail = self._failures.get(id(entry), _KEEPING if entry.record and entry.record.by == EDITED else "")
            yield self._note("stale" if entry.state == "stale" else "missing", file, entry, detail)
        elif outcome != "locked" and (targets := entry.texts) and is_broken(entry.unit, targets):
            yield self._note("broken", file, entry, "its placeholders are not the source's")

    def _replaced(self, file: TranslatedFile) -> Iterator[Note]:
        if file.saved_as:
            detail = f"it has taken its source's layout; the version that a person edited is {file.saved_as}"
            yield Note("replaced", self._name(file), detail=detail)
        for entry, record, is_new in self._outdated[file]:
            if is_new and (entry.new or file.has_changed()) and not (entry.is_wanted and entry.record):
                note, text = self._note("replaced", file, entry), readable(" | ".join(record.kept))
                yield replace(note, earlier_source=record.wording, earlier_text=text)

    def _note(self, kind: NoteKind, file: TranslatedFile, entry: Entry, detail: str = "") -> Note:
        text, risk = " | ".join(map(plain, entry.texts)), entry.new.risk if entry.new else None
        return Note(kind, self._name(file), file.label_of(entry), wording_of(entry.unit), text, detail, risk)

    def _name(self, file: TranslatedFile) -> str:
        return file.path.relative_to(self._project.folder).as_posix()

    def _outline(self, file: TranslatedFile) -> Outline:
        about = f"{self._project.context}\n{file.file.settings.context}"
        name = file.file.source.relative_to(self._project.folder).as_posix()
        return Outline(map(Entry.as_unit, file.entries), name, about)

    @cached_property
    def _memory(self) -> TranslationMemory:
        memory = TranslationMemory(self._project.memories, self.pair)
        for _, record, _ in chain.from_iterable(self._outdated.values()):
            memory.add_fuzzy(record.wording, readable(record.kept[0]))
        for unit in self.human_units():
            memory.add(unit)
        return memory

    def _left_behind(self) -> Iterator[Displaced]:
        wanted = {one.source for file in self.files for one in file.entries if one.is_wanted}
        for name in self._history.unlisted:
            if records := [one for one in self._history.records[name] if one.source in wanted]:
                yield from left_behind(records, translations_named(self._project, name, self.pair.target), self.pair)


def _outcome(entry: Entry) -> str:
    if entry.new:
        return "translated" if entry.new.machine and not entry.is_moved else "reused"
    return "unchanged" if entry.state == "current" else entry.state
