"""The functions that Python programs call."""

import json
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import tdtui
from tdtui.cli.main import main
from tdtui.worlds.catalogue import built_in_worlds
from tests.terminal import Terminal


def test_a_name_a_path_and_an_environment_give_what_the_command_does(tmp_path, capsys):
    main(["train", "frozenlake", "-a", "sarsa-lambda", "--lambda=0.5", "--steps=5000", "--json"])
    expected = json.loads(capsys.readouterr().out)
    for world in ("frozenlake", gym.make("FrozenLake-v1"), tdtui.make_env("frozenlake")):
        trained = tdtui.train(world, "sarsa-lambda", lam=0.5, steps=5000)
        assert (trained.q.tolist(), trained.greedy_value) == (
            expected["q"],
            expected["greedy_value"],
        )
    (path := tmp_path / "lake.txt").write_text("SFFF\nFHFH\nFFFH\nHFFG")
    assert tdtui.solve(path, slip=2 / 3).start_value == pytest.approx(0.542026, abs=1e-6)


def test_compare_gives_arrays_and_each_runs_scores():
    compared = tdtui.compare(
        "cliff", "sarsa", runs=4, episodes=30, sweep={"alpha": np.array([0.1, 0.5])}
    )
    first, second = compared.results
    alone = tdtui.train("cliff", "sarsa", episodes=30, seed=3)
    assert (first.settings["alpha"], first.mean.shape) == (0.1, (30,))
    assert second.overall["return"][3] == pytest.approx(alone.returns.mean())


def test_bad_input_raises_and_an_unused_setting_warns():
    with pytest.raises(tdtui.BadInput, match="did you mean 'alpha'"):
        tdtui.train("cliff", alpah=0.1)
    with pytest.raises(ValueError, match="not a int"):
        tdtui.train(3)
    with pytest.warns(UserWarning, match="does not use lambda"):
        tdtui.train("cliff", lambda_=0.1, steps=1)


@pytest.mark.parametrize("world", [*built_in_worlds(), "random:6"])
def test_every_world_is_an_environment_that_passes_gymnasiums_check(world):
    check_env(tdtui.make_env(world).unwrapped)


def test_an_environments_steps_are_as_its_table_says():
    env = tdtui.make_env("grid4x3", max_steps=0)
    start, _ = env.reset(seed=0)
    outcomes = [(env.reset(), env.step(3)[0])[1] for _ in range(4000)]
    for state in set(outcomes):
        chance = sum(p for p, s2, _, _ in env.unwrapped.P[start][3] if s2 == state)
        assert outcomes.count(state) / 4000 == pytest.approx(chance, abs=0.03)
    limited = tdtui.make_env("cliff", max_steps=1)
    limited.reset()
    assert limited.step(1)[:4] == (36, -100, False, True)


def test_what_an_environment_prints_stays_out_of_the_json(capsys):
    noisy = ["tests.envs:Hallway-v0", "--env-arg", "noisy=true", "--steps", "9", "--json"]
    assert main(["train", *noisy]) == 0
    assert json.loads(capsys.readouterr().out)["live"]


def test_watch_opens_on_an_environment_that_prints_dawdles_and_raises():
    program = (
        "import os, tdtui, tests.envs as e; env = e.Hallway(13, noisy=True, seconds=0.05); "
        "e.print = lambda text: os.write(1, text.encode()); "
        "tdtui.watch(env, 'sarsa', speed='max'); print('back in Python')"
    )
    with Terminal(command=(sys.executable, "-c", program)) as terminal:
        terminal.wait_for("PAUSED .*\n.*the wheels came off")
        terminal.press("b")
        terminal.wait_for(r"live, no model[\s\S]*target =")
        terminal.press("q")
        terminal.wait_for("back in Python")
        assert b"noise" not in terminal.output


def test_importing_tdtui_imports_nothing_heavy():
    probe = "import sys, tdtui; print({'numpy', 'gymnasium', 'textual'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"
