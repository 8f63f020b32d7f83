"""A chart in braille dots, over a faint grid."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from rich.cells import cell_len

from tdtui.core.types import Flags, Floats, Ints
from tdtui.experiments.chart import Chart, Line
from tdtui.ui.drawing import axes, palette
from tdtui.ui.drawing.canvas import BG, CHAR, FG, Canvas, Span
from tdtui.ui.drawing.sketch import BRAILLE, braille_bits

_LEAST_MARGIN, _SHORT_NAME = 4, 5


class Plot:
    """The part of a canvas that lies between a chart's axes, with the way from values to dots."""

    def __init__(self, canvas: Canvas, chart: Chart) -> None:
        self._canvas, self._chart = canvas, chart
        self._rows = axes.rows_for(chart.low, chart.high, canvas.height - 1)
        self._margin = 1 + max(_LEAST_MARGIN, *map(len, self._rows.labels.values()))
        if cell_len(chart.x_label) <= _SHORT_NAME:  # It stands in the corner between the axes.
            self._margin = max(self._margin, cell_len(chart.x_label) + 2)
        self.area = canvas.part(self._margin, 0, canvas.width - self._margin, canvas.height - 1)

    def across(self, x: Floats) -> Floats:
        """Return places along the axis in columns of dots."""
        scale = np.log if self._chart.logarithmic else np.asarray
        first, last = scale(np.array([self._chart.first, self._chart.last]))
        places: Floats = (scale(x) - first) / (last - first) * (2 * self.area.width - 1)
        return places

    def down(self, y: Floats) -> Floats:
        """Return values in rows of dots, from the top."""
        return (1.5 + 4 * (self._rows.top - y) / self._rows.per_row).clip(-1e6, 1e6)

    def columns(self, x: Sequence[float]) -> Ints:
        dots = self.across(np.array(x, float)).round().astype(np.int64)
        return (dots // 2).clip(0, self.area.width - 1)

    def draw_axes(self) -> None:
        chart, area = self._chart, self.area
        for row, label in self._rows.labels.items():
            self._canvas.write(self._margin - 1 - len(label), row, Span(label, palette.MUTED))
            area.write(0, row, Span("┈" * area.width, palette.BORDER))
        if chart.logarithmic:
            ticks = axes.powers_of_ten(chart.first, chart.last)
        else:
            ticks = dict(chart.x_ticks)
        ticks = ticks or axes.round_ticks(chart.first, chart.last, area.width, chart.counted)
        labels = dict(zip(self.columns(list(ticks)).tolist(), ticks.values(), strict=True))
        name = chart.x_label
        if cell_len(name) < self._margin - 1:
            x = self._margin - 2 - cell_len(name)
            self._canvas.write(x, area.height, Span(name, palette.MUTED))
            name = ""
        for x, label in axes.spaced(labels, area.width, name).items():
            self._canvas.write(self._margin + x, area.height, Span(label, palette.MUTED))

    def dots_of(self, x: Floats, y: Floats, dashed: bool = False) -> Ints:
        """Return the braille dots that join points, by cell. What lies beyond is left out."""
        width, height, places = self.area.width, self.area.height, self.across(x)
        columns = np.arange(2 * width)
        levels = np.interp(np.arange(2 * width + 1) - 0.5, places, self.down(y))
        # A slope takes only the dots that its neighbour has not, so that the line stays thin.
        starts, ends = np.floor(levels[:-1] + 0.5), np.floor(levels[1:] + 0.5)
        starts += np.sign(ends - starts)
        rows = np.arange(4 * height)[:, None]
        dots = (rows >= np.minimum(starts, ends)) & (rows <= np.maximum(starts, ends))
        dots &= (columns >= places[0] - 0.5) & (columns <= places[-1] + 0.5)
        if dashed:
            dots &= columns % 2 == 0
        return braille_bits(dots)

    def cells_within(self, x: Floats, lows: Floats, highs: Floats) -> Flags:
        """Return the cells whose middles lie in a band."""
        middles, places = 2 * np.arange(self.area.width) + 0.5, self.across(x)
        bottom, top = (
            np.interp(middles, places, self.down(edge), np.nan, np.nan) for edge in (lows, highs)
        )
        rows = 4 * np.arange(self.area.height)[:, None] + 1.5
        within: Flags = (rows >= top) & (rows <= bottom)
        return within


def draw_chart(canvas: Canvas, chart: Chart, colour: int | None = None) -> Canvas:
    """Draw a chart, and return the window between its axes.

    Each line has its series' colour and a name, unless one `colour` is given.
    """
    if canvas.height < 3 or canvas.width < 20:
        return Canvas(0, 0)
    plot = Plot(canvas, chart)
    if plot.area.width < 2:
        return plot.area
    plot.draw_axes()
    cells = plot.area.cells
    colours = [
        palette.series(line.mark.colour) if colour is None else colour for line in chart.lines
    ]
    cells[:, plot.columns(chart.changes), :BG] = ord("┊"), palette.WRITTEN
    _draw_bands(plot, chart.lines, colours)
    truth = np.zeros(cells.shape[:2], np.int64)
    if chart.reference:
        truth = plot.dots_of(chart.reference.x, chart.reference.y, dashed=True)
        cells[truth > 0, CHAR], cells[truth > 0, FG] = BRAILLE | truth[truth > 0], palette.MUTED
    if not chart.lines:
        return plot.area
    dots = np.array([plot.dots_of(line.x, line.y) for line in chart.lines])
    inked = dots.any(axis=0)
    cells[inked, CHAR] = BRAILLE | (np.bitwise_or.reduce(dots) | truth)[inked]
    cells[inked, FG] = np.array(colours)[_taking_turns(dots > 0)][inked]
    if chart.reference and not np.ptp(chart.reference.y):
        _name_level(plot.area, chart.reference.title, truth > 0, dots.sum(axis=0) > 0)
    if colour is None:
        _name_lines(plot, chart.lines, dots > 0, colours)
    return plot.area


def _taking_turns(present: Flags) -> Ints:
    """A cell has one colour, so return the line whose turn it is among those that pass there."""
    _, height, width = present.shape
    turn = np.add.outer(np.arange(height), np.arange(width)) % present.sum(axis=0).clip(1)
    lines: Ints = (present.cumsum(axis=0) > turn).argmax(axis=0)
    return lines


def _draw_bands(plot: Plot, lines: Sequence[Line], colours: Sequence[int]) -> None:
    """Stipple each band in the colour of its line."""
    covered = np.zeros((len(lines), plot.area.height, plot.area.width), bool)
    for cells, line in zip(covered, lines, strict=True):
        if line.band:
            cells[:] = plot.cells_within(line.x, *line.band)
    if (shaded := covered.any(axis=0)).any():
        plot.area.cells[shaded, CHAR] = ord("·")
        plot.area.cells[shaded, FG] = np.array(colours)[_taking_turns(covered)][shaded]


def _name_level(area: Canvas, title: str, level: Flags, inked: Flags) -> None:
    """Write the title of a level line on it, as far to the left as no curve is in the way."""
    text, y = f" {title} ", int(level.any(axis=1).argmax())
    if level.any() and 2 * len(text) <= area.width:
        free = ~sliding_window_view(inked[y], len(text)).any(axis=1)
        if free.any():
            area.write(int(free.argmax()), y, Span(text, palette.MUTED))


def _name_lines(plot: Plot, lines: Sequence[Line], inked: Flags, colours: Sequence[int]) -> None:
    """Write each title next to its line, or else its mark on it, so that colour is not needed."""
    taken: Flags = inked.sum(axis=0) > 0
    alone, named = inked.sum(axis=0) == 1, np.zeros_like(taken)
    for turn, (line, own, colour) in enumerate(zip(lines, inked, colours, strict=True)):
        if not line.title:
            continue
        text, place = f" {line.title} ", _place_beside(own & alone, taken, cell_len(line.title))
        if place is None:
            text, place = _mark_on(plot, line, (turn + 0.5) / len(lines))
        x, y = place
        columns = slice(x, x + cell_len(text))
        while y > 0 and len(text) > 1 and named[y, columns].any():  # Two names must not merge.
            y -= 1
        plot.area.write(x, y, Span(text, colour, bold=True))
        taken[y, columns] = named[y, columns] = True


def _place_beside(own: Flags, taken: Flags, length: int) -> tuple[int, int] | None:
    """Return where a name would lie free, and nearer to its own line than to anything else."""
    width = length + 2
    if width > own.shape[1] // 2:
        return None

    def counts(cells: Flags) -> Ints:
        padded = np.pad(cells, ((1, 1), (0, 0)))
        counted: Ints = sliding_window_view(padded, width, axis=1).sum(axis=2)
        return counted

    mine, others = counts(own), counts(taken & ~own)
    near = np.maximum(mine[:-2], mine[2:])
    free = (mine[1:-1] + others[1:-1] + others[:-2] + others[2:] == 0) & (near > 1)
    if not free.any():
        return None
    lateness = np.linspace(0, 1, free.shape[1])
    merit = np.where(free, near / width + lateness + 0.1 * (mine[2:] > 0), -1)
    y, x = np.unravel_index(merit.argmax(), merit.shape)
    return int(x), int(y)


def _mark_on(plot: Plot, line: Line, share: float) -> tuple[str, tuple[int, int]]:
    """Return a line's mark and a place on it. If it runs off the plot there, an arrow says so."""
    places = plot.across(line.x)
    place = places[-1] - np.ptp(places) * share * 0.6
    row = int(np.nan_to_num(np.interp(place, places, plot.down(line.y))) + 0.5) // 4
    label = line.mark.label
    if row < 0:
        label += "↑"
    elif row >= plot.area.height:
        label += "↓"
    x = min(int(place) // 2, plot.area.width - len(label))
    return label, (x, min(max(row, 0), plot.area.height - 1))
