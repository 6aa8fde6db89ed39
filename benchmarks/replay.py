"""Lifelong learning, replayed: years of references in order, then human scores as reviews. It takes about half an hour.

Each batch is scored before anything learns from it. Times are CPU seconds of learning, after the first year.
"""

import random
import time
from itertools import chain, zip_longest
from statistics import fmean

import numpy as np
from common import corpora, data_folder, print_table
from sacrebleu import BLEU, CHRF

from hexapla import combine, learn, read_corpus, train
from hexapla.core.feedback import Case, Feedback, Review, Verdict
from hexapla.core.languages import parse_pair
from hexapla.core.segment import engines_in
from hexapla.selection.objective import rating_objective
from hexapla.selection.ratings import Ratings
from hexapla.store.cases import review_priority

PAIR, BATCH, BLOCK = "en-de", 100, 50
REVIEWS, ROUNDS, SHUFFLES = 50, 5, 4


class Learner:
    """What running `hexapla learn` after each batch does."""

    def __init__(self, pair):
        self.pair, self.model, self.start, self.updates = pair, None, None, []

    def learn(self, segments=(), **options):
        if update := learn(self.model, segments, self.pair, start=self.start, **options):
            self.model, self.start = update.model, update.candidate
            self.updates.append((update.took_over, update.news))


def batches(segments, size):
    return [segments[first : first + size] for first in range(0, len(segments), size)]


def published_order(year, engines):
    """The two halves alternate in blocks."""
    halves = (batches(read_corpus(year / half, engines=engines), BLOCK) for half in ("train", "test"))
    return [segment for blocks in zip_longest(*halves, fillvalue=()) for segment in chain(*blocks)]


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def picks(segments, model):
    return [choice.text for choice in combine(segments, model)]


def scores(texts, segments):
    references = [[segment.references[0] for segment in segments]]
    return " / ".join(f"{metric.corpus_score(texts, references).score:.2f}" for metric in (CHRF(), BLEU(force=True)))


def learning(first, stream):
    learner, texts, seconds = Learner(PAIR), [], 0
    for batch in batches(first, BATCH):
        learner.learn(batch)
    learner.updates.clear()
    for batch in stream[:-1]:
        texts += picks(batch, learner.model)
        seconds += timed(learner.learn, batch)[1]
    return texts + picks(stream[-1], learner.model), seconds, learner.updates


def retraining(first, stream, model):
    seen, texts, seconds = list(first), [], 0
    for batch in stream[:-1]:
        texts += picks(batch, model)
        seen += batch
        model, spent = timed(train, seen, PAIR)
        seconds += spent
    return texts + picks(stream[-1], model), seconds


def replay_years(years):
    first, *later = years.values()
    stream, segments = [batch for year in later for batch in batches(year, BATCH)], list(chain(*later))
    frozen, last = train(first, PAIR), len(later[-1])
    *learned, updates = learning(first, stream)
    runs = {
        f"the first year's best engine, {frozen.engines[0]}": ([s.text_of(frozen.engines[0]) for s in segments], 0),
        "frozen after the first year": (picks(segments, frozen), 0),
        "learning": learned,
        "retrained from scratch after each batch": retraining(first, stream, frozen),
    }
    print_table(
        ("chrF / BLEU", "after the first year", f"{list(years)[-1]} alone", "CPU seconds"),
        [
            (name, scores(texts, segments), scores(texts[-last:], later[-1]), f"{seconds:.0f}" if seconds else "")
            for name, (texts, seconds) in runs.items()
        ],
    )
    took_over, news = zip(*updates, strict=True)
    print(
        f"\nOf {len(updates)} updates, {sum(took_over)} took over.",
        *chain(*news),
        "\n",
    )


def as_review(pair, segment, choice):
    """The texts that the review page would show, ranked by their human scores."""
    points, case = Ratings([segment]).points.tolist(), Case.of(pair, segment, choice)
    rated = {text.strip(): score for text, score in zip(segment.texts, points, strict=True) if np.isfinite(score)}
    shown = {text: rated[text] for text in case.shortlist() if text in rated}
    ranks = {text: 1 + sum(other > score for other in shown.values()) for text, score in shown.items()}
    return Review(case, "replay", tuple(Verdict(text, rank=rank) for text, rank in ranks.items()))


def learning_curve(pair, pool, test, order):
    """After each round of reviews, the mean human rating of the picks on the test half."""
    objective, learner, curve = rating_objective(test, Ratings(test).standard), Learner(pair), []
    for done in range(0, (ROUNDS + 1) * REVIEWS, REVIEWS):
        places = objective.bounds[:-1] + [choice.place for choice in combine(test, learner.model)]
        curve.append(float(objective.value(objective.statistics[places].sum(0))))
        if pool and len(curve) <= ROUNDS:
            choices = list(combine(pool, learner.model))
            asked = set(order(pair, pool, choices)[:REVIEWS])
            reviews = {done + n: as_review(pair, pool[at], choices[at]) for n, at in enumerate(sorted(asked), 1)}
            learner.learn(reviews=Feedback(reviews))
            pool = [segment for at, segment in enumerate(pool) if at not in asked]
    return curve


def review_order(pair, segments, choices):
    """As the review page hands them out."""
    priorities = [review_priority(Case.of(pair, *both)) for both in zip(segments, choices, strict=True)]
    return sorted(range(len(segments)), key=lambda at: -priorities[at])


def shuffling(seed):
    return lambda pair, segments, choices: random.Random(seed).sample(range(len(segments)), len(segments))


def replay_reviews(rated):
    """From no model and no references. A random order's curve is the mean of several."""
    curves = {}
    for corpus in rated:
        data = parse_pair(corpus.suffix[1:]), read_corpus(corpus / "train"), read_corpus(corpus / "test")
        curves[corpus.name, "most instructive first"] = learning_curve(*data, review_order)
        curves[corpus.name, "random"] = np.mean([learning_curve(*data, shuffling(seed)) for seed in range(SHUFFLES)], 0)
    for order in dict.fromkeys(order for _, order in list(curves)):
        curves["mean", order] = list(map(fmean, zip(*(curves[corpus.name, order] for corpus in rated), strict=True)))
    print_table(
        ("sd of human ratings", "order", *(f"{done * REVIEWS} reviews" for done in range(ROUNDS + 1))),
        [(*names, *(f"{value:+.3f}" for value in curve)) for names, curve in curves.items()],
    )


if __name__ == "__main__":
    folders = [corpus for corpus in corpora(data_folder()) if corpus.suffix == f".{PAIR}"]
    shared = sorted(set.intersection(*(set(engines_in(read_corpus(year / "train"))) for year in folders)))
    replay_years({year.name: published_order(year, shared) for year in folders})
    replay_reviews(corpora(data_folder(), human=True))
