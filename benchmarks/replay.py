"""Lifelong learning, replayed: years of references in order. It takes about ten minutes.

Each batch is scored before anything learns from it. Times are CPU seconds of learning, after the first year.
"""

import time
from itertools import chain, zip_longest

from common import corpora, data_folder, print_table
from sacrebleu import BLEU, CHRF

from hexapla import combine, learn, read_corpus, train
from hexapla.core.segment import engines_in

PAIR, BATCH, BLOCK = "en-de", 100, 50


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


if __name__ == "__main__":
    folders = [corpus for corpus in corpora(data_folder()) if corpus.suffix == f".{PAIR}"]
    shared = sorted(set.intersection(*(set(engines_in(read_corpus(year / "train"))) for year in folders)))
    replay_years({year.name: published_order(year, shared) for year in folders})
