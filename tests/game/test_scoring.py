import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from app.game.scoring import Estimate, difference, estimate, outclassed, rank_key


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


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4))))
def test_a_point_is_outclassed_only_by_one_both_cheaper_and_better(points):
    expected = [any(c < cost and s < score for c, s in points) for cost, score in points]
    assert outclassed(points) == expected
