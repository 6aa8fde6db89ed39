"""Human scores on train/, replayed as reviews from no model. What do the picks on test/ gain after each round?"""

import random

import numpy as np
from common import corpora, data_folder, print_table
from replay import Learner

from hexapla import combine, read_corpus
from hexapla.core.feedback import Case, Feedback, Review, Verdict
from hexapla.core.languages import parse_pair
from hexapla.selection.objective import rating_objective
from hexapla.selection.ratings import Ratings

REVIEWS, ROUNDS, SHUFFLES = 50, 5, 4


def as_review(pair, segment, choice):
    """The texts that the review page would show, ranked by their human scores."""
    points, case = Ratings([segment]).points.tolist(), Case.of(pair, segment, choice)
    rated = {text.strip(): score for text, score in zip(segment.texts, points, strict=True) if np.isfinite(score)}
    shown = {text: rated[text] for text in case.shortlist() if text in rated}
    ranks = {text: 1 + sum(other > score for other in shown.values()) for text, score in shown.items()}
    return Review(case, "replay", tuple(Verdict(text, rank=rank) for text, rank in ranks.items()))


def learning_curve(pair, pool, test, seed):
    """After each round of reviews, the mean human rating of the picks on the test half."""
    objective, learner, curve = rating_objective(test, Ratings(test).standard), Learner(pair), []
    for done in range(0, (ROUNDS + 1) * REVIEWS, REVIEWS):
        places = objective.bounds[:-1] + [choice.place for choice in combine(test, learner.model)]
        curve.append(float(objective.value(objective.statistics[places].sum(0))))
        if pool and len(curve) <= ROUNDS:
            choices = list(combine(pool, learner.model))
            asked = set(random.Random(seed).sample(range(len(pool)), len(pool))[:REVIEWS])
            reviews = {done + n: as_review(pair, pool[at], choices[at]) for n, at in enumerate(sorted(asked), 1)}
            learner.learn(reviews=Feedback(reviews))
            pool = [segment for at, segment in enumerate(pool) if at not in asked]
    return curve


def replay_reviews(rated):
    """From no model and no references. Each curve is the mean of several random orders."""
    curves = {}
    for corpus in rated:
        data = parse_pair(corpus.suffix[1:]), read_corpus(corpus / "train"), read_corpus(corpus / "test")
        curves[corpus.name] = np.mean([learning_curve(*data, seed) for seed in range(SHUFFLES)], 0)
    curves["mean"] = np.mean(list(curves.values()), 0)
    print_table(
        ("sd of human ratings", *(f"{done * REVIEWS} reviews" for done in range(ROUNDS + 1))),
        [(name, *(f"{value:+.3f}" for value in curve)) for name, curve in curves.items()],
    )


if __name__ == "__main__":
    replay_reviews(corpora(data_folder(), human=True))
