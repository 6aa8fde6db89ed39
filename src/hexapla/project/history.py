"""What the lock knows of one language, also about files that have moved."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property

from hexapla.project.lock import NOBODY, PEOPLE, Record


class History:
    def __init__(self, records: Mapping[str, list[Record]], names: Collection[str], *, recovered: bool) -> None:
        """`names` are the project's files. A `recovered` lock may be another branch's, and proves only what matches."""
        self.records, self._recovered = records, recovered
        self.unlisted = [name for name in records if name not in names]

    def of_file(self, name: str, texts: Collection[str]) -> list[Record]:
        """Its own records, or else those of the file that most of its texts, given as digests, came from."""
        if not (own := self.records.get(name, [])) and self.unlisted:
            shared = Counter(other for text in texts for other in self._holders.get(text, ()))
            own = next((self.records[other] for other, count in shared.most_common(1) if 2 * count >= len(texts)), [])
        return [one for one in own if one.kept or one.text in texts] if self._recovered else own

    def author_of(self, source: str, text: str) -> str | None:
        """Of this translation of this source, under any key."""
        return self._authors.get((source, text))

    @cached_property
    def _holders(self) -> dict[str, set[str]]:
        holders = defaultdict(set)
        for name in self.unlisted:
            for record in self.records[name]:
                holders[record.text].add(name)
        return holders

    @cached_property
    def _authors(self) -> dict[tuple[str, str], str]:
        """Where a machine and a person wrote the same, it is safer not to learn from it."""
        everything = (one for own in self.records.values() for one in own if one.by != NOBODY)
        return {(one.source, one.text): one.by for one in sorted(everything, key=lambda one: one.by not in PEOPLE)}
