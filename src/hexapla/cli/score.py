"""hexapla score"""

from __future__ import annotations

import json
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import click

import hexapla
from hexapla.cli import options
from hexapla.core.console import aligned, log
from hexapla.core.errors import InputError

Results = Mapping[str, Mapping[str, "hexapla.Score"]]


@options.command()
@options.argument("outputs", nargs=-1, metavar="[OUTPUT]...")
@options.references
@options.metrics(help="Of bleu, chrf, chrf++, ter, per, nist, meteor.  [default: bleu,chrf]")
@options.language
@options.flag("--segments", help="Score each segment, a line for each.")
@options.flag("--intervals", help="Add 95% intervals.")
@options.flag("--paired", help="Test each output against the first.")
@click.option(
    "--resamples", type=click.IntRange(1, 100_000), default=1000, metavar="N", help="For intervals and tests."
)
@click.option("--seed", type=click.IntRange(0), default=12345, metavar="N", help="For intervals and tests.")
@options.named("--tokeniser", "--tokenize", help="13a, intl, zh, char or none, for all but chrF.")
@click.option("--lowercase/--cased", default=None, help="Ignore or heed case, whatever each metric's custom.")
@options.flag("--json", "as_json", help="Print JSON; with --segments, JSON Lines.")
@options.encoding
def score(
    outputs: Sequence[Path],
    references: Sequence[Path],
    metrics: Sequence[str],
    lang: str | None,
    segments: bool,
    intervals: bool,
    paired: bool,
    resamples: int,
    seed: int,
    tokeniser: str | None,
    lowercase: bool | None,
    as_json: bool,
    encoding: str,
) -> None:
    """Score translations against references.

    With - or no OUTPUT, the translations come from standard input.
    """
    from hexapla.formats.lines import write_lines
    from hexapla.metrics.scoring import DEFAULT_METRICS

    if segments and (intervals or paired):
        raise InputError("Intervals and tests are for whole files; leave out --segments to get them")
    if paired and len(outputs) < 2:
        raise InputError("--paired tests outputs against the first; give at least two")
    systems, wanted = _open(outputs, references, encoding)
    scorer = hexapla.Scorer(wanted, metrics or DEFAULT_METRICS, lang, tokeniser=tokeniser, lowercase=lowercase)
    if segments:
        write_lines(_segment_lines(scorer, systems, as_json))
        return
    baseline = next(iter(systems)) if paired else None
    results = scorer.compare(systems, intervals=intervals, baseline=baseline, resamples=resamples, seed=seed)
    for note in dict.fromkeys(found.note for scores in results.values() for found in scores.values() if found.note):
        log.warning("Note: %s.", note)
    write_lines([_json(results)] if as_json else _table(results))


def _open(
    outputs: Sequence[Path], references: Sequence[Path], encoding: str
) -> tuple[dict[str, Collection[str]], dict[str, Collection[str]]]:
    from hexapla.formats.lines import STANDARD_STREAM, LineFile, check_counts

    if not references:
        raise InputError("There is nothing to score against; name a reference with -r FILE")
    if not outputs and (sys.stdin.isatty() or STANDARD_STREAM in references):
        raise InputError("There is nothing to score; name a file of translations, or pipe one in")
    outputs = outputs or [STANDARD_STREAM]
    files = {path: LineFile(path, encoding) for path in dict.fromkeys([*references, *outputs])}
    if not check_counts(("standard input" if path == STANDARD_STREAM else path, len(files[path])) for path in files):
        raise InputError(f"{outputs[0]} and {references[0]} are empty; each needs one line for each segment")
    systems: dict[str, Collection[str]] = {}
    for number, path in enumerate(outputs, 1):
        name = str(path).encode(errors="replace").decode().replace("\n", " ")
        systems[f"{name} ({number})" if name in systems else name] = files[path]
    return systems, {str(number): files[path] for number, path in enumerate(references, 1)}


def _segment_lines(scorer: hexapla.Scorer, systems: Mapping[str, Collection[str]], as_json: bool) -> Iterator[str]:
    for name, metric in scorer.metrics.items():
        log.info("%s: %s", name, metric.signature)
    if not as_json:
        log.info("Columns: %s", ", ".join(f"{name} of {system}" for system in systems for name in scorer.metrics))
    for row in scorer.segment_scores(systems):
        values = (f"{value:.4f}" for scores in row.values() for value in scores.values())
        yield json.dumps(row) if as_json else "\t".join(values)


def _json(results: Results) -> str:
    def fields(found: hexapla.Score) -> dict[str, object]:
        plain = {**found._asdict(), "difference": found.difference and found.difference._asdict()}
        return {key: value for key, value in plain.items() if value is not None}

    return json.dumps({system: {name: fields(row[name]) for name in row} for system, row in results.items()})


def _table(results: Results) -> Iterator[str]:
    from hexapla.metrics.registry import label_of

    first = next(iter(results.values()))
    rows = [["", *map(label_of, first)], *([system, *map(_cell, row.values())] for system, row in results.items())]
    yield from aligned(rows, flush_left=True)
    yield ""
    for name, found in first.items():
        yield f"{label_of(name)}: {found.signature}"


def _cell(found: hexapla.Score) -> str:
    cell = f"{found.score:.2f}"
    if found.interval:
        cell += " [{:.2f}, {:.2f}]".format(*found.interval)
    if found.difference:
        cell += f" {found.difference.value:+.2f} p={found.difference.p:.3g}"
    return cell
