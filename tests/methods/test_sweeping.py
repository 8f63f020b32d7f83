"""Prioritized sweeping, held against worked steps and against the book's box in dictionaries."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdtui.core.types import Step
from tdtui.engine.run import Run
from tdtui.exact.evaluation import Evaluation
from tdtui.methods.registry import METHODS
from tdtui.methods.sweeping import model_is_sound
from tests.support import agent_for, setup_for, trained

NAME = "prioritized-sweeping"


def learn(Q, steps, **settings):
    agent, p = agent_for(NAME, Q), Run(setup_for(method=NAME, **settings)).params
    for step in steps:
        METHODS[NAME].rule(agent, step, p)
    return agent


@pytest.mark.parametrize(
    ("n", "theta", "values", "queued"),
    [(9, 0, [0.25, 1, 4], 0), (2, 0, [0, 1, 4], 1), (9, 1, [0, 1, 4], 0), (9, 8, [0, 0, 0], 0)],
)
def test_a_reward_sweeps_back_along_a_chain(n, theta, values, queued):
    """With α and γ at 0.5, the errors are 8, 2 and 0.5."""
    steps = [Step(0, 0, 0.0, 1, 0, 0.5), Step(1, 0, 0.0, 2, 0, 0.5), Step(2, 0, 8.0, 3, 0, 0, True)]
    agent = learn([[0], [0], [0], [99]], steps, alpha=0.5, gamma=0.5, n=n, theta=theta)
    assert agent.Q[:3, 0].tolist() == values
    assert agent.memory.queue.size[0] == queued


def as_in_the_book(Q, steps, alpha, n, theta):
    Q, model, queue = Q.copy(), {}, {}

    def error(pair):
        return model[pair].r + model[pair].discount * Q[model[pair].s2].max() - Q[pair]

    def prioritize(pair):
        if abs(error(pair)) > theta:
            queue[pair] = max(abs(error(pair)), queue.get(pair, 0))

    for t in steps:
        model[t.s, t.a] = t
        prioritize((t.s, t.a))
        for _ in range(n):
            if queue:
                del queue[pair := max(queue, key=queue.get)]
                Q[pair] += alpha * error(pair)
                for earlier, outcome in model.items():
                    if outcome.s2 == pair[0] and outcome.discount:
                        prioritize(earlier)
    return Q


def random_steps(rng, count):
    """Outcomes change all the time, and some end an episode or cut it off."""
    return [
        Step(s, a, rng.normal(), s2, 0, 0.9 * (end > 0), end < 2)
        for s, a, s2, end in rng.integers([6, 3, 6, 8], size=(count, 4)).tolist()
    ]


@given(st.integers(0, 2**32), st.integers(1, 4), st.sampled_from([0.01, 0.5]))
def test_it_is_the_books_algorithm(seed, n, theta):
    rng = np.random.default_rng(seed)
    Q, steps = rng.normal(size=(6, 3)), random_steps(rng, 40)
    agent = learn(Q, steps, alpha=0.6, gamma=0.9, n=n, theta=theta)
    np.testing.assert_allclose(agent.Q, as_in_the_book(Q, steps, 0.6, n, theta))
    assert model_is_sound(agent.memory, 6, 3)


def test_any_link_that_is_damaged_is_found():
    rng = np.random.default_rng(0)
    model = learn(np.zeros((6, 3)), random_steps(rng, 60), n=1).memory
    queue, outcomes = model.queue, model.outcomes
    assert queue.size[0] > 3
    links = outcomes["next"], outcomes["previous"], outcomes["s2"], model.first_predecessor
    for array in (*links, queue.items[: queue.size[0]], queue.places, queue.size):
        for place, right in enumerate(array.tolist()):
            for array[place] in {-2, -1, 0, 5, 10**6} - {right}:
                assert not model_is_sound(model, 6, 3)
            array[place] = right


def test_it_needs_far_fewer_updates_than_dyna_q():
    """Sutton & Barto, Example 8.4, which reports a factor of 5 to 10."""

    def until_a_short_way(method, seed):
        run = Run(setup_for("dyna-maze", method, alpha=1, n=5, seed=seed))
        while (Evaluation(run.setup, run.agent, run.params).greedy_value or 0) < 0.95**17:
            run.advance(10**6, until_episode=run.episode + 1)
        return run

    swept = sum(until_a_short_way(NAME, seed).agent.memory.updates[0] for seed in range(5))
    assert 5 * swept < sum(6 * until_a_short_way("dyna-q", seed).step for seed in range(5))


def test_it_ends_at_q_star_where_outcomes_never_vary():
    run = trained("frozenlake-noslip", NAME, 5000, alpha=1, theta=0, policy="random")
    assert Evaluation(run.setup, run.agent, run.params).error < 1e-12
