"""Gains on test/ over the engine that was best on train/, for each way of training and combining."""

from statistics import mean, pstdev

import numpy as np
from common import corpora, data_folder, print_table

import hexapla
from hexapla.evaluation.systems import mbr_choices

PLAIN = str.maketrans("„“”«»「」‚‘’–—", '"' * 7 + "'" * 3 + "--")


def outputs_of(known, unseen, language):
    """The best engine's output, then each setting's."""

    def texts(segments, model=None, **options):
        return [choice.text for choice in hexapla.combine(segments, model, **options)]

    model = hexapla.train(known, language)
    yield "best", [segment.text_of(model.engines[0]) for segment in unseen]
    yield "default", texts(unseen, model)
    yield "`--fuse`", texts(unseen, model, fuse=True)
    yield "`--method tournament`", texts(unseen, hexapla.train(known, language, method="tournament"))
    for count in (3, 2):
        few, fewer = ([segment.only(model.engines[:count]) for segment in half] for half in (known, unseen))
        yield f"the {count} best engines only", texts(fewer, hexapla.train(few, language))
    for calls in (3, 1):
        yield f"`--budget {calls}`", texts(unseen, model, budget=calls)
    yield "no model, `--prefer` the best", texts(unseen, prefer=model.engines[0], language=language)
    yield "no model", texts(unseen)
    yield "plain chrF consensus", [s.texts[at] for s, at in zip(unseen, mbr_choices(unseen), strict=True)]


def metric_gains(corpus):
    """By setting: chrF, BLEU, TER and Meteor, then chrF and BLEU with quotes and dashes made alike."""
    known, unseen = (hexapla.read_corpus([corpus / half]) for half in ("train", "test"))
    references, language = [segment.references[0] for segment in unseen], corpus.suffix[1:]

    def scores(texts):
        usual = hexapla.score(texts, references, ["chrf", "bleu", "ter", "meteor"], language)
        plain = hexapla.score(
            *([x.translate(PLAIN) for x in xs] for xs in (texts, references)), ["chrf", "bleu"], language
        )
        return np.array([own.score for own in (*usual.values(), *plain.values())])

    found = {name: scores(texts) for name, texts in outputs_of(known, unseen, language)}
    return {name: own - found["best"] for name, own in found.items() if name != "best"}


def human_gains(corpus):
    """Trained and untrained, in standard deviations of a rating. Equal texts share their ratings."""
    known, unseen = (hexapla.read_corpus([corpus / half]) for half in ("train", "test"))
    best = max(known[0].engines, key=lambda name: mean(j.value for s in known for j in s.judgments if j.engine == name))

    def rated(segment, text):
        return mean(j.value for j in segment.judgments if segment.text_of(j.engine).strip() == text.strip())

    def gain(model):
        pairs = zip(unseen, hexapla.combine(unseen, model), strict=True)
        points = mean(rated(segment, choice.text) - rated(segment, segment.text_of(best)) for segment, choice in pairs)
        return points / pstdev(judgment.value for segment in unseen for judgment in segment.judgments)

    return gain(hexapla.train(known, corpus.suffix[1:])), gain(None)


def signed(values):
    return [f"{value:+.2f}" for value in values]


if __name__ == "__main__":
    gains = {corpus.name: metric_gains(corpus) for corpus in corpora(data_folder())}
    by_setting = {name: np.array([own[name] for own in gains.values()]) for name in next(iter(gains.values()))}
    print_table(
        ["setting", "chrF", "BLEU", "TER", "Meteor", "plain chrF", "plain BLEU", "worst"],
        [[name, *signed([*own.mean(0), own[:, :2].min()])] for name, own in by_setting.items()],
    )
    print_table(
        ["corpus", "chrF", "BLEU", "fused chrF", "fused BLEU"],
        [[name, *signed([*own["default"][:2], *own["`--fuse`"][:2]])] for name, own in gains.items()],
    )
    if human := {corpus.name: human_gains(corpus) for corpus in corpora(data_folder(), human=True)}:
        human["mean"] = np.mean(list(human.values()), 0)
        rows = [[name, *(f"{gain:+.3f}" for gain in own)] for name, own in human.items()]
        print_table(["sd of a rating", "trained on ratings", "no model"], rows)
