"""hexapla feedback and hexapla forget"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

import hexapla
from hexapla.cli import options
from hexapla.cli.options import live
from hexapla.cli.options.corpus import CorpusOptions, corpus_options
from hexapla.cli.options.paths import Output, protected_config
from hexapla.core.console import log
from hexapla.core.errors import InputError

if TYPE_CHECKING:
    from hexapla.store.reviews import FeedbackStore

_LAYOUTS = click.Choice(["ratings", "preferences", "rankings", "appraise"])


@options.command()
@options.output(help="Write the judgments: TSV, CSV, XLSX or JSON Lines.")
@click.option("--format", "layout", type=_LAYOUTS, default="ratings", help="The layout of the judgments.")
@options.file(
    "--segments",
    type=Output("table"),
    metavar="FILE.jsonl",
    help="Write the reviewed segments, with corrections as references.",
)
@click.option("--undo", type=click.IntRange(1, 2**62), metavar="NUMBER", help="Withdraw one review or correction.")
@live.config
@corpus_options(options.language, required=False)
def feedback(
    corpus: CorpusOptions,
    output: Path | None,
    layout: str,
    segments: Path | None,
    undo: int | None,
    config: Path | None,
) -> None:
    """Count the stored reviews and corrections, or write them to files.

    With a CORPUS, only its judgments are written, numbered by its segments.
    """
    from hexapla.store.reviews import FILE, FeedbackStore

    _check(bool(corpus.paths), output, segments, undo)
    folder = protected_config(live.config_or_default(config), config).data
    if not (folder / FILE).exists():
        raise InputError(f"{folder}: holds no feedback; collect some with `hexapla review` or `hexapla serve`")
    stored = corpus.open(labels=False) if corpus.paths else None
    with closing(FeedbackStore(folder)) as store:
        if undo and not store.withdraw(undo):
            raise InputError(f"{folder / FILE}: there is no review {undo}; the status page lists the numbers")
        if output or segments:
            _write(store, corpus.lang, stored, output, layout, segments)
        else:
            for pair in store.reviewed_pairs():
                print(f"{pair}: {_counts(store.reviews(pair))}")


def _check(corpus: bool, output: Path | None, segments: Path | None, undo: int | None) -> None:
    if corpus and (segments or not output):
        raise InputError("With a corpus only its judgments are written; give -o FILE, and no --segments")
    if segments and segments.suffix.lower() != ".jsonl":
        raise InputError(f"{segments}: the segments are written as JSON Lines; end the name in .jsonl")
    if undo and (output or segments):
        raise InputError("--undo writes no files; run it by itself")


def _write(
    store: FeedbackStore,
    lang: str | None,
    corpus: hexapla.Corpus | None,
    output: Path | None,
    layout: str,
    segments: Path | None,
) -> None:
    from hexapla.core.feedback import as_segments
    from hexapla.core.languages import as_pair, canonical_pair, parse_pair
    from hexapla.store.export import on_corpus, write_feedback, write_segments

    known = store.reviewed_pairs()
    named = corpus.language if corpus else as_pair(lang)
    pair = canonical_pair(named) if named else known[0] if len(known) == 1 else None
    if pair is None or pair not in known:
        raise InputError(f"Name a pair that has reviews with --lang: {', '.join(known)}" if known else "No reviews yet")
    reviews = store.reviews(pair)
    judged = on_corpus(corpus, reviews) if corpus else as_segments(reviews.items())
    if corpus and not any(segment.judgments for segment in judged):
        raise InputError(f"{corpus.name}: no review judges its texts; give the corpus that was reviewed")
    if segments:
        write_segments(segments, judged)
    if output:
        write_feedback(output, judged, parse_pair(pair), layout)
    log.info(f"{pair}: {_counts(reviews)}; segments with judgments: {sum(bool(one.judgments) for one in judged):,}")


def _counts(reviews: Mapping[int, hexapla.Review]) -> str:
    corrections = sum(review.correction is not None for review in reviews.values())
    reviewers = len({review.reviewer for review in reviews.values()})
    return f"reviews {len(reviews):,}, with a correction {corrections:,}, reviewers {reviewers:,}"


@options.command()
@live.config
@options.flag("--cache", help="Delete only the engines' cached answers.")
@options.files("--model", "models", metavar="MODEL", help="A model besides the configured ones; may be repeated.")
@options.flag("--yes", help="Do not ask first.")
def forget(config: Path | None, cache: bool, models: Sequence[Path], yes: bool) -> None:
    """Delete all stored text: cached answers, traffic, reviews and corrections. The month's spending stays.

    The configured models and their versions are trained again without what they learned from reviews.
    """
    from hexapla.store import forgetting

    if cache and models:
        raise InputError("--cache leaves models alone; give it or --model, not both")
    if absent := [model for model in models if not model.exists()]:
        raise InputError(f"{absent[0]}: no such file; check the path")
    settings = live.config_or_default(config)
    folder, files = settings.data, forgetting.files_with_text(settings.data, cache_only=cache)
    models = [] if cache else [*models, *(pair.model for pair in settings.pairs.values() if pair.model)]
    if not (files or models):
        log.info(f"No text is stored in {folder}.")
        return
    names = ", ".join(path.name for path in files)
    parts = [f"all that is in {names} in {folder}"] if files else []
    parts += [f"what {', '.join(model.name for model in models)} learned from reviews"] if models else []
    what = ", and ".join(parts)
    if not (yes or live.confirmed(f"Delete for good {what}?")):
        raise InputError(f"Nothing was deleted. To delete {what} without being asked, give --yes")
    forgetting.forget(folder, cache_only=cache, models=models)
    log.info(f"Deleted {what}.")
