"""Corpora of line files: a folder, or loose files."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.limits import check_candidates
from hexapla.core.segment import Segment
from hexapla.formats.corpus import Corpus, narrowed, references_among
from hexapla.formats.lines import LineFile, check_counts, suffix_of
from hexapla.formats.tables import is_table

_LAYOUT = "a corpus folder holds source.txt, engines/NAME.txt and, optionally, reference.txt"


def source_in(folder: Path) -> Path:
    found = _matching(folder, "source")
    if len(found) != 1:
        raise InputError(f"{folder}: {'more than one' if found else 'no'} source.txt; {_LAYOUT}")
    return found[0]


def references_in(folder: Path) -> list[Path]:
    return _matching(folder, r"reference\d*")


def judgments_in(folder: Path) -> list[Path]:
    """Ratings, then error spans."""
    return [path for stem in ("human", "errors") for path in _matching(folder, stem, "tsv|csv|xlsx|jsonl")]


def scores_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("scores/*")) if is_table(path) and not path.name.startswith(".")]


def engines_in_folder(folder: Path) -> dict[str, Path]:
    visible = [path for path in sorted(folder.glob("engines/*")) if not path.name.startswith(".")]
    files = [path for path in visible if suffix_of(path) == ".txt"]
    if not files:
        raise InputError(f"{folder}: no engine's output; {_LAYOUT}. Or name each file, with --source")
    if others := [path.name for path in visible if path not in files]:
        log.warning("%s: left out %s, since an engine's file is named NAME.txt", folder / "engines", ", ".join(others))
    return name_files(files)


def loose_engines(paths: Sequence[Path], others: Collection[Path]) -> dict[str, Path]:
    """The engine files among `paths`. A pattern such as *.txt also catches the source and the references."""
    taken = {path.resolve() for path in others}
    if caught := [path for path in paths if path.resolve() in taken]:
        log.warning("Not taken as engines, being the source or a reference: %s", ", ".join(map(str, caught)))
    if len(caught) == len(paths):
        raise InputError("No engine's output is left; name a file for each engine")
    return name_files([path for path in paths if path not in caught])


def name_files(paths: Sequence[Path]) -> dict[str, Path]:
    """Each file by its name without the suffix or, where those repeat, by as much more as tells them apart."""
    unique = list(dict.fromkeys(paths))
    unpacked = [Path(re.sub(r"(?i)\.gz$", "", path.name)) for path in unique]
    namings = ([name.stem for name in unpacked], [name.name for name in unpacked], [p.parent.name for p in unique])
    names = next((names for names in namings if len(set(names) - {""}) == len(unique)), list(map(str, unique)))
    return dict(zip(names, unique, strict=True))


def open_line_files(
    name: str,
    source: Path,
    outputs: Mapping[str, Path],
    references: Sequence[Path],
    engines: Collection[str] | None,
    encoding: str,
) -> Corpus:
    names = tuple(narrowed(name, outputs, engines))
    check_candidates(name, len(names))
    files = [LineFile(path, encoding) for path in (source, *(outputs[engine] for engine in names), *references)]
    length = check_counts((file.path, len(file)) for file in files)
    split = len(names) + 1

    def segments() -> Iterator[Segment]:
        count = 0
        for row in zip(*files, strict=False):
            count += 1
            yield Segment(row[0], row[1:split], names, references_among(row[split:]))
        if count != length:
            raise InputError(f"{name}: a file changed while it was being read; run again once it is complete")

    return Corpus(name, names, length, segments, (source, *outputs.values(), *references))


def _matching(folder: Path, stem: str, suffixes: str = "txt") -> list[Path]:
    found = [path for path in folder.iterdir() if re.fullmatch(rf"(?i){stem}\.({suffixes})(\.gz)?", path.name)]
    return sorted(found, key=lambda path: (len(path.name.split(".")[0]), path.name))
