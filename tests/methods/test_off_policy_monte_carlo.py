"""Off-policy Monte Carlo, held against worked episodes and exact values."""

import numpy as np
import pytest

from tdtui.core.types import Step
from tdtui.engine.run import Run
from tdtui.exact.evaluation import Evaluation
from tdtui.methods.off_policy_monte_carlo import MOST_STEPS, returns_are_sound
from tdtui.methods.registry import METHODS
from tests.support import agent_for, setup_for

NAME = "off-policy-monte-carlo"


def learn(Q, steps, **settings):
    agent, p = agent_for(NAME, Q), Run(setup_for(method=NAME, **settings)).params
    for step in steps:
        METHODS[NAME].rule(agent, step, p)
    return agent


def episode(second_action, reward):
    """From state 0 to 1, and from there to the end."""
    return [Step(0, 0, 1.0, 1, 0, 0.5), Step(1, second_action, reward, 2, 0, 0.0, True)]


# In state 1 the actions are first tied, so ρ = 0.5/0.5. Then action 0 is greedy: its ρ is 1/0.8,
# and that of action 1 is 0. The returns from state 0 are 3, 6 and 2.
@pytest.mark.parametrize(
    ("sampling", "value"),
    [("weighted", (3 + 1.25 * 6) / (1 + 1.25)), ("ordinary", (3 + 1.25 * 6 + 0 * 2) / 3)],
)
def test_three_worked_episodes(sampling, value):
    steps = [*episode(0, 4.0), *episode(0, 10.0), *episode(1, 2.0)]
    agent = learn(np.zeros((3, 2)), steps, gamma=0.5, epsilon=0.4, sampling=sampling)
    assert agent.Q[:2] == pytest.approx(np.array([[value, 0], [7, 2]]))


def test_an_action_does_not_become_greedy_by_its_own_return():
    agent = learn([[9, 9], [1, 0], [0, 0]], episode(1, 50.0), gamma=0.5)
    assert agent.Q[:2].tolist() == [[9, 9], [1, 50]]


def test_an_episode_that_is_cut_off_ends_in_the_target_policys_value():
    agent = learn([[0, 0], [2, 8]], [Step(0, 0, 1.0, 1, 0, 0.5, True)], gamma=0.5)
    assert agent.Q[0, 0] == 1 + 0.5 * 8


def test_a_very_long_episode_is_learnt_in_parts_and_its_weights_stay_finite():
    """Greedy steps that are taken at random have ρ = 2 each, and 2 to the 4096th overflows."""
    steps = [Step(0, 0, 1.0, 0, 0, 0.5)] * (MOST_STEPS + 3)
    agent = learn([[5, 0]], steps, gamma=0.5, policy="random")
    assert agent.Q[0, 0] == pytest.approx(2)
    assert agent.memory.held[0] == 3
    assert returns_are_sound(agent.memory, 1, 2)


@pytest.mark.parametrize(
    ("name", "value"), [("held", MOST_STEPS), ("held", -1), ("C", -1), ("s", 3), ("a", 2)]
)
def test_a_damaged_memory_is_found(name, value):
    memory = learn(np.zeros((3, 2)), episode(0, 1.0)).memory
    (memory._asdict() | {"s": memory.steps["s"], "a": memory.steps["a"]})[name].flat[0] = value
    assert not returns_are_sound(memory, 3, 2)


def errors_over_time(world, **settings):
    """Return the error from Q* at the start, after 100,000 steps and after 20 million."""
    run, errors = Run(setup_for(world, NAME, **settings)), []
    for steps in (0, 100_000, 20_000_000):
        run.advance(steps)
        errors.append((evaluation := Evaluation(run.setup, run.agent, run.params)).error)
    assert evaluation.aim_name == "Q*"
    return errors


@pytest.mark.parametrize("sampling", ["weighted", "ordinary"])
def test_it_approaches_q_star_at_its_defaults(sampling):
    first, early, late = errors_over_time("grid4x3", sampling=sampling)
    assert late < min(early / 2, first / 10)


@pytest.mark.slow
def test_far_from_the_target_policy_ordinary_sampling_is_the_slower():
    settings = {"policy": "random", "gamma": 0.9, "slip": 0.2}
    first, early, weighted = errors_over_time("frozenlake", **settings)
    _, ordinary_early, ordinary = errors_over_time("frozenlake", sampling="ordinary", **settings)
    assert weighted < min(early / 2, first / 10)
    assert weighted < ordinary < ordinary_early / 2
