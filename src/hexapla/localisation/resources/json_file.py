"""JSON, flat or nested: plain, i18next's, ICU messages, and the messages.json of browser extensions."""

import re

from hexapla.localisation.directives import format_of
from hexapla.localisation.plurals import CATEGORIES
from hexapla.localisation.resources.json_syntax import JsonSyntax, string_at
from hexapla.localisation.resources.tree import Node, fixed

_FORM = re.compile(rf"(?s)(.*?(_ordinal)?_)({'|'.join(CATEGORIES)})")
_METADATA = ("$schema", "@metadata")
_MESSAGES = {"message", "defaultMessage"}  # the second is FormatJS's
_NOTES = ("description", "context", "meaning")


class Json(JsonSyntax):
    explicit_zero = mirrors = True
    count_name = "count"

    def parse(self) -> Node:
        root = self.scanned()
        root.members = [fixed(one) if one.name in _METADATA else one for one in root.members]
        entries = [one for one in root.members if one.kind != "fixed"]
        if self.source is self:
            self._has_messages = all(map(_is_message, entries))
        if self.source._has_messages:
            for entry in entries:
                _keep_to_message(entry)
        elif self.source is self:
            self._mark_plurals(root)
        return root

    def _mark_plurals(self, node: Node) -> None:
        stems: dict[str, dict[str, tuple[Node, bool]]] = {}
        for one in node.members:
            if one.members:
                self._mark_plurals(one)
            elif one.name.endswith(CATEGORIES) and one.kind == "text" and (found := _FORM.fullmatch(one.name)):
                stems.setdefault(found[1], {})[found[3]] = one, bool(found[2])
        for forms in stems.values():  # "gender_other" is no plural
            if "other" in forms and (len(forms) > 1 or "{{count" in string_at(forms["other"][0])):
                for form, (one, ordinal) in forms.items():
                    end = self.key_end(one)
                    one.form, one.ordinal, one.label = form, ordinal, (end - len(form), end)


def _is_message(entry: Node) -> bool:
    names = {one.name for one in entry.members}
    return len(names & _MESSAGES) == 1 and names <= {*_MESSAGES, *_NOTES, "placeholders", "id"}


def _keep_to_message(entry: Node) -> None:
    """A browser refuses an extension whose message has a placeholder that its entry does not define."""
    notes = "\n".join(filter(None, (string_at(entry, name) for name in _NOTES)))
    entry.members, entry.whole = [one if one.name in _MESSAGES else fixed(one) for one in entry.members], True
    for one in entry.members:
        if one.name in _MESSAGES:
            one.name, one.notes = "", notes
            one.format = format_of(("extension",)) if "$" in string_at(one) else None
        elif one.name in _NOTES:
            one.owner = ""
