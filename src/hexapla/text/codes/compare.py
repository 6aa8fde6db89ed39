"""The inline codes that a translation has lost, added or changed."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from hexapla.core.segment import Segment
from hexapla.text.codes.patterns import EMAIL, URL, placeholders_in

_PROSE_ATTRIBUTE = re.compile(r"""\b(alt|title|label|placeholder)\s*=\s*("[^"]*"|'[^']*')""")
_ADDRESS = re.compile(f"{URL}|{EMAIL}")
_POSITION = re.compile(r"%(\d+)\$")
_ICU_CHOICE = re.compile(r"\{\s*(\w+)\s*,\s*(plural|select|selectordinal)\s*,")
_TAG_NAME = re.compile(r"</?([^\s/>]+)")


def damaged_codes(source: str, text: str, prose: Collection[str] = ()) -> list[str]:
    """Which of "placeholder", "tag" and "url" differ between a source and its translation."""
    wanted, found = placeholders_in(source), placeholders_in(text)
    if choices := _ICU_CHOICE.findall(source):
        # The braces of a choice hold prose, and languages differ in their number of plural forms.
        intact = choices == _ICU_CHOICE.findall(text) and text.count("{") == text.count("}")
        return [] if intact else ["placeholder"]
    if any(code in prose for code in wanted):
        wanted = [code for code in wanted if code not in prose]
        found = [code for code in found if code in wanted or code[0] != "<"]
    if wanted == found:
        return []
    before, after = _identities(wanted), _identities(found)
    kinds = {_kind(code) for code in (before - after) + (after - before)}
    if _is_nested(wanted) and not _is_nested(found):
        kinds.add("tag")
    return sorted(kinds)


def prose_tags(segments: Iterable[Segment]) -> tuple[str, ...]:
    """Tags such as a transcript's <laugh/>, which references have translated at least twice and never kept."""
    translated: Counter[str] = Counter()
    kept = set()
    for segment in segments:
        for tag in {code for code in placeholders_in(segment.source) if code[0] == "<"}:
            for reference in segment.references:
                if _TAG_NAME.findall(tag)[0] in _TAG_NAME.findall(reference):
                    kept.add(tag)
                elif reference.count("<") == segment.source.count("<"):
                    translated[tag] += 1
    return tuple(sorted(tag for tag, count in translated.items() if count >= 2 and tag not in kept))


def _kind(code: str) -> str:
    return "tag" if code[0] == "<" else "url" if _ADDRESS.fullmatch(code) else "placeholder"


def _identities(codes: Sequence[str]) -> Counter[str]:
    """Codes in a form that a right translation keeps. It may move them, if printf still gets its arguments right."""
    identities: Counter[str] = Counter()
    arguments = 0
    for code in codes:
        if code[0] == "<":
            code = re.sub(r"\s+", "", _PROSE_ATTRIBUTE.sub(r"\1", code)).replace("'", '"')
        elif code[0] == "%" and code[1] not in "({" and not code[-1].isdigit() and not _POSITION.match(code):
            arguments += 1
            code = f"%{arguments}${code[1:]}"
        identities[code] += 1
    return identities


def _is_nested(codes: Sequence[str]) -> bool:
    """Whether every closing tag closes the latest open one. Tags that never close, such as <br>, do not count."""
    tags = [(found[1], code[1] == "/") for code in codes if (found := _TAG_NAME.match(code)) and code[-2] != "/"]
    paired = {name for name, closing in tags if closing}
    opened: list[str] = []
    for name, closing in tags:
        if closing and (not opened or opened.pop() != name):
            return False
        if not closing and name in paired:
            opened.append(name)
    return True
