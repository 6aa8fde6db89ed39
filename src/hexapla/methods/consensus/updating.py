"""Adding segments to a trained consensus.

Counts and indexes grow. The networks and the tariff stay: they name no engine and no word, so they age slowly.
The engines' form also waits for the next training, since fitting new segments to what the old leave over overshoots.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from hexapla.corpus.segment import Segment
from hexapla.methods.consensus.consensus import Consensus
from hexapla.methods.consensus.lessons import MOST_ENTRIES, index_outcomes
from hexapla.methods.consensus.memory import Memory
from hexapla.methods.consensus.neighbours import with_sources
from hexapla.methods.consensus.postings import merged
from hexapla.methods.consensus.study import fluency_of, observe
from hexapla.methods.consensus.voters import count_votes
from hexapla.text.batch import Batch


def updated_consensus(consensus: Consensus, segments: Sequence[Segment], sample: Iterable[Segment]) -> Consensus:
    """The segments have references and bring no new voter. Fluency comes from the whole `sample`."""
    assert consensus.memory
    known, count = consensus.memory, len(segments)
    voters = consensus.voters.plus(count_votes(Batch(segments, with_references=True), consensus.voters.names))
    lessons = zip(known.ngrams, (index_outcomes([level]) for level in observe(voters, segments)[0]), strict=True)
    memory = Memory(
        np.pad(known.strengths, (0, count), constant_values=1),
        with_sources(known.neighbours, [segment.source for segment in segments]),
        tuple(merged(old, new, len(known.strengths), MOST_ENTRIES) for old, new in lessons),
        np.pad(known.form, ((0, count), (0, 0))),
    )
    return replace(consensus, voters=voters, memory=memory, language_model=fluency_of(sample))
