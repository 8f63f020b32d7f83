"""Updates worked by hand."""

import numpy as np
import pytest

from tdtui.core.schedules import one_over_visits, per_visit_of
from tdtui.core.types import UNAVAILABLE, Policy, Step
from tdtui.engine.run import Run
from tdtui.methods.registry import METHODS
from tdtui.worlds.catalogue import load_world
from tests.support import agent_for, params, setup_for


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


@pytest.mark.parametrize("luck", range(6))
def test_double_q_picks_with_one_table_and_values_with_the_other(luck):
    agent = agent_for("double-q", [[0, 0], [0, 0]])
    Q1, Q2 = agent.memory
    Q1[1], Q2[1] = [1, 2], [5, 3]
    with np.errstate(over="ignore"):
        step = Step(0, 0, 0.0, 1, 0, 1.0, luck=np.uint64(luck))
        METHODS["double-q"].rule(agent, step, params(alpha=1.0))
    assert (Q1[0, 0], Q2[0, 0]) in [(3, 0), (0, 1)]
    assert agent.Q[0, 0] == (Q1[0, 0] + Q2[0, 0]) / 2


@pytest.mark.parametrize(("next_action", "trace"), [(1, 0), (0, 0.45)])
def test_watkins_cuts_after_an_exploratory_action(next_action, trace):
    step = Step(0, 0, 0.0, 1, next_action, 0.9)
    agent = learn("q-lambda", [[0, 0], [1, 0]], [step], alpha=0.5, gamma=0.9, lam=0.5)
    assert agent.Q[0, 0] == 0.45
    assert agent.memory.z.sum() == trace


def test_true_online_sarsa():
    # δ is 1, then 1 + 0.5 − 0.5. The dutch trace is 0.5 + (1 − 0.5 × 0.5), and Q drifted by 0.5.
    steps = [Step(0, 0, 1.0, 0, 0, 1.0)] * 2
    agent = learn("true-online-sarsa", [[0]], steps, alpha=0.5, gamma=1.0, lam=0.5)
    assert agent.Q[0, 0] == 0.5 + 0.5 * (1 + 0.5) * 1.25 - 0.5 * 0.5


# With ε 0.5, b takes the greedy action 0.75 of the time. G₁ = 2 + 0.5 × Q(2,·), and V(1) is 4.
@pytest.mark.parametrize(
    ("method", "target"),
    [
        ("n-step-sarsa", 1 + 0.5 * (2 + 0.5 * 2)),
        ("n-step-off-policy", (1 + 0.5 * (2 + 0.5 * 8)) / 0.75),
        ("n-step-control-variates", 1 + 0.5 * (4 + (6 - 4) / 0.75)),
        ("tree-backup", 1 + 0.5 * (4 + (6 - 4))),
        ("q-sigma", 1 + 0.5 * (4 + (0.25 / 0.75 + 0.75) * (6 - 4))),
        ("retrace", 1 + 0.5 * (4 + 0.9 * (6 - 4))),
    ],
)
def test_two_step_returns(method, target):
    steps = [Step(0, 0, 1.0, 1, 0, 0.5), Step(1, 0, 2.0, 2, 1, 0.5)]
    settings = {"alpha": 1.0, "gamma": 0.5, "n": 2, "b": Policy(0.5), "sigma": 0.25, "lam": 0.9}
    agent = learn(method, [[0, 0], [4, 0], [8, 2]], steps, **settings)
    assert agent.Q[:, 0] == pytest.approx([target, 4, 8])


def test_pending_returns_are_flushed_oldest_first():
    steps = [Step(0, 0, 1.0, 0, 0, 1.0), Step(0, 0, 2.0, 1, 0, 0.0, done=True)]
    agent = learn("n-step-sarsa", [[0], [0]], steps, alpha=0.5, gamma=1.0, n=5)
    assert agent.Q[0, 0] == 1.5 + 0.5 * (2 - 1.5)


@pytest.mark.parametrize(("first_visit", "values"), [(True, [7, 6]), (False, [5.5, 6])])
def test_monte_carlo_counts_visits_to_pairs(first_visit, values):
    steps = [
        Step(0, 0, 1.0, 0, 1, 1.0),
        Step(0, 1, 2.0, 0, 0, 1.0),
        Step(0, 0, 4.0, 1, 0, 0.0, True),
    ]
    settings = {
        "gamma": 1.0,
        "per_visit": per_visit_of(one_over_visits()),
        "first_visit": first_visit,
    }
    assert learn("monte-carlo", [[0, 0], [0, 0]], steps, **settings).Q[0].tolist() == values


def test_differential_sarsa():
    steps = [Step(0, 0, 4.0, 1, 0, 0.9), Step(1, 0, 0.0, 0, 0, 0.9)]
    agent = learn("differential-sarsa", [[0], [2]], steps, alpha=0.5, beta=0.25)
    assert agent.Q[:, 0].tolist() == [3, 2 + 0.5 * (0 - 1.5 + 3 - 2)]
    assert agent.memory.R_bar[0] == 1.5 + 0.25 * -0.5


def test_dyna_q_rehearses_what_it_has_seen():
    with np.errstate(over="ignore"):
        agent = learn("dyna-q", [[0], [9]], [Step(0, 0, 1.0, 1, 0, 0.0, True)], alpha=0.5, n=2)
    assert agent.Q[0, 0] == 1 - 0.5**3


def test_dyna_q_plus_plans_an_untried_action_with_its_bonus():
    """With α 1 and γ 0, a value is the reward of its pair's latest update."""
    p = Run(setup_for(method="dyna-q-plus:kappa=0.5,n=50,alpha=1,gamma=0")).params
    agent = agent_for("dyna-q-plus", [[0, 0, UNAVAILABLE], [0, 0, 0]])
    with np.errstate(over="ignore"):
        for _ in range(9):
            METHODS["dyna-q-plus"].rule(agent, Step(0, 0, 2.0, 1, 0, 0.0, True), p)
    assert agent.Q.tolist() == [[2, 0.5 * 9**0.5, UNAVAILABLE], [0, 0, 0]]


def predicted(method, steps, **settings):
    """Return V on the five-state walk, whose states 0 and 6 are terminal."""
    agent = agent_for(method, np.zeros((7, 2)), load_world("walk5"))
    for step in steps:
        METHODS[method].rule(agent, step, p := params(**settings))
        if step.done:
            METHODS[method].finish_episode(agent, p)
    return agent.state_values.V[:, 0]


@pytest.mark.parametrize(
    ("n", "lam", "values"),
    [(1, 0.0, [0, 0, 0.1]), (2, 0.0, [0, 0.09, 0.1]), (1, 0.5, [0.02025, 0.045, 0.1])],
)
def test_the_three_forms_of_td(n, lam, values):
    steps = [
        Step(3, 1, 0.0, 4, 1, 0.9),
        Step(4, 1, 0.0, 5, 1, 0.9),
        Step(5, 1, 1.0, 6, 0, 0.0, True),
    ]
    assert predicted("td", steps, alpha=0.1, gamma=0.9, n=n, lam=lam)[3:6] == pytest.approx(values)


@pytest.mark.parametrize(("method", "value_of_a"), [("batch-td", 0.75), ("batch-monte-carlo", 0)])
def test_you_are_the_predictor(method, value_of_a):
    """Sutton & Barto, Example 6.4."""
    endings = [Step(2, 0, reward, 0, 0, 0.0, True) for reward in (0.0, *[1.0] * 6, 0.0)]
    V = predicted(method, [Step(1, 0, 0.0, 2, 0, 1.0), *endings], gamma=1.0)
    assert V[1:3] == pytest.approx([value_of_a, 0.75])
