"""A classic control task as an environment: its physics, cut into the bins of a numbering."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from tdtui.core.kernels import index, kernel
from tdtui.core.types import Floats
from tdtui.worlds.classic import acrobot
from tdtui.worlds.classic.cart_pole import CART_POLE
from tdtui.worlds.classic.mountain_car import MOUNTAIN_CAR
from tdtui.worlds.classic.task import ControlTask, Physics, clipped
from tdtui.worlds.environment import Benchmark, Environment, Workload
from tdtui.worlds.numbering import Axis, Numbering, n_states_of
from tdtui.worlds.simulator import CompiledSimulation, Simulator, Transition

TaskName = Literal["MountainCar", "CartPole", "Acrobot"]
TASKS: dict[str, ControlTask] = {
    "MountainCar": MOUNTAIN_CAR,
    "CartPole": CART_POLE,
    "Acrobot": acrobot.ACROBOT,
}
_SCALE = np.dtype([("low", "f8"), ("per_span", "f8"), ("size", "f8")])
_MOST_STATES = 1_000_000
_WILDEST = 100.0
"""No number in the physics of an episode that goes on comes near this."""


class _Data(NamedTuple):
    physics: Floats
    report: Floats
    scales: Any


@dataclass(frozen=True)
class ClassicControl(Environment):
    """It has an axis for each number of the physics. Acrobot may have Gymnasium's six instead."""

    task: TaskName
    axes: tuple[Axis, ...]
    benchmark: Benchmark | None = None

    shows_observations = True

    def __post_init__(self) -> None:
        sizes = (4, 6) if self.task == "Acrobot" else (TASKS[self.task].size,)
        sound = all(a.binned and a.size > 0 and a.low < a.high < a.low + 1e31 for a in self.axes)
        if not (sound and len(self.axes) in sizes and n_states_of(self.axes) <= _MOST_STATES):
            raise ValueError(f"these are not the axes of {self.task}")

    @cached_property
    def numbering(self) -> Numbering:  # type: ignore[override]
        return Numbering(self.axes)

    @property
    def n_actions(self) -> int:  # type: ignore[override]
        return TASKS[self.task].n_actions

    @property
    def largest_reward(self) -> float:
        return 1.0

    @property
    def workload(self) -> Workload:
        return Workload(effort=40 if self.task == "Acrobot" else 6)

    def new_simulation(self) -> CompiledSimulation:
        task = TASKS[self.task]
        scales = np.array([(a.low, 1 / (a.high - a.low), a.size) for a in self.axes], _SCALE)
        return CompiledSimulation(
            _simulator(task, len(self.axes)),
            _Data(np.zeros(task.size), np.zeros(1 + len(self.axes)), scales),
            changing=("physics", "report"),
            is_sound=lambda data: bool(np.abs(data.physics).max() < _WILDEST),
        )

    def numbers_of(self, observation: Any, info: Mapping[str, Any] | None) -> Sequence[float]:
        numbers = super().numbers_of(observation, info)
        if self.task == "Acrobot" and len(self.axes) == 4 and len(numbers) == 6:
            return acrobot.physics_of(tuple(numbers))
        return numbers


def is_mountain_car(environment: Environment) -> bool:
    """Whether it is the standard MountainCar, whose best values are nearly known."""
    return isinstance(environment, ClassicControl) and environment.task == "MountainCar"


@kernel
def _as_they_are(physics: Physics) -> Physics:
    return physics


@kernel
def _two_numbers(physics: Floats) -> Physics:
    return physics[0], physics[1]


@kernel
def _four_numbers(physics: Floats) -> Physics:
    return physics[0], physics[1], physics[2], physics[3]


@cache
def _simulator(task: ControlTask, n_axes: int) -> Simulator:
    start, move = task.start, task.move
    as_a_tuple = _two_numbers if task.size == 2 else _four_numbers
    observed = _as_they_are if n_axes == task.size else acrobot.as_gymnasium_shows

    @kernel
    def arrive(data: _Data, physics: Physics) -> int:
        """Keep and report the physics, and return their state, as `Numbering.read` would."""
        for i in range(len(physics)):
            data.physics[i] = physics[i]
        numbers, state = observed(physics), 0
        for i in range(len(numbers)):
            scale = data.scales[i]
            share = (numbers[i] - scale["low"]) * scale["per_span"]
            place = clipped(share * scale["size"], 0.0, scale["size"] - 1)
            state = state * int(scale["size"]) + int(place)
            data.report[1 + i] = 2 * share - 1
        return index(state)

    @kernel
    def reset(data: _Data, draw: int) -> int:
        return arrive(data, start(np.uint64(draw)))

    @kernel
    def step(data: _Data, s: int, a: int, number: int, bits: np.uint64) -> Transition:
        physics, r, terminated = move(as_a_tuple(data.physics), a)
        s2 = arrive(data, physics)
        return Transition(s2, r, terminated, truncated=False, fell=False, failed=False)

    return Simulator(reset, step, deterministic=True)
