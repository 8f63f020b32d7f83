"""How a world is laid out for people: where each state lies and what each action is called."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.core.types import Flags, Ints

Letters = NDArray[np.str_]


class Action(NamedTuple):
    name: str
    glyph: str
    move: tuple[int, int] | None = None
    """Rows down and columns to the right, if the action is a move."""


LEFT = Action("left", "←", (0, -1))
DOWN = Action("down", "↓", (1, 0))
RIGHT = Action("right", "→", (0, 1))
UP = Action("up", "↑", (-1, 0))
COMPASS = (LEFT, DOWN, RIGHT, UP)


class Ground(IntEnum):
    """What a cell is, as far as drawing goes."""

    FLOOR = 0
    MARK = 1
    GOAL = 2
    HAZARD = 3
    WALL = 4


LAKE_GROUND = {"S": Ground.MARK, "G": Ground.GOAL, "H": Ground.HAZARD, "#": Ground.WALL}


@dataclass(frozen=True, eq=False)
class Layout:
    """States as cells of a grid. The arrays are indexed [row, column]."""

    actions: tuple[Action, ...]
    states: Ints
    """The state in each cell, or −1."""
    letters: Letters
    ground: Ints
    intended: Ints | None = None
    """Where each action leads from each state when the agent does not slip."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.states.shape[0], self.states.shape[1]

    @property
    def spatial(self) -> bool:
        """Whether actions are moves between neighbouring cells."""
        return any(action.move for action in self.actions)

    @cached_property
    def _places(self) -> Ints:
        filled: Flags = self.states >= 0
        places = np.zeros((self.states.max() + 1, self.states.ndim), np.int64)
        places[self.states[filled]] = np.argwhere(filled)
        return places

    def cell(self, state: int) -> tuple[int, int]:
        """Return the row and column of a state."""
        row, column = self._places[state].tolist()
        return row, column

    def name(self, state: int) -> str:
        return "{},{}".format(*self.cell(state)) if self.spatial else str(state)

    def slipped(self, state: int, action: int, next_state: int) -> bool:
        return self.intended is not None and bool(self.intended[state, action] != next_state)


def grid_layout(
    letters: Letters,
    actions: tuple[Action, ...],
    ground_of: dict[str, Ground],
    intended: Ints | None,
) -> Layout:
    """Lay out a map whose states count along its rows."""
    ground = np.zeros(letters.shape, np.int64)
    for letter, kind in ground_of.items():
        ground[letters == letter] = kind
    states = np.arange(letters.size).reshape(letters.shape)
    return Layout(actions, states, letters, ground, intended)


def wrapped_layout(terminal: Flags, n_actions: int) -> Layout:
    """Lay out states that have no geometry, in order, as a near-square block."""
    columns = math.isqrt(len(terminal) - 1) + 1
    rows = -(-len(terminal) // columns)
    states = np.arange(rows * columns).reshape(rows, columns)
    states[states >= len(terminal)] = -1
    ground = np.select([states < 0, terminal[states]], [Ground.WALL, Ground.GOAL], Ground.FLOOR)
    actions = tuple(Action(f"action {a}", np.base_repr(a % 36, 36)) for a in range(n_actions))
    return Layout(actions, states, np.where(ground == Ground.GOAL, "T", "F"), ground)
