"""The book's figures on function approximation, held against independent simulations of them.

Those are no readings of the plots: the book's own grid of tiles moves them by up to 3%. Each figure
has one point with few runs, and its whole grid among the slow tests. -s shows the numbers.
"""

from functools import cache

import numpy as np
import pytest

from tdtui.engine.arguments import NEVER
from tdtui.engine.run import Run
from tdtui.values.weights import true_weights
from tests.support import setup_for
from tests.values.worlds import named

STANDARD_ERRORS = 3.5
"""With some fifty comparisons, chance alone goes beyond this about once in forty times."""
ON_THE_HILL = {"features": "tiles:8x8", "gamma": 1, "epsilon": 0, "max_steps": 10_000}


def grid(points, few, many):
    """Return the first point with few runs, and every point with many as a slow test."""
    slow = (pytest.param(*point, many, marks=pytest.mark.slow) for point in points)
    return [(*points[0], few), *slow]


def runs_of(world, method, count, **settings):
    setup = setup_for(named(world), method, **settings)
    return (Run(setup, seed=seed) for seed in range(count))


def assert_agrees(samples, expected, error=0.0, runs=np.inf):
    """The reference has this standard `error`, or else that of so many `runs` like ours."""
    mean, variance = np.mean(samples, axis=0), np.var(samples, axis=0, ddof=1)
    print(f"\n{mean.round(4)} ± {np.sqrt(variance / len(samples)).round(4)} for {expected}")
    combined = np.sqrt(variance / len(samples) + variance / runs + np.square(error))
    np.testing.assert_array_less(np.abs(mean - expected), STANDARD_ERRORS * combined)


def steps_an_episode(method, episodes, count, **settings):
    lengths = []
    for run in runs_of("MountainCar-v0", method, count, **ON_THE_HILL | settings):
        run.advance(NEVER, until_episode=episodes)
        lengths.append(-run.curve().latest)
    return np.array(lengths)


@cache
def true_values_of_the_walk():
    landings = np.arange(1000)[:, None] + np.r_[-100:0, 1:101]
    chances = (np.abs(np.arange(1000)[:, None] - np.arange(1000)) <= 100) / 200 - np.eye(1000) / 200
    rewards = (landings >= 1000).mean(axis=1) - (landings < 0).mean(axis=1)
    return np.linalg.solve(np.eye(1000) - chances, rewards)


def values_on_the_walk(run):
    return run.by_state.state_values.V[1:-1, 0]


@pytest.mark.parametrize(
    ("method", "steps", "outer_groups", "count"),
    grid(
        [
            # TD forgets its first values by a factor of e in 830/α steps.
            ("td:alpha=0.01", 500_000, [-0.6932, 0.7305]),
            ("td:alpha=0.002", 3_000_000, [-0.6932, 0.7305]),
            ("monte-carlo-prediction:alpha=visits:1", 1_000_000, [-0.8301, 0.8301]),
        ],
        few=8,
        many=30,
    ),
)
def test_figure_9_1_the_fixed_points_of_ten_groups(method, steps, outer_groups, count):
    ends = []
    for run in runs_of("walk1000", method, count, features="groups:10"):
        run.advance(steps)
        ends.append(values_on_the_walk(run)[[0, -1]])
    assert_agrees(ends, outer_groups)


@pytest.mark.parametrize(
    ("n", "alpha", "error", "count"),
    grid([(4, 0.4, 0.291), (1, 0.8, 0.353), (2, 0.6, 0.307), (8, 0.2, 0.305)], few=40, many=1000),
)
def test_figure_9_2_n_step_td_on_twenty_groups(n, alpha, error, count):
    errors = np.zeros((count, 10))
    runs = runs_of("walk1000", "td", count, n=n, alpha=alpha, features="groups:20")
    for run, row in zip(runs, errors, strict=True):
        for episode in range(10):
            run.advance(NEVER, until_episode=episode + 1)
            misses = values_on_the_walk(run) - true_values_of_the_walk()
            row[episode] = np.sqrt(np.mean(misses**2))
    assert_agrees(errors.mean(axis=1), error, 0.001)


@pytest.mark.parametrize(
    ("alpha", "lengths", "count"),
    grid(
        [(0.5, [276.7, 141.8, 117.3]), (0.2, [395.7, 168.0, 125.9]), (0.1, [553.7, 204.0, 138.6])],
        few=12,
        many=300,
    ),
)
def test_figure_10_2_sarsa_on_mountain_car(alpha, lengths, count):
    steps = steps_an_episode("sarsa", 500, count, alpha=alpha)
    spans = [steps[:, span].mean(axis=1) for span in (np.s_[:50], np.s_[90:100], np.s_[400:])]
    assert_agrees(np.transpose(spans), lengths, runs=300)


@pytest.mark.parametrize(
    ("n", "alpha", "length", "count"),
    grid(
        [(4, 0.8, 217.9), (1, 1.4, 226.0), (2, 1.2, 224.0), (8, 0.6, 224.6), (16, 0.4, 234.9)],
        few=60,
        many=300,
    ),
)
def test_figure_10_4_n_step_sarsa(n, alpha, length, count):
    steps = steps_an_episode("n-step-sarsa", 50, count, n=n, alpha=alpha)
    assert_agrees(steps.mean(axis=1), length, runs=100)


@pytest.mark.parametrize(
    ("lam", "alpha", "length", "count"),
    grid(
        [
            (0.92, 1.2, 179.8),
            (0.68, 1.4, 200.8),
            (0.84, 1.2, 190.1),
            (0.96, 1.4, 176.1),
            (0.99, 1.2, 197.6),
        ],
        few=60,
        many=300,
    ),
)
def test_figure_12_10_sarsa_with_replacing_traces(lam, alpha, length, count):
    steps = steps_an_episode("sarsa-lambda", 50, count, lam=lam, alpha=alpha, trace="replacing")
    assert_agrees(steps.mean(axis=1), length, runs=100)


@pytest.mark.parametrize(
    ("method", "weights", "runs", "count"),
    grid(
        [("td", [113, 6.82, 332], 4000), ("tdc", [2.1353, 6.6281, -2.3380], np.inf)],
        few=10,
        many=2000,
    ),
)
def test_figure_11_2_bairds_counterexample(method, weights, runs, count):
    """The weights after 1,000 steps. TDC's are held against those of exact expected updates."""
    learnt = []
    for run in runs_of("baird", method, count):
        run.advance(1000)
        w = true_weights(run.agent.state_values.V)[:, 0]
        learnt.append([w[:6].mean(), w[6], w[7]])
    assert_agrees(learnt, weights, runs=runs)
