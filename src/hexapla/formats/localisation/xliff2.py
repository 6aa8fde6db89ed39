"""XLIFF 2.0 to 2.2. Each segment is a unit of work, since each has its own state."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial
from itertools import count
from pathlib import Path

from lxml import etree

from hexapla.base.errors import InputError
from hexapla.base.progress import log
from hexapla.corpus.language import LanguagePair
from hexapla.formats.localisation import markup
from hexapla.formats.localisation.codes import Code, Content, is_blank, plain
from hexapla.formats.localisation.document import Limit, Status, Translation, Unit, is_size, settle
from hexapla.formats.localisation.markup import XML_SPACE, Element, child_of, content_of, parent_of

_MATCHES = "urn:oasis:names:tc:xliff:matches:2.0"
_SIZES = "{urn:oasis:names:tc:xliff:sizerestriction:2.0}"
_MACHINE = "hexapla:machine-translation"
_PROFILES = {"xliff:codepoints": None, "xliff:utf8": "utf-8", "xliff:utf16": "utf-16-le", "xliff:utf32": "utf-32-le"}
_RESTRICTIONS = (  # each with the attribute that names its profile, and the profile to assume
    (f"{_SIZES}sizeRestriction", "generalProfile", "xliff:codepoints"),
    (f"{_SIZES}storageRestriction", "storageProfile", "xliff:utf8"),
)


class Xliff2:
    def __init__(self, path: Path, tree: etree._ElementTree) -> None:
        self._path, self._tree, self._root = path, tree, tree.getroot()
        self._namespace = self._root.tag.removesuffix("xliff")
        self._filled: set[Element] = set()  # units

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        return settle(self._path, asked, [self._root.get("srcLang")], [self._root.get("trgLang")])

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        self._root.set("trgLang", self._root.get("trgLang") or pair.target)
        for file in self._root.iterchildren("{*}file"):
            profiles = file.find(f"{_SIZES}profiles")
            unchecked = any(_restrictions(owner, profiles) for owner in (file, *file.iter("{*}group")))
            for unit in list(file.iter(f"{self._namespace}unit")):
                restrictions = _restrictions(unit, profiles)
                unchecked |= any(profile not in _PROFILES for _, profile in restrictions)
                limits = [Limit(most, _PROFILES[profile]) for most, profile in restrictions if profile in _PROFILES]
                yield from self._segments(unit, limits)
            if unchecked:
                log.warning(f"{self._path}: size limits on whole groups or files, or in pixels, are not checked.")

    def write(self, path: Path | None) -> None:
        for unit in self._filled:
            self._complete(unit)
        markup.write_tree(self._tree, path)

    def _segments(self, unit: Element, limits: list[Limit]) -> Iterator[Unit]:
        notes = markup.notes_of(child_of(unit, "notes"))
        protecting: set[str] = set()
        for segment in list(unit.iterchildren("{*}segment", "{*}ignorable")):
            place = f"line {segment.sourceline}, unit {unit.get('id')}"
            if (element := child_of(segment, "source")) is None:
                raise InputError(f"{self._path}, {place}: has no <source>; add one or remove the segment")
            source, target = _protected(content_of(element), protecting), content_of(child_of(segment, "target"))
            if markup.name_of(segment) == "segment":
                fill, fits = partial(self._fill, segment, element), partial(_fits, segment, limits)
                yield Unit(place, _status(segment, source, target), [source], [target], fill, notes, fits=fits)

    def _fill(self, segment: Element, source: Element, new: Translation, runners_up: Sequence[Translation]) -> None:
        target = child_of(segment, "target")
        old = content_of(target)
        if old and plain(old).strip() not in ("", plain(content_of(source)).strip()):
            self._add_match(segment, source, old, {"type": "other", "origin": "previous version"})
        for other in runners_up:
            self._add_match(segment, source, other.contents[0], {"type": "mt", "origin": other.origin})
        _set_content(self._add_target(source) if target is None else target, new.contents[0])
        self._filled.add(parent_of(segment))
        segment.attrib.update({"state": "translated", "subState": _MACHINE if new.machine else "hexapla:exact-match"})

    def _add_target(self, source: Element) -> Element:
        space = source.get(XML_SPACE)
        return markup.add_after(source, f"{self._namespace}target", {XML_SPACE: space} if space else {})

    def _complete(self, unit: Element) -> None:
        """A unit's targets must hold both ends of a pair, and one end may lie between its segments."""
        for gap in unit.iterchildren("{*}ignorable"):
            source = child_of(gap, "source")
            if source is not None and len(source) and child_of(gap, "target") is None:
                markup.set_content(self._add_target(source), content_of(source))

    def _add_match(self, segment: Element, source: Element, content: Content, attributes: dict[str, str]) -> None:
        unit = parent_of(segment)
        matches = unit.find(f"{{{_MATCHES}}}matches")
        if matches is None:
            matches = etree.SubElement(unit, f"{{{_MATCHES}}}matches", nsmap={"mtc": _MATCHES})
            matches.tail = unit.text
            unit.insert(0, matches)
        if not segment.get("id"):
            taken = {element.get("id") for element in unit.iter(etree.Element)}
            segment.set("id", next(name for number in count(1) if (name := f"s{number}") not in taken))
        match = etree.SubElement(matches, f"{{{_MATCHES}}}match", {"ref": f"#{segment.get('id')}", **attributes})
        for part in (child_of(unit, "originalData"), source):  # a match's codes point into its own original data
            if part is not None:
                match.append(deepcopy(part))
                match[-1].tail = None
        _set_content(etree.SubElement(match, f"{self._namespace}target"), content)
        for side in match.iterchildren("{*}source", "{*}target"):
            _isolate(side)


def _status(segment: Element, source: Content, target: Content) -> Status:
    state = segment.get("state")
    if markup.is_locked(parent_of(segment)):
        return "locked"
    if state in ("reviewed", "final"):
        return "translated"
    # No state means "initial" too, but many tools never set one: there only a copy of the source is untranslated.
    if state == "initial" or is_blank(target) or (state is None and plain(target) == plain(source)):
        return "wanted"
    return "draft" if segment.get("subState") == _MACHINE else "translated"


def _protected(content: Content, protecting: set[str]) -> Content:
    """Make codes of the text after <sm translate="no"/>, up to its <em/>, which may be in a later segment."""
    parts: Content = []
    for part in content:
        if isinstance(part, Code) and markup.name_of(part.native) == "sm" and part.native.get("translate") == "no":
            protecting.add(part.key)
        elif isinstance(part, Code) and part.role == "close":
            protecting.discard(part.key)
        parts.append(Code(part, part) if protecting and isinstance(part, str) else part)
    return parts


def _set_content(target: Element, content: Content) -> None:
    """The cases of an ICU message repeat codes, and each repeat needs an id of its own."""
    markup.set_content(target, content)
    seen: Counter[tuple[str, str]] = Counter()
    for code in target.iterdescendants(etree.Element):
        for link in ("id", "startRef"):
            if name := code.get(link):
                seen[link, name] += 1
                if seen[link, name] > 1:
                    code.set(link, f"{name}-{seen[link, name]}")
                    if link == "id" and markup.name_of(code) in ("ph", "pc", "sc") and not _has_data(code):
                        code.set("copyOf", name)


def _isolate(side: Element) -> None:
    """A match stands alone: a code whose other end is in another segment is marked so, and such a marker goes."""
    starts = {code.get("id"): code for code in side.iter("{*}sc", "{*}sm")}
    ends = {code.get("startRef"): code for code in side.iter("{*}ec", "{*}em") if code.get("startRef")}
    for name in starts.keys() ^ ends.keys():
        code = (starts if name in starts else ends)[name]
        if markup.name_of(code) in ("sm", "em"):
            code.tag = "loose"
        else:
            code.attrib.pop("startRef", "")
            code.attrib.update({"id": name or "", "isolated": "yes"})
    etree.strip_tags(side, "loose")


def _has_data(code: Element) -> bool:
    return bool(code.get("dataRef") or code.get("dataRefStart"))


def _restrictions(owner: Element, profiles: Element | None) -> list[tuple[int, str]]:
    """The upper bounds on an element, each with the profile that says what it counts."""
    found = []
    for attribute, profile, default in _RESTRICTIONS:
        most = owner.get(attribute, "").rpartition(",")[2].strip()
        if is_size(most):
            found.append((int(most), default if profiles is None else profiles.get(profile) or default))
    return found


def _fits(segment: Element, limits: list[Limit], texts: list[str]) -> bool:
    """A limit is on the whole unit, so what its other parts hold by now counts too."""
    if not limits:
        return True
    whole = texts[0]
    for other in parent_of(segment).iterchildren("{*}segment", "{*}ignorable"):
        source, target = content_of(child_of(other, "source")), content_of(child_of(other, "target"))
        if markup.name_of(other) == "ignorable":
            whole += plain(target or source)
        elif other is not segment and _status(other, source, target) != "wanted":
            whole += plain(target)
    return all(limit.size(whole) <= limit.most for limit in limits)
