"""Whole runs, held against exact values and the book's experiments."""

import numpy as np
import pytest

from tdtui.core.errors import BadInput
from tdtui.engine.arguments import NEVER
from tdtui.engine.run import Run
from tdtui.exact.evaluation import Evaluation
from tdtui.methods.neural import measure_loss
from tdtui.methods.registry import METHODS
from tdtui.worlds.catalogue import load_world
from tests.support import setup_for, slow_for, trained


def verdict_on(run):
    return Evaluation(run.setup, run.agent, run.params)


def after_episodes(episodes, *arguments, **settings):
    run = Run(setup_for(*arguments, **settings))
    run.advance(NEVER, until_episode=episodes)
    return run


@pytest.mark.parametrize(
    "method", slow_for(["q-learning", "double-q", "tree-backup", "retrace"], "double-q", "retrace")
)
def test_acting_at_random_still_approaches_q_star(method):
    run = Run(setup_for("frozenlake", method, policy="random", alpha="visits:0.6", gamma=0.9))
    errors = []
    for steps in (0, 100_000, 20_000_000):
        run.advance(steps)
        errors.append(verdict_on(run).error)
    assert verdict_on(run).aim_name == "Q*"
    assert errors[2] < errors[1] / 2
    assert errors[2] < errors[0] / 25


def test_sarsa_acting_at_random_learns_the_random_policy():
    run = trained("frozenlake", "sarsa", 20_000_000, policy="random", alpha="visits:0.7", gamma=1)
    assert verdict_on(run).aim.start_value == pytest.approx(0.01394, abs=5e-6)
    assert verdict_on(run).error < 0.01


def test_the_error_counts_only_cells_that_can_be_entered():
    assert 2 < verdict_on(after_episodes(500, "cliff", "q-learning")).worst_error < 4


def test_some_greedy_policies_never_finish_and_are_called_that():
    cliff = load_world("cliff")
    evaluations = [
        verdict_on(after_episodes(500, cliff, "sarsa", seed=seed)) for seed in range(200)
    ]
    loops = [evaluation for evaluation in evaluations if evaluation.greedy_value is None]
    assert len(loops) / 200 == pytest.approx(0.16, abs=0.1)
    assert all("never finish" in evaluation.summary(3) for evaluation in loops)


@pytest.mark.parametrize(("method", "share"), [("q-learning", 0.455), ("double-q", 0.10)])
@pytest.mark.slow
def test_maximization_bias(method, share):
    world, lefts = load_world("max-bias"), []
    for seed in range(1500):
        run = after_episodes(99, world, method, seed=seed)
        run.advance(1, logged=1)
        lefts.append(run.logged(1)["action"][0] == 0)
    assert np.mean(lefts) == pytest.approx(share, abs=4 * np.sqrt(share * (1 - share) / 1500))


@pytest.mark.parametrize(
    ("method", "episodes", "error", "tolerance"),
    [
        ("td:alpha=0.05", 100, 0.036, 0.012),
        ("monte-carlo-prediction:alpha=0.04", 100, 0.107, 0.022),
        ("batch-td", 50, 0.053, 0.018),
        ("batch-monte-carlo", 50, 0.080, 0.022),
    ],
)
@pytest.mark.slow
def test_prediction_on_the_random_walk(method, episodes, error, tolerance):
    world = load_world("walk5")
    runs = (after_episodes(episodes, world, method, seed=seed) for seed in range(100))
    assert np.mean([verdict_on(run).error for run in runs]) == pytest.approx(error, abs=tolerance)


@pytest.mark.parametrize(("n", "length", "tolerance"), [(5, 150, 52), (50, 39, 7)])
def test_planning_shortens_dynas_second_episode(n, length, tolerance):
    world = load_world("dyna-maze")
    runs = (after_episodes(2, world, "dyna-q", n=n, seed=seed) for seed in range(30))
    assert np.mean([run.curve().latest[1] for run in runs]) == pytest.approx(length, abs=tolerance)


def test_differential_sarsa_on_the_queue():
    run = trained("access-control", None, 1_000_000)
    first_half = run.curve().totals[-1]
    run.advance(1_000_000)
    assert (run.curve().totals[-1] - first_half) / 10_000 == pytest.approx(2.639, abs=0.015)
    assert run.agent.visits[::11, 1].sum() == 0


@pytest.mark.parametrize("method", ["value-iteration", "policy-iteration"])
@pytest.mark.parametrize("world", ["frozenlake", "cliff", "taxi", "grid4x3", "access-control"])
def test_planning_settles_on_q_star(method, world):
    run = trained(world, method, 50_000_000)
    assert run.settled
    assert verdict_on(run).error < 1e-7


def test_synchronous_sweeps_evaluate_the_random_policy():
    """Sutton & Barto, Figure 4.1."""
    values = [after_episodes(k, "grid4x4", None).agent.memory.V[1, 0] for k in (2, 3, 10)]
    assert values == pytest.approx([-1.75, -2.4375, -6.1380], abs=5e-5)


def test_the_networks_gradient_matches_finite_differences():
    learner = trained("taxi", "neural-sarsa", 32 * 5 + 8).agent.memory
    weights, rng = learner.net.weights, np.random.default_rng(0)
    measure_loss(learner, 8)
    gradient = learner.net.gradient.copy()
    for row in range(len(weights)):
        direction = np.zeros_like(weights)
        direction[row] = 1e-6 * rng.normal(size=weights.shape[1])
        weights += direction
        above = measure_loss(learner, 8)
        weights -= 2 * direction
        below = measure_loss(learner, 8)
        weights += direction
        assert (above - below) / 2 == pytest.approx(
            (gradient * direction).sum(), rel=1e-5, abs=1e-13
        )
    assert gradient.any()


@pytest.mark.slow
def test_the_network_solves_the_lake_without_slipping():
    runs = (trained("frozenlake-noslip", "neural-sarsa", 320_000, seed=seed) for seed in range(10))
    shortest_way = pytest.approx(0.9**5)
    assert sum(verdict_on(run).greedy_value == shortest_way for run in runs) >= 9


def test_a_fit_spreads_to_states_that_were_never_visited():
    run = trained("cliff", "neural-sarsa", 32)
    unvisited = run.setup.world.model.reachable & (run.agent.visits.sum(axis=1) == 0)
    assert run.agent.Q[unvisited].any()


def test_the_network_can_stop_when_returns_level_off():
    run = trained("frozenlake-noslip", "neural-sarsa:patience=2000", 2_000_000)
    assert run.settled
    assert run.curve().current > 0.7


@pytest.mark.parametrize(
    ("world", "method", "reason"),
    [
        ("cliff", "differential-sarsa", "never end"),
        ("access-control", "monte-carlo", "none does"),
        ("grid5x5", "sarsa:gamma=1", "gamma must be below 1"),
        ("walk5", "td:n=3,lambda=0.5", "not both"),
        ("cliff", "retrace:n=0", "at least 1"),
    ],
)
def test_a_pair_that_makes_no_sense_is_refused(world, method, reason):
    with pytest.raises(BadInput, match=reason):
        setup_for(world, method)


def test_any_method_can_follow_any_other():
    run = Run(setup_for("frozenlake", initial_q=0.5))
    methods = [method for name, method in METHODS.items() if name != "differential-sarsa"]
    for method in (method for first in methods for second in methods for method in (first, second)):
        Q = run.agent.Q.copy()
        run.change(run.setup.with_method(method))
        np.testing.assert_array_equal(run.agent.Q, Q)
        run.advance(7, logged=7)
        assert run.setup.world.model.reachable[run.logged(7)["state"]].all()
        assert np.abs(run.agent.Q).max() < 2
