"""Near-exact V* and Q* for MountainCar, by value iteration with bilinear interpolation.

Every step costs 1 and nothing is left to chance, so the best policy is the quickest for any γ. It
is enough to find the fewest steps to the flag, once.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from tdtui.core.types import Floats
from tdtui.worlds.classic import mountain_car as car
from tdtui.worlds.classic.environment import is_mountain_car
from tdtui.worlds.world import World

_SIDE = 256
"""The points along each axis. Twice as many would save the policy a third of a step."""
_LOW, _HIGH = np.array([car.LEFT_END, -car.TOP_SPEED]), np.array([car.RIGHT_END, car.TOP_SPEED])
_ACTIONS = range(car.MOUNTAIN_CAR.n_actions)
_SETTLED = 1e-3
_STARTS_TRIED = 200
_MOST_STEPS = 1000


@dataclass(frozen=True)
class NearOptimum:
    """The best values, approximately. A point is a row of a position and a velocity."""

    gamma: float

    name = "V* (approximate)"

    def action_values_at(self, points: Floats) -> Floats:
        """Return Q*, indexed [point, action]."""
        return self._value_of(_interpolation(points) @ _fewest_steps())

    def values_at(self, points: Floats) -> Floats:
        values: Floats = self.action_values_at(points).max(axis=1)
        return values

    @property
    def best_value(self) -> float:
        """What its greedy policy earns from the start, discounted."""
        return float(self._value_of(_steps_from_the_starts()).mean())

    @property
    def best_return(self) -> float:
        """The same with no discount, as the curve of returns shows it."""
        return -float(_steps_from_the_starts().mean())

    def in_full(self) -> "NearOptimum":
        """Do the work now. It takes about a second, and only the first time."""
        _steps_from_the_starts()
        return self

    def _value_of(self, steps: Floats) -> Floats:
        if self.gamma == 1:
            return -steps
        return -(1 - self.gamma**steps) / (1 - self.gamma)


def near_optimum_of(world: World, gamma: float) -> NearOptimum | None:
    """Return the near-exact answer, if the world is the standard MountainCar. This is instant."""
    return NearOptimum(gamma) if is_mountain_car(world.environment) else None


@cache
def _fewest_steps() -> Floats:
    """Return the steps to the flag for each point of the grid and each first action."""
    positions, velocities = np.linspace(_LOW, _HIGH, _SIDE).T.tolist()
    moves = (car.move((x, v), a) for a in _ACTIONS for x in positions for v in velocities)
    after = np.array([(*physics, ends) for physics, _, ends in moves])
    onward = sparse.diags_array(1 - after[:, 2]) @ _interpolation(after[:, :2])
    best = np.zeros(_SIDE**2)
    while True:
        steps: Floats = 1 + (onward @ best).reshape(len(_ACTIONS), -1)
        best, before = steps.min(axis=0), best
        if (best - before).max() < _SETTLED:
            return np.ascontiguousarray(steps.T)


@cache
def _steps_from_the_starts() -> Floats:
    """Return how long the greedy policy really takes, from evenly spread starts."""
    shares = (np.arange(_STARTS_TRIED) + 0.5) / _STARTS_TRIED
    cars: list[tuple[float, ...]] = [(x, 0.0) for x in np.interp(shares, (0, 1), car.STARTS)]
    lengths: list[int] = []
    for step in range(1, _MOST_STEPS):
        actions = (_interpolation(np.array(cars)) @ _fewest_steps()).argmin(axis=1)
        moves = list(map(car.move, cars, actions.tolist()))
        cars = [physics for physics, _, ends in moves if not ends]
        lengths += [step] * (len(moves) - len(cars))
        if not cars:
            break
    return np.array(lengths + [_MOST_STEPS] * len(cars), float)


def _interpolation(points: Floats) -> sparse.csr_array:
    """Return for each point the weights of the four points of the grid around it."""
    places = ((np.asarray(points, float) - _LOW) / (_HIGH - _LOW)).clip(0, 1) * (_SIDE - 1)
    corners = places.astype(int).clip(max=_SIDE - 2)
    x, v = (places - corners).T
    weights = np.column_stack([(1 - x) * (1 - v), (1 - x) * v, x * (1 - v), x * v])
    columns = (corners @ (_SIDE, 1))[:, None] + (0, 1, _SIDE, _SIDE + 1)
    row_starts = np.arange(0, weights.size + 1, 4)
    return sparse.csr_array((weights.ravel(), columns.ravel(), row_starts), (len(x), _SIDE**2))
