"""A world that changes at given steps is the same world wherever it is run."""

from dataclasses import replace

import numpy as np
import pytest

from tdtui.core.errors import BadInput
from tdtui.experiments import metrics
from tdtui.experiments.study import Study, new_study
from tdtui.experiments.tally import FINAL
from tdtui.storage.studies import open_study
from tdtui.timeline.headless import Training
from tdtui.worlds.catalogue import load_world
from tdtui.worlds.editing import with_start
from tdtui.worlds.world import Phase
from tests.support import compared, follow, save, setup_for, straight

MAZE = load_world("dyna-maze")
PHASES = Phase(2000, with_start(MAZE, (0, 0))), Phase(4000, with_start(MAZE, (5, 8)))
CHANGING = replace(MAZE, phases=PHASES)


def edited_by_hand(steps):
    return straight(setup_for(MAZE), [(at, setup_for(world)) for at, world in PHASES], steps)


def test_training_follows_the_phases_and_saves_them_with_its_past(tmp_path):
    training = Training(setup_for(CHANGING), steps=6000)
    list(training.progress())
    assert training.run.equals(edited_by_hand(6000))
    assert not training.run.equals(straight(setup_for(MAZE), [], 6000))

    save(Study(training.timeline()), tmp_path / "maze.tdtui")
    timeline = open_study(tmp_path / "maze.tdtui").timeline
    follow(timeline.travel(4500))
    assert timeline.run.equals(edited_by_hand(4500))


def test_the_panes_follow_the_phases():
    timeline = new_study([setup_for(CHANGING)]).timeline
    timeline.advance(6000)
    assert timeline.run.equals(edited_by_hand(6000))


def test_many_seeds_follow_the_phases():
    (result,) = compared(CHANGING, ["q-learning"], steps=6000, runs=1).known
    episodes = result.scores[metrics.EPISODES, FINAL]
    np.testing.assert_array_equal(episodes, [edited_by_hand(6000).episode])
    with pytest.raises(BadInput, match="give a number of steps"):
        compared(CHANGING, ["q-learning"], episodes=10)
