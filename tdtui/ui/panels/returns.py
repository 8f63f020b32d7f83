"""Returns by episode: a sparkline, or a plot with axes where there is room."""

import numpy as np

from tdtui.core.numbers import abbreviated, precise
from tdtui.core.types import Floats
from tdtui.training.frames import Frame
from tdtui.training.history import Curve
from tdtui.ui import palette
from tdtui.ui.canvas import CHAR, FG, Canvas, Span
from tdtui.ui.scale import usual_range

_BARS = "▁▂▃▄▅▆▇█"
_BRAILLE = 0x2800
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
_AXIS_WIDTH = 8
_NO_EPISODE = Span("no episode has ended yet", palette.FAINT)


def draw_returns(canvas: Canvas, frame: Frame) -> None:
    curve = frame.curve
    current = []
    if curve.current is not None:
        span = f" mean of {curve.window:,} " if curve.window > 1 else " last episode "
        value = Span(f" {precise(curve.current, 3)}", palette.BRIGHT, bold=True)
        current = [value, Span(span, palette.MUTED)]
    if canvas.height > 1:
        inside = canvas.box("Return")
        canvas.write(8, 0, *current)
        draw_plot(inside.part(0, 0, inside.width - 1, inside.height), curve)
        return
    left = canvas.write(1, 0, Span("return ", palette.ACCENT, bold=True))
    room = canvas.width - left - 24
    if curve.count:
        heights = _heights(curve.smoothed(room)[1], len(_BARS))[0].round().astype(int)
        bars = "".join(_BARS[height] for height in heights)
        canvas.write(left, 0, Span(bars.ljust(room), palette.ACCENT), *current)
    else:
        canvas.write(left, 0, _NO_EPISODE)


def draw_plot(canvas: Canvas, curve: Curve) -> None:
    """Plot the smoothed returns in braille dots, with an axis at the left and one below."""
    if not curve.count:
        canvas.write_centred(canvas.height // 2, _NO_EPISODE)
        return
    area = canvas.part(_AXIS_WIDTH, 0, canvas.width - _AXIS_WIDTH, canvas.height - 1)
    episodes, means = curve.smoothed(2 * area.width)
    heights, low, high = _heights(means, 4 * area.height)
    _draw_line(area, heights, palette.ACCENT)
    ticks = {0: high, area.height - 1: low}
    if area.height % 2:
        ticks[area.height // 2] = (low + high) / 2
    for y in range(area.height):
        label = precise(ticks[y], 3) if y in ticks else ""
        label = f"≤{label}" if y == area.height - 1 and means.min() < low else label
        axis = f"{label:>{_AXIS_WIDTH - 1}}"
        canvas.write(0, y, Span(axis, palette.MUTED), Span("┤" if label else "│", palette.BORDER))
    below = canvas.part(_AXIS_WIDTH - 1, area.height, area.width + 1, 1)
    below.write(0, 0, Span("└" + "─" * area.width, palette.BORDER))
    below.write(1, 0, Span(f"{abbreviated(episodes[0])} ", palette.MUTED))
    name = " episodes, log scale " if curve.logarithmic else " episodes "
    below.write_centred(0, Span(name, palette.FAINT))
    below.write_right(0, Span(f" {abbreviated(curve.count)}", palette.MUTED))


def _heights(values: Floats, levels: int) -> tuple[Floats, float, float]:
    """Scale values to 0 … levels − 1. Huge early losses are cut off, to leave the rest legible."""
    low, high = usual_range(values)[0], float(values.max())
    if values.min() >= 0:
        low = 0.0
    elif high < 0:
        low = max(float(values.min()), min(low, 3 * high))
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
