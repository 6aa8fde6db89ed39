"""XLIFF 1.2."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path

from lxml import etree

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, declared_pair
from hexapla.core.segment import Context
from hexapla.formats.xml import Element, parent_of
from hexapla.localisation.directives import StringFormat, format_of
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
    add_after,
    child_of,
    content_of,
    holds_only_copies,
    inherited,
    is_copy,
    is_locked,
    is_own_note,
    meaning_in,
    notes_of,
    remove,
    set_content,
    write_tree,
)
from hexapla.localisation.plural_groups import PluralGroups
from hexapla.localisation.vendors import approval_of, set_status, trados_segments
from hexapla.text.codes.masking import Content, is_blank, plain

_MACHINE = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_SAFE = {"state": "translated", "state-qualifier": "mt-suggestion"}
_NEAR = {"state": "needs-review-translation", "state-qualifier": "leveraged-tm"}
_MEMORY = {"state": "translated", "state-qualifier": "exact-match"}
_JAVA = ("javapropertyresourcebundle", "javalistresourcebundle", "java")


class Xliff1(Document):
    takes_alternatives = True

    def __init__(self, path: Path, tree: etree._ElementTree) -> None:
        self._path, self._tree = path, tree
        self._files = list(tree.getroot().iterchildren("{*}file"))

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        for file in self._files:
            if names_source(file.get("target-language"), asked) and holds_only_copies(file):
                file.set("target-language", "")
                for target in file.findall(".//{*}trans-unit/{*}target"):
                    parent_of(target).attrib.pop("approved", "")
                    remove(target)
        sides = ([file.get(side) for file in self._files] for side in ("source-language", "target-language"))
        return declared_pair(self._path, asked, *sides)

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        unmeasured = 0
        for element in self._trans_units(pair):
            unit = element.as_unit()
            unmeasured += element.unmeasured and unit.status == "wanted"
            yield unit
        if unmeasured:
            log.warning(
                f'{self._path}: {unmeasured} units have a maxwidth without size-unit="char"; it is not checked.'
            )

    def approved(self, pair: LanguagePair) -> Iterator[Unit]:
        return filter(None, (element.approved() for element in self._trans_units(pair)))

    def existing(self, pair: LanguagePair) -> Iterator[Unit]:
        return (element.existing() for element in self._trans_units(pair))

    def _trans_units(self, pair: LanguagePair) -> Iterator["_TransUnit"]:
        for file in self._files:
            file.set("target-language", file.get("target-language") or pair.target)
            plurals = PluralGroups(file, pair)
            yield from (_TransUnit(self._path, element, plurals) for element in list(file.iter("{*}trans-unit")))

    def write(self, path: Path | None) -> None:
        write_tree(self._tree, path)


class _TransUnit:
    def __init__(self, path: Path, element: Element, plurals: PluralGroups) -> None:
        self._element, self._plurals = element, plurals
        self._limits, self.unmeasured = _limits(element)
        self._place = f"line {element.sourceline}, unit {element.get('id')}"
        self._namespace = element.tag.removesuffix("trans-unit")
        source = child_of(element, "source")
        if source is None:
            raise InputError(f"{path}, {self._place}: has no <source>; add one or remove the unit")
        self._source, self._target = source, child_of(element, "target")
        self._segmented = child_of(element, "seg-source")
        # A unit without segments is one part, with no id.
        self._sources = _segments(self._segmented) or {None: source}
        targets = {None: self._target} if None in self._sources else _segments(self._target)
        self._targets = {mid: target for mid, target in targets.items() if target is not None}
        self._state = "" if self._target is None else self._target.get("state", "")
        self._stale = self._state in ("new", "needs-translation")
        self._trados = trados_segments(element)
        if None in self._sources and self._trados:
            self._trados = {None: next(iter(self._trados.values()))}
        self._approvals = {mid: approval_of(element, self._trados.get(mid)) for mid in self._sources}
        self._signed = element.get("approved") == "yes" or self._state in ("final", "signed-off")
        self._wanted = [] if self._signed else list(filter(self._lacks, self._sources))

    def as_unit(self) -> Unit:
        if is_locked(self._element):
            return self._unit("locked", [])
        if self._wanted:
            return self._unit("wanted", self._wanted)._replace(keeps_draft=self._keeps_draft())
        return self._unit("translated" if self._approved() else "draft", [])

    def existing(self) -> Unit:
        """Segment by segment, unless the target is whole."""
        if is_locked(self._element) or len(self._wanted) == len(self._sources):
            return self.as_unit()
        mids = [mid for mid in self._sources if mid in self._targets and mid not in self._wanted]
        return self._unit("translated" if self._approved() else "draft", mids).translated_parts()

    def approved(self) -> Unit | None:
        mids = [] if is_locked(self._element) else self._approved()
        return self._unit("translated", [mid for mid in mids if mid in self._targets]) if mids else None

    def _unit(self, status: UnitStatus, mids: list[str | None]) -> Unit:
        """Of these segments, or without any, of the whole."""
        element = self._element
        whole = not mids or None in self._sources
        is_java = inherited(element, "datatype") in _JAVA and "{0" in (self._source.text or "")
        return Unit(
            self._place,
            status,
            [self._plurals.source_of(element)] if whole else [content_of(self._sources[mid]) for mid in mids],
            [content_of(self._target)] if whole else [content_of(self._targets.get(mid)) for mid in mids],
            self._fill,
            Context(notes_of(element), element.get("resname") or element.get("id", "")),
            format_of(("java",)) if is_java else StringFormat(),
            self._fits,
            meaning_in(element),
            self._plurals.forms_of(element) if whole else (),
        )

    def _translation(self, mid: str | None) -> Content:
        """A target may be whole though its source is segmented."""
        return content_of(self._targets.get(mid) if self._targets else self._target)

    def _lacks(self, mid: str | None) -> bool:
        if self._approvals[mid] == "reviewed" or (mid in self._trados and is_locked(self._trados[mid])):
            return False
        if self._stale or is_blank(target := self._translation(mid)):
            return self._approvals[mid] != "confirmed" or is_blank(self._translation(mid))
        # Extraction tools copy the source, and set no state.
        source = content_of(self._sources[mid] if self._targets else self._source)
        return not self._state and self._approvals[mid] != "confirmed" and is_copy(source, target)

    def _approved(self) -> list[str | None]:
        """A vendor's status has the last word, since its tool may leave the standard's as it found it."""
        marks = f"{self._state} {'' if self._target is None else self._target.get('state-qualifier', '')}"
        refused = self._element.get("approved") == "no" and not self._state
        usual = self._signed or not (self._stale or refused or UNAPPROVED.search(marks))
        mids = (mid for mid in self._sources if mid not in self._wanted and not is_blank(self._translation(mid)))
        return [mid for mid in mids if (self._approvals[mid] != "draft" if self._approvals[mid] else usual)]

    def _keeps_draft(self) -> bool:
        kept = {mid for mid in self._sources if mid not in self._wanted and not is_blank(self._translation(mid))}
        return bool(kept) and not kept.issubset(self._approved())

    def _fits(self, texts: list[str]) -> bool:
        if not self._limits:
            return True
        whole = plain(self._filled([[text] for text in texts]))
        return all(limit.size(whole) <= limit.most for limit in self._limits)

    def _filled(self, contents: list[Content]) -> Content:
        """What the target is to hold, given the translations that it lacks."""
        if self._segmented is None or None in self._sources:
            return contents[0]
        complete = self._target is not None and self._targets.keys() == self._sources.keys()
        whole = deepcopy(self._target if complete and self._target is not None else self._segmented)
        new = {} if complete else {mid: content_of(target) for mid, target in self._targets.items()}
        new.update(zip(self._wanted, contents, strict=True))
        for mid, segment in _segments(whole).items():
            if mid in new:
                set_content(segment, new[mid])
        return content_of(whole)

    def _has_own_text(self, mid: str | None) -> bool:
        """Whether the target holds more than a blank or a copy of the source."""
        old = plain(content_of(self._targets.get(mid, self._target))).strip()
        return old not in ("", plain(content_of(self._sources[mid])).strip())

    def _fill(self, translation: UnitTranslation, runners_up: Sequence[UnitTranslation]) -> None:
        if self._stale and any(map(self._has_own_text, self._wanted)):
            self._add_alternative(content_of(self._target), {"alttranstype": "previous-version"}, {})
        self._set_note(translation)
        for other in runners_up:
            self._add_alternative(self._filled(other.contents), {"origin": other.origin}, _MACHINE)
        marks, content = self._marks_for(translation), self._filled(translation.contents)
        if self._target is None:
            anchor = self._source if self._segmented is None else self._segmented
            self._target = add_after(anchor, f"{self._namespace}target")
        self._set_target(self._target, content)
        self._target.attrib.update(list(marks.items()))
        for mid in self._wanted:
            set_status(self._element, self._trados.get(mid), translation)

    def _marks_for(self, translation: UnitTranslation) -> dict[str, str]:
        """One state serves all segments, so a match for one must not approve another's machine translation."""
        if translation.machine:
            return _MACHINE if translation.needs_review else _SAFE
        if self._target is not None and self._target.get("state-qualifier") == "mt-suggestion" and self._keeps_draft():
            return _MACHINE if translation.needs_review else {}
        return _NEAR if translation.needs_review else _MEMORY

    def _set_note(self, translation: UnitTranslation) -> None:
        if not self._keeps_draft():
            for note in list(filter(is_own_note, self._element.iterchildren("{*}note"))):
                remove(note)
        if translation.triage:
            self._add("note", {"from": OWN_NOTE, "annotates": "target"}).text = translation.remark()

    def _add(self, name: str, attributes: dict[str, str]) -> Element:
        """After the standard's own elements, since its schema puts those of other namespaces last."""
        *_, anchor = self._element.iterchildren(f"{self._namespace or '{}'}*")
        return add_after(anchor, f"{self._namespace}{name}", attributes)

    def _add_alternative(self, content: Content, attributes: dict[str, str], marks: dict[str, str]) -> None:
        alternative = self._add("alt-trans", attributes)
        if self._segmented is not None:  # the schema has an alternative's segments refer to its own source
            for side in (self._source, self._segmented):
                set_content(etree.SubElement(alternative, side.tag), content_of(side))
        self._set_target(etree.SubElement(alternative, f"{self._namespace}target", marks), content)

    def _set_target(self, target: Element, content: Content) -> None:
        """The schema takes the `mid` of any mark directly in a target for a reference to one in <seg-source>."""
        set_content(target, content)
        known = set() if self._segmented is None else {mark.get("mid") for mark in self._segmented}
        for mark in target.iterchildren("{*}mrk"):
            if mark.get("mtype") != "seg" and mark.get("mid") not in known:
                mark.attrib.pop("mid", "")


def _segments(element: Element | None) -> dict[str | None, Element]:
    if element is None:
        return {}
    marks = [mark for mark in element.iter("{*}mrk") if mark.get("mtype") == "seg"]
    return {mark.get("mid", f"#{at}"): mark for at, mark in enumerate(marks)}


def _limits(element: Element) -> tuple[list[LengthLimit], bool]:
    """A unit's limits, and whether it also has one that cannot be measured, as in pixels."""
    width, size = inherited(element, "maxwidth") or "", inherited(element, "maxbytes") or ""
    limits = [LengthLimit(int(size), "utf-8")] if is_size(size) else []
    if is_size(width):
        unit = inherited(element, "size-unit")
        if unit not in ("char", "byte"):
            return limits, True
        limits.append(LengthLimit(int(width), "utf-8" if unit == "byte" else None))
    return limits, False
