"""hexapla translate and hexapla engines"""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

import hexapla
from hexapla.cli import options
from hexapla.cli.options import live
from hexapla.cli.options.paths import Output, protected_config
from hexapla.core.console import aligned, log
from hexapla.core.errors import InputError

if TYPE_CHECKING:
    from hexapla.engines.engine import Formality

_FAILURES_SHOWN = 20

GLOSSARY = options.file("--glossary", help="Terms to keep to, as TBX or a table.")


@options.command()
@options.argument("file")
@options.language
@live.config
@options.model()
# Which of those two it may really replace depends on their formats, which `FileJob` knows.
@options.output(type=Output("document", may_replace=["file", "memory"]), help="Where to write the file.")
@options.fuse
@options.budget
@options.engines
@options.explain
@options.files("--memory", help="Take exact matches from this memory; may be repeated.")
@GLOSSARY
@options.prefer
@click.option(
    "--max-risk",
    type=float,
    metavar="P",
    help="Mark for review only the units whose risk of a major error is above this probability, such as 0.1.",
)
@live.no_judges
@live.no_repair
@click.option(
    "--formality",
    type=click.Choice(["default", "more", "less", "prefer_more", "prefer_less"]),
    metavar="LEVEL",
    default="default",
    help="more or less asks only the engines that take it; prefer_more or prefer_less asks the others too.",
)
@click.option("--context", default="", help="What the file is about, for the engines that take it.")
@options.flag("--alternatives", help="Add the runners-up to XLIFF.")
@live.call_options
@options.encoding
def translate(
    file: Path,
    lang: str | None,
    config: Path | None,
    model: Path | None,
    output: Path | None,
    fuse: bool,
    budget: hexapla.Budget | None,
    engines: Sequence[str],
    explain: Path | None,
    memory: Sequence[Path],
    glossary: Path | None,
    prefer: str | None,
    max_risk: float | None,
    no_judges: bool,
    no_repair: bool,
    formality: Formality,
    context: str,
    alternatives: bool,
    calls: live.Calls,
    encoding: str,
) -> None:
    """Translate a file through the live engines.

    FILE is XLIFF, PO or TMX; an app's JSON, ARB, YAML, Android, Apple, Java, Fluent or RESX strings; Markdown, HTML,
    SRT, WebVTT or DOCX; a table or plain text. - reads a pipe. Existing translations and locked units stay as they
    are; `sync` also follows changes to their sources. The exit status is 1 if a unit is left untranslated.
    """
    if prefer and engines and prefer not in engines:
        raise InputError(f"--prefer {prefer} is not among --engines {','.join(engines)}; add it, or prefer one of them")
    settings = protected_config(hexapla.load_config(config), config)
    trained = hexapla.load_model(model) if model else None
    language = lang or (trained.language if trained else None)
    job = hexapla.FileJob(file, output, language, memories=memory, context=context, encoding=encoding)
    terms = hexapla.read_glossary(glossary, job.pair, encoding) if glossary else None
    given = hexapla.Options(trained, budget, fuse, formality, terms, engines=engines, prefer=prefer, max_risk=max_risk)
    how = settings.options(job.pair, replace(given, judges=not no_judges, repair=not no_repair), encoding)
    with calls.translator(settings) as translator:
        calls.approve(translator, job.items, job.pair, how)
        report = job.run(translator, how, alternatives=alternatives)
        if explain:
            report.explain(explain)
        capped = live.report_calls(translator)
    _tell(file, report)
    if how.max_risk is not None:
        _tell_of_review(report, how.max_risk)
    if report.failures or capped:
        sys.exit(1)


def tell_of_failures(file: Path, failures: Sequence[hexapla.Failure], outcome: str) -> None:
    for failure in failures[:_FAILURES_SHOWN]:
        log.warning(f"{file}, {failure.place}: {outcome}: {failure.reason}.")
    if len(failures) > _FAILURES_SHOWN:
        log.warning(f"... and {len(failures) - _FAILURES_SHOWN:,} more.")


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {label}" for label, count in counts.items() if count)


def _tell(file: Path, report: hexapla.FileReport) -> None:
    tell_of_failures(file, report.failures, "not translated")
    counts = {
        "from memory": report.from_memory,
        "with no words to translate": report.copied,
        "already translated": report.kept,
        "locked": report.locked,
        "left untranslated": len(report.failures),
    }
    rest = counted(counts)
    log.info(f"{file}: {report.translated:,} translated{rest and f', {rest}'}.")
    if report.flags:
        flagged = ", ".join(f"{flag} {count:,}" for flag, count in report.flags.most_common())
        log.warning(f"Flagged translations: {flagged}. --explain shows which.")
    for one in report.inconsistencies:
        log.warning(f"Inconsistent: {one}.")


def _tell_of_review(report: hexapla.FileReport, max_risk: float) -> None:
    log.info(f"{report.unmarked:,} of {report.translated:,} left unmarked, with a risk of at most {max_risk:g}.")
    if report.unknown_risk:
        log.warning(
            f"Cannot tell the risk of {report.unknown_risk:,}: they had one candidate and no judge. "
            "Ask a second engine, or add a judge to the configuration."
        )


@options.command()
@live.config
@options.language
def engines(config: Path | None, lang: str | None) -> None:
    """Try each engine in hexapla.toml on two words, and say what is wrong."""

    findings = hexapla.check_engines(hexapla.load_config(config), lang)
    rows = ((name, str(pair), "ok" if works else "FAILED", message) for name, pair, works, message in findings)
    print(*aligned(rows, flush_left=True), sep="\n")
    if not all(finding.works for finding in findings):
        sys.exit(1)
