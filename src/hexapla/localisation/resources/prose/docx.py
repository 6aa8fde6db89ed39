"""Word documents: the paragraphs of the body, headers, footers and notes, with their tables and text boxes."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Mapping
from copy import copy, deepcopy
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.core.limits import check_unpacked
from hexapla.formats.lines import read_bytes
from hexapla.formats.xml import Element, parse_xml
from hexapla.localisation.resources.base import Passage, ProseFile
from hexapla.localisation.resources.prose.content import PROSE, as_markup_and_text, has_text
from hexapla.localisation.resources.prose.docx_runs import Paragraph, ParagraphReader
from hexapla.localisation.resources.prose.docx_writing import ParagraphWriter
from hexapla.text.codes.masking import Content, plain

_STORIES = ("header", "footer", "footnotes", "endnotes")
# Besides its own error, zipfile raises any of the others on a damaged archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, RuntimeError, EOFError, OSError)


class _AltText(NamedTuple):
    element: Element
    attribute: str


class _Part(NamedTuple):
    name: str
    root: Element
    places: dict[int, Paragraph | _AltText]  # by the number of their passage


class Docx(ProseFile):
    shares_markup = False  # Word numbers its links and notes anew

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        super().__init__(path, encoding)
        self._data = read_bytes(path)
        try:
            with zipfile.ZipFile(BytesIO(self._data)) as archive:
                check_unpacked(path, sum(one.file_size for one in archive.infolist()), len(self._data), whole=True)
                self._files = {one: archive.read(one) for one in archive.infolist()}
            self._by_name = {one.filename.lower(): data for one, data in self._files.items()}
            self._parts = [self._read_part(name) for name in self._stories()]
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{path}: not a readable Word document ({error}); save it as .docx with no password"
            ) from error

    def render(self, translations: Mapping[int, Content], pair: LanguagePair) -> bytes:
        contents = ((at, as_markup_and_text(one, self.passages[at].content)) for at, one in translations.items())
        changes = {at: content for at, content in contents if content != self.passages[at].content}
        new = {part.name: _translated(part, changes, pair) for part in self._parts if changes.keys() & part.places}
        if not new:
            return self._data
        with zipfile.ZipFile(packed := BytesIO(), "w") as archive:
            for one, data in self._files.items():
                archive.writestr(copy(one), new.get(one.filename.lower(), data))
        return packed.getvalue()

    def _stories(self) -> list[str]:
        """In an order that does not depend on how a program numbers the parts' files or relationships."""
        main = next((name for kind, name in self._relationships("").values() if kind == "officeDocument"), None)
        if not main:
            raise KeyError("it has no main part")
        related = self._relationships(main)
        used = re.findall(rb'(?:header|footer)Reference [^>]*?:id="([^"]+)"', self._by_name[main])
        names = [related[key.decode()][1] for key in used if key.decode() in related]
        names += [name for story in _STORIES for kind, name in sorted(related.values()) if kind == story]
        return list(dict.fromkeys([main, *names]))

    def _relationships(self, part: str) -> dict[str, tuple[str, str]]:
        """By id: the kind of each, and the part or address that it leads to."""
        folder, name = posixpath.split(part)
        if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in self._by_name:
            return {}
        found = {}
        for one in self._parsed(listing).iter("{*}Relationship"):
            target = one.get("Target", "")
            if one.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/").lower()
            found[one.get("Id", "")] = posixpath.basename(one.get("Type", "")), target
        return found

    def _parsed(self, name: str) -> Element:
        return parse_xml(self._by_name[name], self.path / name).getroot()

    def _read_part(self, name: str) -> _Part:
        part = _Part(name, root := self._parsed(name), {})
        if "wordprocessingml" not in (namespace := _namespace(root)):
            raise KeyError(f"{name} is not Word's")
        reader = ParagraphReader(namespace, {key: target for key, (_, target) in self._relationships(name).items()})
        story, number = posixpath.basename(name).removesuffix(".xml"), 0
        for element in root.iter(f"{namespace}p", "{*}docPr"):
            number += element.tag.endswith("}p")
            place = f"{story}, paragraph {number}"
            if not element.tag.endswith("}p"):
                for attribute in ("title", "descr"):
                    text = element.get(attribute, "")
                    self._add(part, _AltText(element, attribute), Passage(place, [text], "The alt text of a picture"))
            else:
                self._add(part, paragraph := reader.read(element), Passage(place, paragraph.content))
        return part

    def _add(self, part: _Part, where: Paragraph | _AltText, passage: Passage) -> None:
        if has_text(passage.content):
            part.places[len(self.passages)] = where
            self.passages.append(Passage(*passage[:3], PROSE))


def _namespace(root: Element) -> str:
    """Strict documents have their own."""
    return root.tag[: root.tag.find("}") + 1]


def _translated(part: _Part, changes: Mapping[int, Content], pair: LanguagePair) -> bytes:
    root = deepcopy(part.root)
    tags = {"{*}p", "{*}docPr"}.union(*(one.moved_tags() for one in part.places.values() if isinstance(one, Paragraph)))
    copies = dict(zip(part.root.iter(*tags), root.iter(*tags), strict=True))
    writer = ParagraphWriter(_namespace(root), copies, pair.target)
    for at, where in part.places.items():
        if at in changes and isinstance(where, Paragraph):
            writer.write(where, changes[at])
        elif at in changes and isinstance(where, _AltText):
            copies[where.element].set(where.attribute, plain(changes[at]))
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)
