"""Writing what was chosen: lines, or the corpus as a table with the choices added, and the reasons."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, BinaryIO

from hexapla.core.arguments import checked
from hexapla.core.errors import InputError
from hexapla.core.files import STANDARD_STREAM, Location, check_writable, is_stream
from hexapla.core.segment import Choice, Segment, engines_in, numbered
from hexapla.formats.columns import ESTIMATE_COLUMNS, result_columns
from hexapla.formats.corpus import Corpus, checked_corpus
from hexapla.formats.lines import JSON_LINES, check_name, line_break_error, open_output, suffix_of, write_lines
from hexapla.formats.tables import is_table, write_table
from hexapla.formats.tables.json_lines import json_line
from hexapla.formats.tables.table import Row, Table, plain_name


@checked
def write_choices(
    corpus: Corpus | Sequence[Segment],
    choices: Iterable[Choice],
    output: Location | None = None,
    explain: Location | None = None,
) -> None:
    """Write a table if `output` is named like one, else lines: to standard output if there is no `output`."""
    output, explain = Path(output) if output else None, Path(explain) if explain else None
    corpus = _as_corpus(corpus)
    check_outputs([output, explain], corpus.files)
    check_name(output or STANDARD_STREAM, "table")
    check_name(explain or STANDARD_STREAM, "json")
    choices = _one_for_each(corpus, choices)
    with ExitStack() as files:
        if explain:
            choices = _explained(choices, files.enter_context(open_output(explain)))
        if output and is_table(output):
            _write_table(corpus, choices, output)
        elif corpus.line_break:
            raise line_break_error(corpus.line_break)
        else:
            write_lines((choice.text for choice in choices), output)


@checked
def write_estimates(
    corpus: Corpus | Sequence[Segment], choices: Iterable[Choice], output: Location | None = None
) -> None:
    """Write what `check` found as JSON Lines. A table, if `output` is named like one, also has the texts."""
    output, corpus = Path(output) if output else None, _as_corpus(corpus)
    check_outputs([output], corpus.files)
    choices = numbered(_one_for_each(corpus, choices))
    if _is_sheet(output):
        both = zip(choices, corpus, strict=True)
        write_records((finding(choice) | wording(segment.source, choice) for choice, segment in both), output)
    else:
        write_records(map(finding, choices), output)


def write_records(records: Iterable[Mapping[str, object]], path: Path | None) -> None:
    """Records with the same fields, as JSON Lines; or as a table, if `path` is named like one."""
    check_name(path or STANDARD_STREAM, "table")
    if path and _is_sheet(path):
        rest = iter(records)
        first = next(rest, {})
        write_table(path, list(first), map(_cells, chain([first], rest)))
    else:
        with open_output(path) as stream:
            stream.writelines(map(json_line, records))


def _is_sheet(path: Path | None) -> bool:
    return bool(path and is_table(path) and suffix_of(path) not in JSON_LINES)


def _cells(record: Mapping[str, object]) -> Row:
    separators = {"flags": " ", "words": " | "}
    return [
        separators[name].join(cell) if name in separators and isinstance(cell, list) else cell
        for name, cell in record.items()
    ]


def _as_corpus(corpus: Corpus | Sequence[Segment]) -> Corpus:
    return corpus if isinstance(corpus, Corpus) else checked_corpus(None, engines_in(corpus), corpus)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input or another output."""
    taken = {_identity(path, 0) for path in inputs if path}
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"{path}: cannot be written, since it is a folder; name a file")
        if not is_stream(path):
            check_writable(path)
        if (identity := _identity(path, 1)) and identity in taken:
            name = "Standard output" if path == STANDARD_STREAM else path
            raise InputError(f"{name}: this command already reads or writes that file; choose another name")
        taken.add(identity)


def _identity(path: Path, descriptor: int) -> object:
    """The same for all names of one file, also where a shell opened it for `-`. None for a pipe or device."""
    try:
        status = os.fstat(descriptor) if path == STANDARD_STREAM else path.stat()
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _one_for_each(corpus: Corpus, choices: Iterable[Choice]) -> Iterator[Choice]:
    """Too many or too few would shift the translations against their sources."""
    for at, choice in zip_longest(range(len(corpus)), choices):
        if at is None or choice is None:
            raise InputError(
                f"There must be a choice for each of the {len(corpus):,} segments; combine those same ones"
            )
        yield choice


def _explained(choices: Iterable[Choice], stream: BinaryIO) -> Iterator[Choice]:
    for choice in numbered(choices):
        stream.write(explanation(choice))
        yield choice


def _write_table(corpus: Corpus, choices: Iterable[Choice], path: Path) -> None:
    header, rows = (corpus.table.header, corpus.table.rows) if corpus.table else as_table(corpus, corpus.engines)
    added = result_columns(corpus.table or Table(tuple(header), (), ()))
    kept = [at for at, name in enumerate(header) if plain_name(name) not in map(plain_name, added)]
    results = (
        (choice.text, choice.engine or "", " ".join(choice.flags), *estimate_of(choice).values()) for choice in choices
    )
    joined = ((*[row[at] for at in kept], *result) for row, result in zip(rows, results, strict=True))
    write_table(path, [*(header[at] for at in kept), *added], joined, like=corpus.table)


def as_table(corpus: Iterable[Segment], engines: Sequence[str]) -> tuple[Sequence[str], Iterable[Row]]:
    """The header and rows that read back as the same segments. They are gone through twice."""
    depth = max((len(segment.references) for segment in corpus), default=0)
    references = ["reference", *(f"reference{number}" for number in range(2, depth + 1))][:depth]

    def row_of(segment: Segment) -> Row:
        texts = dict(zip(segment.engines, segment.texts, strict=True))
        gaps = [None] * (depth - len(segment.references))
        return segment.source, *segment.references, *gaps, *map(texts.get, engines)

    return ["source", *references, *engines], map(row_of, corpus)


def estimate_of(choice: Choice) -> dict[str, Any]:
    """The quality, risk and doubtful spans, as every output gives them."""
    quality = None if choice.quality is None else round(float(choice.quality), 2)
    risk = None if choice.risk is None else round(float(choice.risk), 4)
    return dict(zip(ESTIMATE_COLUMNS, (quality, risk, choice.errors), strict=True))


def finding(choice: Choice) -> dict[str, object]:
    """A line of `check`."""
    return {"segment": choice.segment, **estimate_of(choice), "flags": list(choice.flags)}


def wording(source: str, choice: Choice) -> dict[str, object]:
    """What a reviewer needs beside a finding."""
    return {"source": source, "text": choice.text, "words": doubtful_words(choice)}


def doubtful_words(choice: Choice) -> list[str]:
    return [choice.text[start:end] for start, end in choice.errors if start < end]


def explanation(choice: Choice, **more: object) -> bytes:
    """A line of `--explain`."""
    fields = {name: getattr(choice, name) for name in ("segment", "engine", "candidate", "consulted")}
    fields |= {"scores": [round(float(score), 4) for score in choice.scores], "flags": choice.flags}
    fields |= {name: [part._asdict() for part in getattr(choice, name)] for name in ("rejected", "spans")}
    return json_line(fields | estimate_of(choice) | more)
