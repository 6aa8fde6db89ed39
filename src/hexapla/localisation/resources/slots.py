"""What a translation should hold: the source's nodes, with the target language's plural forms, beside what it has."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from hexapla.core.languages import LanguagePair
from hexapla.localisation.document import PluralForm
from hexapla.localisation.plurals import (
    CATEGORIES,
    PluralSample,
    has_one_form,
    keyed_cases,
    showing,
    variables_in,
    with_arguments,
)
from hexapla.localisation.resources.tree import LANGUAGE, KeyedFile, Node
from hexapla.text.codes.masking import plain


@dataclass(slots=True)
class Slot:
    key: str
    node: Node  # of the source
    old: Node | None  # of the existing translation, under the same name
    members: Sequence["Slot"] = ()
    forms: Sequence[PluralForm] = ()
    locked: bool = False  # its translator has made a plural of a plain text, or the reverse

    @property
    def kept(self) -> Node | None:
        """The existing node, if it is of the kind that the source has."""
        return self.old if self.old and self.old.kind == self.node.kind else None


class Layout:
    def __init__(self, source: KeyedFile, existing: Node | None, pair: LanguagePair) -> None:
        self._source, self._pair = source, pair
        self.texts: dict[str, Slot] = {}
        self.obsolete: dict[str, Node] = {}
        self.root = self._slot("", source.root, existing)

    def _slot(self, key: str, node: Node, old: Node | None) -> Slot:
        slot = Slot(key, node, old)
        if node.kind == "text":
            while slot.key in self.texts:  # "a.b" beside "b" within "a"
                slot.key += "#"
            self.texts[slot.key] = slot
        elif node.members:
            slot.members = self._members(key, node, old if slot.kept else None)
        if old and old.kind != node.kind:
            if self._is_reshaped(slot, old):
                for text in texts_of(slot):
                    text.locked = True
            else:
                self._add_obsolete(key, old)
        return slot

    def _is_reshaped(self, slot: Slot, old: Node) -> bool:
        """A plain text can stand for a plural only in a language with one form."""
        if slot.node.kind == "text":
            return old.kind == "group" and (old.whole or all(member.name in CATEGORIES for member in old.members))
        is_plural = any(text.forms for text in texts_of(slot)) and (slot.node.whole or bool(slot.members[0].forms))
        return old.kind == "text" and is_plural and has_one_form(self._pair.target)

    def _members(self, key: str, node: Node, old: Node | None) -> list[Slot]:
        olds = {member.name: member for member in old.members} if old else {}
        plurals: dict[str, dict[str, Node]] = {}
        for member in node.members:
            if member.form:
                plurals.setdefault(stem_of(member), {})[member.form] = member
        slots = []
        for member in node.members:
            if not member.form:
                slots.append(self._slot(_key(key, member.name), member, olds.pop(member.name, None)))
            elif forms := plurals.pop(stem_of(member), None):
                slots += self._forms(key, forms, olds)
        for name, member in olds.items():
            self._add_obsolete(_key(key, name), member)
        return slots

    def _forms(self, key: str, forms: Mapping[str, Node], olds: dict[str, Node]) -> Iterator[Slot]:
        source, stem = self._source, stem_of(forms["other"])
        wordings = {
            form: with_arguments(node.content, node.format or source.string_format) for form, node in forms.items()
        }
        variables = {form: variables_in(wording) for form, wording in wordings.items()}
        cases = keyed_cases(variables, forms["other"].ordinal, self._pair, source.explicit_zero)
        if f"{stem}other" in olds:  # its translator has decided on the forms that hardly any number takes
            cases = {form: case for form, case in cases.items() if form == "other" or not case[1].rare}
        for form in CATEGORIES:
            if stem + form in olds:
                cases.setdefault(form, (form if form in forms else "other", PluralSample(2)))
        order = forms if cases.keys() == forms.keys() else filter(cases.__contains__, CATEGORIES)
        for form in order:
            model, sample = cases[form]
            contrast = wordings["other"] if model != "other" else wordings.get("one", [])
            content = showing(wordings[model], contrast, sample, source.count_name)
            node = replace(forms[model], name=stem + form, form=form, content=content)
            slot = self._slot(_key(key, node.name), node, olds.pop(node.name, None))
            slot.forms = [PluralForm(form, sample.shown, tuple(map(plain, wordings.values())))]
            yield slot

    def _add_obsolete(self, key: str, node: Node) -> None:
        if node.kind == "text":
            self.obsolete[key] = node
        for member in node.members:
            self._add_obsolete(_key(key, member.name), member)


def stem_of(node: Node) -> str:
    return node.name.removesuffix(node.form)


def texts_of(slot: Slot) -> Iterator[Slot]:
    if slot.node.kind == "text":
        yield slot
    for member in slot.members:
        yield from texts_of(member)


def _key(parent: str, name: str) -> str:
    return parent if name in (LANGUAGE, "") else f"{parent}.{name}" if parent else name
