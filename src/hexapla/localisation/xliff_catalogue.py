"""An XLIFF file that follows a template. Units are told apart by their ids, and those of their groups and files."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial
from itertools import islice
from pathlib import Path

from lxml import etree

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.formats.xml import Element, parent_of, read_xml, text_in
from hexapla.localisation.catalogue import Catalogue, Doubt, distinct
from hexapla.localisation.document import Document, Unit, UnitTranslation
from hexapla.localisation.elements import indent_of, name_of, place_after, remove
from hexapla.localisation.xliff1 import Xliff1
from hexapla.localisation.xliff2 import Xliff2
from hexapla.text.codes.masking import is_blank, plain

_UNITS = ("trans-unit", "unit")
_NESTED = tuple(f"{{*}}{name}" for name in ("file", "body", "group", *_UNITS))


class XliffCatalogue(Catalogue):
    def __init__(self, template: Path, path: Path | None, pair: LanguagePair, encoding: str) -> None:
        self._new = _emptied(read_xml(template))
        wanted, self._new_elements = _read(template, self._new, pair)
        self._old = read_xml(path) if path else deepcopy(self._new)
        if self._old.getroot().get("version", "")[:1] != self._new.getroot().get("version", "")[:1]:
            raise InputError(f"{path}: is not in the version of XLIFF that {template} is in; convert one of them")
        existing, self._old_elements = _read(path or template, self._old, pair)
        super().__init__(wanted, existing)

    def doubt_about(self, key: str) -> Doubt | None:
        old, new = self._old_elements[key], self._new_elements.get(key)
        unit, changed = self._existing[key], new is not None and _wording(old) != _wording(new)
        if changed or (unit.status == "wanted" and all(unit.targets)):
            return Doubt(plain(unit.sources[0]), unit.status == "draft")
        return None

    def rendered(self) -> bytes:
        for key in self._filled & self._old_elements.keys():
            old, new = self._old_elements[key], deepcopy(self._new_elements[key])
            new.tail = old.tail
            parent_of(old).replace(old, new)
        _add_missing(self._old.getroot(), self._new.getroot())
        for key in self._dropped:
            _remove_with_emptied(self._old_elements[key])
        return etree.tostring(self._old, encoding="UTF-8", xml_declaration=True) + b"\n"


def _emptied(tree: etree._ElementTree) -> etree._ElementTree:
    """A template may have targets, such as copies of its sources."""
    for target in tree.findall(".//{*}trans-unit/{*}target") + tree.findall(".//{*}segment/{*}target"):
        for mark in ("approved", "state", "subState"):
            parent_of(target).attrib.pop(mark, "")
        remove(target)
    for element in (tree.getroot(), *tree.iterfind("{*}file")):
        for name in filter(element.get, ("trgLang", "target-language")):
            element.set(name, "")
    return tree


def _read(path: Path, tree: etree._ElementTree, pair: LanguagePair) -> tuple[dict[str, Unit], dict[str, Element]]:
    root = tree.getroot()
    if name_of(root) != "xliff" or not (version := root.get("version", "")).startswith(("1.", "2.")):
        raise InputError(f"{path}: starts with <{name_of(root)}>; give XLIFF 1.2 or 2.x")
    document: Document = Xliff1(path, tree) if version[0] == "1" else Xliff2(path, tree)
    document.language(pair)
    rest = iter(list(document.units(pair)))  # which adds the plural forms that the language needs
    elements, units = dict(_units_in(root, "")), {}
    for key, element in elements.items():
        count = len(element.findall("{*}segment")) if name_of(element) == "unit" else 1
        if parts := list(islice(rest, count)):
            units[key] = _as_one(list(map(_without_copies, parts)))
    return units, elements


def _children(parent: Element) -> dict[str, Element]:
    children = list(parent.iterchildren(*_NESTED))
    names = (one.get("original") or one.get("id") or one.get("resname") or "" for one in children)
    return dict(zip(distinct(names), children, strict=True))


def _units_in(parent: Element, prefix: str) -> Iterator[tuple[str, Element]]:
    for name, child in _children(parent).items():
        if name_of(child) in _UNITS:
            yield prefix + name, child
        else:
            yield from _units_in(child, f"{prefix}{name}/" if name else prefix)


def _without_copies(unit: Unit) -> Unit:
    """Extraction tools put a copy of the source where the translation will go."""
    copies = {plain(source).strip() for source in unit.sources} if unit.status == "wanted" else set()
    targets = [[] if is_blank(target) or plain(target).strip() in copies else target for target in unit.targets]
    return unit._replace(targets=targets, status="locked" if all(map(is_blank, unit.sources)) else unit.status)


def _as_one(parts: Sequence[Unit]) -> Unit:
    """The segments of an XLIFF 2 unit, which come and go together."""
    if len(parts) == 1:
        return parts[0]
    parts = [part for part in parts if part.status != "locked"] or parts
    statuses = {part.status for part in parts}
    return parts[0]._replace(
        status="wanted" if "wanted" in statuses else "draft" if "draft" in statuses else parts[0].status,
        sources=[part.sources[0] for part in parts],
        targets=[part.targets[0] for part in parts],
        forms=[form for part in parts for form in part.forms] if all(part.forms for part in parts) else (),
        fits=lambda texts: parts[0].fits([max(texts, key=len) if parts[0].forms else "".join(texts)]),
        fill=partial(_fill_each, parts),
    )


def _fill_each(parts: Sequence[Unit], new: UnitTranslation, _: Sequence[UnitTranslation]) -> None:
    for part, content in zip(parts, new.contents, strict=True):
        part.fill(new._replace(contents=[content]), ())


def _wording(unit: Element) -> str:
    """However a tool has segmented and indented it."""
    sources = unit.iterfind("{*}source" if name_of(unit) == "trans-unit" else "*/{*}source")
    return "".join("".join(map(text_in, sources)).split())


def _add_missing(old: Element, new: Element) -> None:
    """Each goes after the one that it follows in the template."""
    own, anchor = _children(old), None
    for name, child in _children(new).items():
        if name in own:
            anchor = own[name]
            _add_missing(anchor, child)
        elif anchor is not None:
            anchor = place_after(anchor, deepcopy(child))
        elif (first := next(iter(own.values()), None)) is not None:
            anchor = deepcopy(child)
            anchor.tail = indent_of(first)
            first.addprevious(anchor)
        else:
            old.append(anchor := deepcopy(child))


def _remove_with_emptied(element: Element) -> None:
    """XLIFF 2 allows no file without a unit."""
    while name_of(parent := parent_of(element)) in ("group", "file", "body") and len(_children(parent)) == 1:
        element = parent
    remove(element)
