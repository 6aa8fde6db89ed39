"""Fusing a batch: rounds of aligning, ruling out and searching, then the guards on the result."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from hexapla.base.arrays import Floats, Ints, bounds_of
from hexapla.corpus.choice import Choice, Span
from hexapla.corpus.segment import Segment
from hexapla.features.language_model import LanguageModel
from hexapla.guards.checks import Check, flags_of
from hexapla.methods.consensus.consensus import Assessment
from hexapla.methods.consensus.levels import Level
from hexapla.methods.fusion.fluency import fluency_gains
from hexapla.methods.fusion.lattice import Drafts, drafts_of, sentences_of, splices_of
from hexapla.methods.fusion.rules import Rules, change, is_intact
from hexapla.methods.fusion.search import ledger_of, weigh
from hexapla.methods.fusion.writing import spliced, written
from hexapla.text.batch import Batch

MOST_TOKENS = 1_000  # aligning is quadratic; a longer text is picked whole
MOST_DONORS = 16
SECONDED_FROM = 4  # with this many, a splice needs two of them, as one alone often brings its own mistake
ROUNDS = 3
_GRID = 2**20
# In units of what one matched word earns.
MARGIN = 0.05
STRETCH = 0.04  # for each word, up to three, by which a splice changes the length
FLUENCY = 0.06  # for each factor of ten in the language model's probability


def fuse_choices(
    batch: Batch,
    assessment: Assessment,
    choices: Sequence[Choice],
    language_model: LanguageModel | None,
    check: Check = flags_of,
) -> list[Choice]:
    """The choices, with spans of other sound candidates spliced in where that wins by the margin."""
    places = [_donors(segment, choice, check) for segment, choice in zip(batch.segments, choices, strict=True)]
    texts = [batch.text_of[first + np.array(own, np.int64)] for first, own in zip(batch.bounds, places, strict=False)]
    counts = batch.words.counts()
    texts = [own if len(own) > 1 and counts[own].max() <= MOST_TOKENS else own[:0] for own in texts]
    fused = list(choices)
    if any(map(len, texts)):
        drafts, changed = _search(batch, assessment, texts, language_model)
        for at, runs in zip(changed.tolist(), written(batch, drafts, changed), strict=True):
            engines = {
                text: batch.segments[at].engines[place] for text, place in zip(texts[at], places[at], strict=True)
            }
            spans = [Span(run, engines[text]) for run, text in runs]
            fused[at] = _accepted(batch.segments[at], choices[at], spans, check)
    return fused


def _donors(segment: Segment, choice: Choice, check: Check) -> list[int]:
    """The places of the distinct sound candidates: the picked one, then the others from the best down."""
    if choice.candidate is None or choice.flags:
        return []
    places = {choice.text: choice.candidate}
    for at in sorted(range(len(segment.texts)), key=lambda at: (-choice.scores[at], str(segment.engines[at]))):
        places.setdefault(segment.texts[at], at)
    _, *others = list(places.values())[:MOST_DONORS]
    return [choice.candidate, *(at for at in others if not check(segment, segment.texts[at]))]


def _search(
    batch: Batch, assessment: Assessment, texts: Sequence[Ints], language_model: LanguageModel | None
) -> tuple[Drafts, Ints]:
    """The best drafts found, and the segments where they differ from the backbone, which is the first of `texts`."""
    words, level, rules = batch.words, assessment.levels[0], Rules(batch.words)
    donors, backbones = np.concatenate(texts), np.array([own[0] if len(own) else -1 for own in texts])
    word_worths, piece_worths = assessment.row_worths()
    token_worths = _by_word(batch, assessment.levels[1], piece_worths)
    bits = np.bincount(donors, np.concatenate([2.0 ** np.arange(len(own)) for own in texts]), len(batch.texts))
    seconded = np.array([len(own) >= SECONDED_FROM for own in texts])
    ledger = ledger_of(level, word_worths, level.table.spread(bits).astype(np.int64), seconded)
    drafts = drafts_of(words, backbones)
    unit, changed = assessment.tariff.unit, np.zeros(0, np.int64)
    for _ in range(ROUNDS):
        sentences = sentences_of(drafts, rules.ends_sentence)
        splices = splices_of(words, drafts, sentences, donors, batch.group_of[donors])
        splices = splices.where(rules.allow(drafts, splices))
        gains = weigh(ledger, words.keys, drafts, sentences, splices)
        splices, gains = splices.where(np.isfinite(gains)), gains[np.isfinite(gains)]
        longer = (splices.last - splices.first) - (splices.end - splices.start)
        floors = unit * (MARGIN + STRETCH * np.minimum(np.abs(longer), 3)) + assessment.tariff.splice_surcharge * longer
        floors -= change(token_worths, drafts, splices) / _GRID
        if language_model:
            floors -= FLUENCY * unit * fluency_gains(language_model, words, drafts, splices)
        order = np.argsort(floors - gains, kind="stable")[: np.count_nonzero(gains > floors)]
        splices = splices.where(order)
        splices = splices.where(weigh(ledger, words.keys, drafts, sentences, splices, floors[order]) > floors[order])
        drafts, changed = spliced(drafts, splices), np.union1d(changed, splices.segment)
        donors = donors[np.isin(batch.group_of[donors], splices.segment)]
        if not len(donors):
            break
    return drafts, changed


def _by_word(batch: Batch, pieces: Level, worths: Floats) -> Ints:
    """The worth of the pieces that start in each word. Whole numbers add up the same wherever a batch is cut."""
    rows = pieces.table.rows_at
    by_character = np.where(rows >= 0, np.rint(worths * _GRID).astype(np.int64)[rows], 0).sum(0)
    return np.add.reduceat(by_character, bounds_of(batch.words.ends - batch.words.starts)[:-1])


def _accepted(segment: Segment, choice: Choice, spans: list[Span], check: Check) -> Choice:
    """The fused choice, with the picked text's outer white space, or the picked one if the result is not sound."""
    picked = choice.text
    spans[0] = spans[0]._replace(text=picked[: len(picked) - len(picked.lstrip())] + spans[0].text)
    spans[-1] = spans[-1]._replace(text=spans[-1].text + picked[len(picked.rstrip()) :])
    text = "".join(span.text for span in spans)
    if text in segment.texts or not is_intact(picked, text) or check(segment, text):
        return choice
    joined = (Span("".join(span.text for span in own), engine) for engine, own in groupby(spans, lambda s: s.engine))
    return choice._replace(text=text, spans=tuple(joined))
