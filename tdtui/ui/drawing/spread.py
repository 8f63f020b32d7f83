"""How far one update spreads, where states share what they learn."""

import numpy as np

from tdtui.core.types import Floats, Ints
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.plane import Plane

SPREAD_NOTE = "pink: where the update spread"
_FAINTEST = 0.05
"""A change that is less than this part of the greatest one is not shown."""


def spread_by_state(frame: Frame) -> Floats | None:
    """Return how much the last update changed each state, as a part of the greatest change."""
    update = frame.update
    if update is None:
        return None
    if update.setup.settings.features.is_a_table and not update.method.display.fits_a_network:
        return None
    return _as_parts(update.change_by_state)


def spread_on(plane: Plane, frame: Frame) -> Floats | None:
    """Return the same for each pixel. In a table it is the bin, and those with a trace."""
    update = frame.update
    if update is None or update.method.display.fits_a_network:
        return None
    if update.linear and update.linear.of_observations:
        return _as_parts(update.change_at(plane.points))
    return _as_parts(update.change_by_state[plane.states])


def with_spread(colours: Ints, spread: Floats | None) -> Ints:
    """Tint the places that an update changed, the more brightly the more it changed them."""
    if spread is None:
        return colours
    levels = ((1 - spread) * len(palette.SPREAD)).astype(int).clip(0, len(palette.SPREAD) - 1)
    return np.where(spread >= _FAINTEST, palette.SPREAD[levels], colours)


def _as_parts(changes: Floats) -> Floats | None:
    sizes = np.abs(np.where(np.isfinite(changes), changes, 0)).max(axis=1)
    return sizes / sizes.max() if sizes.any() else None
