import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdtui.core.policies import choose, expected_value, max_value, probability
from tdtui.core.rng import SPAN
from tdtui.core.types import Policy

rows = st.lists(st.sampled_from([-3.0, -1.0, 0.0, 0.5, 2.0]), min_size=1, max_size=6)
policies = st.floats(0, 1).map(Policy) | st.floats(0.01, 10).map(lambda tau: Policy(1.0, tau))


def chances(row, policy):
    return [probability(np.array([row], float), 0, a, policy) for a in range(len(row))]


def test_tied_best_actions_share_equally():
    assert chances([1, 0, 1, 0], Policy(0.1)) == pytest.approx([0.475, 0.025, 0.475, 0.025])


def test_epsilon_is_spread_over_all_actions():
    assert expected_value(np.array([[4.0, 2, 0, -2]]), 0, Policy(0.1)) == pytest.approx(3.7)


@pytest.mark.parametrize("predictable", [False, True])
def test_the_maximum_does_not_start_from_zero(predictable):
    Q = np.array([[-1.0, -3, -2, -5]])
    assert max_value(Q, 0) == -1
    assert choose(Q, 0, Policy(0.0), 12345, predictable) == 0


def test_softmax_does_not_overflow():
    assert chances([10, 9], Policy(1.0, 0.01)) == pytest.approx([1, np.exp(-100)], rel=1e-9, abs=0)


@given(rows, policies)
def test_actions_are_chosen_as_often_as_their_probability_says(row, policy):
    Q, draws = np.array([row]), np.random.default_rng(0).integers(SPAN, size=4000).tolist()
    chosen = [choose(Q, 0, policy, draw, False) for draw in draws]
    assert chosen == [choose(Q, 0, policy, draw, True) for draw in draws]
    four_standard_errors = 4 * 0.5 / np.sqrt(len(draws))
    shares = np.bincount(chosen, minlength=len(row)) / len(draws)
    assert shares == pytest.approx(chances(row, policy), abs=four_standard_errors)


@given(rows, policies)
def test_the_expectation_weighs_values_by_their_probabilities(row, policy):
    assert sum(chances(row, policy)) == pytest.approx(1)
    expected = np.dot(row, chances(row, policy))
    assert expected_value(np.array([row]), 0, policy) == pytest.approx(expected)
