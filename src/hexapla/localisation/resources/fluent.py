"""Mozilla's Fluent. A value with variants is read as an ICU message, which gives engines whole sentences."""

import re
from collections.abc import Iterator
from typing import Any

from fluent.syntax import FluentParser, ast

from hexapla.core.errors import InputError
from hexapla.core.limits import NESTING
from hexapla.localisation.directives import StringFormat
from hexapla.localisation.document import UnitError
from hexapla.localisation.icu import Choices, is_icu, respelled
from hexapla.localisation.plurals import CATEGORIES
from hexapla.localisation.resources.tree import KeyedFile, Node, group
from hexapla.text.codes.masking import Content, plain
from hexapla.text.codes.patterns import Syntax

_PLACEABLE = r"""\{\s*[$"\w-][^{}]*\}"""
_PARTS = re.compile(f"({_PLACEABLE})")
_SETTING = re.compile(r"(?i)(?:.*-)?(?:.*accesskey|key|keycode|style)")  # attributes that hold no prose
_ORDINAL = re.compile(r'NUMBER\(\s*\$(\w+)\s*,\s*type\s*:\s*"ordinal"\s*\)')
_CODED = "x_"  # starts an argument's name that spells its selector in hexadecimal
# What would end the text, start a variant or an attribute, or be trimmed.
_TO_QUOTE = re.compile(r"[{}\r]|\A[ \n]|[ \n]\Z|(?<=\n)[ \[*.]")
_INDENT = "    "


class Fluent(KeyedFile):
    string_format = StringFormat(
        Syntax(re.compile(f"{_PLACEABLE}|{Syntax().placeholder.pattern}")), re.compile(r"\$[A-Za-z][\w-]*")
    )

    def parse(self) -> Node:
        try:
            entries: list[Any] = FluentParser().parse(self.text).body
        except RecursionError as error:
            raise InputError(f"{self.path}: nested more than the limit of {NESTING} deep; flatten it") from error
        members, section = [], ""
        for entry in entries:
            if isinstance(entry, ast.Junk):
                cause: Any = entry.annotations[0]
                raise self.error(cause.span.start, f"cannot be read as Fluent ({cause.message}); mend it there")
            if isinstance(entry, ast.GroupComment):
                section = entry.content or ""
            elif isinstance(entry, ast.Message | ast.Term):
                members.append(self._entry(entry, section))
        return group("", 0, len(self.text), members, "\n")

    def spell(self, content: Content, node: Node) -> str:
        text = respelled(plain(content), _pattern) if is_icu(content) else _pattern([plain(content)])
        value = (
            _value(text).replace("\n", f"\n{_INDENT}")
            if self.text[node.start] in "\r\n" and node.name
            else _value(text)
        )
        value = re.sub(r"(?m)^ +$", "", value)
        if any(isinstance(entry, ast.Junk) for entry in FluentParser(with_spans=False).parse(f"a ={value}").body):
            raise UnitError("its translation is not valid Fluent")
        return value

    def _entry(self, entry: Any, section: str) -> Node:
        notes = "\n".join(filter(None, [section, entry.comment and entry.comment.content]))
        is_term, members = isinstance(entry, ast.Term), []
        start = self.text.index("=", entry.id.span.end) + 1
        for owner in [entry, *entry.attributes] if entry.value else entry.attributes:
            name = "" if owner is entry else owner.id.name
            first = self.text.index("=", owner.id.span.end) + 1
            end = first + len(self.text[first : owner.value.span.end].rstrip(" \r\n"))
            if name and (is_term or _SETTING.fullmatch(name)):
                members.append(Node(name, "fixed", start, end))
            else:
                members.append(Node(name, "text", start, end, (first, end), [self._message(owner.value)], notes=notes))
            start = end
        node = group("-" * is_term + entry.id.name, entry.span.start, start, members)
        node.whole = True
        return node

    def _message(self, pattern: Any) -> str:
        is_choice = any(isinstance(getattr(one, "expression", None), ast.SelectExpression) for one in pattern.elements)
        return "".join(self._parts(pattern, is_choice, 1))

    def _parts(self, pattern: Any, quoting: bool, depth: int) -> Iterator[str]:
        self.check_depth(pattern.span.start, depth)
        for element in pattern.elements:
            inner = getattr(element, "expression", element)
            if isinstance(inner, ast.SelectExpression):
                yield self._choice(inner, depth)
            elif isinstance(inner, ast.TextElement | ast.StringLiteral):
                text = inner.value if inner is element else str(inner.parse()["value"])  # type: ignore[union-attr]
                text = re.sub("#[#']*", r"'\g<0>'", text.replace("'", "''")) if quoting else text
                yield re.sub("[{}]", lambda brace: _literal(brace[0]), text)
            else:
                yield self.text[element.span.start : element.span.end]

    def _choice(self, select: Any, depth: int) -> str:
        """The default variant comes last."""
        selector = self.text[select.selector.span.start : select.selector.span.end]
        cases = {}
        for variant in sorted(select.variants, key=lambda variant: bool(variant.default)):
            key = variant.key.name if isinstance(variant.key, ast.Identifier) else f"={variant.key.value}"
            cases[key] = default = "".join(self._parts(variant.value, True, depth + 1))
        is_number = all(key in CATEGORIES or key[0] == "=" for key in cases) and selector.startswith(("$", "NUMBER"))
        if is_number and ("other" in cases or any(key in CATEGORIES for key in cases)):
            kind, cases["other"] = "selectordinal" if '"ordinal"' in selector else "plural", cases.pop("other", default)
        else:
            kind = "select"
        named = _ORDINAL.fullmatch(selector) if kind == "selectordinal" else re.fullmatch(r"\$(?!x_)(\w+)", selector)
        name = named[1] if named else _CODED + selector.encode().hex()
        return f"{{{name}, {kind},{''.join(f' {key} {{{text}}}' for key, text in cases.items())}}}"


def _pattern(parts: list[str | Choices]) -> str:
    """Without indentation of its own."""
    choices = iter([_select(part) for part in parts if isinstance(part, Choices)])
    pieces = _PARTS.split("".join(part if isinstance(part, str) else "{$\0}" for part in parts))
    marked = "".join("\0" if at % 2 else piece for at, piece in enumerate(pieces))
    texts = _TO_QUOTE.sub(lambda char: _literal(char[0]), marked).split("\0")
    placeables = [next(choices) if piece == "{$\0}" else piece for piece in pieces[1::2]]
    return "".join(text + placeable for text, placeable in zip(texts, [*placeables, ""], strict=True)) or '{ "" }'


def _select(choices: Choices) -> str:
    name, kind, cases = choices
    if name.startswith(_CODED):
        selector = bytes.fromhex(name.removeprefix(_CODED)).decode()
    else:
        selector = f'NUMBER(${name}, type: "ordinal")' if kind == "selectordinal" else f"${name}"
    lines = [f"{{ {selector} ->"]
    for at, (key, pattern) in enumerate(cases.items(), 1):
        value = _value(pattern).replace("\n", f"\n{_INDENT}")
        lines.append(f"   {'*' if at == len(cases) else ' '}[{key.lstrip('=')}]{value}")
    return "\n".join([*lines, "}"])


def _value(pattern: str) -> str:
    """What follows the equals sign or a variant's key."""
    if "\n" not in pattern:
        return f" {pattern}"
    pattern = _literal(pattern[0]) + pattern[1:] if pattern[0] in "[*." else pattern
    return f"\n{pattern}".replace("\n", f"\n{_INDENT}")


def _literal(char: str) -> str:
    return f'{{ "{char}" }}' if char in " [*." else f'{{ "\\u{ord(char):04X}" }}'
