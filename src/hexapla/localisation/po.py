"""Gettext catalogues and templates."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, clean_tag, declared_pair, primary
from hexapla.core.segment import Context
from hexapla.formats.lines import decode, is_utf8, open_output, read_bytes
from hexapla.localisation.catalogue import Catalogue, Doubt, distinct
from hexapla.localisation.directives import StringFormat, format_of
from hexapla.localisation.document import (
    UNREVIEWED,
    Document,
    PluralForm,
    Unit,
    UnitStatus,
    UnitTranslation,
    is_size,
    names_source,
)
from hexapla.localisation.plurals import (
    ENGLISH_RULE,
    gettext_rule,
    gettext_samples,
    showing,
    variables_in,
    with_arguments,
)
from hexapla.localisation.po_entries import PoEntry, parse_entries
from hexapla.text.codes.masking import Content, joined, plain

_REMARK = re.compile(rf"# Machine translation by .*, (?:to be reviewed|{UNREVIEWED})\.")


class Po(Document):
    def __init__(self, path: Path, encoding: str, *, may_be_empty: bool = False) -> None:
        self._path = path
        data = read_bytes(path)
        declared = re.search(rb'^"Content-Type:[^\n]*charset=(?!CHARSET|(?i:ascii))([\w-]+)', data, re.M)
        text = decode(data, path, declared[1].decode() if declared and is_utf8(encoding) else encoding)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._entries = list(parse_entries(text.replace("\r\n", "\n"), path))
        if len(self._entries) == 1 and not may_be_empty:
            raise InputError(f"{path}: holds no entries; give a PO file with messages in it")
        headers = (
            entry for entry in self._entries if entry.fields.get("msgid") == "" and "msgctxt" not in entry.fields
        )
        self._messages = [entry for entry in self._entries if entry.fields.get("msgid")]
        self._header = next(headers, None) or self._add_header()

    def language(self, asked: LanguagePair | None) -> LanguagePair:
        if names_source(self._setting("Language"), asked) and not self._has_translations():
            self._make_template()
        source = self._setting("X-Source-Language")
        if clean_tag(source) in ("", "c"):  # C is the locale of no language
            source = "" if asked else "en"
        return declared_pair(self._path, asked, [source], [self._setting("Language")])

    def units(self, pair: LanguagePair) -> Iterator[Unit]:
        self._declare(pair)
        for entry in self._messages:
            unit, keys = self._unit(entry)
            lacking = [at for at, key in enumerate(keys) if not entry.fields.get(key)]
            if entry.previous_source() is not None:
                lacking = [at for at in range(len(keys)) if not unit.forms or unit.forms[at].needed]
            if any(not unit.forms or unit.forms[at].needed for at in lacking):
                fill = partial(_fill, entry, keys, unit.forms, lacking)
                keeps_draft = "fuzzy" in entry.flags() and len(lacking) < len(keys)
                unit = unit.only(lacking)._replace(status="wanted", fill=fill, keeps_draft=keeps_draft)
            yield _locked_if_read_only(unit, entry)

    def existing(self, pair: LanguagePair) -> Iterator[Unit]:
        """A blank form beside filled ones stays, since the program would show it."""
        self._pair = pair
        for entry in self._messages:
            unit = _locked_if_read_only(self._unit(entry)[0], entry)
            if unit.forms and any(texts := [plain(target).strip() for target in unit.targets]):
                yield unit.only([at for at, form in enumerate(unit.forms) if form.needed or texts[at]])
            else:
                yield unit.translated_parts()

    def approved(self, pair: LanguagePair) -> Iterator[Unit]:
        """A copy of the source counts in a translator's catalogue, and not in one that is nothing but copies."""
        self._pair = pair
        trusted = self._has_translations() or primary(pair.source) == primary(pair.target)
        for unit, _ in map(self._unit, self._messages):
            places = [at for at, text in enumerate(map(plain, unit.targets)) if text and (trusted or text.isupper())]
            if unit.status == "translated" and places:
                yield unit.only(places)

    def write(self, path: Path | None) -> None:
        with open_output(path) as stream:
            stream.write(self._rendered(self._entries))

    def _rendered(self, entries: Iterable[PoEntry]) -> bytes:
        return "".join([line + self._newline for entry in entries for line in entry.lines()]).encode()

    def _declare(self, pair: LanguagePair) -> None:
        self._pair = pair
        if not self._setting("Language"):
            self._set("Language", pair.target.replace("-", "_"))
        if self._setting("Content-Type").lower() != "text/plain; charset=utf-8":
            self._set("Content-Type", "text/plain; charset=UTF-8")

    def _whole_units(self, pair: LanguagePair) -> Iterator[Unit]:
        """Each entry with all the forms that the language needs, whether or not it has them."""
        self._declare(pair)
        for entry in self._messages:
            unit, keys = self._unit(entry)
            if needed := [at for at, form in enumerate(unit.forms) if form.needed]:
                unit = unit.only(needed)._replace(fill=partial(_fill, entry, keys, unit.forms, needed))
            yield _locked_if_read_only(unit._replace(targets=list(map(joined, unit.targets))), entry)

    def _make_template(self) -> None:
        self._set("Language", "")
        self._set("Plural-Forms", "nplurals=INTEGER; plural=EXPRESSION;")
        for entry in self._messages:
            entry.set_values(dict.fromkeys(entry.translations(), ""))

    def _has_translations(self) -> bool:
        return any(
            text not in ("", entry.fields["msgid"], entry.fields.get("msgid_plural"))
            for entry in self._messages
            for text in entry.translations().values()
        )

    def _unit(self, entry: PoEntry) -> tuple[Unit, list[str]]:
        """With every msgstr, as if it were translated, and their keywords."""
        flags, meaning = entry.flags(), entry.fields.get("msgctxt", "")
        names = (flag.removeprefix("possible-").removesuffix("-format") for flag in flags if flag.endswith("-format"))
        string_format = format_of(tuple(names))
        plurals = list(self._plurals(entry, string_format)) if "msgid_plural" in entry.fields else []
        keys = [form.name for _, form in plurals] or ["msgstr"]
        limits = [flag.removeprefix("max-length:") for flag in flags if flag.startswith("max-length:")]
        status: UnitStatus = "draft" if "fuzzy" in flags or _is_unreviewed(entry) else "translated"
        return Unit(
            f"line {entry.line}",
            status,
            [source for source, _ in plurals] or [[entry.fields["msgid"]]],
            [[entry.fields.get(key, "")] for key in keys],
            partial(_fill, entry, keys, (), range(len(keys))),
            Context("\n".join(filter(None, [meaning, *entry.comments_of("#.")])), meaning),
            string_format,
            partial(_fits, [int(limit) for limit in limits if is_size(limit)]),
            meaning,
            [form for _, form in plurals],
        ), keys

    def _plurals(self, entry: PoEntry, string_format: StringFormat) -> Iterator[tuple[Content, PluralForm]]:
        """What to translate for each form of the rule, and for any further msgstr that the entry has."""
        wordings = entry.fields["msgid"], entry.fields["msgid_plural"]
        one, many = (with_arguments([text], string_format) for text in wordings)
        samples = gettext_samples(self._plural_rule, variables_in(one) >= variables_in(many))
        for at, sample in enumerate(samples):
            wording, contrast = (one, many) if sample.number == 1 else (many, one)
            source = showing(wording, contrast, sample, needs_all=string_format.needs_all)
            yield source, PluralForm(f"msgstr[{at}]", f"[{at}]" if sample.rare else sample.shown, wordings)
        for at in range(len(samples), len(entry.translations())):
            yield many, PluralForm(f"msgstr[{at}]", f"[{at}]", wordings, needed=False)

    @cached_property
    def _plural_rule(self) -> str:
        rule = self._setting("Plural-Forms")
        if "INTEGER" in (rule or "INTEGER") or self._has_leftover(rule):  # a template has that word
            if (rule := gettext_rule(self._pair.target) or "") == "":
                cure = "add Plural-Forms to the header"
                raise InputError(f"{self._path}: the plural forms of {self._pair.target} are unknown; {cure}")
            self._set("Plural-Forms", rule)
        if not gettext_samples(rule, True):
            cure = f"write it like: {ENGLISH_RULE}"
            raise InputError(f"{self._path}, line {self._header.line}: Plural-Forms is not a valid rule; {cure}")
        return rule

    def _has_leftover(self, rule: str) -> bool:
        """Whether the rule is still that of English, in a language that has another, and no translation follows it."""
        english, usual = gettext_samples(ENGLISH_RULE, True), gettext_rule(self._pair.target) or ENGLISH_RULE
        # Where only zero is in question, teams differ, except in French.
        other = len(gettext_samples(usual, True)) != 2 or primary(self._pair.target) == "fr"
        used = (entry.fields.get("msgstr[0]") or entry.fields.get("msgstr[1]") for entry in self._messages)
        return other and gettext_samples(rule, True) == english and not any(used)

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


class PoCatalogue(Catalogue):
    """Entries keep their lines and their order, and a new one goes after the entry that it follows in the template."""

    def __init__(self, template: Path, path: Path | None, pair: LanguagePair, encoding: str) -> None:
        self._new = Po(template, encoding, may_be_empty=True)
        self._new._make_template()
        self._old = Po(path or template, encoding, may_be_empty=True)
        if not path:
            self._old._make_template()
            self._old._header.remove_flag("fuzzy")
            self._old._entries, self._old._messages = [self._old._header], []
        for entry in self._new._messages:
            entry.obsolete = []
            entry.remove_flag("fuzzy")
        self._new_entries, self._old_entries = (_by_key(one._messages) for one in (self._new, self._old))
        olds = dict(zip(self._old_entries, self._old._whole_units(pair), strict=True))
        if any("msgid_plural" in entry.fields for entry in self._new._messages):
            self._new._plural_rule = self._old._plural_rule
        super().__init__(dict(zip(self._new_entries, self._new._whole_units(pair), strict=True)), olds)

    def doubt_about(self, key: str) -> Doubt | None:
        old, new = self._old_entries[key], self._new_entries.get(key)
        previous = old.previous_source()
        if previous is not None or (new and old.fields.get("msgid_plural") != new.fields.get("msgid_plural")):
            return Doubt(previous or "", _is_by_machine(old))
        return Doubt("", certain=False) if "fuzzy" in old.flags() and not _is_by_machine(old) else None

    def rendered(self) -> bytes:
        after: dict[int, list[PoEntry]] = defaultdict(list)
        replaced, anchor = {}, self._old._header
        for key, entry in self._new_entries.items():
            if old := self._old_entries.get(key):
                anchor = old
                if key in self._filled:
                    replaced[id(old)] = _in_place_of(old, entry)
            else:
                after[id(anchor)].append(_in_place_of(PoEntry(), self._with_forms(key, entry)))
        for old in map(self._old_entries.__getitem__, self._dropped):
            replaced[id(old)] = PoEntry(obsolete=old.obsolete)
        entries = ([replaced.get(id(entry), entry), *after.get(id(entry), ())] for entry in self._old._entries)
        return self._old._rendered(chain.from_iterable(entries))

    def _with_forms(self, key: str, entry: PoEntry) -> PoEntry:
        """`msgfmt` counts the forms of an untranslated entry too."""
        if key not in self._filled and (forms := self._wanted[key].forms):
            entry.set_values({form.name: "" for form in forms if form.needed})
        return entry


def _by_key(entries: Sequence[PoEntry]) -> dict[str, PoEntry]:
    names = ((f"{one.fields['msgctxt']}|" if "msgctxt" in one.fields else "") + one.fields["msgid"] for one in entries)
    return dict(zip(distinct(names), entries, strict=True))


def _in_place_of(old: PoEntry, new: PoEntry) -> PoEntry:
    """The template's entry, after a blank line and with the comments that translators made on the old one."""
    own = [line for line in new.comments if line.strip()]
    theirs = [line for line in old.comments if line.startswith("# ") and not _REMARK.match(line) and line not in own]
    return replace(new, obsolete=old.obsolete, comments=["", *theirs, *own])


def _locked_if_read_only(unit: Unit, entry: PoEntry) -> Unit:
    return unit._replace(status="locked") if "read-only" in entry.flags() else unit


def _is_by_machine(entry: PoEntry) -> bool:
    return any(map(_REMARK.match, entry.comments))


def _is_unreviewed(entry: PoEntry) -> bool:
    """A translator's comment says so, since `msgmerge` drops flags that it does not know."""
    return any(UNREVIEWED in comment for comment in entry.comments_of("# "))


def _fits(limits: list[int], texts: list[str]) -> bool:
    return not limits or max(map(len, texts)) <= min(limits)


def _fill(
    entry: PoEntry,
    keys: list[str],
    forms: Sequence[PluralForm],
    lacking: Sequence[int],
    new: UnitTranslation,
    _: Sequence[UnitTranslation],
) -> None:
    if entry.previous_source() is not None:
        for text in filter(None, () if _is_by_machine(entry) else entry.translations().values()):
            entry.add_comment(f"Earlier translation: {text}")
        entry.set_values(dict.fromkeys(entry.translations(), ""))
        entry.remove_flag("fuzzy")
    if not any(entry.translations().values()):  # what was said of an earlier translation no longer holds
        entry.comments = [line for line in entry.comments if not (_REMARK.match(line) or line.startswith("#|"))]
    values = dict.fromkeys(keys, "") | entry.translations()
    values |= {keys[at]: plain(content) for at, content in zip(lacking, new.contents, strict=True)}
    spare = {form.name for form in forms if not form.needed}
    entry.set_values({key: text for key, text in values.items() if text or key not in spare})
    if new.needs_review:
        entry.add_flag("fuzzy")
    elif new.machine:
        entry.remove_flag("fuzzy")
    if new.needs_review or new.machine:
        entry.add_comment(new.remark())
