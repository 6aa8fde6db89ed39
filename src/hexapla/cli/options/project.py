"""`train` and `learn` with no file named: a corpus for each language of the project, under one estimate and cap."""

from __future__ import annotations

import sys
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

import hexapla
from hexapla.cli.options import live
from hexapla.cli.options.corpus import CorpusOptions, Fetching, Precheck, Prices, prices_for
from hexapla.cli.options.paths import protected_config
from hexapla.core.console import log


class LanguageCorpus(NamedTuple):
    pair: hexapla.LanguagePair
    model: Path
    segments: list[hexapla.Segment]
    prices: Prices


def project_corpora(
    given: CorpusOptions, fetching: Fetching, precheck: Precheck = lambda *_: None, *, edits: bool = False
) -> Generator[LanguageCorpus, None, None]:
    """Each model's file is claimed while its corpus is in use."""
    from hexapla.core.files import claimed
    from hexapla.core.languages import parse_pair
    from hexapla.localisation.sample import JUDGED, SAMPLE

    project = hexapla.load_project(fetching.config)
    config, judges = (
        protected_config(hexapla.load_config(project.file), project.file),
        not (fetching.no_judges or edits),
    )
    languages, size = [parse_pair(given.lang).target] if given.lang else [], fetching.sample or SAMPLE
    if not (samples := hexapla.sample_project(project, config, languages, size=size, judges=judges, edits=edits)):
        return
    judged = fetching.judge_sample or JUDGED
    orders = [
        live.Order(one.items, one.pair, _options(given, judges and config.pair(one.pair).judges), one.to_judge(judged))
        for one in samples
    ]
    with fetching.calls.translator(config) as translator:
        prices = [prices_for(config, translator.jobs(one.pair, one.how), _sources(one)) for one in orders]
        for order, own in zip(orders, prices, strict=True):
            precheck(own, order.pair)
        fetching.calls.approve_all(translator, orders)
        for sample, order, own in zip(samples, orders, prices, strict=True):
            segments = hexapla.fetch_candidates(sample, translator, order.how, judged=judged) if sample.items else []
            if translator.spending.reached or translator.month.reached:
                break  # a model would take the unpaid answers for the engines' failures
            path = project.model_of(sample.pair.target, config)
            project.make_folder_for(path)
            log.info(f"{sample.pair}: {path}")
            with claimed(path):
                yield LanguageCorpus(sample.pair, path, segments, own)
        if live.report_calls(translator):
            sys.exit(1)


def _sources(order: live.Order) -> list[str]:
    return [item.source for item in order.items]


def _options(given: CorpusOptions, judges: bool) -> hexapla.Options:
    return hexapla.Options(engines=given.engines, corrections=False, judges=judges)
