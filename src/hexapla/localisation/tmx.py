"""TMX 1.4. A unit is wanted where it has the source language and lacks the target language."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from lxml import etree

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, clean_tag, declared_pair, variant_of
from hexapla.core.segment import Context
from hexapla.formats.xml import XML_LANG, Element
from hexapla.localisation.document import Document, Unit, UnitStatus, UnitTranslation
from hexapla.localisation.elements import add_after, child_of, content_of, notes_of, set_content, write_tree
from hexapla.text.codes.masking import Content, is_blank

_MACHINE = "MT!"  # the author that CAT tools give to machine translation


class Tmx(Document):
    def __init__(self, path: Path, tree: etree._ElementTree) -> None:
        self._path, self._tree = path, tree
        self._tags = {_language(variant) for variant in tree.iter("{*}tuv")}

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        if asked:
            # A memory may be read in any direction.
            found = variant_of(self._path, asked.target, self._tags - {asked.source}) or ""
            return asked._replace(target=max(asked.target, found, key=len))
        headers = self._tree.getroot().iterchildren("{*}header")
        sources = {variant_of(self._path, clean_tag(header.get("srclang", "")), self._tags) for header in headers}
        return declared_pair(self._path, None, sources, self._tags - sources)

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        source_tag = variant_of(self._path, pair.source, self._tags)
        if source_tag is None:
            found = ", ".join(sorted(self._tags)) or "no text"
            raise InputError(f"{self._path}: has {found}, and nothing in {pair.source}; mend --lang")
        target_tag = variant_of(self._path, pair.target, self._tags - {source_tag}) or pair.target
        for unit in list(self._tree.iter("{*}tu")):
            variants = {_language(variant): variant for variant in unit.iterchildren("{*}tuv")}
            if (source := variants.get(source_tag)) is not None:
                target = variants.get(target_tag)
                text, translation = _content(source), _content(target)
                status: UnitStatus = "wanted" if target is None or is_blank(translation) else _status(unit, target)
                fill = partial(_fill, source, target, target_tag)
                context = Context(notes_of(unit, source), unit.get("tuid", ""))
                yield Unit(f"line {unit.sourceline}", status, [text], [translation], fill, context)

    def write(self, path: Path | None) -> None:
        write_tree(self._tree, path)


def _language(variant: Element) -> str:
    return clean_tag(variant.get(XML_LANG) or variant.get("lang") or "")


def _content(variant: Element | None) -> Content:
    return [] if variant is None else content_of(child_of(variant, "seg"))


def _status(unit: Element, target: Element) -> UnitStatus:
    author = target.get("changeid") or unit.get("changeid") or target.get("creationid") or unit.get("creationid")
    return "draft" if author == _MACHINE else "translated"


def _fill(
    source: Element, target: Element | None, tag: str, new: UnitTranslation, _: Sequence[UnitTranslation]
) -> None:
    if target is None:
        target = add_after(source, source.tag, {XML_LANG if source.get(XML_LANG) else "lang": tag})
    if (segment := child_of(target, "seg")) is None:
        segment = etree.SubElement(target, source.tag.removesuffix("tuv") + "seg")
    set_content(segment, new.contents[0])
    if new.machine:
        target.set("changeid", _MACHINE)
