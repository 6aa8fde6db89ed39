"""An evaluation as one self-contained web page."""

import math
from collections.abc import Iterator
from itertools import accumulate, takewhile

from hexapla.core.arguments import checked
from hexapla.core.segment import Choice, Segment
from hexapla.evaluation.evaluate import Evaluation, Flags
from hexapla.evaluation.html import render
from hexapla.evaluation.routing import RoutingStudy
from hexapla.evaluation.text import defect_table
from hexapla.evaluation.verdict import advice, basis

LISTED_CHARACTERS = 30_000_000  # of segments; a browser still opens and searches this many quickly


@checked
def as_html(evaluation: Evaluation, title: str = "") -> str:
    """The page holds the corpus's text, and is as confidential as that."""
    summary, routing = evaluation.summary, evaluation.studies.get("routing")
    return render(
        "report.html",
        scripts=("differences.js", "report.js"),
        title=title,
        summary=summary,
        basis=basis(summary),
        advice=list(advice(summary, routing.costs.dropped if isinstance(routing, RoutingStudy) else ())),
        defects=defect_table(summary),
        tables_and_plots=[shown for study in evaluation.studies.values() for shown in study.tables_and_plots()],
        segments=list(_segments(evaluation)),
    )


def _segments(evaluation: Evaluation) -> Iterator[dict[str, object]]:
    outputs, comparison = evaluation.outputs, evaluation.comparison
    best = [system.name for system in outputs.systems].index(evaluation.summary.measures[0].best_engine)
    compared = [
        (system.name, texts)
        for system, texts in zip(outputs.systems, outputs.texts, strict=False)
        if system.kind == "compared"
    ]
    rank = {system.name: at for at, system in enumerate(evaluation.summary.systems)}
    scores = (None if math.isnan(score) else round(score, 2) for score in comparison.text_scores.tolist())
    sizes = takewhile(lambda size: size <= LISTED_CHARACTERS, accumulate(map(Segment.size, outputs.pool)))
    for at, _ in enumerate(sizes):
        segment, choice, baseline = outputs.segments[at], evaluation.choices[at], outputs.texts[best][at]
        score_of = dict(zip(outputs.pool[at].texts, scores, strict=False))
        named = [
            (engine or f"entry {n}", text)
            for n, (engine, text) in enumerate(zip(segment.engines, segment.texts, strict=True), 1)
        ]
        named += [(name, texts[at]) for name, texts in compared]
        ours, theirs = score_of[choice.text], score_of[baseline]
        yield {
            "number": evaluation.numbers[at],
            "source": segment.source,
            "references": segment.references,
            "engine": choice.engine,
            "spans": choice.spans,
            "risk": None if choice.risk is None else round(choice.risk, 4),
            "errors": sorted(choice.errors),
            "changed": choice.text != baseline,
            "gain": None if ours is None or theirs is None else round(comparison.sign * (ours - theirs), 2),
            **_candidates(
                choice, sorted(named, key=lambda pair: rank.get(pair[0], -1)), score_of, evaluation.flags[at]
            ),
        }


def _candidates(
    choice: Choice, named: list[tuple[str, str]], scores: dict[str, float | None], flags: Flags
) -> dict[str, object]:
    """One row for each distinct text, labelled with all who gave it."""
    authors: dict[str, list[str]] = {choice.text: ["fused"] if choice.spans else []}
    for name, text in named:
        authors.setdefault(text, []).append(name)
    authors[choice.text].sort(key=lambda name: name not in ("fused", choice.engine))
    chosen, *others = (
        {"label": ", ".join(names), "text": text, "score": scores[text], "flags": flags[text]}
        for text, names in authors.items()
    )
    return {"chosen": chosen, "others": others}
