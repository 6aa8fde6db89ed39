"""HTML's tags, also those in Markdown: what they mean for translation, and the attributes that hold text.

The patterns follow the HTML standard's tokeniser. Python's parsers build trees or lose where attributes stand, so a
page could not be written back as it was.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hexapla.core.languages import LanguagePair, is_right_to_left
from hexapla.localisation.resources.prose.content import code_of
from hexapla.localisation.resources.prose.spans import (
    Declaration,
    Edit,
    Piece,
    Speller,
    TextSpan,
    Writer,
    cut,
    language_tag,
)
from hexapla.text.codes.masking import Code, Content

# Of Jinja, Liquid, Handlebars, Hugo, ERB and PHP.
TEMPLATE = r"\{\{(?:[^{}]|\{[^{}]*+\}|\}(?!\}))*+\}\}|\{%(?:[^{%]|\{(?!%)|%(?!\}))*+%\}|<%(?:[^<%]|<(?!%)|%(?!>))*+%>"
ATTRIBUTES = rf"""(?:[^>={{]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?|{TEMPLATE}|\{{)*+"""
TAG = re.compile(rf"<(?P<end>/?)(?P<name>[A-Za-z][^\s/>]*+)(?P<attributes>{ATTRIBUTES})>?")
VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())  # noqa: SIM905
_KEPT = frozenset("code kbd math pre samp script style svg tt var".split())  # noqa: SIM905
_ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")
_HINT = re.compile(r"translate|(?:alt|title|placeholder|label|description|lang|dir|content|value)\s*=")
_TEXTS = {"alt", "title", "placeholder", "label", "aria-label", "aria-description"}
_DESCRIBING = re.compile(r"(?i)keywords|(?:og:|twitter:)?(?:title|description|image:alt)")
_TEMPLATE = re.compile(f"({TEMPLATE})")
_SPECIAL = re.compile(r"""[&<>"'\xa0{](?:(?<!\{)|(?=[{%#]|\Z))""")
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\xa0": "&nbsp;", "{": "&#123;"}


class HtmlTag(NamedTuple):
    name: str  # in lower case
    is_end: bool
    is_empty: bool
    translate: bool | None  # whether what it holds is translated; None where its parent decides
    edits: list[Edit]  # counted from its start


def tag_of(found: re.Match[str]) -> HtmlTag:
    """For a match that has the groups of `TAG`."""
    end, name, rest = found.group("end", "name", "attributes")
    name = name.lower()
    is_empty, translate = name in VOID or rest.endswith("/"), False if name in _KEPT else None
    if end or not (name == "html" or _HINT.search(rest.lower())):
        return HtmlTag(name, bool(end), is_empty, translate, [])
    start = len(name) + 1
    attributes = {one[1].lower(): one for one in _ATTRIBUTE.finditer(f"{'':{start}}{rest}")}
    values = {key: (one[2] or "").strip("\"'").lower() for key, one in attributes.items()}
    if values.get("translate") == "no" or "notranslate" in values.get("class", "").split():
        translate = False
    elif values.get("translate") in ("yes", ""):
        translate = True
    edits = [] if translate is False else list(_edits(name, attributes, values))
    if name == "html" and "dir" not in values and translate is not False:
        edits.append((start, start, Declaration("", lambda pair: ' dir="rtl"' if _turns(pair) == "rtl" else "")))
    return HtmlTag(name, False, is_empty, translate, sorted(edits, key=lambda edit: edit[0]))


def _edits(name: str, attributes: dict[str, re.Match[str]], values: dict[str, str]) -> Iterator[Edit]:
    about = values.get("name") or values.get("property") or values.get("http-equiv", "")
    texts = _TEXTS | {"content"} if name == "meta" and _DESCRIBING.fullmatch(about) else _TEXTS
    if name == "input" and values.get("type") in ("button", "reset", "submit") and "name" not in values:
        texts = texts | {"value"}  # that of a named button is sent to the server
    for key, one in attributes.items():
        if not values[key]:
            continue
        quote = one[2][0] if one[2][0] in "\"'" else ""
        start, end = one.start(2) + len(quote), one.end(2) - len(quote)
        value = one.string[start:end]
        if key in texts:
            yield (
                *one.span(2),
                TextSpan(one[2], _text_and_templates(value), writer(quote or '"'), f"The {key} of <{name}>"),
            )
        elif key in ("lang", "xml:lang") or (key == "content" and about in ("content-language", "og:locale")):
            yield start, end, language_tag(value, "_" if about == "og:locale" else "-")
        elif key == "dir" and name in ("html", "body"):
            yield start, end, _direction(value)


def _direction(raw: str) -> Declaration:
    return Declaration(raw, lambda pair: _turns(pair) or raw)


def _turns(pair: LanguagePair) -> str:
    """The target's direction, if the source has the other."""
    before, after = map(is_right_to_left, pair)
    return "" if before == after else "rtl" if after else "ltr"


def _text_and_templates(value: str) -> Content:
    return [template(part) if at % 2 else html.unescape(part) for at, part in enumerate(_TEMPLATE.split(value))]


def template(raw: str) -> Code:
    """A value may move, but statements such as if and endif keep their order."""
    return code_of(raw, [raw], ordered=bool(re.match(r"\{%|<[%?](?!=)|\{\{[-~\s]*(?:[#/^<%]|if\b|else\b|end\b)", raw)))


@cache
def writer(quote: str = "") -> Writer:
    """Of text, or with a quote of an attribute's value."""
    escapes = {**_ESCAPES, quote: html.escape(quote)}

    def escaped(found: re.Match[str]) -> str:
        return escapes.get(found[0], found[0])

    def write(content: Content, spell: Speller) -> str:
        parts = [_SPECIAL.sub(escaped, part) if isinstance(part, str) else spell(part) for part in content]
        return f"{quote}{''.join(parts)}{quote}"

    return write


class InlineTags:
    """The tags of one passage as codes. An end tag takes the key of its start."""

    def __init__(self) -> None:
        self._open: dict[str, list[Code]] = defaultdict(list)

    def add(self, parts: Content, raw: str, tag: HtmlTag) -> None:
        is_link = tag.name == "a"
        if not tag.is_end:
            pieces: list[Piece] = cut(raw, tag.edits) if tag.edits else [raw]
            name = "".join([piece for piece in pieces if isinstance(piece, str)]) if tag.edits else raw
            parts.append(code := code_of(name, pieces, "alone" if tag.is_empty else "open", is_link=is_link))
            self._open[tag.name] += [] if tag.is_empty else [code]
        elif not self._open[tag.name]:
            parts.append(code_of(raw, [raw], "close", is_link=is_link))
        elif parts[-1] is (start := self._open[tag.name].pop()):  # an icon, which no words may get into
            *pieces, last = start.native.held
            parts[-1] = code_of(start.native + raw, [*pieces, last + raw])
        else:
            parts.append(code_of(raw, [raw], "close", start.key, is_link=is_link))
