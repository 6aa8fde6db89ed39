"""A bilingual file that follows a template, as a PO file does its POT. It offers what a `TargetFile` does."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from hexapla.localisation.document import Unit, UnitTranslation


class Doubt(NamedTuple):
    """The file's own sign that a translation was made for another source."""

    source: str  # that one, if known
    machine: bool = False
    certain: bool = True  # a fuzzy flag alone may also be a translator's


class Catalogue(ABC):
    """Units are filled in a copy of the template, and then take the place of the file's own."""

    def __init__(self, wanted: dict[str, Unit], existing: dict[str, Unit]) -> None:
        self._wanted, self._existing = wanted, existing
        self._filled: set[str] = set()
        self._dropped: set[str] = set()

    def units(self) -> Iterator[tuple[str, Unit]]:
        """By key, the template's units with the file's translations. One that lacks a part has none."""
        for key, unit in self._wanted.items():
            old = self._existing.get(key)
            unit = unit._replace(fill=partial(self._fill, key))
            if unit.status == "locked" or (old and old.status == "locked"):
                yield key, unit._replace(status="locked")
            elif old and any(old.targets) and (all(old.targets) or self.doubt_about(key)):
                yield key, unit._replace(status=old.status, targets=old.targets)
            else:
                yield key, unit._replace(status="wanted", targets=[])

    def obsolete(self) -> dict[str, Unit]:
        return {key: unit for key, unit in self._existing.items() if key not in self._wanted}

    def drop(self, keys: Iterable[str]) -> None:
        """Of obsolete units."""
        self._dropped.update(keys)

    @abstractmethod
    def doubt_about(self, key: str) -> Doubt | None: ...

    @abstractmethod
    def rendered(self) -> bytes: ...

    def _fill(self, key: str, new: UnitTranslation, others: Sequence[UnitTranslation]) -> None:
        """The parts that a half-translated unit has stay."""
        old = self._existing.get(key)
        if old and len(old.targets) == len(new.contents) and not all(old.targets) and not self.doubt_about(key):
            contents = [own or made for own, made in zip(old.targets, new.contents, strict=True)]
            new = new._replace(contents=contents)
        self._wanted[key].fill(new, others)
        self._filled.add(key)


def distinct(names: Iterable[str]) -> list[str]:
    """A name that comes again gets a number."""
    seen: dict[str, int] = {}
    found = []
    for name in names:
        seen[name] = seen.get(name, 0) + 1
        found.append(f"{name}#{seen[name]}" if seen[name] > 1 else name)
    return found
