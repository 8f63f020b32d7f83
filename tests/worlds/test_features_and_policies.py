"""World files with feature vectors and policies, and the two worlds for linear prediction."""

import numpy as np
import pytest

import tdtui
from tdtui.core.errors import BadInput
from tdtui.core.rng import SPAN
from tdtui.experiments.study import new_study
from tdtui.storage.studies import open_study
from tdtui.worlds.catalogue import load_world
from tdtui.worlds.editing import as_toml
from tdtui.worlds.sampling import draw_outcome, sampler_for
from tdtui.worlds.table import table_from_lists
from tests.support import outcomes, save, setup_for

ROOMS = """
start = "Main_Hall"
terminal = "out"
transitions = [
  { from = ["Main_Hall", "attic"], action = "go", to = ["attic", "cellar"] },
  { from = ["Main_Hall", "attic", "cellar"], action = "leave", to = "out", reward = 1 },
]
"""
VECTORS = "[features]\nMain_Hall = [1, 0]\nattic = ['1/2', -1]\ncellar = [0, 2]\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "world.toml").write_text(text)
        return load_world(tmp_path / "world.toml")

    return load


def test_vectors_go_by_the_names_of_states(load):
    world = load(f"{ROOMS}{VECTORS}first_weights = [4, 1]")
    assert world.vectors.x.tolist() == [[1, 0], [0.5, -1], [0, 2], [0, 0]]
    assert outcomes(world.model, 0, 0) == {(1, 0, False): 0.5, (2, 0, False): 0.5}
    setup = setup_for(world, "td")
    assert setup.settings.show("features") == "vectors"
    V = new_study([setup]).timeline.run.by_state.state_values.V
    assert V[:, 0].tolist() == [4, 1, 2, 0]


@pytest.mark.parametrize(
    ("text", "hall", "attic"),
    [
        ("policy = 'go'", 1, 1),
        ("policy = 'random'", 0.5, 0.5),
        ("policy = { go = '1/4', Leave = 0.75 }", 0.25, 0.25),
        ("[policy]\ngo = 0.25\nleave = 0.75\nattic = 'leave'", 0.25, 0),
        ("[policy]\nMain_Hall = 'go'\n[policy.attic]\ngo = 0.333\nleave = 0.666", 1, 1 / 3),
    ],
)
def test_a_policy_in_each_of_its_forms(load, text, hall, attic):
    world = load(ROOMS + text)
    expected = [[hall, 1 - hall], [attic, 1 - attic], [0, 1], [0.5, 0.5]]
    np.testing.assert_allclose(world.policies.behaviour, expected)
    settings = setup_for(world, None).settings
    assert (settings.policy, settings.target) == ("given", "behaviour")
    assert setup_for(world, "sarsa").settings.policy == "epsilon-greedy"


def test_a_map_names_its_states_by_letter_or_cell_and_is_written_out_with_them(load):
    world = load(
        "map = ['S.#', '..G']\ntarget = 'right'\n[features]\n'1,1' = [5, 5]\n'.' = [0, 1]\n"
        "s = [1, 0]\n[policy]\nright = 0.5\ndown = 0.5\n'(1, 0)' = 'right'"
    )
    assert world.vectors.x.tolist() == [[1, 0], [0, 1], [0, 0], [0, 1], [5, 5], [0, 0]]
    assert world.policies.behaviour[[0, 3]].tolist() == [[0, 0.5, 0.5, 0], [0, 0, 1, 0]]
    again = load(as_toml(world))
    np.testing.assert_equal((again.vectors, again.policies), (world.vectors, world.policies))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (VECTORS.replace("attic", "atic"), "unknown state 'atic'.*did you mean 'attic'"),
        (VECTORS.replace("[0, 2]", "[0]"), "'cellar' has 1 numbers where 'Main_Hall' has 2"),
        (VECTORS.replace("cellar = [0, 2]", ""), "state cellar has no vector"),
        (VECTORS.replace("2]", "nan]"), "each entry of state 'cellar' must be a number"),
        (VECTORS + "out = [1, 1]", "'out' is terminal"),
        (VECTORS + "first-weights = [1]", "1 numbers for 2 features"),
        (VECTORS + "target = 'go'", "target belongs at the top"),
        (f"[features]\nattic = {[0] * 1001}", "1 to 1,000"),
        ("features = 'tiles'", r"belongs under \[settings\]"),
        ("policy = 'softmax'", r"belongs under \[settings\]"),
        ("policy = { go = 0.5 }", "add up to 0.5"),
        ("policy = { go = 1.5, leave = -0.5 }", "chance of 'go' must be a number from 0 to 1"),
        ("policy = 'stay'", "unknown action 'stay'"),
        ("policy = [0.5, 0.5]", "name the actions"),
        ("policy = { attic = 'go' }", "what to do in state Main_Hall"),
        ("policy = { go = 1, cellar = 'go' }", "state cellar does not offer 'go'"),
        (
            "policy = 'go'\ntarget = 'random'",
            "takes 'leave' in state Main_Hall and the policy never",
        ),
    ],
)
def test_a_mistake_is_named(load, text, words):
    with pytest.raises(BadInput, match=words):
        load(ROOMS + text)


def test_large_first_weights_are_no_divergence(load):
    world = load(f"{ROOMS}{VECTORS.replace('2]', '20]')}first-weights = 1e6")
    run = new_study([setup_for(world, "td", alpha=0.001)]).timeline.run
    run.advance(50)
    assert not run.diverged


def test_bairds_expected_updates_are_the_books():
    world = load_world("baird")
    (x, w), (b, pi), table = world.vectors, world.policies, world.model
    moves = table.onward.toarray().reshape(7, 2, 7)
    np.testing.assert_allclose(np.einsum("sa,sat->st", b, moves), 1 / 7)
    for _ in range(1000):
        errors = 0.99 * np.einsum("sa,sat->st", pi, moves) @ x @ w - x @ w
        w = w + 0.01 / 7 * errors @ x
    assert w == pytest.approx([*[114.4337] * 6, 6.85, 335.0012], abs=1e-4)


def test_baird_after_1000_steps_at_its_defaults():
    td, tdc = (tdtui.train("baird", m, steps=1000).run.agent.state_values.V for m in (None, "tdc"))
    # Over many runs w₈ is 332 for TD and −2.338 for TDC, with standard deviations of 68 and 0.012.
    assert td.w[7, 0] == pytest.approx(332, abs=4 * 68)
    assert tdc.w[7, 0] == pytest.approx(-2.338, abs=4 * 0.012)


@pytest.mark.slow
def test_baird_drives_td_apart_and_not_tdc():
    assert "deadly triad" in tdtui.train("baird").stopped
    steady = tdtui.train("baird", "tdc")
    assert (steady.stopped, steady.hint, steady.run.setup.warning) == (None, None, None)
    assert (steady.settings["alpha"], steady.settings["beta"]) == ("0.005", "0.05")
    assert np.abs(steady.v).max() < 3


def test_a_saved_run_keeps_the_vectors_and_the_policies(tmp_path):
    study = new_study([setup_for("baird", None)])
    study.timeline.advance(50)
    save(study, tmp_path / "run")
    again = open_study(tmp_path / "run").timeline
    for timeline in (study.timeline, again):
        timeline.advance(50)
    assert again.run.equals(study.timeline.run)


def test_the_long_walk_is_the_books():
    world = load_world("walk1000")
    assert (world.usual_starts, np.flatnonzero(world.terminal).tolist()) == ([500], [0, 1001])
    assert outcomes(world.model, 1, 0)[0, -1, True] == pytest.approx(0.5)
    assert outcomes(world.model, 950, 0)[1001, 1, True] == pytest.approx(0.25)
    assert {s2 for s2, *_ in outcomes(world.model, 500, 0)} == set(range(400, 601)) - {500}


@pytest.mark.parametrize("power", [0, 3])
def test_a_draw_among_many_outcomes_picks_the_first_that_it_does_not_exceed(power):
    weights = np.arange(1.0, 78) ** power
    listed = [(chance, 0, k, True) for k, chance in enumerate(weights / weights.sum())]
    records = sampler_for(table_from_lists([[listed, [(1, 0, 0, True)]]], np.ones(1))).outcomes
    for a, row in enumerate(records[0]):
        edges = row["upto"].astype(int)
        for draw in {0, *edges, *(edges + 1)} - {SPAN}:
            assert draw_outcome(records, 0, a, int(draw)) == row[np.searchsorted(edges, draw)]
