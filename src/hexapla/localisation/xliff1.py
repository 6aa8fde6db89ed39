"""XLIFF 1.2."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path

from lxml import etree

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, declared_pair
from hexapla.core.segment import Context
from hexapla.formats.xml import Element
from hexapla.localisation.document import Document, LengthLimit, Unit, UnitStatus, UnitTranslation, is_size
from hexapla.localisation.elements import (
    add_after,
    child_of,
    content_of,
    inherited,
    is_locked,
    notes_of,
    set_content,
    write_tree,
)
from hexapla.text.codes.masking import Content, is_blank, plain

_MACHINE = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_MEMORY = {"state": "translated", "state-qualifier": "exact-match"}


class Xliff1(Document):
    takes_alternatives = True

    def __init__(self, path: Path, tree: etree._ElementTree) -> None:
        self._path, self._tree = path, tree
        self._files = list(tree.getroot().iterchildren("{*}file"))

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        sides = ([file.get(side) for file in self._files] for side in ("source-language", "target-language"))
        return declared_pair(self._path, asked, *sides)

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        unmeasured = 0
        for file in self._files:
            file.set("target-language", file.get("target-language") or pair.target)
            for element in list(file.iter("{*}trans-unit")):
                limits, in_other_units = _limits(element)
                unit = _TransUnit(self._path, element, limits).as_unit()
                unmeasured += in_other_units and unit.status == "wanted"
                yield unit
        if unmeasured:
            log.warning(
                f'{self._path}: {unmeasured} units have a maxwidth without size-unit="char"; it is not checked.'
            )

    def write(self, path: Path | None) -> None:
        write_tree(self._tree, path)


class _TransUnit:
    def __init__(self, path: Path, element: Element, limits: list[LengthLimit]) -> None:
        self._element, self._limits = element, limits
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
        self._wanted = self._lacking()

    def as_unit(self) -> Unit:
        status = self._status()
        mids = self._wanted if status == "wanted" else [mid for mid in self._sources if mid in self._targets]
        sources = [content_of(self._sources[mid]) for mid in mids]
        targets = [content_of(self._targets.get(mid)) for mid in mids]
        if not mids:
            sources, targets = [content_of(self._source)], [content_of(self._target)]
        context = Context(notes_of(self._element), self._element.get("resname") or self._element.get("id", ""))
        return Unit(self._place, status, sources, targets, self._fill, context, fits=self._fits)

    def _lacking(self) -> list[str | None]:
        if not (self._stale or self._targets or is_blank(content_of(self._target))):
            return []  # translated as a whole, though the source is segmented
        definitions = child_of(self._element, "seg-defs")  # where Trados locks segments
        segments = () if definitions is None else definitions.iterchildren("{*}seg")
        locked = {segment.get("id") for segment in segments if is_locked(segment)}
        mids = [mid for mid in self._sources if mid not in locked]
        return [mid for mid in mids if self._stale or is_blank(content_of(self._targets.get(mid)))]

    def _status(self) -> UnitStatus:
        if is_locked(self._element):
            return "locked"
        if self._element.get("approved") == "yes" or self._state in ("final", "signed-off"):
            return "translated"
        if self._wanted:
            return "wanted"
        return "draft" if self._stale or self._state.startswith("needs-") else "translated"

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
        for other in runners_up:
            self._add_alternative(self._filled(other.contents), {"origin": other.origin}, _MACHINE)
        content = self._filled(translation.contents)
        if self._target is None:
            anchor = self._source if self._segmented is None else self._segmented
            self._target = add_after(anchor, f"{self._namespace}target")
        self._set_target(self._target, content)
        self._target.attrib.update(list((_MACHINE if translation.machine else _MEMORY).items()))

    def _add_alternative(self, content: Content, attributes: dict[str, str], marks: dict[str, str]) -> None:
        """After the standard's own elements, since its schema puts those of other namespaces last."""
        *_, anchor = self._element.iterchildren(f"{self._namespace or '{}'}*")
        alternative = add_after(anchor, f"{self._namespace}alt-trans", attributes)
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
