"""Environments of the kinds that people bring."""

import random
import time
from typing import ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import FrozenLakeEnv


class Hallway(gym.Env):
    """States 10 to 14, and the actions −1 and +1 as −1 and 0. It may print, raise or dawdle."""

    calls: ClassVar[list[int]] = []

    def __init__(self, raises_at=None, noisy=False, seconds=0.0, wayward=False):
        self.observation_space = gym.spaces.Discrete(5, start=10)
        self.action_space = gym.spaces.Discrete(2, start=-1)
        self._raises_at, self._noisy, self._seconds = raises_at, noisy, seconds
        self._wayward = wayward

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.s = 10
        return self.s, {}

    def step(self, action):
        assert action in (-1, 0)
        self.calls.append(action)
        time.sleep(self._seconds) if self._seconds else None
        if self._noisy:
            print("\x1b[2Jnoise")
        if self.s == self._raises_at:
            raise RuntimeError("the wheels came off")
        self.s = max(10, self.s + 2 * action + 1)
        return self.s, random.random() if self._wayward else -1.0, self.s == 14, False, {}


class Spaces(gym.Env):
    """It shows whatever observation it is given."""

    def __init__(self, space, observation):
        self.observation_space, self.action_space = space, gym.spaces.Discrete(2)
        self._observation = observation

    def reset(self, *, seed=None, options=None):
        return self._observation, {}

    def step(self, action):
        return self._observation, np.float32(action), np.bool_(True), False, {}


class MeanLake(FrozenLakeEnv):
    def step(self, action):
        s, reward, *rest = super().step(action)
        return s, reward - 1000 * (s == 15), *rest


if "Hallway-v0" not in gym.registry:
    gym.register("Hallway-v0", Hallway)
