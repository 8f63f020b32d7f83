"""The fixed points of linear prediction, against known numbers and against learning itself."""

import numpy as np
import pytest

from tdtui.engine.run import Run
from tdtui.exact.evaluation import evaluation_of
from tdtui.worlds.catalogue import load_world
from tests.support import setup_for, trained

WALK = load_world("walk1000")
FORK = """
start = "a"
terminal = "end"
transitions = [
  { from = "a", action = "on", to = "b", reward = 1 },
  { from = "a", action = "off", to = "end" },
  { from = "b", action = "on", to = "end", reward = 4 },
]
policy = { on = "1/4", off = "3/4" }
target = "on"
features = { a = 1, b = 2 }
settings = { gamma = 0.5 }
"""


def evaluation(world, method, **settings):
    run = Run(setup_for(world, method, **settings))
    return evaluation_of(run.setup, run.agent, run.params)


@pytest.mark.parametrize(
    ("method", "outer", "error"),
    [("monte-carlo-prediction", [-0.8301, 0.8301], 0.05438), ("td", [-0.6932, 0.7305], 0.11674)],
)
def test_the_long_walk_in_ten_groups(method, outer, error):
    found = evaluation(WALK, method)
    assert found.fixed_point.V[[1, 1000]] == pytest.approx(outer, abs=5e-5)
    assert found.fixed_point.distance_from(found.aim.V) == pytest.approx(error, abs=5e-6)


@pytest.mark.parametrize(
    ("method", "weight"),
    [
        # b is visited a quarter as often as a. TD(0): (1 + w − w) + ¼·2·(4 − 2w) = 0.
        ("td", 3),
        ("tdc", 3),
        # Whole returns: (3 − w) + ¼·2·(4 − 2w) = 0.
        ("td:n=2", 2.5),
        ("td:lambda=1", 2.5),
        # Half of each: ½·1 + ½·(3 − w) + ¼·2·(4 − 2w) = 0.
        ("td:lambda=0.5", 8 / 3),
        # The behaviour's own return from a is ¾: (¾ − w) + ¼·2·(4 − 2w) = 0.
        ("monte-carlo-prediction", 1.375),
    ],
)
def test_one_weight_worked_out_by_hand(method, weight, tmp_path):
    (tmp_path / "fork.toml").write_text(FORK)
    found = evaluation(str(tmp_path / "fork.toml"), method).fixed_point
    assert found.V[:2] == pytest.approx([weight, 2 * weight])
    assert found.shares == pytest.approx([0.8, 0.2, 0])
    assert found.is_stable


@pytest.mark.parametrize("features", ["groups:19", "tiles:3x19"])
def test_features_that_can_hold_the_truth_end_at_it(features):
    found = evaluation("walk19", "td:n=3", features=features, initial_q=0.3)
    assert found.fixed_point.V[1:20] == pytest.approx(np.arange(-9, 10) / 10, abs=1e-8)


def test_bairds_fixed_point_draws_tdc_and_drives_td_away():
    td, tdc = (evaluation("baird", method).fixed_point for method in ("td", "tdc"))
    assert np.abs([td.V, tdc.V]).max() < 1e-9
    assert (td.is_stable, tdc.is_stable) == (False, True)


def test_a_step_limit_changes_where_the_time_is_spent():
    found = evaluation("walk5", "td", features="groups:2", max_steps=2).fixed_point
    assert found.shares == pytest.approx([0, 0, 0.25, 0.5, 0.25, 0, 0])


@pytest.mark.parametrize(
    "method",
    [
        "td:features=table",
        "sarsa",
        "monte-carlo-prediction:visit=first",
        "td:lambda=0.5,trace=replacing",
        "td:n=2,max-steps=5",
    ],
)
def test_none_is_claimed_where_it_is_not_known(method):
    assert evaluation("walk19", method, features="groups:4").fixed_point is None


@pytest.mark.slow
@pytest.mark.parametrize("method", ["td", "td:n=4", "td:lambda=0.8", "td:features=tiles:5x2"])
def test_learning_ends_there(method):
    run = trained(WALK, method, 40_000_000, alpha=0.0002)
    found = evaluation_of(run.setup, run.agent, run.params).fixed_point
    assert found.distance_from(run.by_state.state_values.V[:, 0]) < 0.02
