"""The tournament's examples, for other people's learners."""

from collections.abc import Sequence

import numpy as np

from hexapla.core.arguments import checked
from hexapla.core.arrays import Floats, Ints
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, as_pair
from hexapla.core.parallel import chunks, map_in_order
from hexapla.core.sampling import FOLDS, folds_of
from hexapla.core.segment import Segment
from hexapla.estimation.judges import judges_in
from hexapla.formats.export import PairRows
from hexapla.model.forecast import FEWEST_SEGMENTS
from hexapla.selection.consensus.sentences import consensus_scores
from hexapla.selection.consensus.training import fit_consensus
from hexapla.selection.objective import DEFAULT_METRICS, known_gains, metric_objective
from hexapla.selection.tournament.classifier import VECTORS, TournamentSettings
from hexapla.selection.tournament.labels import Cascade, training_pairs
from hexapla.selection.tournament.round_robin import rounds
from hexapla.text.batch import Batch

ROWS = 5_000_000


@checked
def export_pairs(
    segments: Sequence[Segment],
    language: LanguagePair | str | None = None,
    test: Sequence[Segment] | None = None,
    settings: TournamentSettings | None = None,
) -> tuple[PairRows, PairRows]:
    """Training rows and test rows, each pair both ways round. Without `test`, the last fold is the test part.

    No test label has touched any feature. The test rows include the ties, so that verdicts can cover every pair.
    """
    language, settings = as_pair(language), settings or TournamentSettings()
    _check([*segments, *(test or ())])
    numbered = [(number, segment) for number, segment in enumerate(segments, 1) if segment.texts]
    held_out = (folds_of([segment.source for _, segment in numbered]) == FOLDS - 1) & (test is None)
    known = {number: segment for (number, segment), out in zip(numbered, held_out, strict=True) if not out}
    unknown = dict(enumerate(test, 1)) if test is not None else {n: s for n, s in numbered if n not in known}
    if not any(segment.is_labelled for segment in known.values()):
        raise InputError("Pairs are labelled by references, judgments or scores; add some to the corpus")

    train, batch = list(known.values()), Batch(list(unknown.values()))
    referenced = len({segment.source for segment in train if segment.references})
    objective = metric_objective(train, language, DEFAULT_METRICS) if referenced >= FEWEST_SEGMENTS else None
    fitted = fit_consensus(train, language, DEFAULT_METRICS if objective else ())
    gains = known_gains(objective) if objective else None
    examples = training_pairs(train, language, fitted.held_out.features(), gains, settings, None)

    def extract(part: Batch) -> Floats:
        return examples.extractor.extract(part, consensus_scores(fitted.consensus, part, language).features())

    x = np.vstack([examples.x[:0], *map_in_order(extract, map(Batch, chunks(batch.segments, Segment.work)))])
    first, second = np.hstack([np.zeros((2, 0), np.int64), *map(np.array, rounds(batch))])
    absent = set(judges_in(examples.batch.segments)) - set(judges_in(batch.segments))
    steps = [step for step in settings.cascade if step not in absent]
    cascade = Cascade(batch, language, steps, [engine for engine in settings.prefer if engine in batch.engines])
    pairs, names = examples.pairs, VECTORS[settings.vector].names(examples.extractor.names)
    parts = (
        (examples.batch, list(known), examples.x, pairs.first, pairs.second, np.where(pairs.first_wins, 1, -1)),
        (batch, list(unknown), x, first, second, np.sign(cascade.order(first, second).margins).astype(np.int64)),
    )
    return _rows(names, settings.vector, *parts[0]), _rows(names, settings.vector, *parts[1])


def _check(segments: Sequence[Segment]) -> None:
    if any(None in segment.engines for segment in segments):
        raise InputError(
            "Exported pairs are named by their engines, and an n-best list has none; export engines' output"
        )
    rows = sum(len(segment.texts) * (len(segment.texts) - 1) for segment in segments)
    if rows > ROWS:
        raise InputError(f"Up to {rows:,} pairs, over the limit of {ROWS:,}; export fewer segments or --engines")


def _rows(
    names: list[str], vector: str, batch: Batch, numbers: list[int], x: Floats, first: Ints, second: Ints, labels: Ints
) -> PairRows:
    first, second, labels = np.append(first, second), np.append(second, first), np.append(labels, -labels)
    engines = np.array(list(map(str, batch.engines)), object)
    ranks = np.unique(engines, return_inverse=True)[1]
    order = np.lexsort((ranks[second], ranks[first], batch.segment_of[first]))
    first, second = first[order], second[order]
    pairs = list(zip(np.array(numbers, object)[batch.segment_of[first]], engines[first], engines[second], strict=True))
    return PairRows(names, pairs, labels[order], lambda rows: VECTORS[vector].build(x[first[rows]], x[second[rows]]))
