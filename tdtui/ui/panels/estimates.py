"""Prediction on a walk: the estimates against the true line, with the states along the axis."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tdtui.experiments.chart import Chart
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import CHAR, FG, Canvas, Span
from tdtui.ui.drawing.plots import Plot, draw_chart
from tdtui.ui.drawing.run_charts import estimates_chart, fixed_point_line
from tdtui.ui.drawing.sketch import BRAILLE

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation

AXIS_WIDTH = 5
"""The columns that the numbers of the vertical axis usually take."""

_ROWS_FOR_A_TALL_KEY = 8


def draw_estimates(
    canvas: Canvas, frame: Frame, evaluation: "Evaluation | None", colour: int, left: int
) -> None:
    """The walk's cells, its two ends included, span the columns from `left` to the edge."""
    last = frame.setup.world.layout.shape[1] - 0.5
    chart = replace(estimates_chart([frame], evaluation), x_label="", first=-0.5, last=last)
    indent = max(0, left - (canvas.width - Plot(canvas, chart).area.width))
    plot_estimates(
        canvas.part(indent, 0, canvas.width, canvas.height), chart, evaluation, frame, colour
    )


def plot_estimates(
    canvas: Canvas, chart: Chart, evaluation: "Evaluation | None", frame: Frame, colour: int
) -> Canvas:
    """Draw the chart with any fixed point and a key, and return the window between its axes."""
    area = draw_chart(canvas, chart, colour)
    if not (chart.reference and area.cells.size):
        return area
    entries = [("⠒⠒", "estimate", colour), ("⠂⠂", "true", palette.MUTED)]
    if line := fixed_point_line(frame.setup.world, evaluation, 0):
        dots = Plot(canvas, chart).dots_of(line.x, line.y)
        free = (dots > 0) & (area.cells[..., FG] != colour)  # The estimate lies on top.
        area.cells[free, CHAR], area.cells[free, FG] = BRAILLE | dots[free], palette.ACCENT
        entries.append(("⠒⠒", line.title, palette.ACCENT))
    rows = [[Span(f"{name}  ", ink) for _, name, ink in entries]]
    if area.height >= _ROWS_FOR_A_TALL_KEY:
        width = max(len(name) for _, name, _ in entries)
        rows = [[Span(f"{stroke} {name:<{width}} ", ink)] for stroke, name, ink in entries]
    # The key takes the upper corner that the true line leaves free.
    is_rising = chart.reference.y[-1] >= chart.reference.y[0]
    for y, row in enumerate(rows):
        if is_rising:
            area.write(0, y, *row)
        else:
            area.write_right(y, *row)
    return area
