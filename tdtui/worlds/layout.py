"""How a world is laid out for people: where each state lies and what each action is called."""

import math
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len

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
DIAGONALS = (
    Action("down-left", "↙", (1, -1)),
    Action("down-right", "↘", (1, 1)),
    Action("up-right", "↗", (-1, 1)),
    Action("up-left", "↖", (-1, -1)),
)
STAY = Action("stay", "○", (0, 0))

_MOST_LISTED_STATES = 12


class Ground(IntEnum):
    """What a cell is, as far as drawing goes."""

    FLOOR = 0
    MARK = 1
    GOAL = 2
    HAZARD = 3
    WALL = 4


LAKE_GROUND = {"S": Ground.MARK, "G": Ground.GOAL, "H": Ground.HAZARD, "#": Ground.WALL}


class Drawing(Enum):
    """Which kind of picture suits a world."""

    GRID = auto()
    GRAPH = auto()
    QUEUE = auto()
    CHART = auto()


@dataclass(frozen=True, eq=False)
class Layout:
    """States as cells of a grid. The first three arrays are indexed [row, column]."""

    states: Ints
    """The state in each cell, or −1."""
    letters: Letters
    ground: Ints
    actions: tuple[Action, ...]
    cells: Ints
    """The row and column of each state."""
    drawing: Drawing = Drawing.GRID
    names: Sequence[str] = ()
    """A name for each state, where its row and column would not do."""
    intended: Ints | None = None
    """Where each action leads from each state when the agent does not slip."""
    wind: Sequence[int] = ()
    """The upward wind in each column."""
    fences: Flags | None = None
    """The cells with a wall along their right side."""
    row_labels: Sequence[str] = ()
    column_labels: Sequence[str] = ()
    column_groups: Sequence[str] = ()
    """The titles of grids of equal width that stand side by side."""
    caption: str = ""
    passenger: tuple[int, int] | None = None
    destination: tuple[int, int] | None = None
    slices: Sequence["Layout"] = ()
    """Where a state is more than a place, the slice of the states that each one belongs to."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.states.shape[0], self.states.shape[1]

    @property
    def spatial(self) -> bool:
        """Whether actions are moves between neighbouring cells."""
        return self.drawing is Drawing.GRID

    @property
    def slip_words(self) -> tuple[str, str]:
        """What to call a move that went astray, and what it did to the agent."""
        return ("gust", "blown to") if self.wind else ("slip", "slipped to")

    @cached_property
    def name_width(self) -> int:
        return max(map(cell_len, self.names or [self.name(len(self.cells) - 1)]))

    def around(self, state: int) -> "Layout":
        """Return the slice that a state is in."""
        return self.slices[state] if self.slices else self

    def cell(self, state: int) -> tuple[int, int]:
        """Return the row and column of a state."""
        row, column = self.cells[state].tolist()
        return row, column

    def name(self, state: int) -> str:
        return self.names[state] if self.names else "{},{}".format(*self.cell(state))

    def slipped(self, state: int, action: int, next_state: int) -> bool:
        return self.intended is not None and bool(self.intended[state, action] != next_state)


def grid_layout(
    letters: Letters, actions: tuple[Action, ...], ground_of: Mapping[str, Ground], **more: Any
) -> Layout:
    """Lay out a map whose states count along its rows."""
    ground = np.zeros(letters.shape, np.int64)
    for letter, kind in ground_of.items():
        ground[letters == letter] = kind
    states = np.arange(letters.size).reshape(letters.shape)
    return Layout(states, letters, ground, actions, np.argwhere(states >= 0), **more)


def graph_layout(terminal: Flags, names: Sequence[str], action_names: Sequence[str]) -> Layout:
    """Lay out states that have no geometry: one to a row or, if they are many, as a block."""
    count = len(terminal)
    columns = 1 if count <= _MOST_LISTED_STATES else math.isqrt(count - 1) + 1
    letters = np.full(-(-count // columns) * columns, "#")
    letters[:count] = np.where(terminal, "■", "F")
    layout = grid_layout(
        letters.reshape(-1, columns),
        tuple(map(Action, action_names, glyphs_for(action_names))),
        {"■": Ground.GOAL, "#": Ground.WALL},
        drawing=Drawing.GRAPH,
        names=names,
        row_labels=names[::columns],
    )
    layout.states[layout.states >= count] = -1
    return layout


def glyphs_for(names: Sequence[str]) -> list[str]:
    """Give each action one character of its own: its arrow, or else a letter of its name."""
    arrows, glyphs = {action.name: action.glyph for action in COMPASS}, list[str]()
    for name in names:
        wishes = [arrows.get(name.lower(), ""), *name, *string.digits, *string.ascii_letters]
        free = (c for c in wishes if cell_len(c) == 1 and c.strip() and c not in glyphs)
        glyphs.append(next(free, "?"))
    return glyphs
