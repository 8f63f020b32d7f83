"""Environments that are stepped live, held against Gymnasium itself."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import tdtui
from tdtui.core.errors import BadInput
from tdtui.core.settings import parse_values
from tdtui.engine.run import Run
from tdtui.engine.stopping import why_it_stopped
from tdtui.experiments.study import new_study
from tdtui.explain.tracing import explain
from tdtui.storage.studies import open_study
from tdtui.timeline import searches
from tdtui.timeline.timeline import Timeline
from tdtui.worlds.catalogue import load_world
from tests.envs import Hallway, MeanLake, Spaces
from tests.support import compared, follow, save, setup_for, trained

HALLWAY = "tests.envs:Hallway-v0"
POLE = load_world("CartPole-v1", {"sutton_barto_reward": True}, bins="3,3,12,10")
"""With this argument it runs live."""


def test_only_an_environment_whose_table_tells_the_whole_story_is_compiled():
    lake = gym.make("FrozenLake-v1")
    whole = [lake, gym.wrappers.RecordEpisodeStatistics(lake), gym.make("Taxi-v4", is_rainy=True)]
    altered = [
        gym.wrappers.TransformReward(lake, lambda reward: reward),
        MeanLake(),  # No random walk of 500 steps would find its one difference.
        gym.make("Taxi-v4", fickle_passenger=True),
    ]
    assert [load_world(env).model is None for env in whole + altered] == [False] * 3 + [True] * 3


def test_a_live_run_is_what_its_environment_does():
    run = Run(setup_for(POLE, "sarsa"), log_size=300)
    env = gym.make("CartPole-v1", sutton_barto_reward=True)
    axes = run.setup.world.numbering.axes
    edges = [np.linspace(axis.low, axis.high, axis.size + 1)[1:-1] for axis in axes]
    for episode in range(1, 4):
        observation, first = env.reset(seed=run.simulation.seed)[0], run.step
        run.advance(300, episode, logged=300)
        for step in run.logged(run.step - first):
            places = list(map(np.digitize, observation, edges))
            assert step["state"] == np.ravel_multi_index(places, [axis.size for axis in axes])
            observation, reward, ended, *_ = env.step(int(step["action"]))
            assert (step["reward"], step["terminated"]) == (reward, ended)


def test_states_and_actions_may_start_anywhere():
    result = tdtui.train(HALLWAY, "sarsa", steps=3000, epsilon=0, gamma=1, alpha=1)
    assert result.q[:4, 1].tolist() == [-4, -3, -2, -1]
    assert (result.state_of(12), result.greedy_value) == (2, None)


@pytest.mark.parametrize(
    ("space", "observation", "options", "states", "state"),
    [
        (spaces.MultiDiscrete([3, 4], start=[1, -2]), np.array([3, -1]), {}, 12, 9),
        (spaces.Tuple([spaces.Discrete(2), spaces.MultiBinary(2)]), (1, [0, 1]), {}, 8, 5),
        (spaces.Dict(a=spaces.Box(0, 4, (2,), int)), {"a": np.array([1, 4])}, {}, 25, 9),
        (spaces.Box(0, 1, (2,)), np.array([0.3, 7]), {"bins": [4, 2]}, 8, 3),
        (spaces.Box(-np.inf, np.inf), np.array([0.3]), {"bins": 10, "ranges": [(-1, 1)]}, 10, 6),
        (spaces.Box(-np.inf, np.inf), np.array([0.3]), {"bins": 3}, 3, 1),
    ],
)
def test_observations_are_numbered(space, observation, options, states, state):
    result = tdtui.train(Spaces(space, observation), "sarsa", steps=5, **options)
    assert (len(result.q), result.visits[state].sum()) == (states, 5)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("Pendulum-v1", {}, "actions are continuous"),
        ("Taxi-v3", {}, "Gymnasium has 'Taxi-v4'"),
        ("Blackjack-v1", {"bins": "5"}, "observations in a Box"),
        ("CartPole-v1", {"bins": "5,5"}, "one entry, or 4"),
        ("CartPole-v1", {"bins": "100"}, "fewer --bins"),
        ("MountainCar-v0", {"ranges": "1:0"}, "LOW:HIGH"),
        ("no_such_package:Env-v0", {}, "No module named"),
    ],
)
def test_what_cannot_be_learnt_is_refused(name, options, words):
    with pytest.raises(BadInput, match=words):
        load_world(name, **options)


def test_whatever_needs_a_model_says_so():
    for attempt in (
        lambda: tdtui.solve(HALLWAY),
        lambda: setup_for(HALLWAY, "value-iteration"),
        lambda: compared(HALLWAY, ["sarsa"], metric="finishes"),
    ):
        with pytest.raises(BadInput, match=r"not available: .* runs live"):
            attempt()


@pytest.mark.parametrize(
    "method", ["sarsa", pytest.param("neural-sarsa:batch=4", marks=pytest.mark.slow)]
)
def test_going_back_editing_forking_and_saving_all_keep_to_the_same_bits(method, tmp_path):
    study = new_study([setup := setup_for(POLE, method)])
    timeline, edited = study.timeline, setup.with_values(parse_values({"epsilon": 0.9}))
    timeline.advance(500)
    follow(searches.go_to_step(timeline, 204))
    update = timeline.update
    worked = explain(update.method, update.before, update.t, update.p, np.inf).after
    learnt = update.method.display.learnt_values(update.before, worked)
    np.testing.assert_array_equal(learnt, update.old_and_new("Q"))
    assert not np.array_equal(*learnt)
    timeline.keep_panes([0, 0])
    timeline.change(edited, 1)
    timeline.advance(99)
    save(study, tmp_path / "run")
    again = open_study(tmp_path / "run")
    assert follow(searches.go_to_opening(again.timeline, 303)) == again.missing == ""
    (timeline := open_study(tmp_path / "run").timeline).advance(297)
    (straight := Run(setup)).advance(204)
    straight.change(edited)
    straight.advance(396)
    np.testing.assert_equal(timeline.group.runs[0].agent, trained(POLE, method, 600).agent)
    np.testing.assert_equal(timeline.group.runs[1].agent, straight.agent)


def test_going_back_within_the_window_never_asks_the_environment(monkeypatch):
    monkeypatch.setattr("tdtui.worlds.live.WINDOW", 2000)
    monkeypatch.setattr("tdtui.timeline.checkpoints._LEAST_SECONDS_BETWEEN", 0)
    monkeypatch.setattr("tdtui.timeline.checkpoints._LEARNING_PER_COPYING", 0)
    timeline = Timeline.of(setup_for(load_world(HALLWAY, {"wayward": True}), "sarsa"))
    timeline.advance(9000)
    Q, asked = timeline.run.agent.Q.copy(), len(Hallway.calls)
    assert "no further" in follow(searches.go_to_step(timeline, 0))
    assert 0 < timeline.group.step <= 7000
    follow(searches.go_to_step(timeline, 9000))
    np.testing.assert_array_equal(timeline.run.agent.Q, Q)
    assert len(Hallway.calls) == asked


def test_an_environment_that_raises_breaks_off_one_episode():
    timeline = Timeline.of(setup_for(load_world(HALLWAY, {"raises_at": 13}), "sarsa"))
    for episode in (1, 2):
        timeline.advance(10**6)
        assert (timeline.run.episode, timeline.run.agent.visits[3].sum()) == (episode, 0)
    assert "RuntimeError: the wheels came off (envs.py, line" in why_it_stopped(timeline.run)


def test_a_saved_run_never_imports_what_it_names(tmp_path, monkeypatch):
    tdtui.train(HALLWAY, "sarsa", steps=50, save=tmp_path / "run")
    given = open_study(tmp_path / "run", (HALLWAY, None))
    given.timeline.advance(50)
    np.testing.assert_equal(given.timeline.run.agent, trained(HALLWAY, "sarsa", 100).agent)
    monkeypatch.delattr(gym, "make")
    viewed = open_study(tmp_path / "run")
    assert HALLWAY in viewed.missing
    assert viewed.timeline.run.agent.visits.sum() == 50


def test_many_seeds_are_the_runs_of_those_seeds():
    result = compared(HALLWAY, ["sarsa"], runs=3, episodes=20).known[0]
    alone = [tdtui.train(HALLWAY, "sarsa", episodes=20, seed=seed) for seed in range(3)]
    np.testing.assert_allclose(result.returns.mean, np.mean([run.returns for run in alone], axis=0))


@pytest.mark.slow
def test_the_network_balances_the_pole_at_its_defaults():
    returns = tdtui.train("CartPole-v1", "neural-sarsa").returns
    assert np.convolve(returns, np.full(100, 0.01), "valid").max() >= 195


@pytest.mark.slow
def test_mountain_car_reaches_its_flag_at_its_defaults():
    assert np.mean(tdtui.train("MountainCar-v0", "sarsa").returns[-100:] > -200) > 0.5
