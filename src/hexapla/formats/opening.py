"""Opening a corpus in any format."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack

from hexapla.core.arguments import checked
from hexapla.core.errors import InputError
from hexapla.core.files import Location
from hexapla.core.languages import LanguagePair, as_pair
from hexapla.core.segment import Segment
from hexapla.formats import folder
from hexapla.formats.columns import open_table
from hexapla.formats.corpus import Corpus, references_among
from hexapla.formats.judgments.attach import with_labels
from hexapla.formats.lines import STANDARD_STREAM, LineFile, check_counts, suffix_of
from hexapla.formats.nbest import is_nbest, open_nbest
from hexapla.formats.tables import is_table
from hexapla.formats.tables.table import NoHeaderError

Locations = Location | Sequence[Location]


class _Options(TypedDict, total=False):
    source: Location | None
    references: Locations | None
    engines: Collection[str] | None
    encoding: str
    judgments: Locations | None
    scores: Locations | None
    language: LanguagePair | str | None


@checked
def open_corpus(
    paths: Locations,
    *,
    source: Location | None = None,
    references: Locations | None = None,
    engines: Collection[str] | str | None = None,
    encoding: str = "utf-8",
    judgments: Locations | None = None,
    scores: Locations | None = None,
    language: LanguagePair | str | None = None,
    labels: bool = True,
) -> Corpus:
    """Open a folder, a table, a WMT XML file, an n-best list, or engines' files with their `source`.

    Every file is checked here, so a fault shows before any output. `engines` narrows the corpus to those named.
    `judgments` and `scores` add to a folder's own. With `labels=False`, its references, judgments and error spans
    stay unread.
    """
    files, given, judged, scored = (_paths(some or ()) for some in (paths, references, judgments, scores))
    wanted = [engines] if isinstance(engines, str) else engines
    source = None if source is None else Path(source)
    if absent := [path for path in files if path != STANDARD_STREAM and not path.exists()]:
        raise InputError(f"{absent[0]}: no such file or folder; check the path")
    if len(files) == 1 and files[0].is_dir():
        corpus = _open_folder(files[0], source, given, wanted, encoding, labels)
        judged = _distinct([*(folder.judgments_in(files[0]) if labels else ()), *judged])
        scored = _distinct([*folder.scores_in(files[0]), *scored])
    elif len(files) == 1 and (whole := _open_file(files[0], source is not None, wanted, encoding)) is not None:
        corpus = _with_line_files(whole, source, given, encoding)
    else:
        corpus = _open_loose(files, source, given, wanted, encoding)
    if not corpus.length:
        raise InputError(f"{corpus.name}: holds no segments; give a corpus with at least one")
    return with_labels(replace(corpus, language=as_pair(language) or corpus.language), judged, scored, encoding)


def read_corpus(paths: Locations, **options: Unpack[_Options]) -> list[Segment]:
    """All the segments of what `open_corpus` opens."""
    return list(open_corpus(paths, **options))


def _paths(locations: Locations) -> list[Path]:
    return [Path(locations)] if isinstance(locations, str | PathLike) else list(map(Path, locations))


def _distinct(paths: list[Path]) -> list[Path]:
    return list({path.resolve(): path for path in paths}.values())


def _open_folder(
    path: Path,
    source: Path | None,
    references: list[Path],
    engines: Collection[str] | None,
    encoding: str,
    labels: bool,
) -> Corpus:
    own = folder.references_in(path)
    references = references or (own if labels else [])
    outputs = folder.engines_in_folder(path)
    corpus = folder.open_line_files(str(path), source or folder.source_in(path), outputs, references, engines, encoding)
    return replace(corpus, files=(*corpus.files, *own, *folder.judgments_in(path)))


def _open_loose(
    paths: list[Path], source: Path | None, references: list[Path], engines: Collection[str] | None, encoding: str
) -> Corpus:
    if wholes := [path for path in paths if path.is_dir() or is_table(path) or suffix_of(path) == ".xml"]:
        raise InputError(f"{wholes[0]} is a corpus by itself; give one corpus, or a text file for each engine")
    if source is None:
        raise InputError("Engines' files need the text that they translate; add --source FILE")
    outputs = folder.loose_engines(paths, [source, *references])
    return folder.open_line_files(str(source), source, outputs, references, engines, encoding)


def _open_file(path: Path, source_given: bool, engines: Collection[str] | None, encoding: str) -> Corpus | None:
    """The corpus that one file holds, or None if the file is one engine's lines."""
    if suffix_of(path) == ".xml":
        from hexapla.formats.wmt import open_wmt

        return open_wmt(path, engines)
    if not is_table(path) and path.is_file() and is_nbest(path, encoding):
        if engines:
            raise InputError(f"{path}: an n-best list has no engines; leave out --engines")
        return open_nbest(path, encoding, source_given)
    if is_table(path):
        return open_table(path, engines, encoding)
    try:  # Excel saves tab-separated tables as .txt
        return None if source_given else open_table(path, engines, encoding)
    except NoHeaderError:
        return None


def _with_line_files(corpus: Corpus, source: Path | None, references: list[Path], encoding: str) -> Corpus:
    """Put the source and references that were given beside a file in the place of its own."""
    paths = [*filter(None, [source]), *references]
    files = [LineFile(path, encoding) for path in paths]
    check_counts([(corpus.name, len(corpus)), *zip(paths, map(len, files), strict=True)])

    def segments() -> Iterator[Segment]:
        for segment, *lines in zip(corpus, *files, strict=True):
            sourced = segment._replace(source=lines.pop(0)) if source else segment
            yield sourced._replace(references=references_among(lines)) if lines else sourced

    return replace(corpus, segments=segments, files=(*corpus.files, *paths)) if paths else corpus
