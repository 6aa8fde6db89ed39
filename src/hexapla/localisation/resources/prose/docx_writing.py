"""A translation written into a Word paragraph, as runs that declare its language and direction."""

import re
from collections.abc import Mapping
from copy import copy, deepcopy

from lxml import etree

from hexapla.core.languages import is_right_to_left, script_of
from hexapla.formats.xml import Element
from hexapla.localisation.elements import XML_SPACE
from hexapla.localisation.resources.prose.content import codes_in, twins_of
from hexapla.localisation.resources.prose.docx_runs import PROPERTIES, Look, Objects, Paragraph, holder_of, local_name
from hexapla.text.codes.masking import Code, Content, joined

# The schema fixes the order of properties. These may follow each of the three that are added.
_AFTER_LANG = {"eastAsianLayout", "specVanish", "oMath", "rPrChange"}
_FOLLOWERS = {
    "lang": _AFTER_LANG,
    "rtl": {"cs", "em", "lang", *_AFTER_LANG},
    "bidi": {
        *("adjustRightInd", "snapToGrid", "spacing", "ind", "contextualSpacing", "mirrorIndents", "suppressOverlap"),
        *("jc", "textDirection", "textAlignment", "textboxTightWrap", "outlineLvl", "divId", "cnfStyle", "rPr"),
        *("sectPr", "pPrChange"),
    },
}


class ParagraphWriter:
    """Writes into a copy of a part. `copies` leads from each element of the source to its own there."""

    def __init__(self, namespace: str, copies: Mapping[Element, Element], language: str) -> None:
        self._w, self._copies, self._language = namespace, copies, language
        self._is_right_to_left = is_right_to_left(language)
        is_east_asian = script_of(language) in ("Hans", "Hant", "Jpan", "Kore")
        self._attribute = "bidi" if self._is_right_to_left else "eastAsia" if is_east_asian else "val"
        self._made: dict[tuple[str, ...], Element] = {}

    def write(self, paragraph: Paragraph, content: Content) -> None:
        element = self._emptied(self._copies[paragraph.element])
        parents, looks = [element], [paragraph.look]
        for part in (*paragraph.before, *_in_own_codes(content, paragraph), *paragraph.after):
            if isinstance(part, str):
                self._add_text(parents[-1], part, looks[-1])
            elif isinstance(held := part.native.held, Objects):
                self._add_objects(parents[-1], held)
            elif part.role == "close":
                looks = looks[:-1] or looks
                parents = parents if isinstance(held, Look) else parents[:-1] or parents
            elif isinstance(held, Look):
                looks.append(held)
            else:
                parents[-1].append(wrapper := self._copies[held.element])
                parents.append(self._emptied(holder_of(wrapper)))
                looks.append(held.look)
        self._set_direction(element)

    def _emptied(self, element: Element) -> Element:
        element[:] = [child for child in element if local_name(child) in PROPERTIES]
        return element

    def _add_text(self, parent: Element, text: str, look: Look) -> None:
        if look.traits not in self._made:
            run = self._made[look.traits] = parent.makeelement(f"{self._w}r", nsmap={parent.prefix: self._w[1:-1]})
            run.append(properties := run.makeelement(f"{self._w}rPr"))
            own = () if look.properties is None else look.properties
            properties.extend(deepcopy(one) for one in own if local_name(one) not in ("lang", "rtl"))
            self._add_property(properties, "lang").set(f"{self._w}{self._attribute}", self._language)
            if self._is_right_to_left:
                self._add_property(properties, "rtl")
            etree.SubElement(run, f"{self._w}t", {XML_SPACE: "preserve"})
        parent.append(run := copy(self._made[look.traits]))
        run[1].text = re.sub(r"[\t\n\f\r]+", " ", text)

    def _add_objects(self, parent: Element, objects: Objects) -> None:
        for element, look in objects.elements:
            holder = parent if look is None else etree.SubElement(parent, f"{self._w}r")
            if look and look.properties is not None:
                holder.append(deepcopy(look.properties))
            holder.append(self._copies[element])

    def _set_direction(self, paragraph: Element) -> None:
        properties = paragraph.find(f"{self._w}pPr")
        if properties is not None and (old := properties.find(f"{self._w}bidi")) is not None:
            old.set(f"{self._w}val", str(int(self._is_right_to_left)))
        elif self._is_right_to_left:
            if properties is None:
                paragraph.insert(0, properties := paragraph.makeelement(f"{self._w}pPr"))
            self._add_property(properties, "bidi")

    def _add_property(self, properties: Element, name: str) -> Element:
        later = (one for one in properties if local_name(one) in _FOLLOWERS[name] or not one.tag.startswith(self._w))
        following, new = next(later, None), etree.SubElement(properties, f"{self._w}{name}")
        if following is not None:
            following.addprevious(new)
        return new


def _in_own_codes(content: Content, paragraph: Paragraph) -> Content:
    """An earlier translation brings its text and looks. Its objects are another file's, so the source's are used."""
    own = codes_in(paragraph.content)
    if codes_in(content) == own:
        return content
    known, twins = set(own), twins_of(content, paragraph.content)
    parts = [part if isinstance(part, str) or part in known else twins.get(part) or _look_of(part) for part in content]
    used = set(parts)
    lost = [code for code in own if code not in used and isinstance(code.native.held, Objects)]
    return joined([*(one for one in lost if one.role == "open"), *parts, *(one for one in lost if one.role != "open")])


def _look_of(code: Code) -> str | Code:
    return code if isinstance(code.native.held, Look) else ""
