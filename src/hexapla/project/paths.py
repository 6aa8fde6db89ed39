"""From a project's globs to its files, none of which may lie outside it or be written over a source."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, NoReturn

from hexapla.core.errors import InputError
from hexapla.formats.lines import suffix_of
from hexapla.localisation.registry import MONOLINGUAL
from hexapla.project.settings import LANG, FileSettings, Project
from hexapla.project.spelling import spellings

_WILDCARD = re.compile(r"(\*\*/|\*)")
_MATCHES = {"**/": r"((?:[^/]+/)*)", "*": r"([^/]*)"}


class ProjectFile(NamedTuple):
    name: str  # in the lock: its translations' path, with {lang}
    source: Path
    targets: dict[str, Path]  # by language
    settings: FileSettings


def files_of(project: Project) -> list[ProjectFile]:
    files = [file for settings in project.files for file in _expanded(project, settings)]
    _check_targets(project, files)
    return files


def translations_named(project: Project, name: str, language: str) -> Iterator[Path]:
    """The files that a name in the lock stands for, though the project may no longer list them."""
    paths = (project.folder / name.replace(LANG, code) for code in spellings(name, language, language))
    return (path for path in paths if _is_inside(_real(path), _real(project.folder)) and path.is_file())


def _expanded(project: Project, settings: FileSettings) -> Iterator[ProjectFile]:
    source, target = (_pattern(project, one) for one in (settings.source, settings.target))
    if _WILDCARD.findall(source) != _WILDCARD.findall(target):
        _refuse(project, f"{target} needs the wildcards of {source}, in the same order")
    if _is_multilingual(Path(source)):
        if source != target or LANG in target:
            _refuse(project, f"{source} holds all its languages; give that path as its target too")
    elif LANG not in target:
        _refuse(project, f"{target} needs {LANG} where the language goes")
    options = {tag: _options(target, tag, written, settings) for tag, written in project.targets.items()}
    # A glob such as docs/**/*.md also matches its own translations.
    own = [target.replace(LANG, code) for codes in options.values() for code in codes if LANG in target]
    skipped = [*(_pattern(project, one) for one in settings.exclude), *(own if "*" in source else ())]
    if not (matches := list(_matches(project, source.replace(LANG, project.source), skipped))):
        _refuse(project, f"no file matches {source}; paths start from the folder of {project.file.name}")
    exists = cache(lambda path: (project.folder / path).exists())
    for match in matches:
        name = _filled(target, match)
        start = name[:end] if (end := name.find("/", name.find(LANG))) > 0 else name  # up to the language's folder
        used = {
            tag: next((code for code in codes if exists(start.replace(LANG, code))), codes[0])
            for tag, codes in options.items()
        }
        targets = {tag: project.folder / name.replace(LANG, code) for tag, code in used.items()}
        yield ProjectFile(name, project.folder / match[0], targets, settings)


def _is_multilingual(path: Path) -> bool:
    """By the name alone, since it may be a glob."""
    return any(kind.load().multilingual for kind in MONOLINGUAL.values() if suffix_of(path) in kind.suffixes)


def _options(target: str, tag: str, written: str, settings: FileSettings) -> list[str]:
    own = settings.codes.get(written) or settings.codes.get(tag)
    return [own] if own else spellings(target, tag, written)


def _pattern(project: Project, text: str) -> str:
    path = Path(text.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.parts or not text.isprintable():
        _refuse(project, f"{text!r} is not inside the project; write a path from the folder of {project.file.name}")
    if re.search(r"[^/]\*\*|\*\*(?!/)", path.as_posix()):
        _refuse(project, f"in {text}, ** stands for folders; write it like docs/**/*.md")
    return path.as_posix()


def _regex(pattern: str) -> str:
    return "".join(_MATCHES.get(part) or re.escape(part) for part in _WILDCARD.split(pattern))


def _matches(project: Project, pattern: str, skipped: list[str]) -> Iterator[re.Match[str]]:
    """Only * and ** are special, since frameworks name folders like [id]. As in a shell, they pass hidden names by."""
    wanted, unwanted = re.compile(_regex(pattern)), re.compile("|".join(map(_regex, skipped)))
    for path in sorted(project.folder.glob(re.sub(r"[\[?]", r"[\g<0>]", pattern))):
        name = path.relative_to(project.folder).as_posix()
        if (match := wanted.fullmatch(name)) and not unwanted.fullmatch(name) and path.is_file():
            hidden = (part for part in name.split("/") if part.startswith(".") or part == "node_modules")
            if set(hidden) <= set(pattern.split("/")):
                yield match


def _filled(target: str, match: re.Match[str]) -> str:
    parts = iter(match.groups())
    return _WILDCARD.sub(lambda _: next(parts), target)


def _check_targets(project: Project, files: list[ProjectFile]) -> None:
    """By real paths, so that a link hides nothing, and in any letter case, as macOS and Windows see them."""
    folder = _real(project.folder)
    inputs = project.file, project.lock, *project.memories, *(file.source for file in files)
    taken = {_real(path).casefold(): f"would replace {path}" for path in inputs}
    if not _is_inside(_real(project.lock), folder):
        _refuse(project, f"{project.lock} leads out of the project's folder; remove the link")
    for file in files:
        for language, path in file.targets.items():
            if not _is_inside(real := _real(path), folder):
                _refuse(project, f"{path} leads out of the project's own files, where nothing is written")
            if (clash := taken.get(real.casefold())) and LANG in file.name:
                _refuse(project, f"the {language} translation {path} {clash}; change its target, or use exclude")
            taken[real.casefold()] = f"would also be the {language} translation of {file.source}"
    if len({file.name for file in files}) < len(files):
        _refuse(project, "two of its tables name the same file; name it once")


def _real(path: Path) -> str:
    return os.path.realpath(path)


def _is_inside(path: str, folder: str) -> bool:
    start = folder.rstrip(os.sep) + os.sep
    return path.startswith(start) and ".git" not in Path(path[len(start) :].lower()).parts


def _refuse(project: Project, problem: str) -> NoReturn:
    raise InputError(f"{project.file}: [[project.files]]: {problem}")
