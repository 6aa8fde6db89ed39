import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hexapla import Judgment, Segment
from hexapla.core.sampling import SampleLimit, sample_of


def segment(size=10, **fields):
    return Segment("s" * size, ("t",), ("a",), **fields)


@given(st.lists(st.integers(0, 2_000), max_size=600), st.integers(40, 500), st.integers(100_000, 300_000))
def test_it_keeps_to_the_bound_and_takes_all_that_fits(sizes, count, characters):
    segments, bound = list(map(segment, sizes)), SampleLimit(count, characters)
    drawn = sample_of(iter(segments), bound)
    assert list(drawn) == sorted(drawn) and all(segments[at] is one for at, one in drawn.items())
    filled = max(len(drawn) / count, sum(map(bound.share_of, drawn.values())))
    assert filled <= 1.025 or len(drawn) <= 101  # the first segment is kept besides
    assert len(drawn) == len(segments) or filled > 0.95


def test_runs_come_from_all_over():
    places = np.array(list(sample_of([segment()] * 100_000, SampleLimit(10_000, 10**9))))
    assert np.bincount(places // 25_000, minlength=4).min() > 1_500
    assert np.count_nonzero(np.diff(places) > 1) < 200


def test_a_few_labelled_segments_are_never_crowded_out():
    judged, referenced = segment(judgments=(Judgment("a", 1),)), segment(references=("r",))
    drawn = list(sample_of([*[segment()] * 999, judged, referenced] * 20, SampleLimit(100, 10**9)).values())
    assert (drawn.count(judged), drawn.count(referenced), len(drawn)) in [(20, 20, 139), (20, 20, 140)]


def test_segments_larger_than_the_bound_are_still_enough_to_learn_from():
    assert len(sample_of([segment(1_000)] * 300, SampleLimit(1_000, 500))) in (100, 101)


def test_an_engine_that_joins_late_is_in_the_sample():
    late = Segment("s", ("t", "u"), ("a", "late"))
    assert late in sample_of([*[segment()] * 9_999, late], SampleLimit(100, 10**9)).values()


def test_many_short_candidates_count_too():
    assert len(sample_of([Segment("s", ("t",) * 10, (None,) * 10)] * 999, SampleLimit(999, 10**9, 4_000))) <= 401
