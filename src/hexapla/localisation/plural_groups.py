"""Plurals that XLIFF spreads over an element for each form: Xcode's units, gettext's groups, and the PGS module."""

import re
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple

from hexapla.core.languages import LanguagePair
from hexapla.formats.xml import Element, parent_of
from hexapla.localisation.directives import StringFormat
from hexapla.localisation.document import PluralForm
from hexapla.localisation.elements import child_of, content_of, indent_of, is_locked, name_of, place_after, remove
from hexapla.localisation.plurals import (
    CATEGORIES,
    PluralSample,
    gettext_rule,
    gettext_samples,
    showing,
    target_cases,
    variables_in,
    with_arguments,
)
from hexapla.text.codes.masking import Content

_PGS = "{urn:oasis:names:tc:xliff:pgs:1.0}"
_CASE = f"({'|'.join(CATEGORIES)})"
_CASE_IN_ID = re.compile(rf"\|==\|(?:.*\.)?plural\.{_CASE}$|:dict/{_CASE}:dict/:string$|\[{_CASE}\]$")
_INDEX_IN_ID = re.compile(r"\[(\d)\]$")


class _Group(NamedTuple):
    cases: dict[str, Element]  # by a category, by "=1", or by gettext's index
    attribute: str  # which names an element's case,
    template: str  # and its value, with a null character for the case
    kind: str = "plural"
    variable: str = ""


class PluralGroups:
    """Adds the forms that the target language needs and a <file> lacks, and knows what to translate for each."""

    def __init__(self, file: Element, pair: LanguagePair) -> None:
        self._pair = pair
        self._sources: dict[Element, Content] = {}
        self._shown: dict[Element, str] = defaultdict(str)
        for step in (self._add_missing, self._show_numbers):
            for group in _groups_in(file):
                if not any(map(is_locked, group.cases.values())):
                    step(group)

    def source_of(self, element: Element) -> Content:
        return self._sources.get(element) or content_of(child_of(element, "source"))

    def forms_of(self, element: Element) -> list[PluralForm]:
        return [PluralForm(element.get(f"{_PGS}case", ""), self._shown[element])] if element in self._shown else []

    def _wording(self, element: Element) -> Content:
        return with_arguments(self.source_of(element), StringFormat())

    def _needed(self, group: _Group) -> Iterator[tuple[str, str, PluralSample]]:
        """As `target_cases`."""
        variables = {case: variables_in(self._wording(element)) for case, element in group.cases.items()}
        if "other" in variables:
            yield from target_cases(variables, group.kind, self._pair)
        elif variables.keys() >= {"0", "1"} and (rule := gettext_rule(self._pair.target)):
            for form, sample in enumerate(gettext_samples(rule, variables["0"] >= variables["1"])):
                yield str(form), "0" if sample.number == 1 else "1", sample

    def _add_missing(self, group: _Group) -> None:
        last = [*group.cases.values()][-1]
        for case, model, _ in self._needed(group):
            if case not in group.cases:
                element = _untranslated_copy(group.cases[model], case)
                element.set(group.attribute, group.template.replace("\0", case))
                if element.get("resname") == group.cases[model].get("id", "\0"):
                    element.set("resname", element.get("id", ""))
                if case.isdecimal():
                    last = place_after(last, element)
                else:  # the first case that fits is taken, so "other" stays last
                    element.tail = indent_of(group.cases["other"])
                    group.cases["other"].addprevious(element)

    def _show_numbers(self, group: _Group) -> None:
        wordings = {case: self._wording(element) for case, element in group.cases.items()}
        singular = next(filter(None, map(wordings.get, ("0", "one", "=1"))), [])
        plural = wordings.get("other") or wordings.get("1", [])
        for case, model, sample in self._needed(group):
            element, wording = group.cases[case], wordings[case]
            if not sample.single and variables_in(wording) < variables_in(wordings[model]):
                wording = self._wording(_untranslated_copy(group.cases[model], case))
            self._sources[element] = showing(
                wording, plural if sample.number == 1 else singular, sample, group.variable
            )
            self._shown[element] += sample.shown


def _groups_in(file: Element) -> Iterator[_Group]:
    found: dict[tuple[Element, str], dict[str, Element]] = defaultdict(dict)
    for unit in file.iter("{*}trans-unit"):
        name, parent = unit.get("id", ""), parent_of(unit)
        numbered = parent.get("restype") == "x-gettext-plurals" and _INDEX_IN_ID.search(name)
        if case := numbered or _CASE_IN_ID.search(name):
            start, end = case.span(case.lastindex or 0)
            found[parent, f"{name[:start]}\0{name[end:]}"][name[start:end]] = unit
    yield from (_Group(cases, "id", template) for (_, template), cases in found.items())
    for unit in list(file.iter("{*}unit")):
        for at, switch in enumerate(unit.get(f"{_PGS}switch", "").split()):
            kind, _, variable = switch.partition(":")
            if kind in ("plural", "ordinal"):
                yield from (_Group(cases, f"{_PGS}case", rest, kind, variable) for rest, cases in _switched(unit, at))


def _switched(unit: Element, at: int) -> Iterator[tuple[str, dict[str, Element]]]:
    """`pgs:case` has a value for each variable. A group's segments differ only in the one at this place."""
    found: dict[str, dict[str, Element]] = defaultdict(dict)
    for segment in unit.iterchildren("{*}segment"):
        if at < len(values := segment.get(f"{_PGS}case", "").split()):
            case, values[at] = values[at], "\0"
            found[" ".join(values)][f"={case}" if re.fullmatch(r"\d+(\.\d+)?", case) else case.lstrip("=")] = segment
    return iter(found.items())


def _untranslated_copy(model: Element, case: str) -> Element:
    """In XLIFF 2 it stays in its model's unit, so it and its codes need ids of their own."""
    copy = deepcopy(model)
    for child in list(copy.iterchildren("{*}target", "{*}alt-trans", "{*}seg-source", "{*}seg-defs")):
        remove(child)
    for attribute in ("state", "subState", "approved"):
        copy.attrib.pop(attribute, "")
    for element in copy.iter("{*}*") if name_of(copy) == "segment" else ():
        for link in filter(element.get, ("id", "startRef")):
            element.set(link, f"{element.get(link)}-{case}")
    return copy
