"""Keys act in the order typed, and what is kept is what was on the screen."""

import asyncio
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdtui.engine.run import Run
from tdtui.experiments.study import new_study
from tdtui.storage import autosaves
from tdtui.storage.autosaves import Slot, kept_runs, latest
from tdtui.storage.studies import open_study, snapshot_of
from tdtui.timeline import searches
from tdtui.ui.workers import autosaver
from tests.support import follow, setup_for
from tests.ui.driving import driving


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def slow_compiler(monkeypatch):
    """Make a run wait a moment for its loop after every edit, as a user's rule does."""
    prepare = Run.prepare

    def slowly(run, *arguments, **named):
        time.sleep(0 if run._loops else 0.3)
        return prepare(run, *arguments, **named)

    monkeypatch.setattr(Run, "prepare", slowly)


def state_of(timeline):
    return [
        (
            run.arrays[:3],
            run.setup.method.name,
            vars(run.setup.settings),
            run.setup.world.model.next,
        )
        for run in timeline.group.runs
    ]


async def test_editing_keys_act_in_turn_with_the_letters():
    async with driving("cliff") as ui:
        await ui.burst(*"g129", "backspace", *"34", "enter")
        assert ui.frame.step == 1234
        await ui.burst("enter", *"0.9", "backspace", "1", "left", "2", "end", "5", "enter")
        assert ui.frame.setup.settings.show("alpha") == "0.215"
        await ui.burst(*"asarsa", "down", "enter")
        assert ui.frame.setup.method.name == "sarsa-lambda"


async def test_saving_and_exporting_come_after_the_keys_before_them(slow_compiler, tmp_path):
    async with driving("cliff") as ui:
        await ui.burst(*"asarsa", "enter", *"sssS", "enter", *"]eeXq", "enter", "enter")
        step = ui.frame.step
        assert ui.frame.episode == 2
    saved = open_study(tmp_path / "cliff-3.tdtui").timeline.run
    assert (saved.step, saved.setup.method.name) == (3, "sarsa")
    assert (tmp_path / f"cliff-{step}-q.csv").exists()


async def test_a_key_after_a_long_seek_waits_for_it_but_escape_calls_it_off():
    async with driving("cliff") as ui:
        await ui.burst(*"g6e7", "enter", "s")
        assert ui.frame.step == 60_000_001
        await ui.pilot.press(*"g1e14", "enter", "s")
        await ui.until(lambda: "Seeking" in ui.text())
        await ui.press("escape")
        assert ui.frame.step == 60_000_001


async def test_an_edit_after_going_back_starts_from_the_settings_of_that_step():
    async with driving("cliff") as ui:
        await ui.burst(*"ss]]sbb]")
        assert ui.frame.setup.settings.show("alpha") == "0.6"


async def test_another_way_to_the_same_step_is_kept(monkeypatch):
    monkeypatch.setattr(autosaver, "_LEAST_REST", 0.05)
    async with driving("cliff") as ui:
        await ui.press("m", "up", "right", "right")
        await ui.until(lambda: latest() and kept_runs()[0].summary.endswith("step 3"))
        await ui.burst("b", "up")
        Q = ui.frame.agent.Q
    np.testing.assert_array_equal(open_study(latest()).timeline.run.agent.Q, Q)


async def test_waiting_for_the_compiler_does_not_put_off_the_next_save(monkeypatch, slow_compiler):
    monkeypatch.setattr(autosaver, "_LEAST_REST", 0.05)
    async with driving("cliff") as ui:
        await ui.press("]", "s", "]", "s")
        await ui.until(lambda: latest() and kept_runs()[0].summary.endswith("step 2"))
        assert ui.context.autosaver._autosave.seconds_of_work < 0.15


async def test_restarting_again_and_again_pushes_no_other_run_out_of_the_autosaves(monkeypatch):
    monkeypatch.setattr(autosaves, "MOST_KEPT", 8)
    earlier = []
    for brief in [False] * 8 + [True] * 2:
        (slot := Slot()).write(snapshot_of(new_study([setup_for("cliff")])), brief)
        slot.release()
        earlier.append(slot.path)
    async with driving("cliff") as ui:
        await ui.burst(*"sr" * 20)
    assert set(earlier) <= {run.path for run in kept_runs()}


async def test_a_restart_says_that_the_old_run_is_kept_only_if_it_is(autosave_folder):
    async with driving("cliff") as ui:
        autosave_folder.touch()  # Not even root can write in a folder that is a file.
        await ui.press("s", "r")
        await ui.until(lambda: "The run that you left was not kept" in ui.text())
        autosave_folder.unlink()
        await ui.press("s", "r")
        await ui.until(lambda: "o has the old one" in ui.text())


def typed(key, text):
    return [key, *text, "enter", "escape"]


MOVES = st.sampled_from(
    [
        *(["s"], ["s", "s"], ["e"], ["b"], ["b", "b"], ["B"], ["]"], ["tab", "["], ["y"], ["f"]),
        *(["1"], ["0"], ["2", "C"], ["v"], ["r"], typed("g", "40"), typed("g", "300")),
        *(typed("a", name) for name in ("sarsa", "q-learning", "sarsa:slip=0.5")),
        typed("c", "sarsa"),
        *(["m", *arrows, "escape"] for arrows in (["down"], ["right", "down"], ["up", "up"])),
        *(["left", "right", tile, "escape"] for tile in "#HG@"),
        ["left", "down", *typed("$", "3")],
    ]
)


@settings(max_examples=15)
@given(st.lists(MOVES, min_size=6, max_size=12))
def test_any_keys_give_the_same_run_in_a_burst_or_slowly_and_once_reopened(moves):
    keys = ["s", *(key for move in moves for key in move), "s"]

    async def play(slowly):
        async with driving("frozenlake-noslip", size=(60, 18)) as ui:
            # The many seeds are not saved, and take time.
            ui.context.experiments.consider = lambda setups: None
            for part in [[key] for key in keys] if slowly else [keys]:
                for key in part:
                    ui.send(key)
                await ui.keys_done()
            with tempfile.TemporaryDirectory() as folder:
                await ui.burst("S", *f"{folder}/run", "enter")
                return ui.trainer.timeline, open_study(Path(folder) / "run.tdtui").timeline

    (shown, saved), (slow, _) = asyncio.run(play(False)), asyncio.run(play(True))
    timelines = saved, open_study(latest()).timeline, slow
    for step in (None, 350, 1, 45):
        for timeline in (shown, *timelines) if step else ():
            follow(searches.go_to_step(timeline, step))
        for timeline in timelines:
            np.testing.assert_equal(state_of(timeline), state_of(shown))
