"""How a run has gone: a sparkline, or a plot with axes where there is room."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tdtui.core.numbers import HUGE, precise
from tdtui.core.types import Floats
from tdtui.experiments.chart import capitalised
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import FG, Canvas, Span, width_of
from tdtui.ui.drawing.plots import draw_chart
from tdtui.ui.drawing.run_charts import (
    ERROR_LABEL,
    best_of,
    errors_of,
    learning_chart,
    legible_range,
)
from tdtui.ui.presentation import shows_error

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation
    from tdtui.exact.mountain_car import NearOptimum

_BARS = "▁▂▃▄▅▆▇█"
_NOTHING_YET = Span("none yet", palette.FAINT)
_ROWS_FOR_A_PLOT = 4
_NUMBER_WIDTH, _STANDING_WIDTH, _SHORTEST_SPARKLINE = 8, 36, 10
_AS_GOOD = 1e-6
"""A policy whose value falls short of the best by this part of it is optimal."""


def draw_returns(
    canvas: Canvas, frame: Frame, evaluation: "Evaluation | None", near: "NearOptimum | None" = None
) -> None:
    label, current, span = frame.curve.measure.label, frame.curve.current, frame.curve.span
    if shows_error(frame):
        errors = errors_of(frame, evaluation)[1]
        label, current, span = ERROR_LABEL, errors[-1] if errors.size else None, ""
    title = Span(capitalised(label), palette.ACCENT, bold=True)
    number = Span("" if current is None else precise(current, 3), palette.BRIGHT, bold=True)
    standing = (
        [Span(f"{best_of(near)}, by {near.name}", palette.MUTED)]
        if near
        else _standing(frame, evaluation)
    )
    if canvas.height < _ROWS_FOR_A_PLOT:
        row = canvas.part(1, 0, canvas.width - 2, 1)
        left = row.write(0, 0, title) + 1
        # Room is kept for a standing that has yet to come, so that the sparkline keeps still.
        reserved = _STANDING_WIDTH
        room = row.width - left - _NUMBER_WIDTH - reserved
        if room < _SHORTEST_SPARKLINE:
            room, standing = room + reserved, []
        _draw_sparkline(row.part(left, 0, room, 1), frame, evaluation)
        end = row.write(left + max(0, room) + 1, 0, number)
        if end + 2 + width_of(standing) <= row.width:
            row.write_right(0, *standing)
        return
    heading = [title, Span(" "), number] if number.text else [title]
    chart = learning_chart([frame], [evaluation], 2 * canvas.width, near)
    aside = Span(f" · {span}", palette.MUTED)
    if number.text and span and width_of([*heading, aside]) + _STANDING_WIDTH + 6 <= canvas.width:
        heading.append(aside)
    inside = canvas.section(heading, *standing)
    if chart is None:
        inside.write_centred(inside.height // 2, _NOTHING_YET)
        return
    size = frame.curve.measure.units_a_point
    changes = [
        edit * size for edit in frame.edits if chart.first < edit * size <= chart.lines[0].x[-1]
    ]
    draw_chart(inside, replace(chart, changes=changes), palette.ACCENT)


def sparkline(values: Floats) -> str:
    """Return a bar for each value, from the least to the greatest. Rows of them do not touch."""
    values = np.nan_to_num(values).clip(-HUGE, HUGE)
    heights = (values - values.min()) / (np.ptp(values) or 1) * (len(_BARS) - 3)
    return "".join(_BARS[height] for height in heights.round().astype(int))


def _draw_sparkline(row: Canvas, frame: Frame, evaluation: "Evaluation | None") -> None:
    curve = frame.curve
    if not curve.count:
        row.write(0, 0, _NOTHING_YET)
    if not curve.count or not row.cells.size:
        return
    if shows_error(frame):
        counts, errors = errors_of(frame, evaluation)
        if not counts.size:
            return
        points = np.linspace(counts[0], counts[-1], min(row.width, curve.count + 1))
        values, low, high = np.interp(points, counts, errors), 0.0, float(errors.max()) or 1.0
    else:
        points, values = curve.smoothed(row.width)
        values = np.nan_to_num(values).clip(-HUGE, HUGE)
        low, high = legible_range(values)
    heights = ((values - low) / (high - low)).clip(0, 1) * (len(_BARS) - 1)
    row.write(0, 0, Span("".join(_BARS[h] for h in heights.round().astype(int)), palette.ACCENT))
    edits = [edit for edit in frame.edits if edit <= points[-1]]
    first_changed = np.searchsorted(points, edits, side="right").clip(max=len(points) - 1)
    row.cells[0, first_changed, FG] = palette.WRITTEN


def _standing(frame: Frame, evaluation: "Evaluation | None") -> list[Span]:
    """Say how good the greedy policy is or, of a prediction, what its error is taken from."""
    if evaluation is None:
        return []
    if shows_error(frame):
        return [Span("distance from the true values", palette.MUTED)]
    lead = Span("greedy policy: ", palette.MUTED)
    value, best = evaluation.greedy_value, evaluation.best_value
    if evaluation.greedy_trouble or value is None:
        return [lead, Span(evaluation.greedy_trouble or "no finite value", palette.WARNING)]
    worth = precise(round(value, 9), 3)
    if best is None or evaluation.optimum.failure:
        return [lead, Span(f"worth {worth}")]
    if best - value <= _AS_GOOD * abs(best):
        return [lead, Span("optimal", palette.BRIGHT, bold=True)]
    if worth == (most := precise(round(best, 9), 3)):
        return [lead, Span("nearly optimal")]
    return [lead, Span(worth), Span(f", optimal {most}", palette.MUTED)]
