"""How α, ε and τ move during a run: as a formula of the steps, episodes and visits so far.

A formula is kept as a list of instructions for a stack. They are data to the compiled loop, so a
new formula needs no compiling. Schedules never count seconds.
"""

import math
from typing import NamedTuple

import numpy as np

from tdtui.core.kernels import kernel, rare_kernel
from tdtui.core.types import Ints, PerVisit, Records

NUMBER, EPISODE, STEP, VISITS = range(4)
"""These put a number on the stack."""
LINEAR, EXPONENTIAL, NEGATE, EXP, LOG, SQRT = range(4, 10)
"""These change the number on top. The first two are ramps, and take it as a count."""
ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, MIN, MAX = range(10, 17)
"""These make one number of the top two."""

DEEPEST_STACK = 8
_EMPTY_STACK = (0.0,) * DEEPEST_STACK
_LARGEST_EXPONENT = 709.0
_ROUNDING = 1e-9
_FAR = 2**50
_INSTRUCTION = np.dtype([("operation", "i8"), ("number", "f8"), ("end", "f8"), ("length", "f8")])


class Instruction(NamedTuple):
    """A ramp goes from `number` to `end` while a count goes up to `length`, and stays there."""

    operation: int
    number: float = 0.0
    end: float = 0.0
    length: float = 0.0


class Schedule(NamedTuple):
    """A formula, and how to write it."""

    instructions: tuple[Instruction, ...]
    text: str = ""
    """As it was typed, unless it is a constant or has a name."""

    @property
    def is_constant(self) -> bool:
        return not any(map(self._counts, (EPISODE, STEP, VISITS)))

    @property
    def by_step(self) -> bool:
        return self._counts(STEP)

    @property
    def by_visits(self) -> bool:
        """Whether each pair has a value of its own."""
        return self._counts(VISITS)

    @property
    def start(self) -> float:
        return self.value(0, 0)

    @property
    def end(self) -> float:
        """The value that it comes to in the long run."""
        return self.value(_FAR, _FAR, _FAR)

    def value(self, steps: int, episodes: int, visits: int = 1) -> float:
        return evaluate(self.program, steps, episodes, visits)

    def times(self, factor: float) -> "Schedule":
        if self.is_constant:
            return constant(self.start * factor)
        more = Instruction(NUMBER, factor), Instruction(MULTIPLY)
        return Schedule((*self.instructions, *more), f"{factor:g} times its schedule")

    @property
    def program(self) -> Records:
        return np.array(list(map(tuple, self.instructions)), _INSTRUCTION)

    def _counts(self, operation: int) -> bool:
        return any(each.operation == operation for each in self.instructions)


def constant(value: float) -> Schedule:
    return Schedule((Instruction(NUMBER, value),))


def ramp(shape: int, start: float, end: float, length: int, by_step: bool) -> Schedule:
    return Schedule(
        (Instruction(STEP if by_step else EPISODE), Instruction(shape, start, end, length))
    )


def one_over_visits(power: float = 1.0) -> Schedule:
    return Schedule((Instruction(VISITS), Instruction(NUMBER, -power), Instruction(POWER)))


def per_visit_of(schedule: Schedule) -> PerVisit | None:
    return PerVisit(True, schedule.program, 0, 0) if schedule.by_visits else None


class Timetable(NamedTuple):
    """A schedule as the loop reads it, with its range and the moment at which it was set."""

    program: Records
    least: float
    most: float
    step: int
    episode: int


@kernel
def value_at(timetable: Timetable, step: int, episode: int) -> float:
    """Return the formula's value, which may be out of its range."""
    program, steps, episodes = timetable.program, step - timetable.step, episode - timetable.episode
    # The two commonest programs need no stack, and a schedule by step is worked out at every step.
    if len(program) == 1 and program[0]["operation"] == NUMBER:
        return float(program[0]["number"])
    if len(program) == 2 and LINEAR <= program[1]["operation"] <= EXPONENTIAL:
        return _ramped(program[1], float(steps if program[0]["operation"] == STEP else episodes))
    return evaluate(program, steps, episodes, 1)


@kernel
def is_in_range(timetable: Timetable, value: float) -> bool:
    return timetable.least - _ROUNDING <= value <= timetable.most + _ROUNDING


@kernel
def kept_in_range(timetable: Timetable, value: float) -> float:
    return min(value, timetable.most) if value > timetable.least else timetable.least


@kernel
def step_size(visits: Ints, s: int, a: int, alpha: float, per_visit: PerVisit | None) -> float:
    """Return α for one pair: `alpha` itself, unless the step size follows visits."""
    if per_visit is None:  # By itself, this test lets the compiler skip all the rest.
        return alpha
    if not per_visit.applies:
        return alpha
    program, count = per_visit.program, max(1, visits[s, a])
    is_a_power = len(program) == 3 and program[2]["operation"] == POWER
    if is_a_power and program[1]["operation"] == NUMBER:  # 1/Nᵖ is common, and needs no stack.
        return min(_power(float(count), float(program[1]["number"])), 1.0)
    value = evaluate(program, per_visit.steps, per_visit.episodes, count)
    return min(value, 1.0) if value > 0 else 0.0


@kernel
def alike_for_all(per_visit: PerVisit | None) -> PerVisit | None:
    """Return what says that the step size does not follow visits."""
    if per_visit is None:
        return None
    return PerVisit(False, per_visit.program, 0, 0)


@kernel
def at_this_moment(per_visit: PerVisit | None, steps: int, episodes: int) -> PerVisit | None:
    if per_visit is None:
        return None
    return PerVisit(True, per_visit.program, steps, episodes)


@rare_kernel
def evaluate(program: Records, steps: int, episodes: int, visits: int) -> float:
    # Compiled code cannot allocate, so the stack is a tuple. Its top is kept apart.
    top, below = 0.0, _EMPTY_STACK
    for i in range(len(program)):
        instruction = program[i]
        operation = instruction["operation"]
        if operation <= VISITS:
            below = (top,) + below[:-1]  # noqa: RUF005 (numba cannot unpack here)
            operands = float(instruction["number"]), float(episodes), float(steps), float(visits)
            top = operands[operation]
        elif operation <= EXPONENTIAL:
            top = _ramped(instruction, top)
        elif operation <= SQRT:
            top = _changed(operation, top)
        else:
            top = _combined(operation, below[0], top)
            below = below[1:] + (0.0,)  # noqa: RUF005
    return top


@kernel
def _ramped(instruction: np.void, count: float) -> float:
    start, end = float(instruction["number"]), float(instruction["end"])
    progress = count / float(instruction["length"])
    if progress >= 1:
        return end
    if instruction["operation"] == LINEAR:
        return start + (end - start) * progress
    return start * _power(end / start, progress)


# Python raises an error where machine code gives ∞ or NaN. These give the same in both.


@kernel
def _changed(operation: int, x: float) -> float:
    if operation == NEGATE:
        return -x
    if operation == EXP:
        return math.inf if x > _LARGEST_EXPONENT else math.exp(x)
    if x < 0:
        return math.nan
    if operation == SQRT:
        return math.sqrt(x)
    return -math.inf if x == 0 else math.log(x)


@kernel
def _combined(operation: int, x: float, y: float) -> float:
    if operation == POWER:
        return _power(x, y)
    if operation == ADD:
        return x + y
    if operation == SUBTRACT:
        return x - y
    if operation == MULTIPLY:
        return x * y
    if operation == DIVIDE:
        return x * math.inf if y == 0 else x / y
    if math.isnan(x) or math.isnan(y):
        return math.nan
    return min(x, y) if operation == MIN else max(x, y)


@kernel
def _power(base: float, exponent: float) -> float:
    if base == 0 and exponent < 0:
        return math.inf
    if exponent == -1:
        return 1 / base
    if base < 0 and exponent % 1 != 0:
        return math.nan
    grows = base != 0 and (abs(base) > 1) == (exponent > 0)
    if grows and exponent * math.log(abs(base)) > _LARGEST_EXPONENT:
        return math.inf
    return float(base**exponent)
