"""Returns by episode: a sparkline, or a plot with axes where there is room."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tdtui.core.numbers import abbreviated, precise
from tdtui.core.types import Floats, Ints
from tdtui.training.frames import Frame
from tdtui.training.history import Curve
from tdtui.ui import palette
from tdtui.ui.canvas import BG, CHAR, FG, Canvas, Span, width_of
from tdtui.ui.scale import usual_range

if TYPE_CHECKING:
    from tdtui.training.verdict import Verdict

_BARS = "▁▂▃▄▅▆▇█"
_BRAILLE = 0x2800
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
_AXIS_WIDTH = 8
_VERDICT_WIDTH = 28
_NOTHING_YET = Span("none yet", palette.FAINT)


def draw_returns(canvas: Canvas, frame: Frame, verdict: "Verdict | None") -> None:
    curve, label = frame.curve, frame.curve.measure.label
    current, judged = [], []
    if curve.current is not None:
        value = Span(f" {precise(curve.current, 3)} ", palette.BRIGHT, bold=True)
        current = [value, Span(f"{curve.span} ", palette.MUTED)]
    if verdict and not frame.setup.predicts:
        colour = palette.WARNING if verdict.greedy_trouble else palette.TEXT
        judged = [Span(f" {verdict.summary(digits=3)} ", colour)]
    if canvas.height > 1:
        inside = canvas.box(label[0].upper() + label[1:])
        ceiling = verdict.ceiling if verdict else None
        canvas.write(len(label) + 2, 0, *current, Span(ceiling_note(ceiling), palette.MUTED))
        canvas.write_right(canvas.height - 1, *judged, margin=2)
        draw_plot(
            inside.part(0, 0, inside.width - 1, inside.height),
            curve,
            ceiling,
            frame.edits,
        )
        return
    canvas.write_right(0, *judged)
    canvas = canvas.part(
        0, 0, canvas.width - max(width_of(judged), _VERDICT_WIDTH * (not frame.setup.predicts)), 1
    )
    left = canvas.write(1, 0, Span(f"{label} ", palette.ACCENT, bold=True))
    room = canvas.width - left - 9
    if not curve.count:
        canvas.write(left, 0, _NOTHING_YET)
    elif room > 0:
        points, means = curve.smoothed(room)
        bars = "".join(
            _BARS[height] for height in _heights(means, len(_BARS))[0].round().astype(int)
        )
        canvas.write(left, 0, Span(bars.ljust(room), palette.ACCENT), current[0])
        canvas.cells[0, left + _places(frame.edits, points), FG] = palette.WRITTEN


def sparkline(values: Floats) -> str:
    """Return a bar for each value, from the least to the greatest. Rows of them do not touch."""
    values = np.nan_to_num(values).clip(-1e30, 1e30)
    heights = (values - values.min()) / (np.ptp(values) or 1) * (len(_BARS) - 3)
    return "".join(_BARS[height] for height in heights.round().astype(int))


def _places(edits: Sequence[int], points: Floats) -> Ints:
    """Return the first point that shows the effect of each edit made so far."""
    past = [edit for edit in edits if edit <= points[-1]]
    return np.searchsorted(points, past, side="right").clip(max=len(points) - 1)


def ceiling_note(ceiling: float | None) -> str:
    return "" if ceiling is None else f" ┄ at best {precise(ceiling, 3)} "


def draw_plot(
    canvas: Canvas, curve: Curve, ceiling: float | None, edits: Sequence[int] = ()
) -> None:
    """Plot the smoothed returns in braille dots, with an axis at the left and one below."""
    if not curve.count:
        canvas.write_centred(canvas.height // 2, _NOTHING_YET)
        return
    area = canvas.part(_AXIS_WIDTH, 0, canvas.width - _AXIS_WIDTH, canvas.height - 1)
    episodes, means = curve.smoothed(2 * area.width)
    heights, low, high = _heights(means, 4 * area.height, ceiling)
    if ceiling is not None and ceiling >= low:
        y = area.height - 1 - round((ceiling - low) / (high - low) * (4 * area.height - 1)) // 4
        area.write(0, y, Span("┄" * area.width, palette.FAINT))
    across = _places(edits, episodes) * (area.width - 1) // max(1, len(episodes) - 1)
    area.cells[:, across, :BG] = ord("┊"), palette.WRITTEN
    _draw_line(area, heights, palette.ACCENT)
    ticks = {0: high, area.height - 1: low}
    if area.height % 2:
        ticks[area.height // 2] = (low + high) / 2
    for y in range(area.height):
        label = precise(ticks[y], 3) if y in ticks else ""
        label = f"≤{label}" if y == area.height - 1 and means.min() < low else label
        label = f"≥{label}" if y == 0 and means.max() > high else label
        axis = f"{label:>{_AXIS_WIDTH - 1}}"
        canvas.write(0, y, Span(axis, palette.MUTED), Span("┤" if label else "│", palette.BORDER))
    size = curve.measure.units_a_point
    below = canvas.part(_AXIS_WIDTH - 1, area.height, area.width + 1, 1)
    below.write(0, 0, Span("└" + "─" * area.width, palette.BORDER))
    below.write(1, 0, Span(f"{abbreviated(episodes[0] * size)} ", palette.MUTED))
    name = f" {curve.measure.unit}{', log scale' * curve.logarithmic} "
    below.write_centred(0, Span(name, palette.FAINT))
    below.write_right(0, Span(f" {abbreviated(curve.count * size)}", palette.MUTED))


def _heights(
    values: Floats, levels: int, ceiling: float | None = None
) -> tuple[Floats, float, float]:
    """Scale values to 0 … levels − 1. Huge early values are cut off, to leave the rest legible."""
    low, high = usual_range(values)[0], float(values.max())
    if values.min() >= 0:
        low, high = 0.0, min(high, 8 * values.min()) if values.min() > 1 else high
    elif high < 0:
        low = max(float(values.min()), min(low, 3 * high))
    high = high if ceiling is None else max(high, ceiling)
    if high - low <= 1e-9 * abs(high):
        low, high = (low, 0.0) if low < 0 else (0.0, high or 1.0)
    return ((values - low) / (high - low)).clip(0, 1) * (levels - 1), low, high


def _draw_line(canvas: Canvas, heights: Floats, colour: int) -> None:
    across, up = 2 * canvas.width, 4 * canvas.height
    edges = np.interp(np.linspace(0, len(heights) - 1, across + 1), range(len(heights)), heights)
    lows, highs = np.sort([edges[:-1], edges[1:]], axis=0).round()
    level = np.arange(up)[::-1, None]
    dots = ((level >= lows) & (level <= highs)).reshape(canvas.height, 4, canvas.width, 2)
    bits = np.einsum("yixj,ij->yx", dots, _DOTS)
    canvas.cells[bits > 0, CHAR] = _BRAILLE + bits[bits > 0]
    canvas.cells[bits > 0, FG] = colour
