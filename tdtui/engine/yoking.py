"""The simulator of a yoked run: it repeats the steps that another run has just taken."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import index, kernel
from tdtui.core.types import Floats, Records
from tdtui.engine.arguments import copy_numbers
from tdtui.worlds.sampling import draw_start
from tdtui.worlds.simulator import Simulator, Transition, nothing_forbidden


class Tape(NamedTuple):
    """The data of a yoked run's simulator."""

    rows: Records
    """The leader's log. Step t is row t modulo its length."""
    starts: Records
    """Where the run waits between two episodes, until the next row says where it is."""
    world: Any
    """The data of the world's own simulator, which knows the masks."""
    report: Floats
    """As a world's own simulator has it: a reward, and the raw numbers of the latest state."""


@cache
def yoked_simulator(of_the_world: Simulator, has_observations: bool) -> Simulator:
    forbidden_in_world = of_the_world.forbidden

    @kernel
    def forbidden(tape: Tape, s: int) -> int:
        return forbidden_in_world(tape.world, s)

    step = _step_and_observe if has_observations else _step
    return Simulator(_reset, step, forbidden if of_the_world.has_masks else nothing_forbidden)


@kernel
def _reset(tape: Tape, draw: int) -> int:
    return draw_start(tape.starts, draw)


@kernel
def _step(tape: Tape, s: int, a: int, number: int, bits: np.uint64) -> Transition:
    row = tape.rows[number % len(tape.rows)]
    return Transition(
        s2=index(row["next_state"]),
        r=row["reward"],
        terminated=row["terminated"] != 0,
        truncated=row["truncated"] != 0,
        fell=False,
        failed=False,
    )


@kernel
def _step_and_observe(tape: Tape, s: int, a: int, number: int, bits: np.uint64) -> Transition:
    copy_numbers(tape.rows[number % len(tape.rows)]["next_seen"], tape.report[1:])
    return _step(tape, s, a, number, bits)
