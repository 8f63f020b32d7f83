"""The plane on which a continuous space is shown: two of its numbers, with the others held."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdtui.core.numbers import precise
from tdtui.core.types import Floats, Ints
from tdtui.timeline.frames import Frame
from tdtui.ui.presentation import plane_axes, steps_of
from tdtui.worlds.numbering import Axis
from tdtui.worlds.world import World

_STEPS_ON_A_SLICE = 32
"""A slice shows only the latest steps, for the earlier ones were taken far from it."""
_JUST_INSIDE = 0.999


@dataclass(frozen=True, eq=False)
class Plane:
    """A grid of pixels, counted along the rows from the top left. Numbers are scaled to −1..1."""

    world: World
    through: Floats
    """An observation that lies in the plane."""
    width: int
    height: int

    @cached_property
    def shown(self) -> list[int]:
        """Which number goes across, and which up."""
        return list(plane_axes(self.world))

    @property
    def axes(self) -> list[Axis]:
        return [self.world.numbering.axes[number] for number in self.shown]

    @cached_property
    def points(self) -> Floats:
        """The observation in the middle of each pixel."""
        points = np.tile(self.through, (self.height, self.width, 1))
        points[..., self.shown[0]] = _middles(self.width)
        points[..., self.shown[1]] = _middles(self.height)[::-1, None]
        return points.reshape(-1, len(self.through))

    @cached_property
    def states(self) -> Ints:
        """The world's state at each pixel."""
        axes = self.world.numbering.axes
        sizes = np.array([axis.size for axis in axes])
        # A counted number stands at the very edge of its place, where rounding could lose it.
        nudges = [0 if axis.binned else 0.5 for axis in axes]
        places = ((self.points + 1) / 2 * sizes + nudges).clip(0, sizes - 1).astype(int)
        return np.asarray(np.ravel_multi_index(tuple(places.T), tuple(sizes)))

    @property
    def where(self) -> str:
        """The numbers that are held, in words."""
        held = [
            f"{axis.name} = {reading(axis, number)}"
            for place, (axis, number) in enumerate(
                zip(self.world.numbering.axes, self.through, strict=True)
            )
            if place not in self.shown
        ]
        return f"at {', '.join(held)}" if held else ""

    def moves(self, frame: Frame) -> Floats:
        """Return this episode's latest steps, indexed [step, its start or end, across or up]."""
        steps = steps_of(frame)
        if len(steps):
            steps = steps[steps["episode"] == steps[-1]["episode"]]
        if len(self.through) > 2:
            steps = steps[-_STEPS_ON_A_SLICE:]
        moves = np.stack([steps["seen"], steps["next_seen"]], axis=1)[..., self.shown].clip(-1, 1)
        # An angle that goes round comes back in at the other side, and no line joins the two.
        return np.asarray(moves[np.ptp(moves, axis=1).max(axis=1) < 1])

    @property
    def unscaled_points(self) -> Floats:
        """The observation at each pixel, in the environment's own units."""
        return unscaled(self.world.numbering.axes, self.points)


def slice_point(frame: Frame, followable: bool, cursor: int | None) -> Floats:
    """Return an observation for the plane to go through: the cursor's, or else the agent's.

    At speed the agent's slices would flicker past, so a usual one stands in.
    """
    world = frame.setup.world
    middles: Floats = world.numbering.middles
    if cursor is not None and cursor != frame.shown_state:
        return np.asarray(middles[cursor])
    if followable:
        return frame.shown_observation
    return _usual_point(world, frame.by_state.visits.sum(axis=1))


def _usual_point(world: World, visits: Ints) -> Floats:
    """Return the point of the most visited slice of cells that is nearest to the mean."""
    axes, middles = world.numbering.axes, world.numbering.middles
    if not visits.any():
        return np.zeros(len(axes))
    sizes = [axis.size for axis in axes]
    by_slice = visits.reshape(sizes).sum(axis=plane_axes(world), keepdims=True)
    middle = middles[np.broadcast_to(by_slice, sizes).argmax()]
    reach = np.array([_JUST_INSIDE / axis.size if axis.binned else 0 for axis in axes])
    mean = (visits @ middles / visits.sum()).round(1)
    return np.asarray(mean.clip(middle - reach, middle + reach))


def unscaled(axes: Sequence[Axis], points: Floats) -> Floats:
    """Return scaled points in the units of their axes."""
    lows, highs = np.transpose([(axis.low, axis.high) for axis in axes])
    return np.asarray(lows + (points + 1) / 2 * (highs - lows))


def reading(axis: Axis, scaled: float) -> str:
    """Return a number of an observation, with as many decimals as suit its range."""
    number = axis.unscaled(scaled)
    if not axis.binned:
        return axis.label(min(max(round(number - axis.low), 0), axis.size - 1))
    decimals = 2 - int(np.floor(np.log10(axis.high - axis.low)))
    if not (0 <= decimals <= 5 and abs(number) < 1e6):
        return precise(number, 3)
    return f"{round(number, decimals) + 0.0:.{decimals}f}".replace("-", "−")


def _middles(count: int) -> Floats:
    return (2 * np.arange(count) + 1) / count - 1
