"""The YAML or TOML at the top of a Markdown file. Its title and description are translated."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

import yaml

from hexapla.core.errors import InputError
from hexapla.core.limits import NESTING
from hexapla.localisation.resources.prose.spans import Edit, Speller, TextSpan, language_tag
from hexapla.text.codes.masking import Content, plain

_TEXTS = ("title", "description")
_LANGUAGES = ("lang", "language")
_YAML = re.compile(
    r"(?s)---[ \t]*\r?\n(?=\s*(?:#[^\n]*\n\s*)*+[^\s:][^\n:]*:\s)(.*?\n)(?:---|\.\.\.)[ \t]*\r?(?:\n|\Z)"
)
_TOML = re.compile(r"(?s)\+\+\+[ \t]*\r?\n(.*?\n)\+\+\+[ \t]*\r?(?:\n|\Z)")
_TOML_STRING = re.compile(
    r'''(?ms)^\[|^(\w+)[ \t]*=[ \t]*("""(?:\\.|[^\\])*?"""|'{3}.*?'{3}|"(?:\\.|[^"\\])*"|'[^']*')'''
)
# What YAML reads as the same string without quotes: words, and so neither "no" nor "null".
_PLAIN = re.compile(r"[^\W\d_](?=\S* |\S{5})[^:#,\[\]{}]*\S(?<![:#,\[\]{}])")


def front_matter(path: Path, text: str) -> tuple[int, list[Edit]]:
    """Where it ends, and what to change in it."""
    if not (found := _YAML.match(text) or _TOML.match(text)):
        return 0, []
    at, edits = found.start(1), list[Edit]()
    try:
        for key, value, start, end in _yaml_values(path, found[1]) if text[0] == "-" else _toml_values(found[1]):
            raw = found[1][start:end].rstrip()
            if key in _TEXTS:
                write = _quoted if raw.startswith(('"', "'")) else _plain
                edits.append((at + start, at + start + len(raw), TextSpan(raw, [value], write, f"The page's {key}")))
            elif key in _LANGUAGES and value in raw:
                start += at + raw.index(value)
                edits.append((start, start + len(value), language_tag(value)))
    except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
        line = mark.line + 2 if (mark := getattr(error, "problem_mark", None)) else 1
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise InputError(f"{path}, line {line}: its front matter cannot be read ({cause}); mend it there") from error
    return found.end(), edits


def _yaml_values(path: Path, text: str) -> Iterator[tuple[str, str, int, int]]:
    """By events, so that no alias is expanded."""
    depth, key = 0, None
    for event in yaml.parse(text, yaml.SafeLoader):
        if depth == 1 and isinstance(event, yaml.NodeEvent):
            value = event.value if isinstance(event, yaml.ScalarEvent) and not (event.anchor or event.tag) else ""
            if key and value not in ("", "null", "~", "false", "true") and event.start_mark and event.end_mark:
                yield key, value, event.start_mark.index, event.end_mark.index
            key = value if key is None else None
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > NESTING:
            raise InputError(f"{path}: its front matter is nested past the limit of {NESTING}; flatten it")


def _toml_values(text: str) -> Iterator[tuple[str, str, int, int]]:
    for found in _TOML_STRING.finditer(text):
        if not found[1]:  # a table starts
            return
        yield found[1], tomllib.loads(f"value = {found[2]}")["value"], *found.span(2)


def _quoted(content: Content, _: Speller) -> str:
    """YAML and TOML both read JSON's strings."""
    quoted = json.dumps(plain(content), ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _plain(content: Content, spell: Speller) -> str:
    text = plain(content)
    return text if _PLAIN.fullmatch(text) and text.isprintable() else _quoted(content, spell)
