"""The world, in the kind of picture that suits it."""

from collections.abc import Callable

from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.drawing.cells import map_size
from tdtui.ui.panels.scenes.acrobot import draw_acrobot
from tdtui.ui.panels.scenes.blackjack import draw_blackjack
from tdtui.ui.panels.scenes.cart_pole import draw_cart_pole
from tdtui.ui.panels.scenes.graph import draw_graph
from tdtui.ui.panels.scenes.grid import SMALLEST_TILE, draw_grid, last_move
from tdtui.ui.panels.scenes.mountain_car import draw_mountain_car
from tdtui.ui.panels.scenes.queue import draw_queue
from tdtui.ui.panels.scenes.sliders import draw_sliders
from tdtui.ui.presentation import steps_of
from tdtui.worlds.layout import Drawing, Layout
from tdtui.worlds.world import World

_SCENES = {
    Drawing.GRID: draw_grid,
    Drawing.GRAPH: draw_graph,
    Drawing.QUEUE: draw_queue,
    Drawing.CHART: draw_sliders,
}
_FAMILIAR = {
    ("position", "velocity", "left", "none", "right"): draw_mountain_car,
    ("position", "velocity", "angle", "spin", "left", "right"): draw_cart_pole,
    ("angle 1", "angle 2", "spin 1", "spin 2", "left", "none", "right"): draw_acrobot,
    ("cos 1", "sin 1", "cos 2", "sin 2", "spin 1", "spin 2", "left", "none", "right"): draw_acrobot,
}
"""By the names of the numbers and of the actions, which are the same when a task runs live."""
_CLOSE_UP = 28, 10


def least_size(layout: Layout) -> tuple[int, int]:
    """Return the width and height of the smallest panel for it. A large map gets a close-up."""
    if layout.drawing is Drawing.CHART:
        return 24, 8
    if layout.drawing is Drawing.QUEUE:
        return 24, 6
    if layout.drawing is Drawing.GRAPH:
        return 22 + 2 * layout.name_width, 6
    width, height = map_size(layout, SMALLEST_TILE)
    return (max(16, width + 2), height + 1) if width <= 44 else _CLOSE_UP


def draw_world(canvas: Canvas, frame: Frame) -> None:
    layout, steps = frame.setup.world.layout, steps_of(frame)
    note = last_move(frame)
    if len(steps) and not layout.spatial:
        note = [Span(f"last: {layout.actions[steps[-1]['action']].name}", palette.MUTED)]
    scene_of(frame.setup.world)(canvas.section("World", *note), frame)


def scene_of(world: World) -> Callable[[Canvas, Frame], None]:
    """Return what draws a world, without a heading."""
    layout = world.layout
    if "usable ace" in layout.column_groups:
        return draw_blackjack
    names = (*(axis.name for axis in world.numbering.axes), *(a.name for a in layout.actions))
    return _FAMILIAR[names] if world.raw_size and names in _FAMILIAR else _SCENES[layout.drawing]
