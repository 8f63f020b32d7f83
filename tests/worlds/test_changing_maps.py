"""Maps that change at given steps, and the book's two mazes."""

import numpy as np
import pytest

import tdtui
from tdtui.core.errors import BadInput
from tdtui.exact.evaluation import evaluation_of
from tdtui.experiments.study import new_study
from tdtui.storage.studies import open_study
from tdtui.timeline.regrouping import regroup
from tdtui.worlds.catalogue import load_world
from tdtui.worlds.editing import with_tile
from tests.support import follow, save, setup_for
from tests.ui.driving import driving

DOOR = """
map = ["S#G", "..."]
[[changes]]
after = 100
map = ["S.G", ".#."]
"""


@pytest.fixture
def load(tmp_path):
    def load(text, method=None, **settings):
        (tmp_path / "door.toml").write_text(text)
        return setup_for(str(tmp_path / "door.toml"), method, **settings)

    return load


def steps_to_the_goal(run):
    best = evaluation_of(run.setup, run.agent, run.params).best_value
    return round(1 + np.log(best) / np.log(run.params.gamma))


@pytest.mark.parametrize("features", ["table", "groups:2", "tiles:2x2"])
def test_a_wall_moves_for_the_agent_the_exact_answer_and_a_saved_run(load, features, tmp_path):
    study = new_study([load(DOOR, epsilon=1, features=features)])
    timeline = study.timeline
    timeline.advance(99)
    assert timeline.run.setup.world.reachable[[1, 4]].tolist() == [False, True]
    assert steps_to_the_goal(timeline.run) == 4
    save(study, tmp_path / "run")
    again = open_study(tmp_path / "run").timeline
    for each in (timeline, again):
        each.advance(101)
        assert each.run.setup.world.reachable[[1, 4]].tolist() == [True, False]
        assert steps_to_the_goal(each.run) == 2
        assert 1 in each.run.logged(100)["state"]
        assert 4 not in each.run.logged(99)["state"]
    assert again.run.equals(timeline.run)
    follow(again.travel(50))
    assert steps_to_the_goal(again.run) == 4


def test_the_wall_still_moves_after_other_settings_steering_or_another_pane(load, tmp_path):
    study = new_study([setup := load(DOOR)])
    study.timeline.advance(10)
    study.timeline.change(study.timeline.run.setup.with_values({"gamma": 0.5}))
    study.timeline.steer(0, 0)
    save(study, tmp_path / "run")
    for timeline in (study.timeline, open_study(tmp_path / "run").timeline):
        timeline.change(timeline.run.setup.with_values({"gamma": 0.6}))
        timeline.advance(100)
        assert (steps_to_the_goal(timeline.run), timeline.run.params.gamma) == (2, 0.6)
    pair = regroup(timeline, [0], yoked=False, newcomer=timeline.run.setup)
    for length in (4, 2):
        pair.advance(60)
        assert list(map(steps_to_the_goal, pair.group.runs)) == [length, length]

    edited = new_study([setup]).timeline
    edited.change(edited.run.setup.with_edited_world(with_tile(setup.world, (1, 0), "G")))
    edited.advance(200)
    assert steps_to_the_goal(edited.run) == 1


def test_the_wall_moves_in_an_exported_environment():
    env = tdtui.make_env("shortcut-maze")
    env.reset(seed=0)
    up_from_the_corner = []
    for steps in (2999, 1):
        for _ in range(steps):
            env.step(1)
        up_from_the_corner.append(env.unwrapped.P[44][3][0][1])
    assert up_from_the_corner == [44, 35]


async def test_a_restart_begins_with_the_first_map(load):
    async with driving(load(DOOR.replace("100", "2")).world, "sarsa") as ui:
        for keys, is_open in (("sss", True), ("r", False), ("sss", True)):
            await ui.press(*keys)
            assert ui.frame.setup.world.reachable[1] == is_open


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (DOOR.replace('".#."', '".#.", "..."'), "after 100 steps: its map is 3×3, and the first"),
        (DOOR.replace("S.G", "..G"), "after 100 steps: the map has no start"),
        (DOOR.replace("S.G", "S?G"), "after 100 steps: line 5, column 2: unknown tile"),
        (DOOR + DOOR[DOOR.index("[[") :], "each must be larger"),
        (DOOR.replace("100", "0"), "changes.0..after"),
        (DOOR + "[settings]\nkapa = 1", "unknown setting 'kapa'.*did you mean 'kappa'"),
        (DOOR + "[settings.dyna-q]\nkappa = -1", "kappa must be a number from 0"),
    ],
)
def test_a_mistake_is_named(load, text, words):
    with pytest.raises(BadInput, match=words):
        load(text)


def test_a_methods_own_setting_can_be_a_default_and_is_saved(load, tmp_path):
    save(new_study([load(DOOR + "[settings]\nkappa = '1/4'")]), tmp_path / "run")
    world = open_study(tmp_path / "run").timeline.run.setup.world
    assert setup_for(world, "dyna-q-plus").settings["kappa"] == 0.25
    assert setup_for(world, "dyna-q-plus:kappa=2").settings["kappa"] == 2


@pytest.mark.parametrize(
    ("name", "at", "lengths"),
    [("blocking-maze", 1000, [10, 16]), ("shortcut-maze", 3000, [16, 10])],
)
def test_the_mazes_are_the_books(name, at, lengths):
    phases = setup_for(load_world(name), "q-learning").phase_by_phase()
    runs = [new_study([setup]).timeline.run for setup in phases.values()]
    assert (list(phases), list(map(steps_to_the_goal, runs))) == ([0, at], lengths)


def goals_reached(name):
    """Return the mean cumulative reward of Dyna-Q and of Dyna-Q+, each by the step."""
    compared = tdtui.compare(name, ["dyna-q", "dyna-q-plus"], runs=30)
    curves = (result.curves["episodes"].mean for result in compared.results)
    return [dict(zip(compared.points.tolist(), curve, strict=True)) for curve in curves]


def test_both_are_held_up_by_the_block_and_dyna_q_plus_gets_round_it_sooner():
    plain, plus = goals_reached("blocking-maze")
    for goals in (plain, plus):
        assert goals[1200] - goals[1000] < (goals[1000] - goals[810]) / 3
    assert plus[1000] > plain[1000]
    assert plus[3000] - plus[1000] > 1.5 * (plain[3000] - plain[1000])
    assert 600 / (plus[3000] - plus[2400]) < 22  # The long way has 16 steps, and it explores.


def test_only_dyna_q_plus_finds_the_shortcut():
    plain, plus = goals_reached("shortcut-maze")

    def steps_a_goal(goals, until):
        return 1200 / (goals[until] - goals[until - 1200])

    assert min(steps_a_goal(plain, 3000), steps_a_goal(plus, 3000), steps_a_goal(plain, 6000)) > 16
    assert steps_a_goal(plus, 6000) < 14
    assert plus[3000] > plain[3000]
