"""Environments with the habits of those that people write, treated as Gymnasium defines them."""

import json
from typing import ClassVar

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv
from gymnasium.wrappers import TimeLimit, TransformReward

import tdtui
from tdtui.cli.main import main
from tdtui.core.errors import BadInput
from tdtui.experiments.study import new_study
from tdtui.methods.registry import METHODS
from tdtui.storage.studies import open_study
from tdtui.timeline import searches
from tdtui.worlds.catalogue import load_world
from tests.envs import Spaces
from tests.support import follow, save, setup_for
from tests.ui.driving import driving


class Ladder(gym.Env):
    """Action 1 climbs and action 0 falls back. The top rung pays 1."""

    observation_space, action_space = spaces.Discrete(4), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.rung = 0
        return self.observe(), self.info()

    def step(self, action):
        self.rung = self.rung + 1 if action else 0
        return self.observe(), float(self.rung == 3), self.rung == 3, False, self.info()

    def observe(self):
        return self.rung

    def info(self):
        return {}


class Worn(Ladder):
    """It pays less with every step that this object has ever taken."""

    steps, closed = 0, False
    used: ClassVar[list] = []

    def step(self, action):
        self.steps += 1
        if self.steps == 1:
            self.used.append(self)
        observation, reward, *rest = super().step(action)
        return observation, reward / self.steps, *rest

    def close(self):
        self.closed = True


class Doors(Ladder):
    """Two rooms with three doors each. One of each is masked, and raises if it is taken."""

    action_space = spaces.Discrete(3)

    def info(self):
        return {"action_mask": np.int8([1, 1, 0] if self.rung == 0 else [0, 1, 1])}

    def step(self, action):
        assert self.info()["action_mask"][action]
        reward, self.rung = -1.0 - action, self.rung + 1
        return self.rung, reward, self.rung == 2, False, self.info()


class Shutters(Ladder):
    """One state, in which the action that pays is on offer every other time, by chance."""

    def info(self):
        self.open = self.np_random.integers(2)
        return {"action_mask": [True, bool(self.open)]}

    def step(self, action):
        assert self.open or not action
        return 0, float(action), True, False, {}


class Wheel(Ladder):
    """It never ends. Turning it all the way round pays 1, and takes four steps."""

    def step(self, action):
        self.rung = (self.rung + action) % 4
        return self.rung, float(action and self.rung == 0), False, False, {}


class Sign(Ladder):
    """The last of many numbers says which action pays."""

    def __init__(self, space, values):
        self.observation_space, self._values = space, values

    def observe(self):
        self.right = int(self.np_random.integers(2))
        observation = np.zeros(self.observation_space.shape, self.observation_space.dtype)
        observation.flat[-1] = self._values[self.right]
        return observation

    def step(self, action):
        reward = float(action == self.right)
        return self.observe(), reward, True, False, {}


class Tabled(Ladder):
    P: ClassVar = {
        s: {0: [(1.0, 0, 0.0, False)], 1: [(1.0, min(s + 1, 3), float(s == 2), s >= 2)]}
        for s in range(4)
    }


WORN = f"{__file__}:Worn"


def test_each_run_gets_a_fresh_environment_which_is_closed():
    compared = tdtui.compare(WORN, "sarsa", runs=20, episodes=10).results[0]
    alone = [tdtui.train(WORN, "sarsa", episodes=10, seed=seed).returns for seed in range(20)]
    np.testing.assert_allclose(compared.overall["return"], np.mean(alone, axis=1))
    used = load_world(WORN).environment.make().used
    assert len(used) > 40
    assert all(env.closed for env in used)


def test_a_users_object_is_copied_for_many_runs_and_never_closed():
    mine = Worn()
    compared = tdtui.compare(mine, "sarsa", runs=3, episodes=10).results[0]
    assert mine.steps == 0
    trained = tdtui.train(mine, "sarsa", episodes=10)
    assert (mine.steps, mine.closed) == (trained.steps, False)
    assert compared.overall["return"][0] == pytest.approx(trained.returns.mean())


async def test_the_app_closes_the_environments_that_it_made():
    async with driving(WORN, ["sarsa", "q-learning"]) as ui:
        await ui.press("e", "r", "e")
        used = ui.frame.setup.world.environment.make().used
        running = ui.trainer.timeline.run.simulation.episode_cache.instance.env
        assert not running.closed
    assert running in used
    assert running.closed


@pytest.mark.parametrize(
    "method", ["q-learning", "sarsa", "double-q", "sarsa-lambda", "tree-backup", "neural-sarsa"]
)
def test_a_mask_holds_in_acting_and_in_targets(method):
    alpha = 0.01 if method == "neural-sarsa" else 0.1
    result = tdtui.train(Doors(), method, steps=6000, gamma=1, alpha=alpha, epsilon=0.02)
    assert result.stopped is None
    assert np.isneginf(result.q[[0, 1], [2, 0]]).all()
    assert result.v[0] == pytest.approx(-3, abs=0.15)


def test_a_mask_that_the_observation_does_not_determine_becomes_part_of_the_state():
    result = tdtui.train(Shutters(), steps=2000)
    shut, free = (result.state_of(0, {"action_mask": [1, each]}) for each in (0, 1))
    assert result.stopped is None
    assert result.v[[shut, free]] == pytest.approx([0, 1])


def test_masks_hold_in_a_yoked_pane_and_in_a_saved_run(tmp_path):
    world = load_world(Doors())
    study = new_study([setup_for(world, name) for name in ("sarsa", "q-learning")], yoked=True)
    study.timeline.advance(301)
    save(study, tmp_path / "run")
    again = open_study(tmp_path / "run", (Doors(), None))
    for timeline in (study.timeline, again.timeline):
        timeline.advance(100)
        assert np.isneginf(timeline.group.runs[1].agent.Q[[0, 1], [2, 0]]).all()
    assert again.timeline.group.runs[1].equals(study.timeline.group.runs[1])


async def test_a_masked_action_cannot_be_taken_by_hand_and_is_not_drawn():
    async with driving(load_world(Doors()), "sarsa") as ui:
        await ui.press("m", "3")
        assert "not on offer" in ui.text()
        await ui.press("1", "1", "2", "m", "left", "x")
        assert ui.frame.agent.visits[:2].tolist() == [[1, 0, 0], [0, 1, 0]]
        assert "∞" not in ui.text()


def test_taxis_masked_moves_stay_legal():
    fickle = tdtui.train("Taxi-v4", steps=500, env_args={"fickle_passenger": True})
    assert np.isfinite(fickle.q).all()


@pytest.mark.parametrize(
    ("space", "values", "n_states"),
    [
        (spaces.Box(-1, 1, (14,)), (-0.5, 0.5), 2**14),
        (spaces.Box(0, 255, (7, 7, 3), np.uint8), (1, 2), 2),
        (spaces.Box(0, 255, (2,), np.uint8), (1, 2), 2),
        (spaces.Box(0, 1, (40,)), (0, 1), 2),
        (spaces.MultiBinary(30), (0, 1), 2),
    ],
)
def test_no_number_of_an_observation_is_dropped(space, values, n_states):
    env = Sign(space, values)
    result = tdtui.train(env, steps=500)
    assert len(result.q) == n_states
    for _ in range(10):
        assert result.policy[result.state_of(env.observe())] == env.right


def test_what_a_table_cannot_hold_is_left_to_the_network():
    env = Sign(spaces.Box(-1, 1, (20,)), (-0.5, 0.5))
    with pytest.raises(BadInput, match=r"cannot hold the 20 numbers.*neural-sarsa"):
        tdtui.train(env)
    learnt = tdtui.train(env, "neural-sarsa", steps=3000, epsilon=0.1)
    assert learnt.returns[-200:].mean() > 0.85


def test_observations_that_were_met_keep_their_states_in_a_saved_run(tmp_path):
    space = spaces.Box(0, 255, (30,), np.uint8)
    tdtui.train(Sign(space, (3, 7)), steps=40, save=tmp_path / "run")
    again = open_study(tmp_path / "run", (Sign(space, (3, 7)), None)).timeline
    again.advance(60)
    np.testing.assert_array_equal(
        again.run.agent.Q[:2], tdtui.train(Sign(space, (3, 7)), steps=100).q
    )


def test_too_many_different_observations_stop_the_run_with_the_reason(monkeypatch):
    class Noise(Ladder):
        observation_space = spaces.MultiBinary(40)

        def observe(self):
            return self.np_random.integers(2, size=40)

    monkeypatch.setattr("tdtui.worlds.gym.observations._MOST_MET", 2000)
    assert "more different observations than the limit" in tdtui.train(Noise(), steps=5000).stopped


class CountsItsOwnSteps(Tabled):
    def reset(self, **options):
        self.steps = 0
        return super().reset(**options)

    def step(self, action):
        self.steps += 1
        return *super().step(action)[:3], self.steps >= 300, {}


@pytest.mark.parametrize("method", ["q-learning", "monte-carlo"])
def test_step_limits_hold_wherever_they_are(method, monkeypatch):
    spec = gym.envs.registration.EnvSpec("Inner-v0", lambda: TimeLimit(Tabled(), 2))
    monkeypatch.setitem(gym.registry, spec.id, spec)
    for world in ("Inner-v0", TimeLimit(tdtui.make_env("cliff"), 2), TimeLimit(Ladder(), 2)):
        result = tdtui.train(world, method, steps=100)
        assert (result.episodes, result.settings["max-steps"]) == (50, "2")


def test_a_table_is_used_only_if_it_is_gymnasiums_kind_and_tells_of_every_end():
    class Lookup(Ladder):
        P: ClassVar = {(rung, action): rung + action for rung in range(3) for action in range(2)}

    class TabledDoors(Doors):
        P: ClassVar = [
            [[(1.0, min(s + 1, 3), -1.0 - a, s > 0)] for a in range(3)] for s in range(4)
        ]

    worlds = map(load_world, [Tabled(), Lookup(), CountsItsOwnSteps(), TabledDoors()])
    assert [world.model is None for world in worlds] == [False, True, True, True]


@pytest.mark.slow
def test_an_environment_that_never_ends_takes_differential_sarsa(tmp_path):
    result = tdtui.train(
        Wheel(), "differential-sarsa:epsilon=0.01", steps=9000, save=tmp_path / "a"
    )
    assert result.returns[-20:].mean() == pytest.approx(0.25, abs=0.01)
    assert open_study(tmp_path / "a").timeline.run.curve().measure.label == "reward per step"
    both = tdtui.compare(Wheel(), ["q-learning", "differential-sarsa"], runs=2, steps=1000)
    assert [len(entry.mean) for entry in both.results] == [10, 10]
    with pytest.raises(BadInput, match="tasks that never end"):
        tdtui.train(Ladder(), "differential-sarsa")


def test_an_environment_that_pays_for_ever_is_measured_by_its_reward_per_step(tmp_path):
    class Maze(Ladder):
        def step(self, action):
            return 0, -1.0, False, False, {}

    result = tdtui.train(Wheel(), "q-learning:epsilon=0.01,initial-q=30", steps=9000)
    assert result.returns[-20:].mean() == pytest.approx(0.25, abs=0.02)
    with pytest.raises(BadInput, match=r"has no end.*--max-steps"):
        tdtui.compare(Wheel(), ["q-learning"], episodes=5)
    assert setup_for(load_world(Wheel()), max_steps=10).measure.label == "return"
    assert setup_for(load_world(Maze())).measure.label == "return"


def test_a_swapped_reward_and_a_mask_that_reset_lacks_are_named():
    class Swapped(Ladder):
        def step(self, action):
            rung, _, ends, cut, info = super().step(action)
            return rung, ends, -1, cut, info

    class LateMask(Ladder):
        def step(self, action):
            return *super().step(action)[:4], {"action_mask": [self.rung > 0, 1]}

    with pytest.raises(BadInput, match="asks for the reward first"):
        load_world(Swapped())
    with pytest.raises(BadInput, match="action_mask and reset does not"):
        load_world(LateMask())


def test_swapping_to_differential_sarsa_starts_the_curve_again_and_can_be_undone():
    setup = setup_for(load_world(Wheel()), "sarsa", max_steps=50)
    timeline = new_study([setup]).timeline
    timeline.advance(250)
    timeline.change(setup.with_method(METHODS["differential-sarsa"]))
    timeline.advance(250)
    assert timeline.run.curve().count == 3
    follow(searches.go_to_step(timeline, 200))
    assert timeline.run.curve().measure.label == "return"


ONE_CLASS = """
import gymnasium as gym
from rungs import RUNGS

class Stairs(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(RUNGS), gym.spaces.Discrete(2)

    def __init__(self, steep=False):
        self.pays = 2.0 if steep else 1.0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, self.pays, False, True, {}
"""


@pytest.mark.parametrize("name", ["stairs.py", "stairs.py:Stairs", "stairs:Stairs", "./stairs.py"])
def test_a_class_needs_no_registration(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stairs.py").write_text(ONE_CLASS)
    (tmp_path / "rungs.py").write_text("RUNGS = 3")
    assert main(["train", name, "--steps=5", "--env-arg", "steep=Yes", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["curve"]["current"] == 2


@pytest.mark.parametrize(
    ("name", "words"),
    [
        (__file__, "several environments"),
        (f"{__file__}:Ladders", "did you mean 'Ladder'"),
        (f"{__file__}:json", "unknown environment"),
        ("nowhere.py", "no such file"),
    ],
)
def test_a_class_that_is_not_found_is_named(name, words):
    with pytest.raises(BadInput, match=words):
        load_world(name)


def ladder_with(**members):
    return type("Odd", (Ladder,), members)()


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"reset": lambda self, seed: 0}, r"reset returned 0, .* \(observation, info\)"),
        ({"reset": lambda self: (0, {})}, "reset takes no seed"),
        ({"step": lambda self, a: (0, 1, True, {})}, r"step returned \(0, 1, True, \{\}\)"),
        ({"step": lambda self, a: None}, "step returned None"),
        ({"step": lambda self, a: (0, None, True, False, {})}, "the reward None"),
        ({"observe": lambda self: [self.rung]}, r"observation \[0\], .* Discrete\(4\)"),
        ({"observation_space": spaces.Box(0, 1, (4,))}, r"observation 0, .* Box\(0.0, 1.0, \(4,\)"),
        ({"observation_space": None}, "no observation_space"),
        ({"info": lambda self: {"action_mask": [1]}}, r"action_mask is \[1\], .* its 2 actions"),
    ],
)
def test_a_slip_in_the_api_is_named(members, words):
    with pytest.raises(BadInput, match=words):
        load_world(ladder_with(**members))


@pytest.mark.parametrize("observation", [7, 1.5])
def test_an_observation_outside_its_space_stops_the_run(observation):
    result = tdtui.train(Spaces(spaces.Discrete(4), observation), steps=5)
    assert f"observation {observation}, which is not in" in result.stopped


def test_train_prints_the_slice_that_was_visited_most(capsys):
    assert main(["train", f"{__file__}:Courier", "--steps", "500"]) == 0
    policy = capsys.readouterr().out.partition("Greedy policy")[2].partition("Exactly")[0]
    assert "at obs 2 3, obs 3 0" in policy
    assert " 1 " in policy


class Courier(Ladder):
    observation_space = spaces.MultiDiscrete([4, 4, 4, 4])

    def observe(self):
        return np.array([self.rung, 0, 3, 0])


def test_the_rules_are_true_or_silent():
    def rules(world, **arguments):
        return load_world(world, arguments).rewards

    assert "a step 0" in rules("CartPole-v1", sutton_barto_reward=True)
    assert "+1.5" in rules("Blackjack-v1", natural=True, sab=False)
    assert "+1.5" not in rules("Blackjack-v1", natural=True)
    assert rules(TransformReward(gym.make("CartPole-v1"), lambda reward: -reward)) == ""
    cliff, lake = CliffWalkingEnv(), FrozenLakeEnv(is_slippery=False)
    cliff.P[24][0], lake.P[0][1] = [(1.0, 12, -7, False)], [(1.0, 4, 0.5, False)]
    assert (rules(cliff), rules(lake)) == ("rewards from −100 to −1", "rewards from 0 to +1")


def test_arguments_mean_what_they_say():
    def lake(**arguments):
        return load_world("FrozenLake-v1", arguments)

    assert [lake(is_slippery=word).slip for word in ("no", "Off", "yes")] == [0, 0, 2 / 3]
    assert lake(success_rate="1/2").slip == 0.5
    assert np.array_equal(*(lake(map_name=None).layout.letters for _ in range(2)))
    with pytest.raises(BadInput, match="is_slippery must be true or false, not 'nope'"):
        lake(is_slippery="nope")
    with pytest.raises(BadInput, match="row 2 of desc, 'FG', is short"):
        lake(desc=["SFF", "FG"])


def test_many_seeds_on_a_random_map_are_the_runs_of_those_seeds():
    compared = tdtui.compare("random:6", "sarsa", runs=3, episodes=200).results[0]
    alone = [tdtui.train("random:6", "sarsa", episodes=200, seed=seed) for seed in range(3)]
    np.testing.assert_allclose(compared.overall["return"], [run.returns.mean() for run in alone])
