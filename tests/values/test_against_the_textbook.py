"""A run's weights, held against those that the book's boxes learn from its log."""

import numpy as np
import pytest

from tdtui.engine.run import Run
from tdtui.methods.registry import METHODS
from tdtui.values.linear import RECENT_ROWS
from tdtui.values.weights import true_weights
from tests.support import setup_for, trained
from tests.values import textbook
from tests.values.worlds import named, with_vectors

pytestmark = pytest.mark.usefixtures("both_ways")

STEPS, TILINGS, TILES = 120, 4, 3
NUMBERS = textbook.Numbers(alpha=0.1, gamma=0.9, epsilon=0.4, lam=0.5, n=3, beta=0.05)
ON_TILES = {"features": f"tiles:{TILINGS}x{TILES}"}
LEARNERS = {
    "sarsa": textbook.sarsa,
    "q-learning": textbook.q_learning,
    "expected-sarsa": textbook.expected_sarsa,
    "n-step-sarsa": textbook.n_step,
    "tree-backup": textbook.tree_backup,
    "sarsa-lambda": textbook.accumulating,
    "q-lambda": textbook.watkins,
    "true-online-sarsa": textbook.true_online_sarsa,
    "monte-carlo": textbook.monte_carlo,
    "monte-carlo-prediction": textbook.monte_carlo,
    "td:lambda=0": textbook.n_step,
    "td:n=1": textbook.accumulating,
    "tdc": textbook.tdc,
}
OFF_POLICY = {
    "td:lambda=0,n=1": textbook.sarsa,
    "td:lambda=0": textbook.n_step,
    "td:n=1": textbook.accumulating,
    "tdc": textbook.tdc,
}


def features_in(log, setup):
    """Return the vectors of S and of S′ for each row."""
    world = setup.world
    if setup.settings.features.kind == "vectors":
        return [world.vectors.x[log[name]] for name in ("state", "next_state")]
    if world.raw_size:
        shares = [(log[name] + 1) / 2 for name in ("seen", "next_seen")]
    else:  # The queue: 4 priorities by 11 counts of free servers, each in the middle of its cell.
        places = [np.column_stack(divmod(log[name], 11)) for name in ("state", "next_state")]
        shares = [(place + 0.5) / [4, 11] for place in places]
    return [[textbook.tile_vector(point, TILINGS, TILES) for point in each] for each in shares]


def assert_it_learns_as(learner, world, method, ratio=None, steps=STEPS, **settings):
    """`ratio` gives ρ from a row of the log, its features, and the weights of the fixed Q."""
    usual = NUMBERS._asdict() | {"trace": "accumulating", "trace_cutoff": 0, "visit": "every"}
    run = Run(setup_for(world, method, **usual | settings), log_size=steps)
    setup, rng = run.setup, np.random.default_rng(1)
    learnt = setup.method.values.table(run.agent)
    # Rounding decides between values that are equal in theory, so none may be.
    for weights in (run.agent.Q, learnt):
        weights.w[:] = rng.normal(size=weights.w.shape)
    w = learnt.w.copy()
    run.advance(steps, logged=steps)
    log, episodes = run.logged(steps), [[]]
    assert len(log) == steps

    for row, x, x2 in zip(log, *features_in(log, setup), strict=True):
        a, a2 = (0, 0) if setup.predicts else (row["action"], row["next_action"])
        rho = ratio(row, x, run.agent.Q.w) if ratio else 1.0
        ends = bool(row["terminated"] or row["truncated"])
        x2 = np.zeros_like(x2) if row["terminated"] else x2
        episodes[-1].append(textbook.Seen(x, a, row["reward"], x2, a2, rho, ends))
        if ends:
            episodes.append([])
    share = 1 / TILINGS if setup.settings.features.kind == "tiles" else 1
    numbers = NUMBERS._replace(alpha=NUMBERS.alpha * share, beta=NUMBERS.beta * share)
    if method == "differential-sarsa":  # Its β moves the average reward, which has no features.
        numbers = numbers._replace(beta=NUMBERS.beta)
    first = w.copy()
    learner(list(filter(None, episodes)), w, numbers._replace(n=setup.settings.n))
    assert np.abs(w - first).max() > 0.01
    np.testing.assert_allclose(true_weights(learnt), w, rtol=0, atol=1e-9)
    return log


@pytest.mark.parametrize("method", LEARNERS)
def test_on_tiles(method):
    world = named("CartPole-v1")
    log = assert_it_learns_as(LEARNERS[method], world, method, max_steps=22, **ON_TILES)
    assert log["terminated"].any()


@pytest.mark.parametrize("method", LEARNERS)
def test_on_vectors(method):
    world = with_vectors("frozenlake")
    log = assert_it_learns_as(LEARNERS[method], world, method, max_steps=8, features="vectors")
    assert log["terminated"].any()
    assert (log["truncated"] > log["terminated"]).any()


@pytest.mark.parametrize("method", ["sarsa-lambda", "td:n=1"])
def test_replacing_traces(method):
    """Its episodes are long enough for the lazy traces to be settled on the way."""
    world, settings = named("MountainCar-v0"), {"trace": "replacing", "max_steps": 50}
    assert_it_learns_as(textbook.replacing, world, method, **settings | ON_TILES)


@pytest.mark.parametrize("method", OFF_POLICY)
def test_prediction_of_the_greedy_policy_on_tiles(method):
    def ratio(row, x, w):
        pi, b = (textbook.greedy_chances(x @ w, epsilon) for epsilon in (0, NUMBERS.epsilon))
        return (pi / b)[row["action"]]

    world = named("CartPole-v1")
    assert_it_learns_as(OFF_POLICY[method], world, method, ratio, target="greedy", **ON_TILES)


@pytest.mark.parametrize("method", OFF_POLICY)
def test_prediction_of_a_given_policy_on_vectors(method):
    world = with_vectors("frozenlake")

    def ratio(row, *_):
        return (world.policies.target / world.policies.behaviour)[row["state"], row["action"]]

    settings = {"policy": "given", "target": "given", "features": "vectors", "max_steps": 8}
    assert_it_learns_as(OFF_POLICY[method], world, method, ratio, **settings)


@pytest.mark.parametrize("features", ["vectors", ON_TILES["features"]])
def test_differential_sarsa(features):
    world, learner = with_vectors("access-control"), textbook.differential_sarsa
    log = assert_it_learns_as(learner, world, "differential-sarsa", features=features)
    assert world.offered[log["state"], log["action"]].all()
    assert not world.offered[log["state"]].all()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["n-step-sarsa", "monte-carlo", "true-online-sarsa"])
def test_observations_that_take_over_old_rows(method):
    steps = 2 * RECENT_ROWS + 500
    assert_it_learns_as(LEARNERS[method], named("CartPole-v1"), method, steps=steps, **ON_TILES)


def _learns_from_steps(method):
    return method.task.name != "PLANNING" and not method.perceives


@pytest.mark.parametrize("method", [name for name in METHODS if _learns_from_steps(METHODS[name])])
def test_one_state_to_a_group_is_a_table(method):
    world = with_vectors("access-control" if method == "differential-sarsa" else "frozenlake")
    table, groups = (
        trained(world, method, STEPS, features=features, initial_q=0.5, max_steps=8)
        for features in ("table", f"groups:{np.count_nonzero(~world.terminal)}")
    )
    np.testing.assert_array_equal(groups.logged(STEPS), table.logged(STEPS))
    np.testing.assert_equal(*(run.setup.tables_of(run.agent) for run in (groups, table)))
    np.testing.assert_array_equal(groups.by_state.visits, table.agent.visits)
