"""The replay buffer: how a model was trained and a bounded sample of its evidence, so that it can be trained again."""

import zlib
from collections.abc import Collection, Hashable, Iterable, Sequence
from math import isnan, nan

from msgspec import Struct
from msgspec.structs import replace

from hexapla.core.feedback import Feedback
from hexapla.core.sampling import DATASTORE_SAMPLE, sample_of
from hexapla.core.segment import ErrorSpan, Judgment, Segment, engines_in
from hexapla.model.file import pack, unpack
from hexapla.model.settings import TrainingSettings

_STORED_FIELDS = Segment._fields.index("document")


class ReplayEntry(Struct, frozen=True, array_like=True):
    segment: Segment
    reviewed: bool = False  # it came from stored feedback, which can be undone
    unused: bool = False  # holds its place in format 1, where entries are arrays
    weight: float = 1.0  # less once an engine has changed
    outdated: tuple[str, ...] = ()  # the engines that have changed since
    errors: tuple[ErrorSpan, ...] = ()  # the segment's, only while it is packed

    def evidence(self) -> Segment:
        """What people and judges thought of an engine before it changed says little of it now."""
        if not self.outdated:
            return self.segment
        judgments = tuple(one for one in self.segment.judgments if one.engine not in self.outdated)
        errors = tuple(one for one in self.segment.errors if one.engine not in self.outdated)
        pairs = {name: zip(self.segment.engines, row, strict=True) for name, row in (self.segment.scores or {}).items()}
        scores = {name: tuple(nan if by in self.outdated else x for by, x in own) for name, own in pairs.items()}
        return self.segment._replace(judgments=judgments, errors=errors, scores=scores or None)

    def updated(self, new: Segment) -> "ReplayEntry":
        """It regains its full weight once every engine that has changed has translated it again."""
        outdated = tuple(name for name in self.outdated if name in self.segment.engines and name not in new.engines)
        weight = self.weight if outdated else 1.0
        return replace(self, segment=_merged(self.segment, new), weight=weight, outdated=outdated)


class ReplayBuffer(Struct, frozen=True, rename={"settings": "recipe", "entries": "records"}):
    settings: TrainingSettings = TrainingSettings()
    entries: tuple[ReplayEntry, ...] = ()  # oldest first
    engines: tuple[str, ...] = ()  # those that have joined
    latest_review: int = 0  # stored feedback is learned up to this number

    @classmethod
    def of(cls, segments: Sequence[Segment], settings: TrainingSettings) -> "ReplayBuffer":
        engines, entries = engines_in(segments), tuple(map(ReplayEntry, sampled(segments)))
        return cls(settings.for_engines(engines), entries, tuple(engines))

    @classmethod
    def unpacked(cls, data: bytes) -> "ReplayBuffer":
        buffer = unpack(zlib.decompress(data), cls) if data else cls()
        entries = (replace(one, segment=one.segment._replace(errors=one.errors), errors=()) for one in buffer.entries)
        return replace(buffer, entries=tuple(entries))

    def packed(self) -> bytes:
        """Without the segments' documents and contexts, which training does not read."""
        stored = [
            replace(entry, segment=entry.segment[:_STORED_FIELDS], errors=entry.segment.errors)
            for entry in self.entries
        ]
        return zlib.compress(pack(replace(self, entries=stored)), 1)


def sampled(segments: Iterable[Segment]) -> list[Segment]:
    """Those that can teach something, within the bounds."""
    useful = (one for one in segments if one.texts and one.is_labelled)
    return list(filter(_is_unicode, sample_of(useful, DATASTORE_SAMPLE).values()))


def newest(entries: Sequence[ReplayEntry]) -> tuple[ReplayEntry, ...]:
    """The oldest entries make room, within the same bounds as above."""
    kept, counts, shares = [], [0, 0], [0.0, 0.0]
    for entry in reversed(entries):
        judged = bool(entry.segment.judgments)
        if counts[judged] < DATASTORE_SAMPLE.segments and shares[judged] < 1:
            kept.append(entry)
            counts[judged] += 1
            shares[judged] += DATASTORE_SAMPLE.share_of(entry.segment)
    return tuple(reversed(kept))


def _is_unicode(segment: Segment) -> bool:
    """Python's strings can hold half a surrogate pair, and files cannot."""
    try:
        pack(segment)
    except UnicodeEncodeError:
        return False
    return True


def key_of(entry: ReplayEntry) -> Hashable:
    """A corpus's segment is the same when other engines translate it. A review is of particular texts."""
    segment = entry.segment
    if segment.references and not entry.reviewed:
        return segment.source, segment.references
    return entry.reviewed, segment.source, frozenset(zip(segment.engines, segment.texts, strict=True))


def new_entries(known: Iterable[ReplayEntry], offered: Iterable[ReplayEntry]) -> list[ReplayEntry]:
    """The offered entries that tell something new, each merged with what was known of its segment."""
    before = {key_of(entry): entry for entry in known}
    merged: dict[Hashable, ReplayEntry] = {}
    for entry in offered:
        key = key_of(entry)
        earlier = merged.get(key) or before.get(key)
        merged[key] = earlier.updated(entry.segment) if earlier else entry
    return [entry for key, entry in merged.items() if key not in before or _content(before[key]) != _content(entry)]


def add_entries(known: Iterable[ReplayEntry], new: Sequence[ReplayEntry]) -> tuple[ReplayEntry, ...]:
    """The new ones come last, and replace what was known of their segments."""
    keys = set(map(key_of, new))
    return (*(entry for entry in known if key_of(entry) not in keys), *new)


def without_engines(entries: Iterable[ReplayEntry], engines: Collection[str]) -> list[ReplayEntry]:
    """As if these engines had never been asked."""
    cut = (
        replace(entry, segment=entry.segment.only(set(map(str, entry.segment.engines)).difference(engines)))
        if any(engine in engines for engine in entry.segment.engines)
        else entry
        for entry in entries
    )
    return [one for one in cut if one.segment.texts and one.segment.is_labelled]


def without_withdrawn(buffer: ReplayBuffer, feedback: Feedback) -> ReplayBuffer | None:
    """Less what the reviews that have been undone had taught it. None if it holds nothing of those."""
    learned, _ = feedback.split(buffer.latest_review)
    if not learned.withdrawals:
        return None
    engines = engines_in(entry.segment for entry in buffer.entries)
    standing = {key_of(ReplayEntry(own, True)): own for own in (one.only(engines) for one in learned.segments)}
    entries = tuple(
        replace(entry, segment=standing[key_of(entry)]) if entry.reviewed else entry
        for entry in buffer.entries
        if not entry.reviewed or key_of(entry) in standing
    )
    same = list(map(_content, entries)) == list(map(_content, buffer.entries))
    return None if same else replace(buffer, entries=entries)


def _merged(old: Segment, new: Segment) -> Segment:
    """An engine's newer text replaces its older one, and the judgments of that."""
    if None in (*old.engines, *new.engines):
        return new
    rest = old.only([name for name in map(str, old.engines) if name not in new.engines])

    def stands(said: Judgment | ErrorSpan) -> bool:
        return new.text_of(said.engine) in (None, old.text_of(said.engine))

    scores = {name: _scores(new, name) + _scores(rest, name) for name in {*(new.scores or ()), *(rest.scores or ())}}
    return Segment(
        new.source,
        new.texts + rest.texts,
        new.engines + rest.engines,
        tuple(dict.fromkeys(new.references + old.references)),
        judgments=tuple(dict.fromkeys([*filter(stands, old.judgments), *new.judgments])),
        scores=scores or None,
        errors=tuple(dict.fromkeys([*filter(stands, old.errors), *new.errors])),
    )


def _scores(segment: Segment, name: str) -> tuple[float, ...]:
    return (segment.scores or {}).get(name, (nan,) * len(segment.texts))


def _content(entry: ReplayEntry) -> Hashable:
    """All that it can teach, in any order."""
    one = entry.segment
    rows = (one.scores or {}).items()
    scores = ((name, *pair) for name, row in rows for pair in zip(one.engines, row, strict=True) if not isnan(pair[1]))
    texts = zip(one.engines, one.texts, strict=True)
    return tuple(map(frozenset, (texts, one.references, one.judgments, one.errors, scores)))
