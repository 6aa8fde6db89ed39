"""Apple's .stringsdict: a property list of plural rules, and of variants by width or device."""

from hexapla.core.errors import InputError
from hexapla.localisation.directives import format_in
from hexapla.localisation.plurals import CATEGORIES
from hexapla.localisation.resources.tree import Node, group
from hexapla.localisation.resources.xml_syntax import Tag, XmlSyntax

_FORMAT = "NSStringLocalizedFormatKey"
_SETTINGS = ("NSStringFormatSpecTypeKey", "NSStringFormatValueTypeKey")


class StringsDict(XmlSyntax):
    root_name = "plist"
    explicit_zero = mirrors = True

    def parse(self) -> Node:
        if not (entries := self.scanned().child("dict")):
            raise InputError(f"{self.path}: holds no <dict>, which a .stringsdict file starts with")
        return group("", 0, len(self.text), self._members(entries, "", 1))

    def _members(self, parent: Tag, notes: str, depth: int) -> list[Node]:
        self.check_depth(parent.at, depth)
        keys, values = parent.children[::2], parent.children[1::2]
        if len(keys) != len(values) or any(key.name != "key" for key in keys):
            raise self.error(parent.at, "each <key> in this <dict> needs one value; mend it there")
        members = [self._member(key, value, key.notes or notes, depth) for key, value in zip(keys, values, strict=True)]
        if any(member.name == "other" and member.kind == "text" for member in members) and _is_plural(members):
            for member, key in zip(members, keys, strict=True):
                if member.name in CATEGORIES and member.kind == "text":
                    member.form, member.label = member.name, key.inner
        return members

    def _member(self, key: Tag, value: Tag, notes: str, depth: int) -> Node:
        name = self.text_in(key)
        if value.name == "dict":
            node = group(name, key.start, value.end, self._members(value, notes, depth + 1))
            node.whole = True
            return node
        if value.name != "string" or name in _SETTINGS or not value.inner:
            return Node(name, "fixed", key.start, value.end)
        text = self.text_in(value)
        name, string_format = "" if name == _FORMAT else name, format_in(text, "apple")
        return Node(name, "text", key.start, value.end, value.inner, [text], notes=notes, format=string_format)


def _is_plural(members: list[Node]) -> bool:
    """Variants by device have an "other" too."""
    return any(member.name == _SETTINGS[0] for member in members)
