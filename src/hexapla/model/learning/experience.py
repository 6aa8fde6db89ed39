"""What a model keeps so that it can learn more: how it was trained, and a bounded sample of its evidence."""

import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from hexapla.corpus.sampling import REMEMBERED, sample_of
from hexapla.corpus.segment import Segment, engines_in
from hexapla.features.source.describer import Resources
from hexapla.methods.objective import DEFAULT_METRICS
from hexapla.methods.routing.training import RouterSettings
from hexapla.methods.tournament.settings import TournamentSettings
from hexapla.model.packing import pack, unpack

T = TypeVar("T")
MOST_RESOURCE_LINES = 20_000  # of each text that was given to the router


class Recipe(Struct, frozen=True):
    """The arguments of `train`."""

    method: str = "consensus"
    metrics: Sequence[str] = DEFAULT_METRICS
    tournament: TournamentSettings = TournamentSettings()
    router: RouterSettings = RouterSettings()
    prices: Mapping[str, float] = {}

    def for_engines(self, engines: Collection[str]) -> "Recipe":
        """Without what it says of any other engine, and with the router's texts bounded."""
        parser, parallel, texts = self.router.resources
        kept = {engine: _spaced(lines) for engine, lines in texts.items() if engine in engines}
        return replace(
            self,
            tournament=replace(
                self.tournament, prefer=tuple(name for name in self.tournament.prefer if name in engines)
            ),
            router=self.router._replace(resources=Resources(parser, _spaced(parallel), kept)),
            prices=dict(self.prices),
        )


class Record(Struct, frozen=True, array_like=True):
    segment: Segment
    reviewed: bool = False  # it came from stored feedback, which can be undone
    held_out: bool = False  # for now it tests new versions, and none has learned it
    weight: float = 1.0  # less once an engine has changed
    outdated: tuple[str, ...] = ()  # the engines that have changed since

    def evidence(self) -> Segment:
        """What people thought of an engine before it changed says little of it now."""
        if not self.outdated:
            return self.segment
        judgments = tuple(one for one in self.segment.judgments if one.engine not in self.outdated)
        return self.segment._replace(judgments=judgments)


class Experience(Struct, frozen=True):
    recipe: Recipe = Recipe()
    records: tuple[Record, ...] = ()  # oldest first
    engines: tuple[str, ...] = ()  # those that have joined
    fitted: int = 0  # the segments of the last full training
    added: int = 0  # those learned since
    arrivals: int = 0  # all that have come since `train`
    latest_review: int = 0  # stored feedback is learned up to this number

    @classmethod
    def of(cls, segments: Sequence[Segment], recipe: Recipe) -> "Experience":
        engines, records = engines_in(segments), tuple(map(Record, sampled(segments)))
        return cls(recipe.for_engines(engines), records, tuple(engines), len(records))

    @classmethod
    def unpacked(cls, data: bytes) -> "Experience":
        return unpack(zlib.decompress(data), cls) if data else cls()

    def packed(self) -> bytes:
        return zlib.compress(pack(self), 1)


def sampled(segments: Iterable[Segment]) -> list[Segment]:
    """Those that can teach something, within the bounds."""
    useful = (one for one in segments if one.texts and (one.references or one.judgments))
    return list(filter(_is_unicode, sample_of(useful, REMEMBERED).values()))


def newest(records: Sequence[Record]) -> tuple[Record, ...]:
    """The oldest records make room, within the same bounds as above."""
    kept, counts, shares = [], [0, 0], [0.0, 0.0]
    for record in reversed(records):
        judged = bool(record.segment.judgments)
        if record.held_out:
            kept.append(record)
        elif counts[judged] < REMEMBERED.segments and shares[judged] < 1:
            kept.append(record)
            counts[judged] += 1
            shares[judged] += REMEMBERED.share_of(record.segment)
    return tuple(reversed(kept))


def _is_unicode(segment: Segment) -> bool:
    """Python's strings can hold half a surrogate pair, and files cannot."""
    try:
        pack(segment)
    except UnicodeEncodeError:
        return False
    return True


def _spaced(lines: Sequence[T]) -> list[T]:
    return list(lines[:: 1 + len(lines) // (MOST_RESOURCE_LINES + 1)])
