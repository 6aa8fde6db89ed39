"""Flutter's Application Resource Bundles: ICU messages, each described by a key that starts with @."""

import re

from hexapla.localisation.directives import format_of
from hexapla.localisation.resources.json_syntax import JsonSyntax, member, string_at
from hexapla.localisation.resources.tree import LANGUAGE, Node, fixed
from hexapla.text.codes.masking import Content, plain

_APOSTROPHES = re.compile(r"(''|'[{}]+')|'")


class Arb(JsonSyntax):
    string_format = format_of(("arb",))

    def parse(self) -> Node:
        root = self.scanned()
        by_name = {one.name: one for one in root.members}
        self.language = string_at(by_name.get("@@locale")) or None
        root.members = [_entry(one, by_name.get(f"@{one.name}")) for one in root.members]
        self._quotes = any("''" in string_at(one) for one in root.members)
        return root

    def spell(self, content: Content, node: Node) -> str:
        """Flutter reads apostrophes as ICU does only with `use-escaping`, and then the source has them doubled."""
        text = plain(content)
        if self.source._quotes:
            text = _APOSTROPHES.sub(lambda found: found[1] or "''", text)
        return super().spell([text if self.source._quotes else text.replace("''", "'")], node)

    def spell_language(self, tag: str) -> str:
        return tag.replace("-", "_")


def _entry(node: Node, about: Node | None) -> Node:
    if node.name == "@@locale" and node.kind == "text":
        return Node(LANGUAGE, "fixed", node.start, node.end, label=node.inner)
    if node.name.startswith("@") or node.kind != "text":
        return Node(node.name, "fixed", node.start, node.end, owner=None if "@@" in node.name else node.name[1:])
    if string_at(about, "type") not in ("", "text"):
        return fixed(node)
    placeholders = found.members if (found := member(about, "placeholders")) else ()
    examples = [f"{{{one.name}}}: such as {text}" for one in placeholders if (text := string_at(one, "example"))]
    node.notes = "\n".join(filter(None, [string_at(about, "description"), string_at(about, "context"), *examples]))
    return node
