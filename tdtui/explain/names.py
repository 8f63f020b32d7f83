"""What an explanation calls the rows of an agent's values: states, groups or observations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from rich.cells import cell_len

from tdtui.core.numbers import precise
from tdtui.core.types import Floats
from tdtui.values.features import Features, Groups
from tdtui.worlds.layout import Action
from tdtui.worlds.numbering import Axis
from tdtui.worlds.world import World

ABOUT = "≈"
"""Stands before the middle of a bin."""
_LONGEST_NAME = 30
_MOST_DIGITS = 6
_PARTS_OF_A_RANGE = 400
"""An observed number has enough decimals to tell so many parts of its range apart."""
_PARTS_AMONG_MANY = 100
"""In place of that, where a name has more than two numbers."""


class Names(Protocol):
    """Names for states and actions. A world's layout has them too."""

    @property
    def actions(self) -> tuple[Action, ...]: ...

    @property
    def name_width(self) -> int: ...

    def name(self, row: int, /) -> str: ...


@dataclass(frozen=True)
class RowNames:
    """Names a group by its first and last state, and an observation or a bin by its numbers."""

    world: World
    features: Features
    points: Floats | None
    """The scaled numbers of each row, if rows are observations."""
    longest: int = _LONGEST_NAME
    """Numbers that would make a name longer than this are left out."""

    @property
    def actions(self) -> tuple[Action, ...]:
        return self.world.layout.actions

    @property
    def name_width(self) -> int:
        if isinstance(self.features, Groups):
            return 2 * self.world.layout.name_width + 1
        if not is_in_numbers(lowest := self.name(0)):
            return self.world.layout.name_width
        return cell_len(lowest)  # It has all the minus signs that a name can have.

    def within(self, longest: int) -> "RowNames":
        return replace(self, longest=min(longest, self.longest))

    def name(self, row: int) -> str:
        if isinstance(self.features, Groups):
            members = self.features.members(row)
            return "the end" if self.world.terminal[members].all() else self.span(members.tolist())
        if self.points is not None:
            return _listed(self._numbers(row), self.longest)
        return self.of_state(row)

    def of_state(self, state: int) -> str:
        """Name one of the world's states."""
        return name_of_state(self.world, state, self.longest)

    def span(self, states: Sequence[int]) -> str:
        """Name the first and the last of some states."""
        first, last = (self.world.layout.name(states[i]) for i in (0, -1))
        return first if len(states) == 1 else f"{first}–{last}"

    def _numbers(self, row: int) -> list[str]:
        assert self.points is not None
        axes = self.world.numbering.axes
        parts = _PARTS_OF_A_RANGE if len(axes) <= 2 else _PARTS_AMONG_MANY
        return [
            on_axis(axis, axis.unscaled(scaled), parts)
            for axis, scaled in zip(axes, self.points[row].tolist(), strict=True)
        ]

    def state_of(self, row: int) -> int:
        """Return a state of the world that stands for a row: the middle one of a group."""
        if isinstance(self.features, Groups):
            members = self.features.members(row)
            return int(members[len(members) // 2])
        if self.points is None:
            return row
        axes = self.world.numbering.axes
        sizes = np.array([axis.size for axis in axes])
        shifts = [0.0 if axis.binned else 0.5 for axis in axes]
        places = ((self.points[row] + 1) / 2 * sizes + shifts).astype(int)
        return int(np.ravel_multi_index(tuple(places), tuple(sizes), mode="clip"))


def name_of_state(world: World, state: int, longest: int = _LONGEST_NAME) -> str:
    """Name a bin by the numbers at its middle, and any other state as its world does."""
    axes = [axis for axis in world.numbering.axes if axis.size > 1]
    if not (world.has_bins and axes):
        return world.layout.name(state)
    places = np.unravel_index(state, [axis.size for axis in axes])
    middles = [_middle(axis, int(place)) for axis, place in zip(axes, places, strict=True)]
    return ABOUT + _listed(middles, longest)


def _listed(numbers: list[str], longest: int) -> str:
    """There is room for every minus sign, so that all names keep as many numbers."""
    for count in range(len(numbers), 0, -1):
        kept = numbers[:count]
        name = f"({', '.join(kept)}{', …' if count < len(numbers) else ''})"
        if cell_len(name) + sum(not each.startswith("−") for each in kept) <= longest:
            break
    return name


def on_axis(axis: Axis, value: float, parts: int = _PARTS_OF_A_RANGE) -> str:
    """Return a number with the decimals that tell so many parts of its axis apart."""
    if not axis.binned:
        return axis.label(round(value - axis.low))
    decimals = max(0, math.ceil(math.log10(parts / (axis.high - axis.low))))
    if decimals > _MOST_DIGITS or not abs(value) < 10**_MOST_DIGITS:
        return precise(value, 3)
    return f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "−")


def _middle(axis: Axis, place: int) -> str:
    middle = axis.low + (place + axis.binned / 2) * (axis.high - axis.low) / axis.size
    return on_axis(axis, middle, 4 * axis.size)


def is_in_numbers(name: str) -> bool:
    """Whether it is the name of an observation or a bin, which lists numbers in brackets."""
    return name.removeprefix(ABOUT).startswith("(") and name.endswith(")")
