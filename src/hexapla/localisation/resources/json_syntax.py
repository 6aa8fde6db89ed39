"""Where JSON's keys and strings lie, which no parser of JSON says. Comments are allowed, as browsers allow them."""

import json
import re
from json.decoder import scanstring  # type: ignore[attr-defined]
from json.encoder import encode_basestring

from hexapla.localisation.resources.tree import KeyedFile, Node, group
from hexapla.text.codes.masking import Content, plain

_SPACE = r"[ \t\r\n]*+(?:(?://[^\n]*+|/\*(?s:.*?)\*/)[ \t\r\n]*+)*+"
_STRING = r'"((?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+)"'
_VALUE = rf"(?:(?:{_STRING}|(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null)){_SPACE}(.|\Z)|([\[{{]))"
_MEMBER = re.compile(rf"({_SPACE}){_STRING}{_SPACE}:{_SPACE}{_VALUE}")
_ITEM = re.compile(rf"({_SPACE})(){_VALUE}")
_NEXT = re.compile(rf"{_SPACE}(.|\Z)")
_COMMENT = re.compile(r"//([^\n]*)|/\*(.*?)\*/", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_CLOSING = {"{": "}", "[": "]"}


class JsonSyntax(KeyedFile):
    def scanned(self) -> Node:
        """Every string is a text. The label of a member is its whole key."""
        first = _ITEM.match(self.text)
        if not (first and first[6]):
            raise self._malformed(0)
        root, end = self._container("", 0, first.end(), 1)
        if self._next(end)[0]:
            raise self._malformed(end)
        root.end = len(self.text)
        return root

    def spell(self, content: Content, node: Node) -> str:
        return encode_basestring(plain(content))[1:-1]

    def key_end(self, node: Node) -> int:
        """Where the closing quote of a member's key is."""
        found = _MEMBER.match(self.text, node.start)
        return found.end(2) if found else node.start

    def _container(self, name: str, start: int, at: int, depth: int) -> tuple[Node, int]:
        self.check_depth(at, depth)
        text, members, closing = self.text, list[Node](), _CLOSING[self.text[at - 1]]
        pattern = _MEMBER if closing == "}" else _ITEM
        mark, end = self._next(at)
        while mark != closing:
            if (members and mark != ",") or not (found := pattern.match(text, at)):
                raise self._malformed(at)
            lead, key, string, _, mark, opening = found.groups()
            key = self._unescaped(found.start(2)) if "\\" in key else key
            if opening:
                node, end = self._container(key, at, found.end(), depth + 1)
                mark, end = self._next(end)
            elif string is None:
                node, end = Node(key, "fixed", at, found.end(4), found.span(4)), found.end()
            else:
                inner, end = found.span(3), found.end()
                node = Node(
                    key, "text", at, inner[1] + 1, inner, [self._unescaped(inner[0]) if "\\" in string else string]
                )
            if "/" in lead:
                node.notes = "\n".join("".join(comment).strip() for comment in _COMMENT.findall(lead))
            members.append(node)
            at = end
        return group(name, start, end, members, ",", listed=closing == "]"), end

    def _next(self, at: int) -> tuple[str, int]:
        found = _NEXT.match(self.text, at)
        return (found[1], found.end()) if found else ("", at)

    def _unescaped(self, at: int) -> str:
        text: str = scanstring(self.text, at)[0]
        if _SURROGATE.search(text):
            raise self.error(at, "a \\u escape is half of a surrogate pair; mend it")
        return text

    def _malformed(self, at: int) -> Exception:
        cause = "it should be an object or array, with commas only between members"
        try:
            json.loads(self.text)
        except json.JSONDecodeError as error:
            at, cause = (error.pos, error.msg.removesuffix(" at")) if error.pos >= at else (self._next(at)[1], cause)
        except (RecursionError, ValueError):
            pass
        return self.error(at, f"cannot be read as JSON ({cause}); mend it there")


def member(node: Node | None, *names: str) -> Node | None:
    for name in names:
        node = next((one for one in node.members if one.name == name), None) if node else None
    return node


def string_at(node: Node | None, *names: str) -> str:
    found = member(node, *names)
    return plain(found.content) if found else ""
