"""Where each panel goes, given the size of the terminal, the world and the methods."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tdtui.timeline.frames import Frame
from tdtui.ui.drawing.cells import CellShape, Detail, cell_shape, map_size, margins
from tdtui.ui.panels import traces, world
from tdtui.ui.panels.backup import backup_size
from tdtui.ui.panels.maps import (
    LEAST_PLOT_HEIGHT,
    caption_rows,
    is_plotted,
    key_to,
    plots_estimates,
)
from tdtui.ui.panels.scenes.graph import count_edges, is_a_small_graph
from tdtui.ui.panels.update import rows_for_update, rows_for_updates
from tdtui.ui.presentation import plane_axes, views_of
from tdtui.worlds.layout import Layout

SMALLEST = 60, 18
WIDE = 150
"""From this width on, an explanation stands beside the map."""

_ROOMY_HEIGHT = 30
"""From this height on, a blank row parts the panels, and the curve is more than a sparkline."""
_LEAST_BACKUP = 36, 9
_LEAST_PLOT = 5
_LEAST_PANE_WIDTH = 26
_LEAST_SEEDS = 6
_LEAST_TRACES = 7
_MOST_PLOT = 16
_LEAST_IMAGE, _MOST_IMAGE = 11, 27
_LEAST_SCENE = 14
_LEAST_WIDE_PLOT = 110
_WIDTH_FOR_TWO_IMAGES = 116


class Box(NamedTuple):
    """A panel's place on the screen, in characters."""

    x: int
    y: int
    width: int
    height: int


Boxes = dict[str, Box]


def frame_of_screen(width: int, height: int, explaining: bool) -> tuple[Boxes, Box]:
    """Return the bars and any explanation, and the space that they leave."""
    rows = {"status": 0, "rules": 1, "settings": height - 2, "footer": height - 1}
    boxes = {name: Box(0, y, width, 1) for name, y in rows.items()}
    top = 2 + _gap(height)
    body = Box(0, top, width, height - 2 - _gap(height) - top)
    if explaining:
        page = min(92, max(68, width * 2 // 5))
        boxes["explanation"] = Box(width - page, body.y, page, body.height)
        body = body._replace(width=width - page - 1)
    return boxes, body


def _gap(height: int) -> int:
    return 1 if height >= _ROOMY_HEIGHT else 0


def _stack(body: Box, heights: dict[str, int], gap: int) -> Boxes:
    boxes, y = {}, body.y
    for name, height in heights.items():
        if height:
            boxes[name] = Box(body.x, y, body.width, height)
            y += height + gap
    return boxes


# One run


def arrange(
    frame: Frame,
    width: int,
    height: int,
    inspecting: bool = False,
    explaining: bool = False,
    favoured: str = "",
) -> Boxes:
    """Return the box of each panel of a single run, by name. A lesson may favour the `map`."""
    boxes, body = frame_of_screen(width, height, explaining)
    gap, layout = _gap(height), frame.setup.world.layout
    least, update = rows_for_update(frame.setup, body.width)
    last = max(_LEAST_PLOT, height // 7) if gap else 1
    if inspecting:
        last = min(len(layout.actions) + 2, height // 2 - 2)
    if explaining or (inspecting and body.height - update - last < layout.shape[0] + 7):
        least = update = 0
    is_about_the_map = favoured == "map" and not gap
    if is_about_the_map:
        least = update = 0
    room = body.height - gap * (2 if update else 1)
    # The update gives way until the whole map can be seen, or a good part of a vast one.
    whole = _least_map_height(frame)
    wanted = whole if whole <= room - last - least else min(whole, height // 3)
    update = max(least, min(update, room - last - wanted))
    area = body._replace(height=room - last - update)
    kind = _UpperWithImages if plane_axes(frame.setup.world) else _Upper
    upper = kind(frame, area, with_backup=not (explaining or is_about_the_map))
    # So does the plot, for taller cells.
    if gap and not inspecting and isinstance(upper, _Upper) and upper.cell_height < 2:
        taller = _Upper(frame, body._replace(height=room - 1 - update), with_backup=not explaining)
        if taller.cell_height >= 2:
            upper, last = taller, 1
    spare = min(upper.area.height - upper.height_needed(), _MOST_PLOT - last)
    if inspecting or last + spare < _LEAST_PLOT:
        spare = 0
    top = upper.area.height - spare
    heights = {
        "upper": top,
        "update": update,
        "inspector" if inspecting else "returns": last + spare,
    }
    lower = _stack(body, heights, gap)
    del lower["upper"]
    return boxes | lower | upper.boxes(top)


class _Upper:
    """The heatmap, and those panels beside it that cost it nothing that matters more."""

    def __init__(self, frame: Frame, area: Box, with_backup: bool) -> None:
        self.area = area
        self._frame, self._layout = frame, frame.setup.world.layout
        self._widths: dict[str, int] = {}
        self._most = Detail.ACTIONS if views_of(frame)[0] == "Q" else Detail.VALUE
        self._backup_size = backup_size(frame.setup)
        self._stacked = False
        """Whether the traces stand below the backup diagram, in its column."""
        layout, world_width = self._layout, world.least_size(self._layout)[0]
        self._is_a_diagram = is_a_small_graph(frame.setup.world)
        if not (layout.spatial or self._is_a_diagram or is_plotted(frame)):
            self._add("world", world_width, Detail.ARROW)
        if traces.has_traces(frame.setup):
            self._add("traces", traces.least_width(layout), Detail.ARROW)
        # Among numbers there is no room for the route's line, nor among pixels for the agent.
        detail = self._shape(self._room).detail
        needs_the_world = layout.spatial and detail in (Detail.PIXEL, Detail.ACTIONS)
        if needs_the_world and not self._add("world", world_width, detail):
            self._most = Detail.VALUE
        if with_backup and area.height >= _LEAST_BACKUP[1]:
            self._add_backup()

    @property
    def cell_height(self) -> int:
        return self._shape(self._room).height

    def height_needed(self) -> int:
        if is_plotted(self._frame):
            return min(self.area.height, 22)
        if self._is_a_diagram:
            return min(
                self.area.height, self._map_height() + 2 * count_edges(self._frame.setup.world)
            )
        needed = self._map_height() + (0 if caption_rows(self._layout) else 1)
        if "world" in self._widths:
            needed = max(needed, world.least_size(self._layout)[1])
        if "backup" in self._widths:
            needed = max(needed, self._backup_size[1] + (1 + _LEAST_TRACES if self._stacked else 0))
        return min(self.area.height, max(needed, _LEAST_TRACES))

    def boxes(self, height: int) -> Boxes:
        """Share out the columns that the map has no use for, and place the panels."""
        widths = dict(self._widths)
        spare = self._room - max(
            self._least_width, map_size(self._layout, self._shape(self._room))[0] + 2
        )
        if is_plotted(self._frame):
            spare = self._room - 90
        wanted = {"backup": self._backup_size[0], "world": self._world_width(), "traces": 32}
        for name in (name for name in wanted if name in widths):
            more = max(0, min(spare, wanted[name] - widths[name]))
            widths[name] += more
            spare -= more
        widths["heatmap"] = self.area.width - sum(widths.values())
        boxes, x = {}, self.area.x
        for name in ("world", "heatmap", "backup", "traces"):
            if name in widths:
                boxes[name] = Box(x, self.area.y, widths[name], height)
                x += widths[name]
        if self._stacked:
            column, above = boxes["backup"], self._backup_size[1] + 1
            boxes["backup"] = column._replace(height=above)
            boxes["traces"] = column._replace(y=column.y + above, height=height - above)
        return boxes

    @property
    def _room(self) -> int:
        return self.area.width - sum(self._widths.values())

    @property
    def _least_width(self) -> int:
        """The map's panel has to hold its heading, and whatever explains its letters."""
        key = " · ".join(key_to(self._layout.around(0)))
        return 42 if self._is_a_diagram else min(50, max(32, len(key) + 6))

    def _shape(self, width: int) -> CellShape:
        height = self.area.height - 1 - caption_rows(self._layout)
        return cell_shape(self._layout, width - 2, height, self._most)

    def _map_height(self) -> int:
        return 1 + caption_rows(self._layout) + map_size(self._layout, self._shape(self._room))[1]

    def _world_width(self) -> int:
        if not self._layout.spatial:
            return 30
        tile = cell_shape(self._layout, self.area.width // 3, self.area.height - 1, Detail.ARROW)
        return 44 if tile.detail == Detail.PIXEL else map_size(self._layout, tile)[0] + 3

    def _add(self, name: str, width: int, kept: Detail) -> bool:
        """Add a column, if the map then has as much detail as now, or at least `kept`."""
        now, then = self._shape(self._room), self._shape(self._room - width)
        if is_plotted(self._frame) and not self._layout.spatial:
            fits = self._room - width >= _LEAST_WIDE_PLOT
        elif now.detail == Detail.PIXEL:
            rows, columns = self._layout.shape
            needed = min(columns, 2 * self.area.height * columns // rows)
            fits = self._room - width >= max(32, needed + 2)
        else:
            fits = then.detail >= min(now.detail, kept) and self._room - width >= self._least_width
        if fits:
            self._widths[name] = self._widths.get(name, 0) + width
        return fits

    def _add_backup(self) -> None:
        has_room_for_both = self.area.height >= self._backup_size[1] + 1 + _LEAST_TRACES
        shared = self._widths.get("traces", 0) if has_room_for_both else 0
        if self._add("backup", _LEAST_BACKUP[0] - shared, Detail.ACTIONS) and shared:
            self._widths["backup"] += self._widths.pop("traces")
            self._stacked = True


class _UpperWithImages:
    """The scene and the values over a continuous space, and with room the policy and the backup."""

    def __init__(self, frame: Frame, area: Box, with_backup: bool) -> None:
        self.area = area
        self._setup, self._with_backup = frame.setup, with_backup
        self._has_two_images = "policy" in views_of(frame) and area.width >= _WIDTH_FOR_TWO_IMAGES

    def height_needed(self) -> int:
        return min(self.area.height, max(_MOST_IMAGE, self.area.width // 6))

    def boxes(self, height: int) -> Boxes:
        x, y, width, _ = self.area
        left = max(24, width * 9 // 32 if self._has_two_images else min(48, width * 3 // 8))
        each = (width - left) // (2 if self._has_two_images else 1)
        boxes = {"world": Box(x, y, left, height), "heatmap": Box(x + left, y, each, height)}
        if self._has_two_images:
            boxes["policy"] = Box(x + left + each, y, width - left - each, height)
        below = max(_LEAST_BACKUP[1], backup_size(self._setup)[1])
        if self._with_backup and left >= _LEAST_BACKUP[0] and height - below > _LEAST_SCENE:
            boxes["world"] = Box(x, y, left, height - below - 1)
            boxes["backup"] = Box(x, y + height - below, left, below)
        return boxes


# Several runs


class SideBySide(NamedTuple):
    """What is shown besides the panes."""

    yoked: bool = False
    inspecting: bool = False
    explaining: bool = False
    favoured: str = ""
    """The panel that a lesson points at: `map`, `update` or `seeds`. The others give way to it."""


def arrange_side_by_side(
    frames: Sequence[Frame], width: int, height: int, shown: SideBySide
) -> Boxes:
    """Return the box of each panel by name: `pane 0` and so on, `updates`, and `seeds`."""
    boxes, body = frame_of_screen(width, height, shown.explaining)
    gap, layout = _gap(height), frames[0].setup.world.layout
    least, updates = rows_for_updates([frame.setup for frame in frames], body.width)
    seeds = max(_LEAST_SEEDS, min(body.height * 3 // 10, _MOST_PLOT))
    if shown.inspecting:
        seeds = min(len(layout.actions) + 2, body.height // 2)
    elif shown.favoured in ("map", "update") and not gap:
        seeds = 1
    elif shown.yoked and shown.favoured != "seeds":  # Yoked panes are there to be stepped through.
        seeds = 1 if body.height < updates + 2 * seeds + 8 else seeds
    least_panes = min(_least_map_height(frames[0]), body.height * 3 // 5)
    updates = min(updates, body.height - seeds - least_panes - 2 * gap)
    if not (shown.yoked or shown.favoured == "update"):
        updates = min(updates, max(least, body.height // 6))
    is_cramped = body.width // len(frames) < _LEAST_PANE_WIDTH and not shown.yoked
    if shown.favoured == "update" and not shown.inspecting:
        updates, is_cramped = max(updates, least), False
    elif shown.favoured in ("map", "seeds") and not gap:
        updates = 0
    if updates < least or is_cramped or shown.explaining:
        updates = 0
    room = body.height - seeds - updates - gap * (2 if updates else 1)

    rows, columns = _best_grid(frames, body.width, room, above_updates=updates > 0)
    wide = body.width // columns
    high = _pane_height(frames[0], wide, room // rows)
    if shown.favoured == "seeds" and wide < _LEAST_PANE_WIDTH and plots_estimates(frames[0]):
        # So narrow a pane has no plot: only its title and the walk.
        high = min(high, 1 + map_size(layout, CellShape(Detail.ARROW))[1])
    spare = room - rows * high
    if seeds + spare >= _LEAST_SEEDS:
        seeds += spare
    stacked = _stack(body, {"panes": rows * high, "updates": updates, "seeds": seeds}, gap)
    del stacked["panes"]
    for pane in range(len(frames)):
        row, column = divmod(pane, columns)
        boxes[f"pane {pane}"] = Box(column * wide, body.y + row * high, wide, high)
    return boxes | stacked


def _least_map_height(frame: Frame) -> int:
    """Return the height that shows the whole map with a row to a cell."""
    layout = frame.setup.world.layout
    if plane_axes(frame.setup.world) or (is_plotted(frame) and not layout.spatial):
        return _LEAST_IMAGE
    if is_a_small_graph(frame.setup.world):
        return 1 + count_edges(frame.setup.world)
    if is_plotted(frame):
        return 2 + margins(layout).top + LEAST_PLOT_HEIGHT
    return 1 + caption_rows(layout) + map_size(layout, CellShape(Detail.ARROW))[1]


def _pane_shape(layout: Layout, width: int, height: int) -> CellShape:
    width, height = width - 2, height - 1 - caption_rows(layout)
    return cell_shape(layout, width, height, Detail.VALUE)


def _best_grid(
    frames: Sequence[Frame], width: int, height: int, above_updates: bool
) -> tuple[int, int]:
    """Return the rows and the columns of panes that make the cells largest."""
    layout, count = frames[0].setup.world.layout, len(frames)

    def merit(grid: tuple[int, int]) -> tuple[float, ...]:
        wide, high = width // grid[1], height // grid[0]
        if high < 3:
            return (-1,)
        if plane_axes(frames[0].setup.world):  # An image is best about as wide as it is high.
            return 1, min(wide - 8, 3 * (high - 3))
        if is_plotted(frames[0]) or is_a_small_graph(frames[0].setup.world):
            return high >= _least_map_height(frames[0]), min(wide, 40)
        shape = _pane_shape(layout, wide, high)
        if shape.detail == Detail.PIXEL:
            return 0, min(wide / layout.shape[1], 2 * high / layout.shape[0])
        # In one row, each pane stands above its own update.
        lines_up = above_updates and grid[0] == 1
        return (
            1,
            min(shape.width, 4),
            min(wide, _LEAST_PANE_WIDTH),
            lines_up,
            shape.width * shape.height,
        )

    grids = [(rows, math.ceil(count / rows)) for rows in dict.fromkeys([1, min(2, count), count])]
    return max(grids, key=merit)


def _pane_height(frame: Frame, width: int, height: int) -> int:
    """What a pane does not need goes to the curves."""
    layout = frame.setup.world.layout
    if plane_axes(frame.setup.world):
        return min(height, _MOST_IMAGE)
    if is_plotted(frame):
        return min(height, 20)
    if is_a_small_graph(frame.setup.world):
        return min(height, 2 + 2 * count_edges(frame.setup.world))
    return min(height, 2 + map_size(layout, _pane_shape(layout, width, height))[1])
