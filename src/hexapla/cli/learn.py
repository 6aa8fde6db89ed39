"""hexapla learn"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

import hexapla
from hexapla.cli import options
from hexapla.cli.options.corpus import HELP, LABELS, CorpusOptions, Fetching, corpus_options
from hexapla.cli.options.live import Calls, call_options, config_or_default, data_folder
from hexapla.cli.options.project import project_corpora
from hexapla.cli.options.training import price_option, prices_of
from hexapla.core.console import log
from hexapla.core.errors import InputError


@options.command(epilog=HELP)
@options.argument("model", required=False)
@options.file("--config", help="The hexapla.toml whose data folder holds the feedback, or the project's.")
@options.flag("--no-feedback", help="Leave the stored feedback for later.")
@options.names("--changed", help="These engines have changed: give older segments less weight.")
@options.names("--retire", help="Forget these engines.")
@options.files("--vote-with", metavar="MODEL", help="Let this model vote too; may be repeated.")
@options.flag("--alone", help="Stop voting with other models.")
@price_option
@options.flag("--list", "show", help="Only list the versions.")
@click.option("--roll-back", type=int, metavar="VERSION", help="Only put this kept version in use.")
@corpus_options(*LABELS, required=False)
@call_options
def learn(
    model: Path | None,
    corpus: CorpusOptions,
    config: Path | None,
    no_feedback: bool,
    changed: Sequence[str],
    retire: Sequence[str],
    vote_with: Sequence[Path],
    alone: bool,
    price: Sequence[str],
    show: bool,
    roll_back: int | None,
    calls: Calls,
) -> None:
    """Update a model from feedback and new corpora, or roll it back.

    MODEL need not exist yet. A CORPUS has new segments with references, judgments or a judge's scores.
    With no MODEL, update the model of each language of the project, from people's edits of its translations.
    """
    from hexapla.core.files import check_writable, claimed
    from hexapla.core.segment import engines_in

    if model is None:
        if any(corpus.files) or changed or retire or vote_with or alone or price or show or roll_back is not None:
            raise InputError("Those options are for one model; name it")
        _learn_from_edits(corpus, Fetching(config, None, calls), no_feedback)
        return
    _check_options(model, corpus, calls, alone and bool(vote_with))
    if not show or roll_back is not None:
        check_writable(model)
        click.get_current_context().with_resource(claimed(model))  # a second `learn` waits, and goes on from this one
    versions = hexapla.Versions(model)
    if show or roll_back is not None:
        if corpus.paths or changed or retire or vote_with or alone or price:
            raise InputError("--list and --roll-back learn nothing; run them by themselves")
        _manage(versions, roll_back, show)
        return
    in_use, start = versions.model(), versions.waiting()
    base, stored = start or in_use, corpus.open() if corpus.paths else None
    segments, language = _segments(stored), _language(stored, corpus.lang, base, model, config)
    reviews = hexapla.Feedback() if no_feedback else _reviews(config, (base and base.language) or language)
    known = [*(base.engines if base else ()), *engines_in([*segments, *reviews.segments])]
    update = hexapla.learn(
        in_use,
        segments,
        language,
        start=start,
        reviews=reviews,
        changed=changed,
        retire=retire,
        vote_with=[] if alone else list(map(hexapla.load_model, vote_with)) if vote_with else None,
        prices=prices_of(price, sorted(set(known))),
    )
    _conclude(versions, update)


def _check_options(model: Path, corpus: CorpusOptions, calls: Calls, votes_alone: bool) -> None:
    if calls != Calls():
        raise InputError("--max-cost, --dry-run and --no-cache are for a project, where no model is named")
    if not corpus.paths and (corpus.engines or any(corpus.files)):
        raise InputError("Those options describe a corpus; name it after the model")
    if votes_alone:
        raise InputError("Give --vote-with or --alone, not both")
    if model.is_dir():
        raise InputError(f"{model}: is a folder; name the model first, and then the corpus")


def _learn_from_edits(corpus: CorpusOptions, fetching: Fetching, no_feedback: bool) -> None:
    with closing(project_corpora(corpus, fetching, edits=True)) as corpora:
        for pair, path, segments, _ in corpora:
            versions = hexapla.Versions(path)
            reviews = hexapla.Feedback() if no_feedback else _reviews(fetching.config, pair)
            _conclude(
                versions, hexapla.learn(versions.model(), segments, pair, start=versions.waiting(), reviews=reviews)
            )


def _manage(versions: hexapla.Versions, roll_back: int | None, show: bool) -> None:
    if roll_back is not None:
        versions.roll_back(roll_back)
        log.info(f"Version {roll_back} is now in use.")
    if show and not versions.all:
        if not versions.model():
            raise InputError(f"{versions.path}: no such file; check the path")
        log.info(f"{versions.path} has no other versions; `hexapla learn` makes them.")
    for row in versions.listing() if show else ():
        print(*row, sep="\t")


def _segments(stored: hexapla.Corpus | None) -> list[hexapla.Segment]:
    segments = list(stored or ())
    if stored and not any(segment.is_labelled for segment in segments):
        raise InputError(f"{stored.name}: has no references, judgments or scores to learn from; add some")
    return segments


def _language(
    stored: hexapla.Corpus | None, lang: str | None, base: hexapla.Model | None, path: Path, config: Path | None
) -> hexapla.LanguagePair | None:
    """As the user, the corpus or the model says, or else the configured pair that names this file."""
    from hexapla.core.languages import parse_pair

    if known := parse_pair(lang) if lang else (stored and stored.language) or (base and base.language):
        return known
    pairs = config_or_default(config).pairs.items()
    return next(
        (pair for pair, settings in pairs if settings.model and settings.model.resolve() == path.resolve()), None
    )


def _reviews(config: Path | None, pair: hexapla.LanguagePair | None) -> hexapla.Feedback:
    from hexapla.store.reviews import FILE

    folder = data_folder(config)
    if not pair and (folder / FILE).exists():
        raise InputError(
            f"Which of the feedback in {folder} is this model's? Name its pair with --lang, or give --no-feedback"
        )
    return hexapla.read_feedback(folder, pair) if pair else hexapla.Feedback()


def _conclude(versions: hexapla.Versions, update: hexapla.Update | None) -> None:
    if update is None:
        if not versions.in_use:
            raise InputError(
                f"{versions.path}: no such model, and nothing to start one from; give a corpus, or review some"
            )
        log.info("There is nothing new to learn.")
        return
    version = versions.add(update)
    if update.took_over:
        log.info(f"Version {version.number} is now in use. {version.note}")
    else:
        log.warning(
            f"Version {version.number} is held back, and {versions.path} is unchanged. {version.note}\n"
            "The next `learn` goes on from it. To discard it, --roll-back to the version in use; see --list."
        )
