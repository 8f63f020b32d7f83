"""The compiled MountainCar, CartPole and Acrobot, held against Gymnasium's own."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.classic_control import AcrobotEnv, CartPoleEnv, MountainCarEnv
from scipy.stats import ks_2samp

import tdtui
from tdtui.core.errors import BadInput
from tdtui.core.feature_choice import BINS
from tdtui.engine.run import Run
from tdtui.worlds.catalogue import load_world
from tdtui.worlds.classic.environment import TASKS
from tdtui.worlds.gym.familiar import familiar
from tests.support import setup_for

IDS = {"MountainCar": "MountainCar-v0", "CartPole": "CartPole-v1", "Acrobot": "Acrobot-v1"}
RANGES = {
    "MountainCar": ([-1.2, -0.07], [0.6, 0.07]),
    "CartPole": ([-2.5, -4, -0.22, -4], [2.5, 4, 0.22, 4]),
    "Acrobot": (np.pi * np.array([-1, -1, -4, -9]), np.pi * np.array([1, 1, 4, 9])),
}


@pytest.mark.parametrize("name", IDS)
def test_a_move_is_gymnasiums_step_from_anywhere(name):
    env, task, ends = gym.make(IDS[name]).unwrapped, TASKS[name], set()
    everywhere = np.random.default_rng(1).uniform(*RANGES[name], (600, task.size))
    for physics in [*everywhere, *np.array(RANGES[name], float)]:
        for action in range(task.n_actions):
            env.reset()
            env.state = physics.copy()
            _, reward, terminated, *_ = env.step(action)
            after, *rest = task.move(tuple(physics), action)
            # Acrobot's sums are in another order, and at top speed it turns at 10⁴ rad/s².
            assert np.abs(np.subtract(after, env.state)).max() <= (name == "Acrobot") * 1e-9
            assert rest == [reward, terminated]
            ends.add(terminated)
    assert ends == {False, True}


@pytest.mark.parametrize("name", IDS)
def test_starts_are_spread_as_gymnasiums(name):
    env, ours, theirs = gym.make(IDS[name]).unwrapped, [], []
    env.reset(seed=0)
    for draw in range(1000):
        env.reset()
        theirs.append(env.state)
        with np.errstate(over="ignore"):
            ours.append(TASKS[name].start(np.uint64(draw)))
    ours, theirs = np.array(ours), np.array(theirs)
    assert ks_2samp(ours, theirs).pvalue.min() > 1e-4
    np.testing.assert_allclose(np.ptp(ours, axis=0), np.ptp(theirs, axis=0), rtol=0.02)
    varying = ours[:, ours.std(axis=0) > 0]
    correlations = np.atleast_2d(np.corrcoef(varying.T))
    np.testing.assert_allclose(correlations, np.eye(len(correlations)), atol=0.13)


@pytest.mark.parametrize("bins", [None, "5"])
@pytest.mark.parametrize("name", IDS)
def test_a_run_has_the_steps_and_the_states_of_gymnasiums_observations(name, bins):
    world, env = load_world(IDS[name], bins=bins), gym.make(IDS[name]).unwrapped
    run = Run(setup_for(world, "sarsa", features="bins", epsilon=1))
    for _ in range(120):
        env.reset()
        env.state = run.simulation.data.physics.copy()
        run.advance(1, logged=1)
        (step,) = run.logged(1)
        observation, reward, terminated, *_ = env.step(int(step["action"]))
        state, scaled = world.numbering.read(world.environment.numbers_of(observation, None))
        assert step[["next_state", "reward", "terminated"]].item() == (state, reward, terminated)
        np.testing.assert_allclose(step["next_seen"], scaled, atol=1e-6)


def assigned(env, **attributes):
    vars(env.unwrapped).update(attributes)
    return env


def used(env):
    env.reset(seed=1)
    env.step(0)
    return env


class LongPole(CartPoleEnv):
    pass


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: load_world("CartPole-v1"), 500),
        (lambda: load_world("CartPole-v0"), 200),
        (lambda: load_world("CartPole-v1", {"sutton_barto_reward": "no"}), 500),
        (lambda: load_world("MountainCar-v0", {"max_episode_steps": 1000}), 1000),
        (lambda: load_world("MountainCar-v0", {"max_episode_steps": -1}), 0),
        (lambda: load_world("Acrobot-v1", {"render_mode": "rgb_array"}), 500),
        (lambda: load_world("gymnasium.envs.classic_control:AcrobotEnv"), 0),
        (lambda: load_world(MountainCarEnv()), 0),
        (lambda: load_world(used(gym.make("Acrobot-v1", max_episode_steps=70))), 70),
        (lambda: load_world(wrappers.RecordEpisodeStatistics(used(gym.make("CartPole-v1")))), 500),
    ],
)
def test_the_standard_task_is_compiled_with_its_step_limit(make, limit):
    world = make()
    assert not world.environment.is_live
    assert setup_for(world, None).settings.max_steps == limit


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.make("CartPole-v1", sutton_barto_reward=True),
        lambda: gym.make("MountainCar-v0", goal_velocity=0.01),
        LongPole,
        lambda: wrappers.TransformReward(gym.make("MountainCar-v0"), abs),
        lambda: wrappers.TransformAction(gym.make("CartPole-v1"), lambda a: 1 - a, None),
        lambda: wrappers.NormalizeObservation(gym.make("CartPole-v1")),
        lambda: assigned(gym.make("CartPole-v1"), gravity=1.6),
        lambda: assigned(gym.make("CartPole-v1"), kinematics_integrator="semi-implicit"),
        lambda: assigned(gym.make("MountainCar-v0"), goal_position=0.45),
        lambda: assigned(gym.make("Acrobot-v1"), torque_noise_max=0.1),
        lambda: assigned(gym.make("Acrobot-v1"), AVAIL_TORQUE=np.array([-2, 0, 2])),
        lambda: assigned(gym.make("Acrobot-v1"), _terminal=lambda: False),
    ],
)
def test_a_task_that_is_altered_runs_live(make):
    assert load_world(make()).environment.is_live


@pytest.mark.parametrize(
    ("name", "value"), [("LINK_MASS_2", 2.0), ("book_or_nips", "nips"), ("_terminal", lambda _: 0)]
)
def test_so_does_one_whose_class_is_altered(name, value, monkeypatch):
    monkeypatch.setattr(AcrobotEnv, name, value)
    assert load_world("Acrobot-v1").environment.is_live


def test_a_window_needs_gymnasiums_own_steps():
    assert familiar(CartPoleEnv(render_mode="human")).task is None


def test_a_compiled_task_is_not_called_live():
    assert load_world("MountainCar-v0").rules(200).startswith("no model · a step −1")
    assert load_world(LongPole()).rules(200).startswith("live, no model")
    with pytest.raises(BadInput, match="MountainCar-v0 has continuous states, and so no model"):
        tdtui.solve("MountainCar-v0")


@pytest.mark.parametrize(
    ("name", "n_states", "alpha", "gamma", "epsilon"),
    [
        ("MountainCar", 18 * 11, "0.2", "1", "0"),
        ("CartPole", 3 * 3 * 12 * 10, "0.1", "0.99", "0.1"),
        ("Acrobot", 4**6, "0.1", "0.99", "0.1"),
    ],
)
def test_bins_bring_q_learning_on_a_table(name, n_states, alpha, gamma, epsilon):
    world = load_world(IDS[name], features=BINS)
    assert world.n_states == n_states
    for each in (world, load_world(IDS[name], bins="3")):
        setup = setup_for(each, None)
        shown = map(setup.settings.show, ("features", "alpha", "gamma", "epsilon", "initial-q"))
        assert (setup.method.name, *shown) == ("q-learning", "bins", alpha, gamma, epsilon, "0")
