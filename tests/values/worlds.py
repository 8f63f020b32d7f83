"""Worlds for the tests of features."""

from dataclasses import replace
from functools import cache

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from tdtui.worlds.catalogue import load_world
from tdtui.worlds.world import Policies, Vectors

named = cache(load_world)


@cache
def with_vectors(name):
    """Return a world with random features of both signs, a third of them 0, and two policies."""
    arguments = {"reward_schedule": (1, -1, -0.1)} if name == "frozenlake" else {}
    world, rng = load_world(name, arguments), np.random.default_rng(0)
    x = rng.uniform(-1, 1, (world.n_states, 7)) * (rng.random((world.n_states, 7)) > 1 / 3)
    b, pi = rng.uniform(1, 2, (2, *world.offered.shape))
    pi[::2, 0] = 0
    policies = Policies(*(chances / chances.sum(axis=1, keepdims=True) for chances in (b, pi)))
    return replace(world, vectors=Vectors(x, rng.normal(size=7)), policies=policies)


class Signs(gym.Env):
    """It shows random numbers, and pays 1 for naming the sign of the last.

    They are mostly near two points, as the states of a real task lie in a small part of its Box.
    With `masks`, a third action pays 2, but is allowed only while the first number is positive.
    """

    def __init__(self, size, masks=False):
        self.observation_space = spaces.Box(-1, 1, (size,), np.float64)
        self.action_space, self.masks = spaces.Discrete(2 + masks), masks

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._show()

    def step(self, action):
        assert action < 2 or self.shown[0] > 0
        reward = 2.0 if action == 2 else float(action == (self.shown[-1] > 0))
        shown, info = self._show()
        return shown, reward, self.np_random.random() < 0.1, False, info

    def _show(self):
        self.shown = self.np_random.uniform(-0.1, 0.1, self.observation_space.shape)
        self.shown[-1] += self.np_random.choice([-0.5, 0.5])
        mask = np.array([1, 1, self.shown[0] > 0], np.int8)
        return self.shown, {"action_mask": mask} if self.masks else {}
