"""How far one update spreads, where states share what they learn."""

import numpy as np

from tdtui.core.types import Floats, Ints
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.plane import Plane

SPREAD_NOTE = "pink: this update"
_FAINTEST = 0.1
"""A change that is less than this part of the greatest one is not shown."""


def spread_by_state(frame: Frame) -> Floats | None:
    return None


def spread_on(plane: Plane, frame: Frame) -> Floats | None:
    return None


def with_spread(colours: Ints, spread: Floats | None) -> Ints:
    """Tint the places that an update changed, the more brightly the more it changed them."""
    if spread is None:
        return colours
    levels = ((1 - spread) * len(palette.SPREAD)).astype(int).clip(0, len(palette.SPREAD) - 1)
    return np.where(spread >= _FAINTEST, palette.SPREAD[levels], colours)
