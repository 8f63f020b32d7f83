"""MountainCar's near-exact answer, tried in Gymnasium itself."""

import gymnasium as gym
import numpy as np
import pytest

from tdtui.exact.mountain_car import near_optimum_of
from tdtui.worlds.catalogue import load_world

CAR = load_world("MountainCar-v0")


def test_its_greedy_policy_earns_what_it_says():
    best, discounted = near_optimum_of(CAR, 1), near_optimum_of(CAR, 0.99)
    env, starts, lengths = gym.make("MountainCar-v0"), [], []
    for position in np.linspace(-0.6, -0.4, 81)[1::2]:
        observation, _ = env.reset(options={"low": position, "high": position})
        starts.append(observation)
        steps, is_over = 0, False
        while not is_over:
            action = int(best.action_values_at([observation]).argmax())
            observation, _, terminated, truncated, _ = env.step(action)
            steps, is_over = steps + 1, terminated or truncated
        lengths.append(steps)
    # A search over true trajectories finds 97.7 steps.
    assert [-np.mean(lengths), best.best_return] == pytest.approx([-97.7, -97.7], abs=0.6)
    # V* jumps where one more swing is needed. Interpolation blurs that, so it is right on average.
    assert np.abs(best.values_at(starts) + lengths).mean() < 1
    earned = [-(0.99 ** np.arange(length)).sum() for length in lengths]
    assert np.abs(discounted.values_at(starts) - earned).mean() < 0.5
    assert discounted.best_value == pytest.approx(np.mean(earned), abs=0.2)


def test_one_step_from_the_flag():
    assert near_optimum_of(CAR, 0.9).values_at([[0.49, 0.05]]) == pytest.approx([-1])


def test_only_the_standard_car_has_it():
    others = load_world("CartPole-v1"), load_world("MountainCar-v0", {"goal_velocity": 0.02})
    assert [near_optimum_of(world, 1) for world in others] == [None, None]
