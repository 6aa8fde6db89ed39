"""What becomes of translations that have lost their place: they move, or are kept for reference, or go."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import fuzz, process

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.localisation.document import UnitError, UnitTranslation
from hexapla.project.lock import DRAFT, EDITED, NOBODY, PEOPLE, Record
from hexapla.project.opening import texts_in
from hexapla.project.texts import digest_of, restored, stored, wording_of
from hexapla.project.translated import Displaced, Entry, TranslatedFile
from hexapla.text.codes.masking import Code, Content, plain

_SIMILAR = 60  # per cent; a new source this like a vanished one is taken for its successor
_MOST_COMPARED = 50  # keys, of renamed strings with one source


class Outdated(NamedTuple):
    """A person's translation of what an entry's source used to be."""

    entry: Entry
    record: Record  # with its text
    is_new: bool  # its file still has it


def move(files: Iterable[TranslatedFile], spare: Iterable[Displaced]) -> list[Displaced]:
    """Give wanted entries the translations that their very sources had elsewhere. Returns those that were used."""
    by_source: dict[str, dict[int, Displaced]] = defaultdict(dict)
    for one in spare:
        if one.record.by != NOBODY:
            by_source[one.record.source][id(one)] = one
    used = {}
    wanted = ((own, entry) for own in files if not own.obstacle for entry in own.entries if entry.is_wanted)
    for file, entry in wanted:
        if offers := by_source.get(entry.source):
            best = _likeliest(entry, offers.values())
            with suppress(UnitError):
                _take(entry, best, file.takes_foreign_markup)
                used[id(best)] = best
                if len(offers) > 1:
                    del offers[id(best)]
    return list(used.values())


def _likeliest(entry: Entry, offers: Iterable[Displaced]) -> Displaced:
    """By its key, since "Open" may have been both a verb and an adjective."""
    some = islice(offers, _MOST_COMPARED)
    return max(some, key=lambda one: (fuzz.ratio(one.record.key, entry.key), one.record.by in PEOPLE))


def _take(entry: Entry, offer: Displaced, as_it_is: bool) -> None:
    """Unless the text can be taken `as_it_is`, it gets the codes of its new source, and may have no others."""
    sources, contents = entry.unit.sources, list(offer.contents)
    if not (as_it_is and contents):
        fits = _markup(contents) <= _markup(sources)
        contents = list(filter(None, map(restored, offer.kept().kept, sources))) if fits else []
    if len(contents) != len(sources) or not all(contents) or not entry.unit.fits(list(map(plain, contents))):
        raise UnitError("the earlier translation does not fit")
    entry.fill(UnitTranslation(contents, "an earlier run", machine=offer.record.by == DRAFT))
    entry.by, entry.is_moved = offer.record.by, True


def _markup(contents: Iterable[Content]) -> set[str]:
    codes = (part for content in contents for part in content if isinstance(part, Code))
    return {stored([code]) for code in codes if type(code.native) is not str}


def left_behind(records: Sequence[Record], paths: Iterable[Path], pair: LanguagePair) -> Iterator[Displaced]:
    """The translations in files whose source was moved or deleted. Those that cannot be read are made again."""
    for path in paths:
        with suppress(InputError):
            by_key = texts_in(path, pair)
            by_text = {digest_of(contents): contents for contents in by_key.values()}
            for record in records:
                if record.kept or record.text in by_text:
                    yield Displaced(record, () if record.kept else by_text[record.text])
                elif contents := by_key.get(record.key):
                    yield Displaced(record._replace(text=digest_of(contents), by=EDITED), contents)


def outdated_in(file: TranslatedFile, moved: Collection[tuple[str, str]]) -> list[Outdated]:
    """They are kept until a person has translated the new source."""
    texts = [one for one in file.displaced if one.record.by in PEOPLE and one.record.digests not in moved]
    found: dict[str, Outdated] = {}
    for one, entry in _successors(file, texts) if texts else ():
        if not entry.is_by_a_person and (one.contents or entry.key not in found):
            found[entry.key] = Outdated(entry, one.kept()._replace(key=entry.key), bool(one.contents))
    return list(found.values())


def _successors(file: TranslatedFile, texts: Iterable[Displaced]) -> Iterator[tuple[Displaced, Entry]]:
    """By key, or else by wording. Where the source is the key, as many new ones as vanished take their places."""
    by_key = {entry.key: entry for entry in file.entries}
    new = {key: wording_of(entry.unit) for key, entry in by_key.items() if entry.is_wanted}
    left, taken = [], set()
    for one in texts:
        key = one.record.key if one.record.key in by_key else _most_like(one.record.wording, new)
        if key is not None:
            taken.add(key)
            yield one, by_key[key]
        elif one.contents:
            left.append(one)
    if file.keyed_by_source and len(free := [by_key[key] for key in new if key not in taken]) == len(left):
        yield from zip(left, free, strict=True)


def _most_like(wording: str, wordings: dict[str, str]) -> str | None:
    near = process.extractOne(wording, wordings, scorer=fuzz.ratio, score_cutoff=_SIMILAR)
    return near[2] if near else None
