"""Acrobot: two hanging links, to be swung up by a torque at the joint between them (Sutton, 1996).

Each link has a length, a mass and a moment of inertia of 1, and its centre of mass half-way along.
The first angle is taken from straight down, and the second from the first link.
"""

import math

import numpy as np

from tdtui.core.kernels import kernel, rare_kernel
from tdtui.worlds.classic.task import ControlTask, Physics, clipped, uniform

TOP_SPINS = 4 * math.pi, 9 * math.pi
GOAL_HEIGHT = 1.0
_GRAVITY, _SECONDS, _NEAR = 9.8, 0.2, 0.1


@kernel
def start(bits: np.uint64) -> Physics:
    first, second = uniform(bits, 0, -_NEAR, _NEAR), uniform(bits, 1, -_NEAR, _NEAR)
    return first, second, uniform(bits, 2, -_NEAR, _NEAR), uniform(bits, 3, -_NEAR, _NEAR)


@kernel
def move(physics: Physics, a: int) -> tuple[Physics, float, bool]:
    """Take one step of the fourth-order Runge–Kutta method."""
    torque = a - 1.0
    k1 = _rates(physics, torque)
    k2 = _rates(_plus(physics, _SECONDS / 2, k1), torque)
    k3 = _rates(_plus(physics, _SECONDS / 2, k2), torque)
    k4 = _rates(_plus(physics, _SECONDS, k3), torque)
    rates = _plus(_plus(_plus(k1, 2.0, k2), 2.0, k3), 1.0, k4)
    first, second, first_spin, second_spin = _plus(physics, _SECONDS / 6, rates)
    first, second = _wrapped(first), _wrapped(second)
    first_spin = clipped(first_spin, -TOP_SPINS[0], TOP_SPINS[0])
    second_spin = clipped(second_spin, -TOP_SPINS[1], TOP_SPINS[1])
    is_up = -math.cos(first) - math.cos(second + first) > GOAL_HEIGHT
    return (first, second, first_spin, second_spin), 0.0 if is_up else -1.0, is_up


@rare_kernel
def _rates(physics: Physics, torque: float) -> Physics:
    """Return how fast each of the four numbers changes. The symbols are Sutton's."""
    first, second, first_spin, second_spin = physics
    cos, sin = math.cos(second), math.sin(second)
    d1, d2 = 3.5 + cos, 1.25 + 0.5 * cos
    phi2 = 0.5 * _GRAVITY * math.sin(first + second)
    swinging = (0.5 * second_spin + first_spin) * second_spin * sin
    phi1 = 1.5 * _GRAVITY * math.sin(first) - swinging + phi2
    pull = torque + d2 / d1 * phi1 - 0.5 * first_spin * first_spin * sin - phi2
    second_turning = pull / (1.25 - d2 * d2 / d1)
    return first_spin, second_spin, -(d2 * second_turning + phi1) / d1, second_turning


@kernel
def _plus(y: Physics, times: float, k: Physics) -> Physics:
    return y[0] + times * k[0], y[1] + times * k[1], y[2] + times * k[2], y[3] + times * k[3]


@kernel
def _wrapped(angle: float) -> float:
    while angle > math.pi:
        angle -= 2 * math.pi
    while angle < -math.pi:
        angle += 2 * math.pi
    return angle


@kernel
def as_gymnasium_shows(physics: Physics) -> Physics:
    """Return the six numbers of Gymnasium's observation."""
    first, second, first_spin, second_spin = physics
    cos, sin = math.cos, math.sin
    return cos(first), sin(first), cos(second), sin(second), first_spin, second_spin


def physics_of(observation: Physics) -> Physics:
    """Return the four numbers behind those six."""
    cos1, sin1, cos2, sin2, first_spin, second_spin = observation
    return math.atan2(sin1, cos1), math.atan2(sin2, cos2), first_spin, second_spin


ACROBOT = ControlTask(n_actions=3, size=4, start=start, move=move)
