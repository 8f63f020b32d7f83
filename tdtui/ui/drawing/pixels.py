"""A large map, with half a character to a cell or to a block of cells."""

from collections.abc import Mapping

import numpy as np

from tdtui.core.types import Floats
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas
from tdtui.ui.drawing.scale import Scale
from tdtui.ui.drawing.spread import with_spread
from tdtui.ui.drawing.terrain import with_terrain
from tdtui.ui.drawing.viewport import paint_pixels, shrink_factor, shrunk
from tdtui.ui.drawing.views import Heat
from tdtui.worlds.layout import Ground, Layout


def draw_pixels(
    canvas: Canvas,
    heat: Heat,
    layout: Layout,
    scale: Scale,
    lit: Mapping[int, int],
    spread: Floats | None,
) -> int:
    """Paint the whole map, with the `lit` states in their colours. Return a block's side."""
    factor = shrink_factor(layout.shape, canvas)
    learnt = heat.learnt[layout.states] & (layout.ground < Ground.GOAL)
    values = shrunk(np.where(learnt, heat.state_values[layout.states], -np.inf), factor)
    ground = -shrunk(-layout.ground, factor)  # A block is a wall only if all of it is.
    floor = np.where(values > -np.inf, scale.colours(values), palette.UNLEARNT)
    if spread is not None:
        floor = with_spread(floor, shrunk(spread[layout.states], factor))
    colours = with_terrain(layout, ground, floor)
    rows, columns = (layout.cells[list(lit)] // factor).T
    colours[rows, columns] = list(lit.values())
    colours[shrunk(layout.ground == Ground.GOAL, factor)] = palette.READ
    canvas = canvas.centred(colours.shape[1], (len(colours) + 1) // 2)
    paint_pixels(canvas, colours)
    canvas.mark_states(layout.states[:: 2 * factor, ::factor], 1, 1)
    return factor
