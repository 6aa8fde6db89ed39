"""`init`: finding a repository's source files and languages."""

import json
import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import regex

from hexapla.core.arguments import checked
from hexapla.core.errors import InputError
from hexapla.core.files import Location, claimed, write_atomically
from hexapla.core.languages import locale_of, same_variant
from hexapla.formats.lines import PO, XLIFF, read_text
from hexapla.localisation.registry import MONOLINGUAL
from hexapla.project.settings import CONFIG, LANG, Project, load_project, tag_of
from hexapla.project.spelling import language_in

_NOT_THE_USERS = {"node_modules", "vendor", "build", "dist", "target", "Pods", "venv", "site-packages", "bin", "obj"}
_CODE = r"[a-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Za-z]{2}|\d{3}))?(?:@[a-z]+)?"
# Each finds a language in a path, with what goes along with it where the path names none.
_PLACES = [
    regex.compile(r"(?<=values)(-)(b\+[\w+]+|[a-z]{2,3}(?:-r[A-Z]{2})?)(?=/)"),
    regex.compile(rf"(?<![^/])()({_CODE})(?=\.lproj/|/|\.\w+$)"),
    regex.compile(rf"([._-])({_CODE})(?=\.\w+$)"),
]
_ENGINES = """\
# Name the engines to ask, and check them with `hexapla engines`. With two or more, each gets a second opinion.
# [engines.deepl]
# type = "deepl"  # reads DEEPL_AUTH_KEY

"""


class _Found(NamedTuple):
    source: str
    target: str
    languages: frozenset[str]  # as the paths spell them


@checked
def init_project(folder: Location = ".", source: str = "en", targets: Sequence[str] = ()) -> Project:
    """Add a `[project]` to the folder's hexapla.toml, or write one. `targets` replace the languages that are found."""
    path, source = Path(folder, CONFIG), tag_of(source)
    with claimed(path):
        old = read_text(path) if path.exists() else ""
        if "project" in _settings(path, old):
            raise InputError(f"{path}: has a [project] already; edit it, or remove it to start again")
        if not (found := _merged(list(_translated(Path(folder), source)))):
            raise InputError(
                f"Found no file in {source} to translate, such as locales/{source}.json or res/values/strings.xml; "
                f"give another --source, or write [project] in {path} yourself"
            )
        languages = list(dict.fromkeys(map(tag_of, targets))) or sorted({tag for one in found for tag in one.languages})
        if not (languages := [tag for tag in languages if tag != source]):
            raise InputError(f"Found {found[0].source} but no translation; name the languages, as in --targets de,fr")
        text = f"{old.rstrip()}\n\n".lstrip() or _ENGINES
        with write_atomically(path) as stream:
            stream.write((text + _table(source, languages, found)).encode())
    return load_project(path)


def _settings(path: Path, text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid TOML: {error}") from None


def _table(source: str, languages: Sequence[str], found: Sequence[_Found]) -> str:
    def quoted(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    files = (f"\n[[project.files]]\nsource = {quoted(one.source)}\ntarget = {quoted(one.target)}\n" for one in found)
    return f"[project]\nsource = {quoted(source)}\ntargets = {quoted(languages)}\n{''.join(files)}"


def _walk(folder: Path) -> Iterator[str]:
    suffixes = {*PO, *XLIFF, *(suffix for kind in MONOLINGUAL.values() for suffix in kind.suffixes)}
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_THE_USERS)
        paths = (Path(parent, name) for name in sorted(names) if name[0] != ".")
        names_from_folder = (path.relative_to(folder).as_posix() for path in paths if path.suffix.lower() in suffixes)
        yield from (name for name in names_from_folder if name.isprintable() and "*" not in name)


def _translated(folder: Path, source: str) -> Iterator[_Found]:
    """Files whose paths differ only in the language, where one of them is the source, and sources that stand alone."""
    names = list(_walk(folder))
    groups: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)  # by pattern and bare path, each tag's file
    for name in names:
        for pattern, bare, tag in _readings(name):
            groups[pattern, bare][tag] = name
    present, templates, taken = set(names), [name for name in names if name.endswith(".pot")], set[str]()
    for (pattern, bare), files in sorted(groups.items(), key=lambda group: -len(group[1])):
        own = files.get(source) or next((name for tag, name in files.items() if same_variant(tag, source)), None)
        origin = (
            _template_of(pattern, templates)
            or own
            or next(filter(present.__contains__, _unmarked(pattern, bare)), None)
        )
        others = {tag: name for tag, name in files.items() if name != own}
        if origin and taken.isdisjoint(files.values()) and _is_for_translation(folder / origin):
            taken.update([origin, *files.values()])
            yield _Found(origin, pattern, frozenset(others))
    yield from (one for name in names if name not in taken for one in _alone(folder, name, source))


def _readings(name: str) -> Iterator[tuple[str, str, str]]:
    for match in (match for place in _PLACES for match in place.finditer(name, overlapped=True)):
        if (tag := language_in(match[2])) and locale_of(tag):
            start, end = name[: match.start()], name[match.end() :]
            yield start + match[1] + LANG + end, (start + end).replace("//", "/").removeprefix("/"), tag


def _unmarked(pattern: str, bare: str) -> list[str]:
    """Where a source is that names no language, such as messages.properties.

    Many a folder is named like a language, so only a document is looked for beside one.
    """
    beside_folder = f"/{LANG}/" in f"/{pattern}" and not pattern.endswith((".md", ".html"))
    return [pattern.replace(LANG, "Base"), *[bare] * (not beside_folder)]


def _template_of(pattern: str, templates: Sequence[str]) -> str | None:
    """The nearest with the catalogue's name or, for po/de.po, the one beside it."""
    path = PurePosixPath(pattern)
    stem = path.stem.replace(LANG, "").strip("._-")
    near = [one for one in templates if PurePosixPath(one).parent in path.parents[:4] and path.suffix == ".po"]
    named = [
        one
        for one in near
        if PurePosixPath(one).stem == stem or (not stem and PurePosixPath(one).parent == path.parent)
    ]
    return max(named, key=len, default=None)


def _is_for_translation(path: Path) -> bool:
    """Of XML files, only XLIFF and Android's strings are."""
    return path.suffix != ".xml" or bool(re.search(rb"<(?:xliff|string|plurals)\b", path.read_bytes()))


def _alone(folder: Path, name: str, source: str) -> Iterator[_Found]:
    """Sources that their platform's conventions give away."""
    path = PurePosixPath(name)
    if path.suffix == ".pot":
        target = f"{LANG}.po" if path.parent.name == "po" else f"{LANG}/LC_MESSAGES/{path.stem}.po"
        yield _Found(name, str(path.parent / target), frozenset())
    elif path.parent.name == "values" and path.suffix == ".xml" and _is_for_translation(folder / name):
        yield _Found(name, str(path.parent.with_name(f"values-{LANG}") / path.name), frozenset())
    elif path.suffix == ".xcstrings":
        tags = map(
            language_in, re.findall(r'"([\w-]+)"\s*:\s*\{\s*"(?:stringUnit|variations)"', read_text(folder / name))
        )
        yield _Found(name, name, frozenset(tag for tag in tags if tag and tag != source and locale_of(tag)))


def _merged(found: Sequence[_Found]) -> list[_Found]:
    """All the files of a language's folder become a glob, so that new ones are found too."""
    alike: dict[tuple[str, str], list[_Found]] = defaultdict(list)
    for one in found:
        source, target = PurePosixPath(one.source), PurePosixPath(one.target)
        has_folder = source.name == target.name and _spells_a_language(source.parent) and source.suffix != ".xml"
        wide = (str(path.with_name(f"*{path.suffix}")) for path in (source, target))
        alike[(next(wide), next(wide)) if has_folder else one[:2]].append(one)
    merged = (
        _Found(*paths, frozenset().union(*(one.languages for one in own))) if len(own) > 1 else own[0]
        for paths, own in alike.items()
    )
    return sorted(merged, key=lambda one: one.source)


def _spells_a_language(folder: PurePosixPath) -> bool:
    return any(_readings(f"{folder}/"))
