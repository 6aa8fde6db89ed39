"""XLIFF 2.0 to 2.2. Each segment is a unit of work, since each has its own state."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import count
from pathlib import Path

from lxml import etree

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, declared_pair
from hexapla.core.segment import Context
from hexapla.formats.xml import Element, parent_of
from hexapla.localisation.document import (
    UNAPPROVED,
    Document,
    LengthLimit,
    Unit,
    UnitStatus,
    UnitTranslation,
    is_size,
    names_source,
)
from hexapla.localisation.elements import (
    OWN_NOTE,
    XML_SPACE,
    add_after,
    child_of,
    content_of,
    copy_of,
    holds_only_copies,
    indent_of,
    is_locked,
    meaning_in,
    name_of,
    notes_of,
    remove,
    set_content,
    write_tree,
)
from hexapla.localisation.plural_groups import PluralGroups
from hexapla.text.codes.masking import Code, Content, is_blank, plain

_MATCHES = "urn:oasis:names:tc:xliff:matches:2.0"
_SIZES = "{urn:oasis:names:tc:xliff:sizerestriction:2.0}"
_MACHINE = "hexapla:machine-translation"
_SAFE = "hexapla:low-risk-mt"
_DATA_LINKS = ("dataRef", "dataRefStart", "dataRefEnd")
_PROFILES = {"xliff:codepoints": None, "xliff:utf8": "utf-8", "xliff:utf16": "utf-16-le", "xliff:utf32": "utf-32-le"}
_RESTRICTIONS = (  # each with the attribute that names its profile, and the profile to assume
    (f"{_SIZES}sizeRestriction", "generalProfile", "xliff:codepoints"),
    (f"{_SIZES}storageRestriction", "storageProfile", "xliff:utf8"),
)


class Xliff2(Document):
    takes_alternatives = True

    def __init__(self, path: Path, tree: etree._ElementTree) -> None:
        self._path, self._tree, self._root = path, tree, tree.getroot()

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        if names_source(self._root.get("trgLang"), asked) and holds_only_copies(self._root):
            self._root.set("trgLang", "")
            for target in self._root.findall(".//{*}segment/{*}target"):
                parent_of(target).set("state", "initial")
                remove(target)
        return declared_pair(self._path, asked, [self._root.get("srcLang")], [self._root.get("trgLang")])

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        self._root.set("trgLang", self._root.get("trgLang") or pair.target)
        for file in self._root.iterchildren("{*}file"):
            profiles, plurals = file.find(f"{_SIZES}profiles"), PluralGroups(file, pair)
            unchecked = any(_restrictions(owner, profiles) for owner in (file, *file.iter("{*}group")))
            for unit in list(file.iter(self._root.tag.removesuffix("xliff") + "unit")):
                restrictions = _restrictions(unit, profiles)
                unchecked |= any(profile not in _PROFILES for _, profile in restrictions)
                limits = [
                    LengthLimit(most, _PROFILES[profile]) for most, profile in restrictions if profile in _PROFILES
                ]
                yield from _Segments(unit, limits).as_units(self._path, plurals)
            if unchecked:
                log.warning(f"{self._path}: size limits on whole groups or files, or in pixels, are not checked.")

    def write(self, path: Path | None) -> None:
        write_tree(self._tree, path)


class _Segments:
    """Those of one <unit>, which share its notes, codes, matches and size limits."""

    def __init__(self, unit: Element, limits: list[LengthLimit]) -> None:
        self._unit = unit
        self._is_switch = any(name.endswith("}switch") for name in map(str, unit.keys()))  # one segment is shown
        self._room = limits  # what is left of each limit, given the translations so far
        self._gaps: list[Element] = []  # the sources of ignorables that hold codes and have no target

    def as_units(self, path: Path, plurals: PluralGroups) -> list[Unit]:
        notes = child_of(self._unit, "notes")
        context = Context(notes_of(notes), self._unit.get("name") or self._unit.get("id", ""))
        locked = is_locked(self._unit)
        protecting: set[str] = set()
        units = []
        parts = list(self._unit.iterchildren("{*}segment", "{*}ignorable"))
        self._numbers = {part: at for at, part in enumerate((one for one in parts if name_of(one) == "segment"), 1)}
        for part in parts:
            place = f"line {part.sourceline}, unit {self._unit.get('id')}"
            source, target = child_of(part, "source"), child_of(part, "target")
            if source is None:
                raise InputError(f"{path}, {place}: has no <source>; add one or remove the segment")
            text, translation = _protected(plurals.source_of(part), protecting), content_of(target)
            if name_of(part) == "ignorable":
                self._use_room(translation or text)
                if target is None and len(source):
                    self._gaps.append(source)
                continue
            status = "locked" if locked else _status(part, content_of(source), translation)
            if status != "wanted":
                self._use_room(translation)
            fill = partial(self._fill, part, source, target)
            unit = Unit(place, status, [text], [translation], fill, context, fits=self._fits)
            units.append(unit._replace(meaning=meaning_in(notes), forms=plurals.forms_of(part)))
        return units

    def _use_room(self, content: Content) -> None:
        if not self._is_switch:
            self._room = [limit._replace(most=limit.most - limit.size(plain(content))) for limit in self._room]

    def _fits(self, texts: list[str]) -> bool:
        return all(limit.size(texts[0]) <= limit.most for limit in self._room)

    def _fill(
        self,
        segment: Element,
        source: Element,
        target: Element | None,
        new: UnitTranslation,
        others: Sequence[UnitTranslation],
    ) -> None:
        old = content_of(target)
        if old and plain(old).strip() not in ("", plain(content_of(source)).strip()):
            self._add_match(segment, source, old, {"type": "other", "origin": "previous version"})
        for other in others:
            self._add_match(segment, source, other.contents[0], {"type": "mt", "origin": other.origin})
        _set_content(_add_target(source) if target is None else target, new.contents[0])
        segment.set("state", "translated")
        segment.set("subState", _substate_of(new))
        self._set_note(segment, new)
        self._use_room(new.contents[0])
        while self._gaps:  # the targets must hold both ends of a pair, and one may lie between the segments
            gap = self._gaps.pop()
            set_content(_add_target(gap), content_of(gap))

    def _set_note(self, segment: Element, new: UnitTranslation) -> None:
        """Notes belong to the unit, so each says which segment it is about. One on an earlier translation goes."""
        number, notes = self._numbers[segment], child_of(self._unit, "notes")
        name = f"{OWN_NOTE}-{number}"
        for stale in () if notes is None else notes.findall(f"{{*}}note[@id='{name}']"):
            remove(stale)
        if new.triage:
            tag, attributes = segment.tag.removesuffix("segment"), {"category": OWN_NOTE, "appliesTo": "target"}
            note = etree.SubElement(self._add_notes(tag) if notes is None else notes, f"{tag}note", attributes, id=name)
            note.text = f"Segment {number}: {new.remark()}" if len(self._numbers) > 1 else new.remark()
        elif notes is not None and not len(notes):  # the schema wants a note in it
            remove(notes)

    def _add_notes(self, namespace: str) -> Element:
        """After any modules, and before all else."""
        notes, first = etree.Element(f"{namespace}notes"), next(self._unit.iterchildren(f"{namespace or '{}'}*"))
        notes.tail = indent_of(first)
        first.addprevious(notes)
        return notes

    def _add_match(self, segment: Element, source: Element, content: Content, attributes: dict[str, str]) -> None:
        if not segment.get("id"):
            segment.set("id", next(self._free_ids))
        match = etree.SubElement(self._matches, f"{{{_MATCHES}}}match", {"ref": f"#{segment.get('id')}", **attributes})
        match.append(own_source := copy_of(source))
        _set_content(target := _add_target(own_source), content)
        _isolate(own_source)
        _isolate(target)
        named = {code.get(link) for code in match.iter(etree.Element) for link in _DATA_LINKS}
        if used := sorted(name for name in named if name and name in self._data):  # a match has its own original data
            match.insert(0, data := etree.SubElement(match, source.tag.removesuffix("source") + "originalData"))
            data.extend([copy_of(self._data[name]) for name in used])

    @cached_property
    def _matches(self) -> Element:
        matches = self._unit.find(f"{{{_MATCHES}}}matches")
        if matches is None:
            matches = etree.SubElement(self._unit, f"{{{_MATCHES}}}matches", nsmap={"mtc": _MATCHES})
            matches.tail = self._unit.text
            self._unit.insert(0, matches)
        return matches

    @cached_property
    def _data(self) -> dict[str | None, Element]:
        return {data.get("id"): data for data in self._unit.iterfind("{*}originalData/{*}data")}

    @cached_property
    def _free_ids(self) -> Iterator[str]:
        taken = {element.get("id") for element in self._unit.iter(etree.Element)}
        return (name for number in count(1) if (name := f"s{number}") not in taken)


def _add_target(source: Element) -> Element:
    space = source.get(XML_SPACE)
    return add_after(source, source.tag.removesuffix("source") + "target", {XML_SPACE: space} if space else {})


def _substate_of(new: UnitTranslation) -> str:
    """XLIFF 2 has no state for a translation that awaits review: `translated` serves both."""
    if new.machine:
        return _MACHINE if new.needs_review else _SAFE
    return f"hexapla:{'fuzzy' if new.flags else 'exact'}-match"


def _status(segment: Element, source: Content, target: Content) -> UnitStatus:
    state = segment.get("state")
    if state in ("reviewed", "final"):
        return "translated"
    # No state means "initial" too, but many tools never set one: there only a copy of the source is untranslated.
    if state == "initial" or is_blank(target) or (state is None and plain(target) == plain(source)):
        return "wanted"
    return "draft" if UNAPPROVED.search(segment.get("subState", "")) else "translated"


def _protected(content: Content, protecting: set[str]) -> Content:
    """Make codes of the text after <sm translate="no"/>, up to its <em/>, which may be in a later segment."""
    parts: Content = []
    for part in content:
        opens = isinstance(part, Code) and part.role == "open" and name_of(part.native) == "sm"
        if isinstance(part, Code) and opens and part.native.get("translate") == "no":
            protecting.add(part.key)
        elif isinstance(part, Code) and part.role == "close":
            protecting.discard(part.key)
        parts.append(Code(part, part) if protecting and isinstance(part, str) else part)
    return parts


def _set_content(target: Element, content: Content) -> None:
    """The cases of an ICU message repeat codes, and each repeat needs an id of its own."""
    set_content(target, content)
    if not len(target):
        return
    seen: Counter[tuple[str, str]] = Counter()
    for code in target.iterdescendants(etree.Element):
        for link in ("id", "startRef"):
            if name := code.get(link):
                seen[link, name] += 1
                if seen[link, name] > 1:
                    code.set(link, f"{name}-{seen[link, name]}")
                    if link == "id" and name_of(code) in ("ph", "pc", "sc") and not any(map(code.get, _DATA_LINKS)):
                        code.set("copyOf", name)


def _isolate(side: Element) -> None:
    """A match stands alone: a code whose other end is in another segment is marked so, and such a marker goes."""
    starts = {code.get("id"): code for code in side.iter("{*}sc", "{*}sm")}
    ends = {code.get("startRef"): code for code in side.iter("{*}ec", "{*}em") if code.get("startRef")}
    for name in starts.keys() ^ ends.keys():
        code = (starts if name in starts else ends)[name]
        if name_of(code) in ("sm", "em"):
            code.tag = "loose"
        else:
            code.attrib.pop("startRef", "")
            code.attrib.update({"id": name or "", "isolated": "yes"})
    etree.strip_tags(side, "loose")


def _restrictions(owner: Element, profiles: Element | None) -> list[tuple[int, str]]:
    """The upper bounds on an element, each with the profile that says what it counts."""
    found = []
    for attribute, profile, default in _RESTRICTIONS:
        most = owner.get(attribute, "").rpartition(",")[2].strip()
        if is_size(most):
            found.append((int(most), default if profiles is None else profiles.get(profile) or default))
    return found
