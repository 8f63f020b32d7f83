"""What a classic control task is made of."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tdtui.core import rng
from tdtui.core.kernels import kernel
from tdtui.core.rng import word

Physics = tuple[float, ...]
"""A task's positions and velocities, in Gymnasium's order."""


class ControlTask(NamedTuple):
    """Its kernels agree with Gymnasium's `reset` and `step`."""

    n_actions: int
    size: int
    """How many numbers its physics have."""
    start: Callable[[np.uint64], Physics]
    """Draws a start from these random bits."""
    move: Callable[[Physics, int], tuple[Physics, float, bool]]
    """Takes an action. It returns the new physics, the reward, and whether that is the end."""


@kernel
def uniform(bits: np.uint64, number: int, least: float, most: float) -> float:
    """Return one of several independent draws from the same bits."""
    return least + (most - least) * rng.uniform(word(bits, number + 1))


@kernel
def clipped(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)
