"""CartPole: a pole to be balanced by pushing its cart (Barto, Sutton & Anderson, 1983)."""

import math

import numpy as np

from tdtui.core.kernels import kernel
from tdtui.worlds.classic.task import ControlTask, Physics, uniform

TRACK_END, STEEPEST = 2.4, 12 * 2 * math.pi / 360
_GRAVITY, _FORCE, _SECONDS = 9.8, 10.0, 0.02
_POLE_MASS, _TOTAL_MASS, _HALF_LENGTH = 0.1, 0.1 + 1.0, 0.5
_MOMENT = _POLE_MASS * _HALF_LENGTH
_NEAR = 0.05


@kernel
def start(bits: np.uint64) -> Physics:
    position, velocity = uniform(bits, 0, -_NEAR, _NEAR), uniform(bits, 1, -_NEAR, _NEAR)
    return position, velocity, uniform(bits, 2, -_NEAR, _NEAR), uniform(bits, 3, -_NEAR, _NEAR)


@kernel
def move(physics: Physics, a: int) -> tuple[Physics, float, bool]:
    position, velocity, angle, spin = physics
    cos, sin = math.cos(angle), math.sin(angle)
    force = _FORCE if a == 1 else -_FORCE
    push = (force + _MOMENT * (spin * spin) * sin) / _TOTAL_MASS
    inertia = _HALF_LENGTH * (4 / 3 - _POLE_MASS * (cos * cos) / _TOTAL_MASS)
    turning = (_GRAVITY * sin - cos * push) / inertia
    speeding = push - _MOMENT * turning * cos / _TOTAL_MASS
    position, velocity = position + _SECONDS * velocity, velocity + _SECONDS * speeding
    angle, spin = angle + _SECONDS * spin, spin + _SECONDS * turning
    has_failed = abs(position) > TRACK_END or abs(angle) > STEEPEST
    return (position, velocity, angle, spin), 1.0, has_failed


CART_POLE = ControlTask(n_actions=2, size=4, start=start, move=move)
