"""The classic control tasks at their defaults, scored in Gymnasium's own environments."""

import gymnasium as gym
import numpy as np
import pytest

import tdtui
from tests.support import setup_for
from tests.values.worlds import named

TASKS = ["MountainCar-v0", "CartPole-v1", "Acrobot-v1"]


def score(agent, env, episodes=100):
    returns = np.zeros(episodes)
    for episode in range(episodes):
        observation, ended = env.reset(seed=episode)[0], False
        while not ended:
            observation, reward, terminated, truncated, _ = env.step(agent.act(observation))
            returns[episode] += reward
            ended = terminated or truncated
    return returns.mean()


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_nine_of_ten_seeds_pass_gymnasiums_threshold(task):
    env = gym.make(task)
    scores = [score(tdtui.train(task, steps=300_000, seed=seed), env) for seed in range(10)]
    print(np.round(scores, 1))
    assert sum(each >= env.spec.reward_threshold for each in scores) >= 9


@pytest.mark.parametrize("task", TASKS)
def test_the_network_runs_on_each(task):
    agent = tdtui.train(task, "neural-sarsa", steps=20, batch=8)
    assert agent.run.agent.memory.net.fits[0] > 0
    assert np.isfinite(agent.q).all()


@pytest.mark.parametrize(
    ("task", "alpha", "gamma", "epsilon"),
    [
        ("MountainCar-v0", 0.2, 1, 0),
        ("CartPole-v1", 0.1, 0.99, 0.1),
        ("Acrobot-v1", 0.1, 0.99, 0.1),
    ],
)
def test_bins_keep_the_settings_of_a_table(task, alpha, gamma, epsilon):
    setup = tdtui.train(task, bins=4, steps=1).run.setup
    settings = setup.settings
    assert (setup.method.name, settings.features.kind) == ("q-learning", "bins")
    assert (settings.alpha.start, settings.gamma, settings.epsilon.start) == (alpha, gamma, epsilon)
    assert settings.initial_q == 0
    assert setup_for(named(task), None).method.name == "sarsa-lambda"
