"""Updates worked by hand."""

import pytest

from tdtui.core.types import Policy, Step
from tdtui.methods.registry import METHODS
from tests.support import agent_for, params


def learn(method, Q, steps, **settings):
    agent = agent_for(method, Q)
    for step in steps:
        METHODS[method].rule(agent, step, params(**settings))
    return agent


@pytest.mark.parametrize(("discount", "expected"), [(0.9, 1.4), (0.0, 0.5)])
def test_q_learning_bootstraps_unless_the_discount_is_zero(discount, expected):
    agent = learn("q-learning", [[0, 0], [2, 1]], [Step(0, 0, 1.0, 1, 1, discount)], alpha=0.5)
    assert agent.Q[0, 0] == pytest.approx(expected)


def test_sarsa_discounts_the_action_taken():
    agent = learn("sarsa", [[0, 0], [5, 2]], [Step(0, 0, 1.0, 1, 1, 0.9)], alpha=1.0)
    assert agent.Q[0, 0] == pytest.approx(2.8)


def test_expected_sarsa_averages_over_its_policy():
    Q, step = [[0, 0, 0, 0], [4, 2, 0, -2]], Step(0, 0, 0.0, 1, 3, 1.0)
    assert learn("expected-sarsa", Q, [step], alpha=1.0, pi=Policy(0.1)).Q[0, 0] == pytest.approx(
        3.7
    )


def test_earlier_steps_get_credit():
    steps = [Step(0, 0, 0.0, 1, 0, 0.9), Step(1, 0, 1.0, 2, 0, 0.9)]
    agent = learn("sarsa-lambda", [[0], [0], [0]], steps, alpha=0.1, gamma=0.9, lam=0.8)
    assert agent.Q[:2, 0] == pytest.approx([0.072, 0.1])


def test_all_traces_use_the_latest_error():
    steps = [Step(0, 0, 0.0, 1, 0, 1.0), Step(1, 0, 0.0, 2, 0, 1.0)]
    agent = learn("sarsa-lambda", [[0], [2], [2]], steps, alpha=0.5, gamma=1.0, lam=0.5)
    assert agent.Q[0, 0] == 1.0


@pytest.mark.parametrize(("replacing", "trace"), [(False, 0.75), (True, 0.5)])
def test_a_second_visit_adds_to_a_trace_or_replaces_it(replacing, trace):
    steps = [Step(0, 0, 0.0, 0, 0, 1.0)] * 2
    agent = learn("sarsa-lambda", [[0]], steps, gamma=1.0, lam=0.5, replacing=replacing)
    assert agent.memory.z[0, 0] == trace


def test_a_faded_trace_is_dropped():
    steps = [Step(s, 0, 0.0, s + 1, 0, 1.0) for s in range(3)]
    agent = learn("sarsa-lambda", [[0]] * 4, steps, gamma=1.0, lam=0.5, trace_cutoff=0.2)
    assert agent.memory.z[:, 0].tolist() == [0, 0.25, 0.5, 0]
    assert agent.memory.size[0] == 2
