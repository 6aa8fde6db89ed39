"""Gettext catalogues and templates."""

import gettext
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path

from babel.messages import plurals as known_plurals
from babel.plural import to_gettext

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, clean_tag, declared_pair, locale_of, primary
from hexapla.core.segment import Context
from hexapla.formats.lines import decode, is_utf8, open_output, read_bytes
from hexapla.localisation.document import Document, Unit, UnitStatus, UnitTranslation, is_size
from hexapla.localisation.plurals import WHOLE_NUMBERS, numbers_by_form, sample_for
from hexapla.localisation.po_entries import PoEntry, parse_entries
from hexapla.text.codes.masking import Content, joined, placeholder_code, plain
from hexapla.text.codes.patterns import Syntax

_PRINTF = (
    r"%%|%(?:\([^()]*\)|\d+\$)?[-+ #']*[\d*$]*(?:\.[\d*$]*)?(?:hh|ll|[hlLqjzt])?(?:[a-zA-Z@]|<\w+>|[<{]\w+[>}][a-z]?)"
)
_BRACES = r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*\})*\}"
_NUMBERED = {"c", "objc", "php", "javascript", "java-printf", "perl", "awk", "tcl", "go", "ruby"}
_DIRECTIVES = {
    **dict.fromkeys((*_NUMBERED, "python", "lua", "elisp", "gcc-internal", "d"), (_PRINTF, "%")),
    **dict.fromkeys(("python-brace", "csharp", "c++", "rust"), (_BRACES, "{}")),
    **dict.fromkeys(("java", "perl-brace"), (r"\{[^{}]*\}|[{}]", "")),
    **dict.fromkeys(("qt", "qt-plural", "kde", "kde-kuit"), (r"%L?(?:\d+|n)", "")),
    **dict.fromkeys(("lisp", "scheme"), (r"~[\d,:@]*.", "")),
    "boost": (rf"%\d+%|%\|[^|]*\||{_PRINTF}", "%"),
    "sh": (r"\$\{\w+\}|\$\w+", ""),
}
_SIMPLE_PLURALS: dict[tuple[float, ...], str] = {  # by the numbers that take the singular
    (): "nplurals=1; plural=0;",
    (1,): "nplurals=2; plural=(n != 1);",
    (0, 1): "nplurals=2; plural=(n > 1);",
}
_COUNT = re.compile(r"%(?:\(\w+\)|\d+\$)?'?\d*[hlz]*[diu]|%L?n|(?:%\(|%?\{)(?:count|counter|n|num|number)\b.*")


class Po(Document):
    def __init__(self, path: Path, encoding: str) -> None:
        self._path = path
        data = read_bytes(path)
        declared = re.search(rb'^"Content-Type:[^\n]*charset=(?!CHARSET|(?i:ascii))([\w-]+)', data, re.M)
        text = decode(data, path, declared[1].decode() if declared and is_utf8(encoding) else encoding)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._entries = list(parse_entries(text.replace("\r\n", "\n"), path))
        if len(self._entries) == 1:
            raise InputError(f"{path}: holds no entries; give a PO file with messages in it")
        headers = (
            entry for entry in self._entries if entry.fields.get("msgid") == "" and "msgctxt" not in entry.fields
        )
        self._header = next(headers, None) or self._add_header()

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        source = self._setting("X-Source-Language")
        if clean_tag(source) in ("", "c"):  # C is the locale of no language
            source = "" if asked else "en"
        return declared_pair(self._path, asked, [source], [self._setting("Language")])

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        self._pair = pair
        if not self._setting("Language"):
            self._set("Language", pair.target.replace("-", "_"))
        if self._setting("Content-Type").lower() != "text/plain; charset=utf-8":
            self._set("Content-Type", "text/plain; charset=UTF-8")
        return (self._unit(entry) for entry in self._entries if entry.fields.get("msgid"))

    def write(self, path: Path | None) -> None:
        with open_output(path) as stream:
            for entry in self._entries:
                stream.write(self._newline.join([*entry.lines(), ""]).encode())

    def _unit(self, entry: PoEntry) -> Unit:
        flags, fields = entry.flags(), entry.fields
        syntax = _syntax(tuple(flag.removesuffix("-format") for flag in flags if flag.endswith("-format")))
        sources = self._sources(entry, syntax)
        lacking = [key for key in sources if not fields.get(key)]
        status: UnitStatus = "wanted" if lacking else "draft" if "fuzzy" in flags else "translated"
        keys = lacking or list(sources)
        limits = [flag.removeprefix("max-length:") for flag in flags if flag.startswith("max-length:")]
        return Unit(
            f"line {entry.line}",
            "locked" if "read-only" in flags else status,
            [sources[key] for key in keys],
            [[fields.get(key, "")] for key in keys],
            partial(_fill, entry, list(sources), keys),
            Context(
                "\n".join(filter(None, [fields.get("msgctxt"), *entry.comments_of("#.")])), fields.get("msgctxt", "")
            ),
            syntax,
            partial(_fits, [int(limit) for limit in limits if is_size(limit)]),
        )

    def _sources(self, entry: PoEntry, syntax: Syntax) -> dict[str, Content]:
        """What to translate for each msgstr."""
        if "msgid_plural" not in entry.fields:
            return {"msgstr": [entry.fields["msgid"]]}
        one, many = entry.fields["msgid"], entry.fields["msgid_plural"]
        count, forms = self._plural_forms
        one_has_count = len(syntax.placeholder.findall(one)) >= len(syntax.placeholder.findall(many))
        examples = (sample_for(form, forms, lambda number: number != 1 or one_has_count) for form in range(count))
        return {
            f"msgstr[{form}]": _showing(one if example.number == 1 else many, example.shown, syntax)
            for form, example in enumerate(examples)
        }

    @cached_property
    def _plural_forms(self) -> tuple[int, dict[int, list[float]]]:
        """How many forms there are, and numbers that take each."""
        if "INTEGER" in (self._setting("Plural-Forms") or "INTEGER"):  # as a template has it
            self._set("Plural-Forms", self._usual_plural_forms())
        rule = re.search(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)", self._setting("Plural-Forms"))
        try:
            forms = numbers_by_form(gettext.c2py(rule[2].strip() if rule else ""), WHOLE_NUMBERS)  # type: ignore[arg-type]
        except (ValueError, ZeroDivisionError):
            forms = {}
        if not rule or not forms or max(forms) >= int(rule[1]):
            cure = "write it like: nplurals=2; plural=(n != 1);"
            raise InputError(f"{self._path}, line {self._header.line}: Plural-Forms is not a valid rule; {cure}")
        return int(rule[1]), forms

    def _usual_plural_forms(self) -> str:
        """The customary rule of catalogues. Unlike CLDR's, it has no form for millions in French or Spanish."""
        target = self._pair.target
        locale = locale_of(target)
        if locale is None:
            raise InputError(f"{self._path}: the plural forms of {target} are unknown; add Plural-Forms to the header")
        forms = numbers_by_form(locale.plural_form, WHOLE_NUMBERS)
        singular = tuple(sorted(forms.get("one", ())))
        if len(forms) <= 2 and singular in _SIMPLE_PLURALS:
            return _SIMPLE_PLURALS[singular]
        listed = known_plurals.PLURALS.get(primary(target))
        return "nplurals={}; plural={};".format(*listed) if listed else to_gettext(locale.plural_form)

    def _add_header(self) -> PoEntry:
        header = PoEntry(keys=['msgid ""'], fields={"msgid": ""})
        header.set_values({"msgstr": "MIME-Version: 1.0\nContent-Transfer-Encoding: 8bit\n"})
        self._entries[0].obsolete.insert(0, "")
        self._entries.insert(0, header)
        return header

    def _setting(self, name: str) -> str:
        found = re.search(rf"^{name}:(.*)", self._header.fields.get("msgstr", ""), re.M | re.I)
        return found[1].strip() if found else ""

    def _set(self, name: str, value: str) -> None:
        lines = [line for line in self._header.fields.get("msgstr", "").split("\n") if line]
        at = next((at for at, line in enumerate(lines) if line.lower().startswith(f"{name.lower()}:")), len(lines))
        lines[at : at + 1] = [f"{name}: {value}"]
        self._header.set_values({"msgstr": "\n".join([*lines, ""])})


@cache
def _syntax(formats: tuple[str, ...]) -> Syntax:
    known = [_DIRECTIVES[name] for name in formats if name in _DIRECTIVES]
    pattern = "|".join([*(pattern for pattern, _ in known), Syntax().placeholder.pattern])
    return Syntax(re.compile(pattern), "".join(doubled for _, doubled in known), not _NUMBERED.isdisjoint(formats))


def _showing(text: str, number: str, syntax: Syntax) -> Content:
    """Have engines see a number for the count, if it is clear which placeholder that is."""
    counts = [match for match in syntax.placeholder.finditer(text) if _COUNT.fullmatch(match[0])]
    if not number or len(counts) != 1:
        return [text]
    (count,) = counts
    return joined([text[: count.start()], replace(placeholder_code(count[0]), sample=number), text[count.end() :]])


def _fits(limits: list[int], texts: list[str]) -> bool:
    return not limits or max(map(len, texts)) <= min(limits)


def _fill(
    entry: PoEntry, keys: list[str], lacking: list[str], new: UnitTranslation, _: Sequence[UnitTranslation]
) -> None:
    kept = {key: text for key, text in entry.fields.items() if key.startswith("msgstr") and text}
    entry.set_values(dict.fromkeys(keys, "") | kept | dict(zip(lacking, map(plain, new.contents), strict=True)))
    if new.machine:
        entry.add_flag("fuzzy")
        entry.add_comment(new.remark())
