"""How the numbers of an observation become a state, which is a row of the table."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.types import Floats

MOST_RAW_NUMBERS = 128
MOST_WHOLE_NUMBERS = 2048
DIGEST_BYTES = 16

Reading = tuple[int, Sequence[float]]
"""A state, and the raw numbers that a network takes, scaled so that each range is −1 to 1."""


class Axis(NamedTuple):
    """One number of an observation, cut into `size` equal parts from `low` to `high`."""

    name: str
    size: int
    low: float
    high: float
    binned: bool
    words: Sequence[str] = ()
    """What to call each value, where its number would not do."""

    def label(self, place: int) -> str:
        if self.words:
            return self.words[place]
        value = self.low + (place + self.binned / 2) * (self.high - self.low) / self.size
        return f"{round(value, 12) + 0.0:.2g}" if self.binned else str(round(value))

    def unscaled(self, scaled: float) -> float:
        """Return the number that is observed, given it on the scale from −1 to 1."""
        return self.low + (scaled + 1) / 2 * (self.high - self.low)


def counted_axis(name: str, size: int, first: int = 0) -> Axis:
    """Return the axis of a whole number, which has a place for each of its values."""
    return Axis(name, size, float(first), float(first) + size, binned=False)


def n_states_of(axes: Sequence[Axis]) -> int:
    return math.prod(axis.size for axis in axes)


@dataclass(frozen=True, eq=False)
class Numbering:
    """A state is a place on each axis, the last counting fastest; or else see `met`."""

    axes: Sequence[Axis]
    with_mask: bool = False
    """Whether the last axes are the action mask, because the observation does not determine it."""
    leaves_out: bool = False
    """Whether some numbers have a single bin for want of room, so that only a network sees them."""
    met: dict[bytes, int] | None = None
    """If observations are numbered as they are met: the state of each so far, by its digest."""
    room: int = 0
    """How many observations can be met."""

    @property
    def state_axes(self) -> Sequence[Axis]:
        """The axes along which the states are laid out."""
        return self.axes if self.met is None else [counted_axis("state", self.room)]

    @property
    def n_states(self) -> int:
        return n_states_of(self.state_axes)

    @cached_property
    def raw_size(self) -> int:
        """How many raw numbers a reading has. Counted states need none."""
        has_raw = self.met is not None or any(axis.binned for axis in self.axes)
        return len(self.axes) if has_raw and len(self.axes) <= MOST_RAW_NUMBERS else 0

    @cached_property
    def middles(self) -> Floats:
        """The raw numbers that stand for each state: those of the middle of its bins."""
        sizes = np.array([axis.size for axis in self.axes])
        places = np.column_stack(np.unravel_index(np.arange(self.n_states), sizes))
        middles: Floats = 2 * (places + [axis.binned / 2 for axis in self.axes]) / sizes - 1
        return middles

    def afresh(self) -> "Numbering":
        """Return the numbering as it was before any observation was met."""
        return self if self.met is None else replace(self, met={})

    def read(self, numbers: Sequence[float], may_be_new: bool = True) -> Reading:
        """Return the state of these numbers. Raise ValueError if they do not fit the axes."""
        state, scaled = 0, []
        for number, (size, low, per_span, binned) in zip(numbers, self._scales, strict=True):
            share = (number - low) * per_span
            if binned:
                place = int(share * size)
                if not 0 <= place < size:
                    place = 0 if place < 0 else size - 1
            else:
                place = int(number) - int(low)
                if not 0 <= place < size or number % 1:
                    raise ValueError(number)
            state = state * size + place
            scaled.append(2 * share - 1)
        if self.met is not None:
            state = self._number_as_met(self.met, numbers, may_be_new)
        return state, scaled if self.raw_size else ()

    def _number_as_met(
        self, met: dict[bytes, int], numbers: Sequence[float], may_be_new: bool
    ) -> int:
        text = repr([number if number % 1 else int(number) for number in numbers])
        digest = hashlib.blake2b(text.encode(), digest_size=DIGEST_BYTES).digest()
        if digest not in met:
            if not may_be_new:
                raise BadInput("that observation was never met, so it has no state")
            if len(met) == self.room:
                raise BadInput(f"it has more different observations than the limit, {self.room:,}")
            met[digest] = len(met)
        return met[digest]

    @cached_property
    def _scales(self) -> list[tuple[int, float, float, bool]]:
        return [(a.size, a.low, 1 / (a.high - a.low), a.binned) for a in self.axes]
