"""How much of a state fits in a cell of the heatmap, and which part shows which action."""

from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from tdtui.core.types import Ints
from tdtui.worlds.layout import Action, Layout

GAP = -1
_SPARE_CORNERS = ((1, -1), (1, 1), (-1, -1), (-1, 1))


class Detail(IntEnum):
    PIXEL = 0
    """Half a character in the colour of the state's best value."""
    ARROW = 1
    """That colour, and the greedy arrow."""
    STRIP = 2
    """A colour for each action, side by side."""
    PATCHES = 3
    """A colour for each action, on the side that it moves to."""
    NUMBERS = 4
    """Those, and each value in figures."""


class CellShape(NamedTuple):
    """Sizes are in characters, and include the gap to the next cell."""

    detail: Detail
    width: int = 1
    height: int = 1


def cell_shape(layout: Layout, width: int, height: int) -> CellShape:
    """Return the most detailed cell with which the whole map fits in this space."""
    rows, columns = layout.shape
    wide, high, n_actions = width // columns, height // rows, len(layout.actions)
    if not layout.spatial:
        if high >= 1 and wide > 5 * n_actions:
            return CellShape(
                Detail.NUMBERS, min(7, (wide - 1) // n_actions) * n_actions + 1, min(high, 3)
            )
    elif high >= 3 and wide >= (9 if n_actions <= 4 else 12):
        high = min(high, max(3, (wide + 1) * 2 // 5), 7)
        return CellShape(Detail.NUMBERS, min(wide, 3 * high + 3, 20), high)
    elif high >= 2 and wide >= 4 and (n_actions <= 4 or high >= 3):
        high = min(high, 3)
        return CellShape(Detail.PATCHES, min(wide, 3 * high), high)
    if high >= 1 and wide > n_actions:
        return CellShape(Detail.STRIP, min(2, (wide - 1) // n_actions) * n_actions + 1)
    if high >= 1 and wide >= 2:
        return CellShape(Detail.ARROW, min(wide, 3))
    return CellShape(Detail.PIXEL)


def zoom_levels(layout: Layout, width: int, height: int) -> list[CellShape]:
    """Return the cell that shows the whole map, then ever closer ones that show a part of it."""
    rows, columns = layout.shape
    levels = [cell_shape(layout, width, height)]
    numbers = 12 if layout.spatial else 6 * len(layout.actions)
    for wide, high in ((2, 1), (numbers, 3)):
        closer = cell_shape(layout, min(wide, width) * columns, high * rows)
        if closer.detail > levels[-1].detail:
            levels.append(closer)
    return levels


class Stencil(NamedTuple):
    """The plan of one cell."""

    pixels: Ints
    """The action shown by each half character, or GAP. Two rows of these make one of text."""
    anchors: tuple[tuple[int, int], ...]
    """The middle column and the row of each action's label."""
    label_width: int
    centre: tuple[int, int] | None
    """Where the greedy arrow goes, if it has a place of its own."""

    @property
    def gap_below(self) -> bool:
        return bool(self.pixels[-1, 0] == GAP)


@cache
def stencil(actions: tuple[Action, ...], shape: CellShape) -> Stencil:
    if shape.detail == Detail.ARROW:
        return Stencil(np.zeros((2, shape.width), np.int64), (), 0, ((shape.width - 1) // 2, 0))
    pixels = np.full((2 * shape.height, shape.width), GAP)
    if shape.detail == Detail.STRIP or not any(action.move for action in actions):
        return _side_by_side(len(actions), pixels)
    return _compass(actions, pixels)


def _side_by_side(n_actions: int, pixels: Ints) -> Stencil:
    height, each = len(pixels) // 2, (pixels.shape[1] - 1) // n_actions
    pixels[: 2 * height - (height > 1), :-1] = np.arange(n_actions).repeat(each)
    anchors = tuple((a * each + each // 2, (height - 1) // 2) for a in range(n_actions))
    return Stencil(pixels, anchors, each - 1, None)


def _compass(actions: tuple[Action, ...], pixels: Ints) -> Stencil:
    """Give each half character to the action whose direction is nearest: triangles, for four."""
    width, height = pixels.shape[1] - 1, len(pixels) // 2
    # Cells of more than three rows spend one on a gap, placed so that there is a middle row.
    depth = 2 * (height - (height > 3))
    top = int(height > 3 and height % 2 == 1)
    rows = depth // 2 - top
    spare = iter(_SPARE_CORNERS)
    places = np.array([action.move or next(spare) for action in actions], float)
    down, across = np.meshgrid(
        (np.arange(depth) + 0.5) / depth * 2 - 1,
        (np.arange(width) + 0.5) / width * 2 - 1,
        indexing="ij",
    )
    distance = [np.hypot(down - 0.7 * dy, across - 0.701 * dx) for dy, dx in places]
    pixels[top : top + depth, :width] = np.argmin(distance, axis=0)
    centre = width // 2, top + rows // 2
    label_width = max(3, min(6, (width - 3) // 2 if len(actions) <= 4 else (width - 2) // 3))
    inset = max(label_width // 2, width // 6) if width >= 8 else 0
    columns = {-1: inset, 0: centre[0], 1: width - 1 - inset + (inset > 0 and label_width % 2 == 0)}
    lines = {-1: top, 0: centre[1], 1: top + rows - 1}
    anchors = tuple((columns[int(dx)], lines[int(dy)]) for dy, dx in places)
    crowded = rows < 3 or centre in anchors
    return Stencil(pixels, anchors, label_width, None if crowded else centre)
