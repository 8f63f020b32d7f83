"""Where each panel goes when runs stand side by side."""

from tdtui.ui.drawing.cells import Detail, cell_shape, margins
from tdtui.ui.panels.arrangement import Box, bars_of
from tdtui.worlds.layout import Layout

_MOST_UPDATE_ROWS = 4
_LEAST_SEEDS_HEIGHT = 5


def arrange_race(
    layout: Layout, panes: int, width: int, height: int, notes_height: int = 0
) -> dict[str, Box]:
    """Return the box of each panel by name: `pane 0` and so on, and `seeds` below them."""
    top, bottom = 2 + notes_height, height - 2
    room = bottom - top - max(_LEAST_SEEDS_HEIGHT, min((bottom - top) * 2 // 5, height // 3, 16))
    grids = [(rows, -(-panes // rows)) for rows in dict.fromkeys([1, min(2, panes), panes])]
    rows, columns = max(
        grids,
        key=lambda grid: _merit(layout, width // grid[1], room // grid[0], panes % grid[0] == 0),
    )
    high = _height_needed(layout, width // columns, room // rows)
    boxes = {"notes": Box(0, 2, width, notes_height)} if notes_height else {}
    for pane in range(panes):
        row, column = divmod(pane, columns)
        boxes[f"pane {pane}"] = Box(
            column * (width // columns), top + row * high, width // columns, high
        )
    boxes["seeds"] = Box(0, top + rows * high, width, bottom - top - rows * high)
    return bars_of(width, height) | boxes | {"settings": Box(0, bottom, width, 1)}


def rows_for_update(layout: Layout, width: int, height: int) -> int:
    """Return how many rows of a pane the update gets: two, or more if the map can spare them."""

    def detail(rows: int) -> Detail:
        return cell_shape(layout, width - 1, height - 2 - rows).detail

    least = max(0, min(2, height - 4))
    while least and detail(least) == Detail.PIXEL < detail(0):
        least -= 1
    spare = range(_MOST_UPDATE_ROWS, least, -1)
    return next((rows for rows in spare if detail(rows) == detail(least) > Detail.PIXEL), least)


def _merit(layout: Layout, width: int, height: int, filled: bool) -> tuple[float, ...]:
    if height < 3:
        return (-1,)
    rows = rows_for_update(layout, width, height)
    detail = cell_shape(layout, width - 1, height - 2 - rows).detail
    if detail == Detail.PIXEL:
        return 0, min((width - 2) / layout.shape[1], 2 * (height - 2 - rows) / layout.shape[0])
    return min(detail, Detail.ARROW), min(rows, 2), min(width, 40), filled, detail, rows, width


def _height_needed(layout: Layout, width: int, height: int) -> int:
    """What a pane does not need goes to the curves."""
    rows = rows_for_update(layout, width, height)
    cell = cell_shape(layout, width - 1, height - 2 - rows)
    if cell.detail == Detail.PIXEL:
        return height
    return 2 + rows + margins(layout)[1] + layout.shape[0] * cell.height
