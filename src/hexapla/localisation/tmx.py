"""TMX 1.4. A unit is wanted where it has the source language and lacks the target language."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from lxml import etree

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, agree, clean_tag, declared_pair, primary, same_variant, variant_of
from hexapla.core.segment import Context
from hexapla.formats.xml import XML_LANG, Element, parent_of
from hexapla.localisation.document import UNAPPROVED, Document, Unit, UnitStatus, UnitTranslation
from hexapla.localisation.elements import add_after, child_of, content_of, is_copy, notes_of, set_content, write_tree
from hexapla.localisation.vendors import approval_named
from hexapla.text.codes.masking import Content, is_blank

_MACHINE = "MT!"  # the author that CAT tools give to machine translation


class Tmx(Document):
    marks_for_review = False  # a memory says who translated, which no limit on risk changes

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
        others = {tag for tag in self._tags if tag == pair.target or not agree(tag, pair.source)}
        target_tag = variant_of(self._path, pair.target, others) or pair.target
        target_tags = self._spellings(target_tag, others)
        source_tags = {tag for tag in self._tags - target_tags if agree(tag, pair.source)}
        if not source_tags:
            found = ", ".join(sorted(self._tags)) or "no text"
            raise InputError(f"{self._path}: has {found}, and nothing in {pair.source}; mend --lang")
        for unit in list(self._tree.iter("{*}tu")):
            variants = {_language(variant): variant for variant in unit.iterchildren("{*}tuv")}
            if source_tag := variant_of(self._path, pair.source, source_tags & variants.keys()):
                source = variants[source_tag]
                target = next(
                    (variants[tag] for tag in (target_tag, *variants) if tag in target_tags & variants.keys()), None
                )
                text, translation = _content(source), _content(target)
                status: UnitStatus = "wanted" if target is None or is_blank(translation) else _status(unit, target)
                if (
                    status == "translated"
                    and is_copy(text, translation)
                    and primary(pair.source) != primary(pair.target)
                ):
                    status = "draft"
                fill = partial(_fill, source, target, target_tag)
                context = Context(notes_of(unit, source), unit.get("tuid", ""))
                yield Unit(f"line {unit.sourceline}", status, [text], [translation], fill, context)

    def _spellings(self, target: str, tags: set[str]) -> set[str]:
        """Merged memories name one language in several ways, such as de and de-DE."""
        alike = {tag for tag in tags if agree(tag, target)}
        same = {tag for tag in alike if tag == target or same_variant(tag, target)}
        if others := sorted(alike - same):
            log.warning(f"{self._path}: its text in {', '.join(others)} is not taken for {target}; --lang can name it.")
        return same

    def write(self, path: Path | None) -> None:
        write_tree(self._tree, path)


def _language(variant: Element) -> str:
    return clean_tag(variant.get(XML_LANG) or variant.get("lang") or "")


def _content(variant: Element | None) -> Content:
    return [] if variant is None else content_of(child_of(variant, "seg"))


def _status(unit: Element, target: Element) -> UnitStatus:
    author = target.get("changeid") or unit.get("changeid") or target.get("creationid") or unit.get("creationid")
    unconfirmed = any(approval_named(level.text) == "draft" for level in _trados_levels(unit))
    origins = (one.text or "" for one in unit.iterchildren("{*}prop") if one.get("type") == "x-Origin")
    return "draft" if author == _MACHINE or unconfirmed or any(map(UNAPPROVED.search, origins)) else "translated"


def _trados_levels(unit: Element) -> list[Element]:
    return [prop for prop in unit.iterchildren("{*}prop") if prop.get("type") == "x-ConfirmationLevel"]


def _fill(
    source: Element, target: Element | None, tag: str, new: UnitTranslation, _: Sequence[UnitTranslation]
) -> None:
    if target is None:
        target = add_after(source, source.tag, {XML_LANG if source.get(XML_LANG) else "lang": tag})
    if (segment := child_of(target, "seg")) is None:
        segment = etree.SubElement(target, source.tag.removesuffix("tuv") + "seg")
    set_content(segment, new.contents[0])
    if new.machine or new.flags:
        target.set("changeid", _MACHINE)
        for level in _trados_levels(parent_of(source)):
            level.text = "Draft"
