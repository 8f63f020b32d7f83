"""Features and settings across edits, saving and going on."""

import numpy as np
import pytest

import tdtui
from tdtui.engine.run import Run
from tdtui.experiments.study import new_study
from tdtui.worlds.catalogue import load_world
from tdtui.worlds.grid import rebuilt
from tests.support import save, setup_for, trained


@pytest.mark.parametrize("features", ["tiles:2x2", "groups:3"])
def test_an_edit_of_the_map_leaves_the_features_and_so_the_values_as_they_were(features):
    run = trained(load_world(["SFFG", "HHHH"]), "sarsa", 200, features=features)
    before, world = run.by_state.Q, run.setup.world
    letters = world.layout.letters.copy()
    letters[1, 0], letters[0, 1] = "F", "H"
    run.change(run.setup.with_edited_world(rebuilt(world, world.grid, letters, 0.0)))
    np.testing.assert_array_equal(run.by_state.Q[[0, 2]], before[[0, 2]])
    assert run.agent.Q[run.row_of(2, 0), 1] == before[2, 1]


def test_a_yoked_pane_goes_on_from_where_it_was_brought_and_meets_the_worlds_changes(tmp_path):
    def follower(world, steps, more):
        study = new_study([setup_for(world, m) for m in ("sarsa", "q-learning")], yoked=True)
        study.timeline.advance(steps)
        save(study, tmp_path / "yoked.tdtui")
        alone = tdtui.train(tmp_path / "yoked.tdtui", pane=2, steps=more).run
        return study.timeline.run.simulation.data, alone

    leaders, alone = follower("MountainCar-v0", 50, 1)
    position, velocity = alone.simulation.data.physics
    assert position - velocity == pytest.approx(leaders.physics[0])
    later = load_world("blocking-maze").phases[0].world.layout.letters
    assert (follower("blocking-maze", 990, 20)[1].setup.world.layout.letters == later).all()


def test_going_on_with_other_features_says_that_the_values_start_afresh():
    agent = tdtui.train("MountainCar-v0", steps=10)
    with pytest.warns(UserWarning, match="with features tiles:4x4 the values start afresh"):
        tdtui.train(agent, steps=1, features="tiles:4x4")


def test_a_first_table_is_saved_and_a_results_table_is_a_copy(tmp_path):
    agent = tdtui.train("cliff", initial_q=np.full((48, 4), 7.0), steps=5)
    agent.q[:] = -1
    agent.save(tmp_path / "a.tdtui")
    loaded = tdtui.load(tmp_path / "a.tdtui")
    assert (loaded.q.max(), Run(loaded.run.setup).agent.Q[36].tolist()) == (7, [7] * 4)


def test_a_schedule_that_is_not_used_cannot_stop_a_run():
    run = trained("frozenlake", "off-policy-monte-carlo", 100, alpha="0.5 - step / 100")
    assert (run.step, run.stopped) == (100, False)
