"""An agent to take away: acting, scoring, saving, pickling and going on."""

import json
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import tdtui
from tdtui.cli.main import main
from tdtui.engine.greedy import GreedyRun, apart_from
from tdtui.experiments.study import new_study
from tdtui.timeline import returns as return_log
from tests.envs import Hallway, Spaces
from tests.support import save, setup_for

OLD_FILES = sorted((Path(__file__).parents[1] / "storage").glob("version1*.tdtui"))


def left_at_first(agent, s, p, bits):
    return 3 if agent.memory.steps[0] < 3 else agent.visits[s].argmin()


@tdtui.method(memory=lambda states, actions: {"steps": np.zeros(1)}, choose=left_at_first)
def stubborn(agent, t, p):
    agent.memory.steps[0] += 1
    agent.Q[t.s, t.a] -= 1 / agent.memory.steps[0]


class Wanderer(gym.Env):
    """It has too many observations for a table, so they are numbered as they are met."""

    observation_space = gym.spaces.MultiDiscrete([1000] * 3)
    action_space = gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.integers(40, size=3)
        return self.place.copy(), {}

    def step(self, action):
        self.place[action] += 1
        return self.place.copy(), float(action), bool(self.np_random.random() < 0.2), False, {}


def everything(agent):
    weights = None if agent.weights is None else agent.weights.tobytes()
    arrays = agent.q, agent.v, agent.visits, agent.returns
    return agent.steps, agent.episodes, weights, [array.tobytes() for array in arrays]


def test_a_solved_lake_scores_what_gymnasium_gives_its_actions():
    agent, env = tdtui.train("frozenlake", "value-iteration"), gym.make("FrozenLake-v1")
    chances = np.eye(16)[0]
    exact = 0.0
    for _ in range(100):  # Gymnasium's own table, followed up to its step limit.
        onward = np.zeros(16)
        for s in range(16):
            for p, s2, r, ends in env.unwrapped.P[s][agent.act(s)]:
                exact += chances[s] * p * r
                onward[s2] += chances[s] * p * (not ends)
        chances = onward
    score = agent.evaluate(4000)
    assert score.mean == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / 4000))
    assert (score.std, score.lengths.max()) == (np.std(score.returns), 100)
    assert 0 < score.cut_off <= np.sum(score.lengths == 100)
    assert agent.evaluate(50).returns.tolist() == score.returns[:50].tolist()
    assert agent.evaluate(50, seed=1).lengths.tolist() != score.lengths[:50].tolist()


def test_a_policy_that_never_finishes_is_cut_off():
    upwards = np.tile([1.0, 0, 0, 0], (48, 1))
    agent = tdtui.train("cliff", initial_q=upwards, alpha=0, steps=1)
    score = agent.evaluate(2)
    assert (score.returns.tolist(), score.cut_off) == ([-10_000] * 2, 2)
    assert agent.evaluate(1, max_steps=7).mean == -7
    assert tdtui.train("access-control", steps=10).evaluate(1).lengths.tolist() == [1000]


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("sarsa-lambda", {}),
        ("sarsa", {"features": "tiles:4x16", "initial_q": 0}),
        ("neural-sarsa", {}),
    ],
)
def test_act_takes_the_actions_that_the_loop_takes_on_the_same_observations(method, options):
    agent = tdtui.train("CartPole-v1", method, steps=150, **options)
    run = agent.run
    greedy = GreedyRun(run.setup, 4, 30, apart_from(run.simulation))
    greedy._take_the_values_of(run.agent)
    greedy.perceive()
    axes, compared = run.setup.world.numbering.axes, set()
    while greedy.episode < 4:
        values = greedy.agent.Q[greedy.row].tolist()
        observation = [
            a.unscaled(x) for a, x in zip(axes, greedy.simulation.data.report[1:], strict=True)
        ]
        if values[0] != values[1]:
            compared.add(greedy.next_action())
            assert agent.act(np.array(observation)) == greedy.next_action()
        greedy.advance(1)
    assert compared


def test_spaces_that_start_elsewhere_masks_and_what_is_no_observation(tmp_path):
    agent = tdtui.train(Hallway(), episodes=40, alpha=0.5)
    assert [agent.act(s) for s in range(10, 14)] == [0] * 4
    assert agent.act(10, {"action_mask": np.array([1, 0])}) == -1
    assert agent.evaluate(3).returns.tolist() == [-4] * 3
    for wrong in (9, 15, "a", (10, {}), None):
        with pytest.raises(tdtui.BadInput, match="is not an observation of Hallway"):
            agent.act(wrong)

    agent.save(file := tmp_path / "hallway.tdtui")
    without_its_code = tdtui.load(file)
    assert without_its_code.act(10, {"action_mask": [1, 0]}) == -1
    with pytest.raises(tdtui.BadInput, match="env="):
        without_its_code.evaluate()
    with pytest.raises(tdtui.BadInput, match="--env"):
        tdtui.train(without_its_code, steps=1)
    assert tdtui.load(file, env=Hallway()).evaluate(1).mean == -4
    with pytest.raises(tdtui.BadInput, match="exists"):
        agent.save(file)

    observation = {"a": 1, "b": np.array([0.5], np.float32)}
    space = gym.spaces.Dict(a=gym.spaces.Discrete(2), b=gym.spaces.Box(0, 1))
    assert tdtui.train(Spaces(space, observation), steps=60).act(observation) == 1


@pytest.mark.parametrize(
    ("world", "method", "options"),
    [
        (
            "cliff",
            "dyna-q",
            {"epsilon": "0.1 + 0.9 * exp(-0.3 * episode)", "max_steps": 30, "n": 1},
        ),
        ("MountainCar-v0", "sarsa-lambda", {}),
        ("CartPole-v1", "n-step-sarsa", {}),
        ("walk19", "td", {"features": "groups:3"}),
        ("access-control", "differential-sarsa", {}),
        ("CartPole-v1", "sarsa", {"env_args": {"sutton_barto_reward": True}}),
        (Wanderer, "q-learning", {}),
        ("cliff", stubborn, {}),
    ],
)
def test_going_on_gives_the_bits_of_an_unbroken_run(world, method, options, tmp_path):
    def trained(steps):
        return tdtui.train(world() if callable(world) else world, method, steps=steps, **options)

    first, unbroken = trained(130), everything(trained(250))
    before = everything(first)
    if first.method != "td":
        first.evaluate(2, max_steps=20)
    assert everything(tdtui.train(first, steps=120)) == unbroken
    assert everything(tdtui.train(pickle.loads(pickle.dumps(first)), steps=120)) == unbroken
    first.save(file := tmp_path / "first.tdtui")
    code = {"env": world()} if callable(world) else {"rules": [stubborn]}
    assert everything(tdtui.load(file)) == everything(first) == before
    assert everything(tdtui.train(tdtui.load(file, **code), steps=120)) == unbroken


def test_the_command_goes_on_through_the_changes_of_a_world(tmp_path, capsys):
    def printed(*arguments):
        assert main(["train", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out) | {"seconds": 0}

    file, maze = tmp_path / "maze", ("blocking-maze", "-a", "q-learning", "--eval", 1)
    printed(*maze[:3], "--steps", 990, "--save", file)
    went_on = printed(file, "--steps", 60, "--eval", 1)
    assert went_on == printed(*maze, "--steps", 1050)
    assert went_on["evaluation"].keys() >= {"episodes", "mean", "std"}
    assert main(["train", str(file), "--episodes", "1", "--epsilon", "1"]) == 0
    assert "epsilon 1 " in capsys.readouterr().out
    assert main(["train", str(file), "--seed", "3"]) == 2


@pytest.mark.parametrize("file", OLD_FILES, ids=lambda file: file.stem)
def test_files_of_format_1_go_on(file):
    old = tdtui.load(file)
    at_once = tdtui.train(old, steps=40)
    assert everything(tdtui.train(tdtui.train(file, steps=15), steps=25)) == everything(at_once)
    assert at_once.steps == old.steps + 40


def test_one_pane_of_several_goes_on(tmp_path):
    study = new_study([setup_for("cliff", method) for method in ("sarsa", "q-learning")])
    study.timeline.advance(60)
    save(study, file := tmp_path / "panes.tdtui")
    assert tdtui.load(file).method == "sarsa"
    alone = tdtui.train("cliff", "q-learning", steps=100)
    assert everything(tdtui.train(file, pane=2, steps=40)) == everything(alone)
    with pytest.raises(tdtui.BadInput, match="no pane 3"):
        tdtui.load(file, pane=3)


def test_a_rules_own_choices_have_no_part_in_acting_or_in_the_score():
    best = tdtui.solve("cliff").q
    agent = tdtui.train("cliff", stubborn, initial_q=best, steps=3)
    assert agent.visits[36].tolist() == [0, 0, 0, 3]
    assert (agent.act(36), agent.evaluate(1).mean) == (0, -13)


def test_an_environment_that_does_not_repeat_itself_goes_on_with_a_new_episode():
    first = tdtui.train(Hallway(wayward=True), steps=2)
    with pytest.warns(UserWarning, match="episode under way was given up"):
        assert tdtui.train(first, steps=30).steps == 32


def test_returns_has_every_episode_up_to_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(return_log, "_ROOM", 2048)
    log = tmp_path / "log.csv"
    agent = tdtui.train("max-bias", episodes=5000, log=log, save=tmp_path / "all.tdtui")
    episodes, rewards = np.loadtxt(log, delimiter=",", skiprows=1, usecols=(0, 4)).T
    logged = np.bincount(episodes.astype(int), rewards).tolist()
    assert agent.returns.tolist() == tdtui.load(tmp_path / "all.tdtui").returns.tolist() == logged
    assert agent.run.curve().latest.tolist() == logged[-1024:]
    monkeypatch.setattr(return_log, "MOST_RETURNS", 2100)
    assert tdtui.train("max-bias", episodes=5000).returns.tolist() == logged[-2100:]


def test_a_first_table_and_policies_can_be_arrays(tmp_path):
    best = tdtui.solve("cliff", gamma=0.9)
    np.save(file := tmp_path / "q.npy", best.q)
    agent = tdtui.train("cliff", gamma=0.9, initial_q=file, epsilon=0, episodes=2)
    assert (agent.returns.tolist(), agent.settings["initial-q"]) == ([-13, -13], "given")
    compared = tdtui.compare(
        "cliff", "sarsa", gamma=0.9, initial_q=best.q, epsilon=0, runs=2, episodes=2
    )
    assert compared.results[0].mean.tolist() == [-13, -13]

    followed = tdtui.solve("cliff", gamma=0.9, policy=best.policy)
    assert (followed.values_of, followed.start_value) == (
        "given",
        pytest.approx(-(1 - 0.9**13) / 0.1),
    )
    predicted = tdtui.train("cliff", gamma=0.9, policy=best.policy, alpha=1, episodes=13)
    assert (predicted.method, predicted.v[36]) == ("td", pytest.approx(followed.start_value))
    primed = tdtui.train("cliff", gamma=0.9, policy=best.policy, initial_q=best.v, steps=5)
    assert primed.error == pytest.approx(0, abs=1e-9)

    for world in ("frozenlake", "access-control"):
        at_random = tdtui.solve(world, gamma=1, policy="random")
        offered = at_random.q > -np.inf
        given = tdtui.solve(world, gamma=1, policy=offered / offered.sum(axis=1, keepdims=True))
        np.testing.assert_allclose(given.q, at_random.q, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"initial_q": np.zeros((3, 4))}, r"needs \(48,\) or \(48, 4\)"),
        ({"initial_q": np.full((48, 4), np.nan)}, "nan in state 0"),
        ({"initial_q": np.zeros(48)}, "a column an action"),
        ({"initial_q": np.zeros((48, 4)), "features": "tiles"}, "needs a table"),
        ({"policy": [4] * 48}, "an action from 0 to 3"),
        ({"policy": np.ones((48, 4))}, "add up to 1"),
        ({"policy": [0] * 48, "method": "sarsa"}, "only prediction"),
        ({"policy": [0] * 48, "eval": 5}, "learns no policy"),
        ({"eval": 0}, "eval must be"),
    ],
)
def test_what_does_not_fit_is_refused(options, message):
    with pytest.raises(tdtui.BadInput, match=message):
        tdtui.train("cliff", steps=1, **options)


def test_the_settings_and_the_weights_tell_how_states_are_told_apart():
    binned = tdtui.train("MountainCar-v0", "sarsa", bins=[5, 3], ranges="-1:1", steps=50)
    typed = {name: binned.settings[name] for name in ("features", "bins", "ranges")}
    assert typed == {"features": "bins", "bins": "5,3", "ranges": "-1:1,-1:1"}
    again = tdtui.train("MountainCar-v0", "sarsa", steps=50, **binned.settings)
    assert (everything(again), binned.weights) == (everything(binned), None)
    assert tdtui.train("MountainCar-v0", steps=1).weights.shape == (8 * 9 * 9, 3)
    grouped = tdtui.train("walk19", "td", features="groups:3", steps=200)
    assert set(grouped.v[1:-1]) == set(grouped.weights)
    assert grouped.weights.shape == (3,)


def test_solutions_and_environments_can_be_pickled():
    assert (
        pickle.loads(pickle.dumps(tdtui.solve("taxi"))).q.tolist() == tdtui.solve("taxi").q.tolist()
    )
    env = tdtui.make_env("windy-gusty", max_steps=5)
    env.reset(seed=1)
    twin = pickle.loads(pickle.dumps(env))
    assert [twin.step(1)[:4] for _ in range(5)] == [env.step(1)[:4] for _ in range(5)]
