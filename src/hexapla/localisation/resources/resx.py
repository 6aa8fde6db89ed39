""".NET's resource files. Only strings are translated; images, sizes and the designer's entries stay."""

from hexapla.localisation.directives import format_in
from hexapla.localisation.resources.tree import Node, group
from hexapla.localisation.resources.xml_syntax import Tag, XmlSyntax


class Resx(XmlSyntax):
    root_name = "root"

    def parse(self) -> Node:
        return group("", 0, len(self.text), [self._entry(tag) for tag in self.scanned().children])

    def _entry(self, tag: Tag) -> Node:
        name, value, notes = tag.get("name"), tag.child("value"), self.text_in(tag.child("comment"))
        if tag.name != "data":
            return tag.as_fixed(f"<{tag.name}>{name}")
        is_string = tag.get("type").partition(",")[0] in ("", "System.String") and not tag.get("mimetype")
        if not (is_string and value and value.inner) or name.startswith(">>") or "{Locked}" in notes:
            return tag.as_fixed(name)
        text = self.text_in(value)
        string_format = format_in(text, "csharp") if "{" in text else None
        return Node(name, "text", tag.start, tag.end, value.inner, [text], notes=notes, format=string_format)
