"""MountainCar: a car that is too weak to climb the hill without a run-up (Moore, 1990)."""

import math

import numpy as np

from tdtui.core.kernels import kernel, rare_kernel
from tdtui.worlds.classic.task import ControlTask, Physics, clipped, uniform

LEFT_END, RIGHT_END, FLAG, TOP_SPEED = -1.2, 0.6, 0.5, 0.07
STARTS = -0.6, -0.4
_FORCE, _GRAVITY = 0.001, 0.0025


@kernel
def start(bits: np.uint64) -> Physics:
    return uniform(bits, 0, STARTS[0], STARTS[1]), 0.0


@kernel
def move(physics: Physics, a: int) -> tuple[Physics, float, bool]:
    position, velocity = physics[0], physics[1]
    velocity += (a - 1) * _FORCE + math.cos(3 * position) * -_GRAVITY
    # Each step waits for the last, and a branch that is seldom taken does not add to the wait.
    if abs(velocity) > TOP_SPEED or not LEFT_END < position + velocity < RIGHT_END:
        position, velocity = _at_a_limit(position, velocity)
    else:
        position += velocity
    return (position, velocity), -1.0, position >= FLAG and velocity >= 0


@rare_kernel
def _at_a_limit(position: float, velocity: float) -> tuple[float, float]:
    velocity = clipped(velocity, -TOP_SPEED, TOP_SPEED)
    position = clipped(position + velocity, LEFT_END, RIGHT_END)
    hits_the_wall = position == LEFT_END and velocity < 0
    return position, 0.0 if hits_the_wall else velocity


MOUNTAIN_CAR = ControlTask(n_actions=3, size=2, start=start, move=move)
