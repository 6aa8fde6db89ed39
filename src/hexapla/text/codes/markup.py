"""Inline codes in XML or HTML: the parts that must not be translated, and the tags that engines respell."""

import html
import re
from collections.abc import Collection

from hexapla.core.segment import Markup
from hexapla.text.codes.masking import VOID_TAG, Code, Content, Masked
from hexapla.text.codes.patterns import VERBATIM

_ELEMENT = r"</?[A-Za-z_][\w:.-]*(?:\s(?:[^<>\"']|\"[^\"<]*\"|'[^'<]*')*)?/?>"
# With an internal subset, whose declarations are in angle brackets too.
_DOCTYPE = r"<!(?i:DOCTYPE)[^<>\[]*\[(?:\"[^\"]*\"|'[^']*'|<!--(?:(?!<!--).)*?-->|(?!<!(?i:DOCTYPE))[^\]])*+\]\s*>"
MARKUP_TAG = re.compile(rf"({_ELEMENT}|{_DOCTYPE}|<!--(?:(?!<!--).)*?-->|<[!?][A-Za-z][^<>]*>)", re.DOTALL)
_SPECIAL = re.compile(r"&#?\w{1,32};|[&<>]")
_NAME = re.compile(r"</?([^\s/>]+)")


def tag_name(tag: str) -> str:
    return str(_NAME.findall(tag)[0])


def repair_markup(answer: str, source: str) -> str:
    """Restore the source's empty elements, and escape what is text, also where an engine has unescaped it."""
    if "<![CDATA[" in source:
        return answer
    given = MARKUP_TAG.split(source)
    tags, entities = set(given[1::2]), set(_SPECIAL.findall(source)) - set("&<>")
    empty = {_start(tag): tag for tag in tags if tag.endswith("/>")}
    quoted = {name.lower() for text in given[::2] for name in _NAME.findall(html.unescape(text))}

    def escaped(special: re.Match[str]) -> str:
        return special[0] if special[0] in entities else html.escape(html.unescape(special[0]), quote=False)

    parts = MARKUP_TAG.split(answer)
    for at, part in enumerate(parts):
        if at % 2 == 0:
            parts[at] = _SPECIAL.sub(escaped, part)
        elif part and part not in tags and _start(part) in empty:
            parts[at] = empty[_start(part)]
            if parts[at + 1 : at + 3] == ["", f"</{tag_name(part)}>"] and not part.endswith("/>"):
                parts[at + 2] = ""
        elif part and part not in tags and tag_name(part).lower() in quoted:
            parts[at] = _SPECIAL.sub(escaped, part)
    return "".join(parts)


def _start(tag: str) -> str:
    return tag.rstrip("/> ")


_NO_TRANSLATION = re.compile(r"""\s(?:translate\s*=\s*["']?no\b|class\s*=\s*(?:["'][^"']*)?\bnotranslate\b)""", re.I)
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}


def mask_protected(text: str, markup: Markup, names: Collection[str]) -> Masked | None:
    """Hide comments, scripts, `translate="no"` and the elements with these names. None if the text has none."""
    parts, content, at = [text] if markup == "text" else MARKUP_TAG.split(text), Content(), 0
    while at < len(parts):
        end = _end_of_protected(parts, at, markup, names) if at % 2 else None
        content.append(Code("".join(parts[at:end]), "") if end else parts[at])
        at = end or at + 1
    return Masked(content, VERBATIM._replace(is_markup=True)) if Code in map(type, content) else None


def _end_of_protected(parts: list[str], start: int, markup: Markup, names: Collection[str]) -> int | None:
    """`parts` alternate between text and tags. An element that is never closed runs to the end."""
    tag, name = parts[start], _name(parts[start], markup)
    if tag.startswith(("<!", "<?")) or VOID_TAG.match(tag):
        return start + 1
    in_html = markup == "html" and (name in ("script", "style") or _NO_TRANSLATION.search(tag))
    if not (name in names or in_html) or tag[1] == "/" or tag[-2] == "/" or (markup == "html" and name in _VOID):
        return None
    depth = 0
    for at in range(start, len(parts), 2):
        if _name(parts[at], markup) == name and parts[at][-2] != "/":
            depth += -1 if parts[at][1] == "/" else 1
            if not depth:
                return at + 1
    return len(parts)


def _name(tag: str, markup: Markup) -> str:
    return tag_name(tag).lower() if markup == "html" else tag_name(tag)
