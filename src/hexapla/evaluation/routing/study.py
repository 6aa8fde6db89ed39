"""What the router and a budget do on a corpus, and which engines could go."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hexapla.base.arrays import Ints
from hexapla.corpus.folds import folds_of
from hexapla.corpus.segment import Segment, engines_in
from hexapla.evaluation.exhibits import Exhibit
from hexapla.evaluation.routing.costs import Costs, Trial, cost_exhibits, costs_of
from hexapla.evaluation.routing.tables import Tables, paper_tables, table_grids
from hexapla.methods.objective import DEFAULT_METRICS, Objective, metric_objective
from hexapla.methods.routing.training import by_engine, fit_router
from hexapla.model.budget.asking import Budget, ask_within
from hexapla.model.budget.training import fit_policy
from hexapla.model.decision import choose_all
from hexapla.model.fitting import Fit, known_gains
from hexapla.model.forecast import FEWEST_SEGMENTS
from hexapla.model.model import Model

SAMPLE = 2_000  # segments, evenly spread: every point of a curve is a run of its own


class RoutingStudy(Struct, frozen=True):
    segments: int
    router: str  # what it goes by
    tables: Tables
    costs: Costs

    def exhibits(self) -> list[Exhibit]:
        return [*table_grids(self.tables, self.router), *cost_exhibits(self.costs, self.segments)]


def study_routing(segments: Sequence[Segment], trained: Model | Fit) -> RoutingStudy | None:
    """Of a model, or of a fit to these same segments, which is then cross-validated. None if there is too little."""
    everything = segments if isinstance(trained, Model) else trained.objective.segments
    usable = np.flatnonzero([bool(one.references and one.texts and None not in one.engines) for one in everything])
    count = min(len(usable), SAMPLE)
    places = usable[np.arange(count) * len(usable) // max(count, 1)]
    sample = [everything[at] for at in places]
    if count < FEWEST_SEGMENTS or len(engines_in(sample)) < 2:
        return None
    model = trained if isinstance(trained, Model) else trained.model
    objective = metric_objective(sample, model.language, DEFAULT_METRICS)
    if isinstance(trained, Model):
        trial = Trial(objective, [(model, np.arange(count))], lambda _, cut: choose_all(cut, model))
        router = model.router.summary() if model.router else "This model has no router."
    else:
        trial, router = _held_out(trained, objective, places)
    routed = trial.ask(lambda own, part: ask_within(Budget(own, 1, engines=objective.ranking), part))
    picks = np.array([objective.ranking.index(str(segment.engines[0])) for segment in routed])
    return RoutingStudy(count, router, paper_tables(sample, model.language, objective.ranking, picks), costs_of(trial))


def _held_out(fit: Fit, objective: Objective, places: Ints) -> tuple[Trial, str]:
    """Each fold gets a router from the others. The budget's few shared settings come from held-out scores."""
    sample, model = objective.segments, fit.model
    folds = folds_of([segment.source for segment in fit.objective.segments])[places]
    gains = by_engine(sample, model.engines, known_gains(objective))
    routed = fit_router(sample, model.language, model.engines, gains, folds)
    scores = by_engine(fit.objective.segments, model.engines, fit.scores)[places]
    model = replace(model, policy=fit_policy(sample, model.engines, routed.expected_gains, gains, scores))
    parts = []
    for fold in np.unique(folds):
        rest = np.flatnonzero(folds != fold)
        own = fit_router([sample[at] for at in rest.tolist()], model.language, model.engines, gains[rest], folds[rest])
        parts.append((replace(model, router=own.router), np.flatnonzero(folds == fold)))
    return Trial(objective, parts, lambda own, cut: fit.choose(places[own], cut)), routed.router.summary()
