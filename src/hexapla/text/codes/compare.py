"""The inline codes that a translation has lost, added or changed."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain

from hexapla.core.segment import Markup, Segment
from hexapla.text.codes.accelerators import without_accelerator
from hexapla.text.codes.patterns import (
    BARE_TAG,
    EMAIL,
    ENTITY,
    ICU_CHOICE,
    URL,
    choice_frames,
    closed_tags,
    literals_in,
    placeholders_in,
)

_PROSE_ATTRIBUTE = re.compile(r"""\b(alt|title|label|placeholder)\s*=\s*("[^"]*"|'[^']*')""")
_ADDRESS = re.compile(f"{URL}|{EMAIL}")
_PRINTF = re.compile(r"%(\d+\$)?[-+#0,']?\d*((?:[.*][\d*]*)*[a-zA-Z@]+)")
_TAG_NAME = re.compile(r"</?([\w:.-]+)(?:[\s/>])")
_ANY_MARK = re.compile("[*_`~]")
_DATE_FORMAT = re.compile(r"%[HIl]:%M|%-?[de] %[bB]|%[bB] %-?[de]|%Y.%m|%m.%d.%[yY]")
_PAIR = re.compile(r"(?<![A-Za-z0-9*_])(\*\*|__|~~|[*_`])\w[^\n*`]{,200}?(?<!\s)\1(?![A-Za-z0-9])")
_ENTITY = re.compile(ENTITY)
_XML_ENTITIES = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"}


def damaged_codes(
    source: str, text: str, prose: Collection[str] = (), kept: Collection[str] = (), markup: Markup = "text"
) -> list[str]:
    """Which of "placeholder", "tag", "url", "literal" and "entity" differ between a source and its translation."""
    kinds = _damaged_choices(source, text, prose) if ICU_CHOICE.search(source) else _damaged(source, text, prose)
    if _changes_bare_tags(source, text, markup):
        kinds.add("tag")
    if _loses_literal(source, text, kept) or _unpairs_mark(source, text):
        kinds.add("literal")
    if "&" in text and (entities := _ENTITY.findall(text)):
        usual = _ENTITY.findall(source)
        if set(entities).difference(usual, _XML_ENTITIES if usual or markup != "text" else ()):
            kinds.add("entity")
    return sorted(kinds)


def _changes_bare_tags(source: str, text: str, markup: Markup) -> bool:
    """In XML or HTML a word in angle brackets is a tag. In plain text it may be translated, but <URL> not dropped."""
    if markup != "text":
        return sorted(BARE_TAG.findall(source)) != sorted(BARE_TAG.findall(text))
    return "<" in source and "<" not in text and "\n" not in source and any(map(str.isupper, BARE_TAG.findall(source)))


def _unpairs_mark(source: str, text: str) -> bool:
    """Markdown's emphasis and code. Single marks may go altogether, as languages stress words in other ways."""
    marks = {found[1] for found in _PAIR.finditer(source)} if _ANY_MARK.search(source) else ()
    counts = ((mark, text.count(mark)) for mark in marks if source.count(mark) % 2 == 0)
    return any(count % 2 or (not count and len(mark) == 2) for mark, count in counts)


def _loses_literal(source: str, text: str, kept: Collection[str]) -> bool:
    wanted = {*literals_in(without_accelerator(source)), *kept}
    return not all(_holds(text, one) or _holds(without_accelerator(text), one) for one in wanted)


def _holds(text: str, literal: str) -> bool:
    """--force is not kept by --forced. A code span may get other quotes."""
    literal = literal.strip("`")
    return literal in text and (literal[:1] != "-" or bool(re.search(rf"{re.escape(literal)}(?![a-z])", text)))


def _damaged(source: str, text: str, prose: Collection[str], *, counted: bool = True) -> set[str]:
    wanted, found = placeholders_in(source), placeholders_in(text, closed_tags(source))
    if wanted != found and _DATE_FORMAT.search(source):  # each language has its own fields
        wanted, found = ([code for code in codes if code[0] != "%"] for codes in (wanted, found))
    if any(code in prose for code in wanted):
        wanted = [code for code in wanted if code not in prose]
        found = [code for code in found if code in wanted or code[0] != "<"]
    if wanted == found:
        return set()
    before, after = _identities(wanted), _identities(found)
    kinds = set(map(_kind, (before - after) + (after - before) if counted else set(before) ^ set(after)))
    return kinds | {"tag"} if _is_nested(wanted) and not _is_nested(found) else kinds


def _damaged_choices(source: str, text: str, prose: Collection[str]) -> set[str]:
    """Languages differ in their number of plural forms, so the codes in an ICU message are not counted."""
    kinds = _damaged(_without_choices(source), _without_choices(text), prose, counted=False)
    intact = set(ICU_CHOICE.findall(source)) == set(ICU_CHOICE.findall(text)) and text.count("{") == text.count("}")
    has_other = len(re.findall(r"\bother\s*\{", text)) >= len(ICU_CHOICE.findall(text)) or "other" not in source
    return kinds if intact and has_other and text.count("{}") <= source.count("{}") else kinds | {"placeholder"}


def _without_choices(message: str) -> str:
    bounds = [0, *chain.from_iterable(choice_frames(message)), len(message)]
    return " ".join(message[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))


def prose_tags(segments: Iterable[Segment]) -> tuple[str, ...]:
    """Tags such as a transcript's <laugh/>, which references have translated at least twice and never kept."""
    translated: Counter[str] = Counter()
    kept = set()
    for segment in segments:
        for tag in filter(_TAG_NAME.match, set(placeholders_in(segment.source))):
            for reference in segment.references:
                if _TAG_NAME.findall(tag)[0] in _TAG_NAME.findall(reference):
                    kept.add(tag)
                elif reference.count("<") == segment.source.count("<"):
                    translated[tag] += 1
    return tuple(sorted(tag for tag, count in translated.items() if count >= 2 and tag not in kept))


def _kind(code: str) -> str:
    is_tag = code[0] == "<" and code[1] not in "%|"
    return "tag" if is_tag else "url" if _ADDRESS.fullmatch(code) else "placeholder"


def _identities(codes: Sequence[str]) -> Counter[str]:
    """Codes in a form that a right translation keeps. It may move or pad them, if printf gets its arguments right."""
    identities: Counter[str] = Counter()
    arguments = 0
    for code in codes:
        if code[0] == "<":
            code = re.sub(r"\s+", "", _PROSE_ATTRIBUTE.sub(r"\1", code)).replace("'", '"')
        elif printf := _PRINTF.fullmatch(code):
            arguments += not printf[1]
            code = f"%{printf[1] or f'{arguments}$'}{printf[2]}"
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
