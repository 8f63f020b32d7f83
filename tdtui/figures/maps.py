"""Maps of values with their terrain, policy and greedy route, all on one colour scale."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tdtui.core.numbers import precise, usual_range
from tdtui.core.outputs import Output
from tdtui.core.types import Floats
from tdtui.figures import style
from tdtui.figures.files import figure_for
from tdtui.figures.map_marks import Sheet, draw_marks, draw_numbers, letter_key
from tdtui.worlds.layout import Drawing, Ground, Layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.figure import Figure

# All lengths are in inches.
_ROOM = 11.4, 6.0
_LARGEST_CELL, _SMALLEST_RULED_CELL = 0.95, 0.1
_LEFT, _ABOVE, _BELOW, _RIGHT = 0.45, 0.7, 0.55, 0.1
"""The margins of each map."""
_HEAD, _FOOT, _EDGE, _NARROWEST = 0.75, 0.6, 0.25, 7.5
_SCALE_LENGTH, _LETTER = 2.2, 0.08
_FAVOUR_OF_ONE_ROW = 1.6
_MOST_OBLONG = 50
_LETTERS_AN_INCH = 130
"""In type of one point."""
_GROUND_COLOURS = {Ground.GOAL: style.GOAL, Ground.HAZARD: style.HAZARD, Ground.WALL: style.WALL}


class _Grid(NamedTuple):
    """How the maps are arranged, and the size of a cell."""

    across: int
    down: int
    cell: float


def can_be_mapped(layout: Layout) -> bool:
    """Whether the places of the states mean something, and a slide could show them."""
    return layout.drawing is not Drawing.GRAPH and max(layout.shape) <= _MOST_OBLONG * min(
        layout.shape
    )


def write_maps(
    sheets: Sequence[Sheet], output: Output, title: str, subtitle: str, quantity: str
) -> None:
    """Draw maps of one shape side by side. `quantity` is what their colours stand for."""
    layout = sheets[0].layout
    left = max(_LEFT, 0.2 + _LETTER * max(map(len, layout.row_labels), default=0))
    grid = _arranged(len(sheets), layout.shape, left)
    height, width = (grid.cell * count for count in layout.shape)
    each = left + width + _RIGHT, _ABOVE + height + _BELOW
    size = max(_NARROWEST, grid.across * each[0] + 2 * _EDGE), _HEAD + grid.down * each[1] + _FOOT
    with figure_for(output, size) as figure:
        inches = figure.dpi_scale_trans
        figure.text(_EDGE, size[1] - 0.42, title, transform=inches, size=17, weight="bold")
        small = min(11, (size[0] - 2 * _EDGE) * _LETTERS_AN_INCH / max(1, len(subtitle)))
        figure.text(
            _EDGE, size[1] - 0.68, subtitle, transform=inches, size=small, color=style.MUTED
        )
        key = letter_key(sheets)
        figure.text(_EDGE, 0.3, key, transform=inches, size=10, color=style.MUTED, va="center")
        scale_at = size[0] - _EDGE - _SCALE_LENGTH - 0.1, 0.35, _SCALE_LENGTH, 0.12
        colours = _draw_scale(_axes_at(figure, *scale_at), sheets, quantity)
        for place, sheet in enumerate(sheets):
            row, column = divmod(place, grid.across)
            x = (size[0] - grid.across * each[0]) / 2 + column * each[0] + left
            y = _FOOT + (grid.down - 1 - row) * each[1] + _BELOW
            axes = _axes_at(figure, x, y, width, height)
            _draw_cells(axes, sheet, colours, grid.cell)
            _draw_labels(axes, sheet, grid.cell)
            draw_marks(axes, sheet, grid.cell)
            draw_numbers(axes, sheet, grid.cell, max(map(abs, colours.get_clim())))


def _arranged(count: int, shape: tuple[int, int], left: float) -> _Grid:
    """Put the maps in one row, unless more rows make them much larger."""
    grids = []
    for across in (n for n in range(count, 0, -1) if count % n == 0):
        down = count // across
        wide = (_ROOM[0] / across - left - _RIGHT) / shape[1]
        high = max(_ROOM[1] / down - _ABOVE - _BELOW, 1.5) / shape[0]
        grids.append(_Grid(across, down, min(wide, high, _LARGEST_CELL)))
    return max(grids, key=lambda grid: grid.cell / _FAVOUR_OF_ONE_ROW ** math.log2(grid.down))


def _axes_at(figure: "Figure", x: float, y: float, width: float, height: float) -> "Axes":
    wide, high = figure.get_size_inches()
    return figure.add_axes((x / wide, y / high, width / wide, height / high))


def _draw_scale(axes: "Axes", sheets: Sequence[Sheet], quantity: str) -> "ScalarMappable":
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize
    from matplotlib.ticker import FuncFormatter, MaxNLocator

    # Values that have diverged would leave the other maps in one colour.
    sound = [sheet for sheet in sheets if not sheet.diverged] or sheets
    values = np.concatenate([sheet.values[np.isfinite(sheet.values)] for sheet in sound])
    low, high = range_of_colours(values)
    colours = ScalarMappable(
        Normalize(low, high), LinearSegmentedColormap.from_list("", style.BLUES)
    )
    beyond = bool((values < low).any()), bool((values > high).any())
    ends = {(True, True): "both", (True, False): "min", (False, True): "max"}.get(beyond, "neither")
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10])
    bar = axes.figure.colorbar(colours, axes, orientation="horizontal", extend=ends, ticks=ticks)
    bar.formatter = FuncFormatter(lambda value, _: precise(round(value, 12), 6))
    bar.outline.set_linewidth(0)
    axes.tick_params(labelsize=9.5, length=2)
    axes.text(-0.08, 0.4, quantity, transform=axes.transAxes, ha="right", va="center", size=10)
    return colours


def range_of_colours(values: Floats) -> tuple[float, float]:
    """Leave out the few values that lie so far off that the rest would share one colour."""
    if not values.size:
        return 0.0, 1.0
    low, high = usual_range(values) if values.min() < 0 else (values.min(), values.max())
    return (low, high) if high - low > 1e-9 * max(1, abs(high)) else (low - 1, high + 1)


def _draw_cells(axes: "Axes", sheet: Sheet, colours: "ScalarMappable", cell: float) -> None:
    from matplotlib.colors import to_rgba

    layout, (rows, columns) = sheet.layout, sheet.layout.shape
    image = colours.to_rgba(np.nan_to_num(sheet.values))
    image[~np.isfinite(sheet.values)] = to_rgba(style.UNLEARNT)
    for ground, colour in _GROUND_COLOURS.items():
        image[layout.ground == ground] = to_rgba(colour)
    if not layout.spatial:
        image[layout.states < 0] = to_rgba("white")
    # An image of one pixel a cell would be smaller, but some viewers of SVG would blur it.
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    axes.pcolormesh(*edges, image, rasterized=cell < _SMALLEST_RULED_CELL)
    if cell >= _SMALLEST_RULED_CELL:
        width = min(1.2, 3 * cell)
        axes.hlines(np.arange(rows - 1) + 0.5, -0.5, columns - 0.5, "white", linewidth=width)
        axes.vlines(np.arange(columns - 1) + 0.5, -0.5, rows - 0.5, "white", linewidth=width)
    if layout.fences is not None:
        row, column = np.nonzero(layout.fences)
        axes.vlines(column + 0.5, row - 0.5, row + 0.5, style.INK, linewidth=3)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    axes.spines[:].set_visible(False)


def _draw_labels(axes: "Axes", sheet: Sheet, cell: float) -> None:
    """Write the coordinates, and the map's title above and its wind or caption below."""
    layout, (rows, columns) = sheet.layout, sheet.layout.shape
    for axis, count, labels, room in (
        (axes.xaxis, columns, layout.column_labels, 0.3 if columns < 100 else 0.45),
        (axes.yaxis, rows, layout.row_labels, 0.2),
    ):
        every = next(
            n for n in (1, 2, 5, 10, 20, 50, 100, 200, count) if n * cell >= room or n == count
        )
        if labels and not all(labels):  # They are spaced out already.
            every = 1
        places, names = range(0, count, every), labels or list(map(str, range(count)))
        axis.set_ticks(places, [names[place].replace("-", "−") for place in places])
    axes.tick_params(
        length=0, labelsize=9.5, labeltop=layout.spatial, labelbottom=not layout.spatial
    )
    for place, group in enumerate(layout.column_groups):
        middle = (place + 0.5) / len(layout.column_groups), 1
        axes.annotate(group, middle, (0, 5), "axes fraction", "offset points", ha="center", size=11)
    above = 22 if layout.spatial or layout.column_groups else 8
    heading = axes.annotate(sheet.title, (0, 1), (0, above), "axes fraction", "offset points")
    heading.set(color=style.series(sheet.colour), size=13, weight="bold")
    for column, wind in enumerate(layout.wind if cell >= 0.3 else ()):
        if wind:
            words = f"{'↑' if wind > 0 else '↓'}{abs(wind)}"
            axes.text(column, rows - 0.45, words, ha="center", va="top", size=10, color=style.MUTED)
    below = -18 if layout.wind or not layout.spatial else -6
    note = axes.annotate(sheet.note, (0, 0), (0, below), "axes fraction", "offset points")
    note.set(va="top", size=11)
