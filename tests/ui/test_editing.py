"""Changing the map under the cursor, and the screens of live environments."""

import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import tdtui
from tdtui.core.errors import BadInput
from tdtui.ui.actions.looking import inspect
from tdtui.worlds.catalogue import built_in_worlds, load_world
from tdtui.worlds.editing import as_toml, with_reward, with_tile
from tests.ui.driving import driving

MAPS = [name for name in built_in_worlds() if load_world(name).grid]


async def test_the_agent_keeps_its_values_and_the_exact_answer_follows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with driving("cliff") as ui:
        await ui.press("g")
        await ui.type("20000")
        Q = ui.frame.agent.Q
        inspect(ui.context, 29)
        await ui.press("#", "escape")
        np.testing.assert_array_equal(ui.frame.agent.Q, Q)
        assert ui.context.evaluator.evaluation_for(0, ui.frame).best_value == -15
        assert "never finishes" in ui.text()
        await ui.press("g")
        await ui.type("60000")
        assert "greedy route: 15 steps" in ui.text()
        inspect(ui.context, 11)
        await ui.press("G", "left", "$")
        await ui.type("0.5")
        await ui.press("left", "left", "@", "X")
        await ui.type("map")
        await ui.type("mine")
        assert tdtui.solve("mine.toml").start_value == -2.5
        await ui.press("escape", "b")
        assert ui.context.evaluator.evaluation_for(0, ui.frame).best_value == -15


async def test_an_edit_that_cannot_be_made_says_why():
    async with driving("cliff") as ui:
        await ui.press("#")
        assert "First select a cell" in ui.text()
        await ui.press("left", "#")
        assert "leads to 'S'" in ui.text()
        inspect(ui.context, 47)
        await ui.press("G")
        assert "leave no end" in ui.text()


@pytest.mark.parametrize("name", MAPS)
def test_a_saved_map_is_the_same_world(name, tmp_path):
    (path := tmp_path / "saved.toml").write_text(as_toml(load_world(name)))
    saved, original = tdtui.solve(path), tdtui.solve(name)
    acts = original.model.model.reachable
    np.testing.assert_allclose(saved.v[acts], original.v[acts], atol=1e-9)
    assert saved.model.defaults == original.model.defaults


def test_a_reward_belongs_to_its_one_cell_and_a_second_press_undoes_a_tile():
    lake = load_world("frozenlake-noslip")
    table = with_reward(with_reward(lake, (1, 1), -5), (0, 1), 2).model
    assert (table.reward[1, 1, 0], table.ends[1, 1, 0], table.reward[3, 1, 0]) == (-5, True, 0)
    assert (table.reward[0, 2, 0], table.reward[1, 2, 0]) == (2, 0)
    twice = with_tile(with_tile(lake, (0, 1), "H"), (0, 1), "H")
    np.testing.assert_array_equal(twice.layout.letters, lake.layout.letters)


def test_a_random_lake_comes_from_its_own_seed_and_can_be_crossed():
    solved = tdtui.solve("random:12:3", gamma=1)
    assert list(map("".join, solved.model.layout.letters)) == generate_random_map(12, seed=3)
    assert solved.start_value == pytest.approx(1)
    for size in ("513", "1", "", "x"):
        with pytest.raises(BadInput, match="from 2 to 512"):
            load_world(f"random:{size}")


@pytest.mark.parametrize(
    ("world", "third_view"),
    [("tests.envs:Hallway-v0", "not available: no model"), ("CartPole-v1", "Visits ─")],
)
async def test_a_world_with_no_model_can_be_looked_at_every_way(world, third_view):
    async with driving(world, "sarsa") as ui:
        await ui.press(
            "e", "s", "left", "up", "x", "escape", "escape", "m", "1", "2", "m", "z", "z"
        )
        assert "no model" in ui.text()
        await ui.press("v", "v", "p")
        await ui.until(lambda: ui.context.view.playback)
        await ui.press("s")
        assert third_view in ui.text()
