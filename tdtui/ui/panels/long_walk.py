"""A walk with more states than the screen has columns: a strip of its values, above their plot."""

from typing import TYPE_CHECKING

import numpy as np

from tdtui.core.types import Floats
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import BG, Canvas, Span
from tdtui.ui.drawing.run_charts import estimates_chart
from tdtui.ui.drawing.scale import Scale
from tdtui.ui.drawing.spread import with_spread
from tdtui.ui.drawing.views import Heat
from tdtui.ui.panels.estimates import plot_estimates

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation


def draw_long_walk(
    canvas: Canvas, frame: Frame, evaluation: "Evaluation | None", colour: int
) -> Canvas:
    """Plot the estimates, and return the row above the plot that is left for the strip."""
    below = canvas.part(0, 1, canvas.width, canvas.height - 1)
    area = plot_estimates(below, estimates_chart([frame], evaluation), evaluation, frame, colour)
    width = area.width or canvas.width
    return canvas.part(canvas.width - width, 0, width, 1)


def draw_strip(
    row: Canvas, frame: Frame, heat: Heat, scale: Scale, spread: Floats | None, cursor: int | None
) -> None:
    """A column has the colour of the state in its middle, or that of the greatest change in it."""
    if not row.cells.size:
        return
    states = np.flatnonzero(frame.setup.world.reachable)
    firsts = np.arange(row.width) * len(states) // row.width
    middles = states[(2 * np.arange(row.width) + 1) * len(states) // (2 * row.width)]
    colours = scale.colours(heat.state_values[middles])
    colours = np.where(heat.learnt[middles], colours, palette.UNLEARNT)
    if spread is not None:
        colours = with_spread(colours, np.maximum.reduceat(spread[states], firsts))
    row.cells[0, :, BG] = colours
    row.mark_states(middles[None], 1, 1)
    pointers = [(frame.shown_state, Span("@", palette.INK, palette.AGENT, True))]
    if cursor is not None:
        pointers.append((cursor, Span("↓", palette.INK, palette.BRIGHT, True)))
    for state, pointer in pointers:
        column = int(np.searchsorted(states, state)) * row.width // len(states)
        row.write(min(column, row.width - 1), 0, pointer)
