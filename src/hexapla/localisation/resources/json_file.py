"""JSON, flat or nested: plain, i18next's, ICU messages, and the messages.json of browser extensions."""

import re

from hexapla.localisation.plurals import CATEGORIES
from hexapla.localisation.resources.json_syntax import JsonSyntax
from hexapla.localisation.resources.tree import Node

_FORM = re.compile(rf"(?s)(.*?(_ordinal)?_)({'|'.join(CATEGORIES)})")


class Json(JsonSyntax):
    explicit_zero = True
    count_name = "count"

    def parse(self) -> Node:
        root = self.scanned()
        self._mark(root)
        return root

    def _mark(self, node: Node) -> None:
        stems: dict[str, list[tuple[Node, re.Match[str]]]] = {}
        for one in node.members:
            if one.members:
                self._mark(one)
            elif "_" in one.name and one.kind == "text" and (found := _FORM.fullmatch(one.name)):
                stems.setdefault(found[1], []).append((one, found))
        for forms in stems.values():
            if len(forms) > 1 and any(found[3] == "other" for _, found in forms):
                for one, found in forms:
                    end = self.key_end(one)
                    one.form, one.ordinal, one.label = found[3], bool(found[2]), (end - len(found[3]), end)
