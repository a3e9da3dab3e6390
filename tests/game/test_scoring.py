from functools import reduce
from statistics import variance

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from app.game import scoring
from app.game.scoring import Estimate, Sums, rank_key


def estimate(sample):
    return scoring.estimate([Sums.of(scores) for scores in sample])


def difference(*samples):
    return scoring.difference(*([Sums.of(scores) for scores in sample] for sample in samples))


def test_no_variance_means_no_interval():
    assert estimate([[3, 3], [9, 9]]) == Estimate(6)
    assert estimate([[4]]) == Estimate(4)


def test_subjects_weigh_the_same_however_many_rounds_they_have():
    assert estimate([[10, 10, 10, 10], [0, 0]]).value == 5


def test_one_round_a_subject_gives_a_plain_t_interval():
    scores = [4, 9, 51, 12]
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    found = estimate([[score] for score in scores])
    assert (found.low, found.high) == pytest.approx(expected)


def test_a_difference_on_one_subject_is_welchs():
    first, second = [4, 9, 7, 12, 8], [20, 51, 14]
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    found = difference([first], [second])
    assert (found.low, found.high) == pytest.approx(expected)


def test_a_difference_with_one_round_a_subject_is_paired():
    first, second = [4, 9, 51, 12], [6, 10, 51, 20]
    found = difference([[s] for s in first], [[s] for s in second])
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_ties_go_to_the_narrower_interval_and_a_missing_one_comes_last():
    rows = [(9, 0, 18), (10, 9, 11), (10, 5, 15), (10, None, None)]
    keys = [rank_key(*row) for row in rows]
    assert keys[0] < keys[1] < keys[2] < keys[3]


@given(st.lists(st.integers(0, 51), min_size=2))
def test_sums_that_grow_a_score_at_a_time_give_the_exact_variance(scores):
    sums = reduce(Sums.plus, scores, Sums())
    assert (sums, sums.variance) == (Sums.of(scores), variance(scores))
