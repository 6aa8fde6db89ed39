"""The arguments that name a corpus: a stored one, or a file whose candidates --config fetches."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import click

import hexapla
from hexapla.cli import options
from hexapla.cli.options import live
from hexapla.cli.options.paths import protect, protected_config
from hexapla.core.errors import InputError

HELP = "CORPUS is a folder; a TSV, CSV, XLSX, JSON Lines, WMT XML or n-best file; or one file for each engine."

SCORES = options.files("--scores", help="A judge's score for each candidate, higher is better; may be repeated.")
LABELS = (
    options.language,
    options.references,
    options.files("--judgments", help="Human scores, preferences or rankings; may be repeated."),
    SCORES,
)


class CorpusOptions(NamedTuple):
    paths: tuple[Path, ...]
    source: Path | None = None
    engines: tuple[str, ...] = ()
    encoding: str = "utf-8"
    lang: str | None = None
    references: tuple[Path, ...] = ()
    judgments: tuple[Path, ...] = ()
    scores: tuple[Path, ...] = ()

    @property
    def files(self) -> list[Path | None]:
        return [*self.paths, self.source, *self.references, *self.judgments, *self.scores]

    @property
    def memories(self) -> list[Path]:
        from hexapla.formats.lines import PO, TMX, XLIFF, suffix_of

        bilingual = {*PO, *XLIFF, *TMX} - {".xml"}  # which may also be a WMT test set
        return [path for path in self.paths if suffix_of(path) in bilingual]

    def open(self, *, labels: bool = True) -> hexapla.Corpus:
        if memories := self.memories:
            raise InputError(
                f"{memories[0]}: holds no engines' output. To ask live engines, use `hexapla translate`, "
                "or `train` or `evaluate` with --config hexapla.toml"
            )
        named = self._asdict()
        stored = hexapla.open_corpus(named.pop("paths"), language=named.pop("lang"), labels=labels, **named)
        protect(stored.files)
        return stored


def corpus_options(*more: options.Decorator, required: bool = True) -> Callable[[options.Callback], options.Callback]:
    """As the argument `corpus`."""
    shown = "CORPUS..." if required else "[CORPUS]..."
    return options.gathered(
        "corpus",
        CorpusOptions,
        options.argument("paths", nargs=-1, required=required, metavar=shown),
        options.file("--source", "-s", help="The source text, for engines' files or an n-best list."),
        *more,
        options.engines,
        options.encoding,
    )


MEMORY_HELP = (
    f"{HELP} It has references, judgments or a judge's scores. With --config, it is a translation memory or, "
    "given a judge, any file that `hexapla translate` takes."
)
Prices = dict[str, float]  # by engine, for a million source characters
Opened = tuple["hexapla.Corpus", Prices, "hexapla.Translator | None"]
Precheck = Callable[[Prices, "hexapla.LanguagePair"], object]  # it may refuse before a call is paid for


class Fetching(NamedTuple):
    config: Path | None
    sample: int | None
    calls: live.Calls
    judge_sample: int | None = None
    no_judges: bool = False

    def open(
        self, corpus: CorpusOptions, precheck: Precheck, usual: hexapla.LanguagePair | None = None
    ) -> tuple[hexapla.Corpus, Prices]:
        """The corpus as it is stored, or as fetched and with the prices of its engines."""
        with self.opened(corpus, precheck, usual, repair=False) as (found, prices, _):
            return found, prices

    def opened(
        self, corpus: CorpusOptions, precheck: Precheck, usual: hexapla.LanguagePair | None, *, repair: bool
    ) -> AbstractContextManager[Opened]:
        """As `open`, and with the translator if it is to `repair`, which then counts under the same cap."""
        if self.judge_sample and self.no_judges:
            raise InputError("Give --judge-sample or --no-judges, not both")
        if self.config:
            return self._fetch(corpus, precheck, usual, repair)
        if self.sample or self.calls.max_cost is not None or self.calls.dry_run or self.calls.no_cache:
            raise InputError("--sample, --max-cost, --dry-run and --no-cache are for live engines; add --config FILE")
        if self.judge_sample or self.no_judges:
            raise InputError("--judge-sample and --no-judges are for live judges; add --config FILE")
        if not corpus.paths:
            raise InputError("Name a corpus, or a file to sample and the engines to ask with --config FILE")
        return nullcontext((corpus.open(), {}, None))

    @contextmanager
    def _fetch(
        self, memory: CorpusOptions, precheck: Precheck, usual: hexapla.LanguagePair | None, repair: bool
    ) -> Iterator[Opened]:
        from hexapla.core.segment import engines_in
        from hexapla.localisation.sample import JUDGED, SAMPLE

        if memory.judgments or memory.scores:
            raise InputError("--config draws a sample, which judgments and scores cannot follow")
        settings = protected_config(hexapla.load_config(self.config), self.config)
        how = hexapla.Options(engines=memory.engines, corrections=False, judges=not self.no_judges)
        units = hexapla.sample_memory(
            memory.paths,
            memory.lang or usual,
            source=memory.source,
            references=memory.references,
            size=self.sample or SAMPLE,
            encoding=memory.encoding,
            config=None if self.no_judges else settings,
        )
        if self.judge_sample and not settings.judges_for(units.pair):
            raise InputError(f"{self.config}: names no judge for {units.pair}; add one, or drop --judge-sample")
        judged = self.judge_sample or JUDGED
        with self.calls.translator(settings) as translator:
            prices = prices_for(settings, translator.jobs(units.pair, how), [one.source for one in units.items])
            precheck(prices, units.pair)
            repair = repair and settings.pair(units.pair).repair and translator.repairs_in(units.pair)
            self.calls.approve(translator, units.items, units.pair, how, units.to_judge(judged), repaired=repair)
            segments = hexapla.fetch_candidates(units, translator, how, judged=judged)
            if live.report_calls(translator):
                sys.exit(1)  # a model would take the unpaid answers for the engines' failures
            engines = tuple(engines_in(segments))
            corpus = hexapla.Corpus("the sample", engines, len(segments), segments.__iter__, (), units.pair)
            yield corpus, prices, translator if repair else None
            if repair and live.report_calls(translator):
                sys.exit(1)  # the repairs that were not paid for would count as failed


def prices_for(config: hexapla.Config, jobs: dict[str, hexapla.Job], texts: list[str]) -> Prices:
    """What these texts would cost, which also gives a price to an engine that charges by the token."""
    millions = max(sum(map(len, texts)), 1) / 1e6

    def cost(name: str, job: hexapla.Job) -> float:
        engine = config.engines[name]
        starts = range(0, len(texts), engine.batch)
        return sum(engine.batch_cost(texts[start : start + engine.batch], job) for start in starts)

    return {name: round(cost(name, job) / millions, 6) for name, job in jobs.items()}


def fetching_options(command: options.Callback) -> options.Callback:
    """As the argument `fetching`."""
    config = options.file("--config", help="Fetch a file's candidates from these live engines, and have them judged.")
    sample = click.option(
        "--sample", type=click.IntRange(1), metavar="UNITS", help="How many distinct units to fetch.  [default: 2000]"
    )
    judged = click.option(
        "--judge-sample", type=click.IntRange(1), metavar="UNITS", help="How many of those to judge.  [default: 500]"
    )
    return live.call_options(options.gathered("fetching", Fetching, config, sample, judged, live.no_judges)(command))
