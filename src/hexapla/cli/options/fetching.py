"""What `train` and `evaluate` do with --config: fetch the candidates for a translation memory."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from hexapla.base.errors import InputError
from hexapla.cli import options
from hexapla.cli.options import live
from hexapla.cli.options.corpus import HELP as CORPUS_HELP
from hexapla.cli.options.corpus import CorpusOptions
from hexapla.corpus.language import LanguagePair

if TYPE_CHECKING:
    from hexapla.formats.opened import Corpus

HELP = f"{CORPUS_HELP} It has references or judgments. With --config, it is a translation memory."
Precheck = Callable[[list[str], LanguagePair], object]  # given the engines, it may refuse before a call is paid for


class Fetching(NamedTuple):
    config: Path | None
    sample: int | None
    calls: live.Calls

    def open(
        self, corpus: CorpusOptions, output: Path | None, precheck: Precheck, usual: LanguagePair | None = None
    ) -> "Corpus":
        """The corpus as it is stored, or as fetched. The command's `output` must not replace any of it."""
        from hexapla.formats.output import check_outputs

        check_outputs([output], [*corpus.files, self.config])
        if self.config:
            return self._fetch(corpus, precheck, usual)
        if self.sample or self.calls.max_cost is not None or self.calls.dry_run or self.calls.no_cache:
            raise InputError("--sample, --max-cost, --dry-run and --no-cache are for live engines; add --config FILE")
        if not corpus.paths:
            raise InputError("Name a corpus, or a translation memory and the engines to ask with --config FILE")
        stored = corpus.open()
        check_outputs([output], stored.files)
        return stored

    def _fetch(self, memory: CorpusOptions, precheck: Precheck, usual: LanguagePair | None) -> "Corpus":
        from hexapla.corpus.segment import engines_in
        from hexapla.formats.opened import Corpus
        from hexapla.live.config import load_config
        from hexapla.live.documents.sample import SAMPLE, fetch_candidates, sample_memory
        from hexapla.live.request import Options

        if memory.judgments or memory.scores:
            raise InputError("--config draws a sample, which judgments and scores cannot follow")
        settings, how = load_config(self.config), Options(engines=memory.engines)
        units = sample_memory(
            memory.paths,
            memory.lang or usual,
            source=memory.source,
            references=memory.references,
            size=self.sample or SAMPLE,
            encoding=memory.encoding,
        )
        with self.calls.translator(settings) as translator:
            precheck(list(translator.jobs(units.pair, how)), units.pair)
            self.calls.approve(translator, units.items, units.pair, how)
            segments = fetch_candidates(units, translator, how)
            if live.report_calls(translator):
                sys.exit(1)  # a model would take the unpaid answers for the engines' failures
        return Corpus("the sample", tuple(engines_in(segments)), len(segments), segments.__iter__, (), units.pair)


def fetching_options(command: options.Command) -> options.Command:
    """As the argument `fetching`."""
    config = options.file("--config", help="Fetch a memory's candidates from these live engines.")
    sample = click.option(
        "--sample", type=click.IntRange(1), metavar="UNITS", help="How many distinct units to fetch.  [default: 2000]"
    )
    return live.call_options(options.gathered("fetching", Fetching, config, sample)(command))
