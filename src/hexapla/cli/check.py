"""hexapla check"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import click

import hexapla
from hexapla.cli import options
from hexapla.cli.options import live
from hexapla.cli.options.corpus import HELP, SCORES, CorpusOptions, corpus_options
from hexapla.cli.options.paths import protected_config
from hexapla.cli.translate import GLOSSARY, counted, tell_of_failures
from hexapla.core.console import log, progress
from hexapla.core.errors import InputError


@options.command(epilog=f"{HELP} Or it is an XLIFF, PO or TMX file; with --config, also a table with a target column.")
@options.named("--engine", help="Whose text to check, where the corpus has several engines.")
@options.model()
@options.output(help="Write JSON Lines, or a table if FILE is named like one.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is at this address.")
@live.config
@GLOSSARY
@live.no_judges
@live.call_options
@corpus_options(SCORES, options.language)
def check(
    corpus: CorpusOptions,
    engine: str | None,
    model: Path | None,
    output: Path | None,
    scheduler: str | None,
    config: Path | None,
    glossary: Path | None,
    no_judges: bool,
    calls: live.Calls,
) -> None:
    """Estimate each translation's quality, its risk of a major error, and its doubtful words.

    In a corpus, the other engines' texts are the second opinions. For a translated file, the live engines give them.
    """
    trained = hexapla.load_model(model) if model else None
    if config or corpus.memories:
        if engine or scheduler or corpus.source or corpus.scores or len(corpus.paths) > 1:
            raise InputError("Check one translated file at a time, without --engine, --source, --scores or --scheduler")
        given = hexapla.Options(trained, engines=corpus.engines, judges=not no_judges)
        _check_file(corpus, given, output, config, glossary, calls)
    elif no_judges or calls != live.Calls():
        raise InputError("--no-judges, --max-cost, --dry-run and --no-cache are for live engines; a corpus calls none")
    else:
        _check_corpus(corpus, engine, trained, output, glossary, scheduler)


def _check_corpus(
    corpus: CorpusOptions,
    engine: str | None,
    model: hexapla.Model | None,
    output: Path | None,
    glossary: Path | None,
    scheduler: str | None,
) -> None:
    stored = corpus.open(labels=False)
    engine, pair = _checked_engine(stored, engine), stored.language or (model.language if model else None)
    if glossary and not pair:
        raise InputError("--glossary needs the language pair; add --lang, such as --lang en-de")
    guards = [hexapla.read_glossary(glossary, pair, corpus.encoding)] if glossary and pair else []
    choices = hexapla.check(stored, engine, model, language=stored.language, guards=guards, scheduler=scheduler)
    tally = _Tally()
    hexapla.write_estimates(stored, tally.counting(progress(choices, "Checking", len(stored), "segment")), output)
    tally.tell("segment", "Add other engines' translations to the corpus, or a judge's scores with --scores.")


def _checked_engine(corpus: hexapla.Corpus, engine: str | None) -> str:
    from hexapla.formats.corpus import narrowed

    if not corpus.engines:
        raise InputError(f"{corpus.name}: an n-best list has no engine to check; `combine --explain` has the estimates")
    if engine is None and len(corpus.engines) > 1:
        raise InputError(f"Say whose text to check with --engine; choose from {', '.join(corpus.engines)}")
    return narrowed(corpus.name, corpus.engines, None if engine is None else [engine])[0]


def _check_file(
    named: CorpusOptions,
    given: hexapla.Options,
    output: Path | None,
    config: Path | None,
    glossary: Path | None,
    calls: live.Calls,
) -> None:
    [file], settings = named.paths, protected_config(hexapla.load_config(config), config)
    language = named.lang or (given.model.language if given.model else None)
    job = hexapla.FileCheck(file, language, encoding=named.encoding)
    terms = hexapla.read_glossary(glossary, job.pair, named.encoding) if glossary else None
    how = settings.options(job.pair, replace(given, glossary=terms), named.encoding)
    with calls.translator(settings) as translator:
        calls.approve(translator, job.items, job.pair, job.asking(how), job.to_judge)
        report = job.run(translator, how)
        report.write(output)
        capped = live.report_calls(translator)
    tell_of_failures(file, report.failures, "not checked")
    tally = _Tally()
    for finding in report.findings:
        tally.add(finding.choice)
    skipped = counted({"untranslated": report.untranslated, "locked": report.locked, "failed": len(report.failures)})
    tally.tell("translation", "`hexapla engines` says why no engine answered; a judge would also help.", skipped)
    if report.failures or capped:
        sys.exit(1)


@dataclass
class _Tally:
    texts: int = 0
    flagged: int = 0
    unknown: int = 0
    risk: float = 0

    def add(self, choice: hexapla.Choice) -> None:
        self.texts += 1
        self.flagged += bool(choice.flags)
        self.unknown += choice.risk is None
        self.risk += choice.risk or 0

    def counting(self, choices: Iterable[hexapla.Choice]) -> Iterator[hexapla.Choice]:
        for choice in choices:
            self.add(choice)
            yield choice

    def tell(self, noun: str, cure: str, skipped: str = "") -> None:
        texts, known = f"{self.texts:,} {noun}{'s' * (self.texts != 1)}", self.texts - self.unknown
        if self.unknown:
            log.warning(
                f"Cannot tell the quality or risk of {self.unknown:,} of {texts}: "
                f"with one candidate and no judge, there is nothing to go by. {cure}"
            )
        risk = f"mean risk of a major error {self.risk / known:.0%}, " if known else ""
        log.info(f"Checked {texts}: {risk}{self.flagged:,} flagged.{skipped and f' Units left out: {skipped}.'}")
