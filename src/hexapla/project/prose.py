"""Documents without keys. Digests tell which passage translates which, and the lock's order places the edited ones."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from rapidfuzz.distance import Indel

from hexapla.core.console import log
from hexapla.core.languages import LanguagePair
from hexapla.formats.lines import read_bytes
from hexapla.localisation.catalogue import distinct
from hexapla.localisation.document import UnitError, UnitTranslation
from hexapla.localisation.resources.base import ProseFile
from hexapla.project.history import History
from hexapla.project.lock import (
    EDITED,
    HUMAN,
    LAYOUT,
    MACHINE,
    NOBODY,
    PEOPLE,
    WHOLE,
    Record,
    source_digest,
    text_digest,
)
from hexapla.project.paths import ProjectFile
from hexapla.project.texts import digest_of, source_of
from hexapla.project.translated import Displaced, Entry, TranslatedFile
from hexapla.text.codes.masking import Content


class ProseTranslation(TranslatedFile):
    """It is left alone while its source stands, and else written again.

    A person's edits outside its passages stay if the source's layout is as it was. Otherwise their version is saved.
    """

    keyed_by_source = True

    def __init__(
        self, file: ProjectFile, pair: LanguagePair, source: ProseFile, history: History, keep_edits: bool
    ) -> None:
        super().__init__(file, pair)
        self._source, self._target, self._history = source, source.target(self.path), history
        units = list(self._target.units(pair))
        sources = list(map(source_of, units))
        keys = distinct(one[:8] for one in sources)
        self.entries = [Entry(*parts, "missing") for parts in zip(keys, units, sources, strict=True)]
        self._whole = Record(WHOLE, source_digest(_whole_text(file.source)), "", MACHINE, " ".join(keys))
        self._records: list[Record] = []
        self._frame: ProseFile | None = None  # the translation, if the new passages are to go into it
        if not (self.path.is_file() and self.path.stat().st_size):
            self.displaced = [Displaced(one) for one in history.of_file(file.name, ()) if one.kept]
            self.lags = True
            return
        self._compare(self._read(self.path), keep_edits)

    def _read(self, path: Path) -> ProseFile:
        return type(self._source)(path, self._source.encoding)

    def _compare(self, existing: ProseFile, keep_edits: bool) -> None:
        passages = [one.content for one in existing.passages]
        texts, whole = [digest_of([one]) for one in passages], text_digest(_whole_text(self.path))
        known = self._history.of_file(self.file.name, {whole, *texts})
        self.displaced = [Displaced(one) for one in known if one.kept]
        layouts = [one for one in known if one.key == LAYOUT]
        known = [one for one in known if not one.kept and one.key != LAYOUT]
        versions = [one for one in known if one.key == WHOLE]
        untouched = [one for one in versions if one.text == whole]
        origins = self._origins(texts, [one for one in known if one.key != WHOLE], untouched or versions)
        strays = self._place(passages, texts, origins, keep_edits)
        if any(one.by == MACHINE for one in untouched):  # a translation may read back as other passages
            strays = 0
        if versions:
            stands = any(one.source == self._whole.source for one in untouched or versions)
        else:
            stands = bool(strays) or not any(entry.is_wanted for entry in self.entries)
        if strays and not versions:
            counts = f"{len(passages):,} passages, and its source {len(self.entries):,}"
            log.warning(f"{self.path}: has {counts}. It counts as up to date; delete it to have it translated.")
        if stands or (strays and keep_edits):
            self._leave(known, whole, bool(strays))
            layouts = [one for one in layouts if one.source == self._whole.source] or [self._source_layout]
        else:
            # Should the run be killed before it writes, the file must still be known for the old version.
            present = untouched or [(versions or [Record(WHOLE, "", "", HUMAN)])[-1]._replace(text=whole, by=HUMAN)]
            self._records = known if strays else [*present, *super().records()]
            self._renew(strays)
        if self.lags or any(entry.is_wanted for entry in self.entries):
            self._mind_layout(existing, texts, {one.text for one in layouts})
        is_whole = not (self.obstacle or any(entry.is_wanted for entry in self.entries))
        if self.lags and is_whole and text_digest(_normal(self.rendered())) == whole:  # as after a merge
            self._leave(known, whole, False)
            self.lags, layouts = False, [self._source_layout]
        self._records += layouts

    def _renew(self, strays: int) -> None:
        self.lags = True
        if strays:
            self._refuse(f"{strays} of its passages were added, joined or split by a person, and have no place")
        else:
            self._carry_over()

    def _mind_layout(self, existing: ProseFile, texts: Sequence[str], earlier: Collection[str]) -> None:
        """`earlier` are the layouts that it would have, had nobody edited it outside its passages."""
        if self.obstacle or self._layout_of(existing).text in (*earlier, self._source_layout.text):
            return
        fits = existing.shares_markup and self._source_layout.text in earlier and len(texts) == len(self.entries)
        pairs = zip(self.entries, texts, strict=True)
        if fits and all(one.is_wanted or (one.record and one.record.text == text) for one, text in pairs):
            self._frame = existing
        else:
            self.loses_edits = True

    @cached_property
    def _source_layout(self) -> Record:
        return self._layout_of(self._source)

    def _layout_of(self, file: ProseFile) -> Record:
        return Record(LAYOUT, self._whole.source, text_digest(_normal(file.layout(self.pair))), MACHINE)

    def _origins(self, texts: Sequence[str], known: list[Record], versions: list[Record]) -> list[list[Record]]:
        """For each passage, the records that it may answer to."""
        by_text, by_key = defaultdict(list), {record.key: record for record in known}
        for record in known:
            by_text[record.text].append(record)
        origins = [by_text.get(text, []) for text in texts]
        for version in versions if not all(origins) else ():
            expected = [by_key[key] for key in version.wording.split() if key in by_key]
            for record, at in _replacements(expected, texts):
                origins[at] = origins[at] or [record._replace(text=texts[at], by=EDITED)]
        return origins

    def _place(
        self, passages: Sequence[Content], texts: Sequence[str], origins: Sequence[list[Record]], keep_edits: bool
    ) -> int:
        """Give each entry its translation. Returns how many passages nothing is known of."""
        waiting = defaultdict(list)
        for entry in reversed(self.entries):
            waiting[entry.source].append(entry)
        left = []
        for at, own in enumerate(origins):
            if record := next((one for one in own if waiting.get(one.source)), None):
                _adopt(waiting[record.source].pop(), passages[at], record.text, record.by)
            else:
                left.append(at)
        strays = 0
        for at in left:
            beside = self.entries[at] if len(passages) == len(self.entries) and not self.entries[at].record else None
            origin = next(iter(origins[at]), None)
            if origin and not (beside and keep_edits and origin.by in PEOPLE):
                self.displaced.append(Displaced(origin, [passages[at]]))
                if beside and origin.by != NOBODY:
                    beside.state = "stale"
                elif origin.by != NOBODY:
                    self.removed.append(origin.key)
            elif beside:
                by = origin.by if origin else self._history.author_of(beside.source, texts[at]) or HUMAN
                _adopt(beside, passages[at], texts[at], by)
            else:
                strays += 1
        return strays

    def _leave(self, known: list[Record], whole: str, has_strays: bool) -> None:
        """Only passages that once failed are still wanted. A person may have left out any other."""
        self.displaced, self.removed = [one for one in self.displaced if one.record.kept], []
        failed = {record.key for record in known if record.by == NOBODY}
        for entry in self.entries:
            if has_strays or (entry.record.by != NOBODY if entry.record else entry.key not in failed):
                entry.state = "current"
        found = [entry.record for entry in self.entries if entry.record]
        keys = {entry.key for entry in self.entries if not entry.record}
        found += [record for record in known if record.key in keys]  # their passages may come back
        self._records = [self._whole._replace(text=whole, by=HUMAN if has_strays else MACHINE), *found]
        if any(entry.is_wanted for entry in self.entries):
            self._carry_over()

    def _carry_over(self) -> None:
        for entry in self.entries:
            if entry.state == "current" and entry.record:
                try:
                    entry.unit.fill(UnitTranslation(entry.unit.targets, "", machine=False), ())
                except UnitError as error:
                    self._refuse(f"the translation of {entry.unit.place} does not fit the source ({error})")
            elif entry.state == "current":
                entry.state = "missing"

    def _refuse(self, reason: str) -> None:
        cure = "Give it the source's passages, or delete it; or update it yourself and run `sync --keep-edits`"
        self.obstacle = f"its source has changed, but {reason}. {cure}"

    def records(self) -> Iterator[Record]:
        return iter(self._records)

    def label_of(self, entry: Entry) -> str:
        return entry.unit.place

    def has_changed(self) -> bool:
        """While nothing could be translated, no document is written that has only the source's text, or more of it."""
        states = {"new" if entry.new else entry.state for entry in self.entries}
        loses_text = "stale" in states or ("missing" in states and bool(self.removed))
        has_text = "new" in states or ("current" in states and not loses_text)
        return super().has_changed() and not self.obstacle and (has_text or not self.entries)

    def rendered(self) -> bytes:
        if not self._frame:
            return self._target.rendered()
        contents = ((entry.texts or entry.unit.sources)[0] for entry in self.entries)
        return self._frame.render(dict(enumerate(contents)), self.pair)

    def records_in(self, copy: Path) -> Iterator[Record]:
        file = self._read(copy)
        written = [one.content for one in file.passages]
        yield from {self._source_layout, self._source_layout if self._frame else self._layout_of(file)}
        yield self._whole._replace(text=text_digest(_whole_text(copy)))
        for at, entry in enumerate(self.entries):
            by, contents = NOBODY, entry.unit.sources
            if entry.new:
                by, contents = entry.by, entry.new.contents
            elif entry.state == "current" and entry.record:
                by, contents = entry.record.by, entry.unit.targets
            yield entry.record_of(digest_of([written[at]] if len(written) == len(self.entries) else contents), by)


def _adopt(entry: Entry, passage: Content, text: str, by: str) -> None:
    entry.record = entry.record_of(text, by)
    if by != NOBODY:
        entry.state, entry.unit = "current", entry.unit._replace(targets=[passage])


def _replacements(expected: Sequence[Record], texts: Sequence[str]) -> Iterator[tuple[Record, int]]:
    """Where a run of passages has taken the place of as many others, the record that each replaced."""
    old = new = 0
    for block in Indel.editops([record.text for record in expected], texts).as_matching_blocks():
        if block.a - old == block.b - new:
            yield from zip(expected[old : block.a], range(new, block.b), strict=True)
        old, new = block.a + block.size, block.b + block.size


def _whole_text(path: Path) -> str:
    return _normal(read_bytes(path))


def _normal(data: bytes) -> str:
    """Git may change line endings on the way to another machine."""
    return data.replace(b"\r\n", b"\n").decode("latin-1")
