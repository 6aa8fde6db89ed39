"""Fusing a batch: rounds of aligning, ruling out and searching, then the guards on the result."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from hexapla.core.arrays import Floats, Ints, bounds_of, ranges
from hexapla.core.segment import Choice, Segment, Span
from hexapla.guards.checks import Check, flags_of
from hexapla.selection.consensus.scorer import ConsensusScores
from hexapla.selection.consensus.votes import NgramLevel
from hexapla.selection.fusion.lattice import Drafts, Splices, drafts_of, sentences_of, spliced, splices_of, written
from hexapla.selection.fusion.rules import SpliceRules, change, is_intact
from hexapla.selection.fusion.search import ngram_lookup, score_splices
from hexapla.text.batch import Batch
from hexapla.text.language_model import LanguageModel
from hexapla.text.tokens import Tokens

MOST_TOKENS = 1_000  # aligning is quadratic; a longer text is picked whole
MOST_DONORS = 16
TWO_DONORS_FROM = 4  # with this many, a splice needs two of them, as one alone often brings its own mistake
ROUNDS = 3
_GRID = 2**20
# In units of what one matched word earns.
MARGIN = 0.05
STRETCH = 0.04  # for each word, up to three, by which a splice changes the length
FLUENCY = 0.06  # for each factor of ten in the language model's probability


def fuse_choices(
    batch: Batch,
    predicted: ConsensusScores,
    choices: Sequence[Choice],
    language_model: LanguageModel | None,
    check: Check = flags_of,
) -> list[Choice]:
    """The choices, with spans of other unflagged candidates spliced in where that wins by the margin.

    Few segments change, so only their donors are checked. One that had a flagged donor is fused again without it.
    """
    segments, fused = batch.segments, list(choices)
    places = list(map(_donors, segments, choices))
    spans, again = _spliced(batch, predicted, places, language_model), [list[int]() for _ in places]
    for at in list(spans):
        backbone, *others = places[at]
        if (sound := [place for place in others if not check(segments[at], segments[at].texts[place])]) != others:
            again[at] = [backbone, *sound]
            del spans[at]
    for at, own in (spans | _spliced(batch, predicted, again, language_model)).items():
        fused[at] = _accepted(segments[at], choices[at], own, check)
    return fused


def _spliced(
    batch: Batch, predicted: ConsensusScores, places: Sequence[list[int]], language_model: LanguageModel | None
) -> dict[int, list[Span]]:
    """By segment, where the candidates at these places change the first of them."""
    texts = [batch.text_of[first + np.array(own, np.int64)] for first, own in zip(batch.bounds, places, strict=False)]
    counts = batch.words.counts()
    texts = [own if len(own) > 1 and counts[own].max() <= MOST_TOKENS else own[:0] for own in texts]
    if not any(map(len, texts)):
        return {}
    drafts, changed = _search(batch, predicted, texts, language_model)
    spans = {}
    for at, runs in zip(changed.tolist(), written(batch, drafts, changed), strict=True):
        engines = {text: batch.segments[at].engines[place] for text, place in zip(texts[at], places[at], strict=True)}
        spans[at] = [Span(run, engines[text]) for run, text in runs]
    return spans


def _donors(segment: Segment, choice: Choice) -> list[int]:
    """The places of the distinct candidates: the picked one, then the others from the best down."""
    if choice.flags or not choice.text.strip():
        return []
    places = {choice.text: choice.place}
    for at in sorted(range(len(segment.texts)), key=lambda at: (-choice.scores[at], str(segment.engines[at]))):
        places.setdefault(segment.texts[at], at)
    return [at for text, at in list(places.items())[:MOST_DONORS] if text.strip()]


def _search(
    batch: Batch, predicted: ConsensusScores, texts: Sequence[Ints], language_model: LanguageModel | None
) -> tuple[Drafts, Ints]:
    """The best drafts found, and the segments where they differ from the backbone, which is the first of `texts`."""
    words, level, rules = batch.words, predicted.levels[0], SpliceRules(batch.words)
    donors, backbones = np.concatenate(texts), np.array([own[0] if len(own) else -1 for own in texts])
    word_utilities, trigram_utilities = predicted.row_utilities()
    token_utilities = _by_word(batch, predicted.levels[1], trigram_utilities)
    bits = np.bincount(donors, np.concatenate([2.0 ** np.arange(len(own)) for own in texts]), len(batch.texts))
    needs_two = np.array([len(own) >= TWO_DONORS_FROM for own in texts])
    lookup = ngram_lookup(level, word_utilities, level.table.spread(bits).astype(np.int64), needs_two)
    drafts = drafts_of(words, backbones)
    unit, changed = predicted.utility.unit, np.zeros(0, np.int64)
    for _ in range(ROUNDS):
        sentences = sentences_of(drafts, rules.ends_sentence)
        splices = splices_of(words, drafts, sentences, donors, batch.group_of[donors])
        splices = splices.where(rules.allow(drafts, splices))
        gains = score_splices(lookup, words.keys, drafts, sentences, splices)
        splices, gains = splices.where(np.isfinite(gains)), gains[np.isfinite(gains)]
        longer = (splices.last - splices.first) - (splices.end - splices.start)
        floors = unit * (MARGIN + STRETCH * np.minimum(np.abs(longer), 3)) + predicted.utility.splice_penalty * longer
        floors -= change(token_utilities, drafts, splices) / _GRID
        if language_model:
            floors -= FLUENCY * unit * fluency_gains(language_model, words, drafts, splices)
        order = np.argsort(floors - gains, kind="stable")[: np.count_nonzero(gains > floors)]
        splices = splices.where(order)
        splices = splices.where(
            score_splices(lookup, words.keys, drafts, sentences, splices, floors[order]) > floors[order]
        )
        drafts, changed = spliced(drafts, splices), np.union1d(changed, splices.segment)
        donors = donors[np.isin(batch.group_of[donors], splices.segment)]
        if not len(donors):
            break
    return drafts, changed


def _by_word(batch: Batch, trigrams: NgramLevel, utilities: Floats) -> Ints:
    """The utility of the trigrams that start in each word. Whole numbers add up the same wherever a batch is cut."""
    rows = trigrams.table.rows_at
    by_character = np.where(rows >= 0, np.rint(utilities * _GRID).astype(np.int64)[rows], 0).sum(0)
    return np.add.reduceat(by_character, bounds_of(batch.words.ends - batch.words.starts)[:-1])


def _accepted(segment: Segment, choice: Choice, spans: list[Span], check: Check) -> Choice:
    """The fused choice, with the picked text's outer white space, or the picked one if the result fails a guard."""
    picked = choice.text
    spans[0] = spans[0]._replace(text=picked[: len(picked) - len(picked.lstrip())] + spans[0].text)
    spans[-1] = spans[-1]._replace(text=spans[-1].text + picked[len(picked.rstrip()) :])
    text = "".join(span.text for span in spans)
    if text in segment.texts or not is_intact(picked, text) or check(segment, text):
        return choice
    joined = (Span("".join(span.text for span in own), engine) for engine, own in groupby(spans, lambda s: s.engine))
    return choice._replace(text=text, spans=tuple(joined))


def fluency_gains(model: LanguageModel, words: Tokens, drafts: Drafts, splices: Splices) -> Floats:
    """The change in log-probability around each splice. It is taken per word, or the shorter side would always win."""
    left = np.minimum(model.order - 1, splices.start - drafts.bounds[splices.segment])
    right = np.minimum(model.order - 1, drafts.bounds[splices.segment + 1] - splices.end)
    keys = np.concatenate([words.keys[drafts.tokens], words.keys])

    def per_word(first: Ints, size: Ints) -> Floats:
        firsts, sizes = (
            np.column_stack([splices.start - left, first, splices.end]),
            np.column_stack([left, size, right]),
        )
        windows = words._replace(keys=keys[ranges(firsts.ravel(), sizes.ravel())], bounds=bounds_of(sizes.sum(1)))
        return np.asarray(model.score(windows).log_probability / (sizes.sum(1) + 1))

    after = per_word(splices.first + len(drafts.tokens), splices.last - splices.first)
    return np.asarray((after - per_word(splices.start, splices.end - splices.start)) * (left + right + 2))
