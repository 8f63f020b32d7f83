"""One run's map: its values, terrain, greedy route and agent, and the words that go with them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from tdtui.core.types import Floats
from tdtui.exact.route import Route
from tdtui.explain.marks import Mark, marks_of
from tdtui.methods.display import Credit
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span, joined
from tdtui.ui.drawing.cell_grid import CellGrid
from tdtui.ui.drawing.cells import CellShape, Detail, map_size, margins
from tdtui.ui.drawing.mosaic import draw_values
from tdtui.ui.drawing.pixels import draw_pixels
from tdtui.ui.drawing.plots import draw_chart
from tdtui.ui.drawing.pointers import draw_cursor, draw_pointers
from tdtui.ui.drawing.route_line import draw_ending, draw_route
from tdtui.ui.drawing.run_charts import is_a_line, is_a_long_walk
from tdtui.ui.drawing.scale import Scale
from tdtui.ui.drawing.spread import SPREAD_NOTE, spread_by_state
from tdtui.ui.drawing.terrain import draw_landmarks, draw_terrain
from tdtui.ui.drawing.views import Heat
from tdtui.ui.drawing.weights_chart import weights_chart
from tdtui.ui.panels.estimates import AXIS_WIDTH, draw_estimates
from tdtui.ui.panels.long_walk import draw_long_walk, draw_strip
from tdtui.ui.panels.scenes.graph import count_edges, draw_graph, is_a_small_graph
from tdtui.ui.panels.scenes.vectors import StatesOfVectors
from tdtui.ui.presentation import plots_weights, route_of, shows_error
from tdtui.worlds.layout import Layout

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation

LEAST_PLOT_HEIGHT = 5
_LEAST_WEIGHTS = 34
_ARROWS = "←↓→↑↙↘↗↖"


def key_to(layout: Layout) -> list[str]:
    """Return what has to be said below a map: its axes, and actions that are letters."""
    lettered = [a for a in layout.actions if a.glyph not in _ARROWS and a.glyph != a.name]
    actions = ", ".join(f"{action.glyph} {action.name}" for action in lettered)
    return [part for part in (layout.caption, actions) if part]


def caption_rows(layout: Layout) -> int:
    return 1 if key_to(layout.around(0)) else 0


def plots_estimates(frame: Frame) -> bool:
    """Whether its values are best seen as a line beside the true one."""
    return shows_error(frame) and is_a_line(frame.setup.world.layout)


def plots_a_long_walk(frame: Frame) -> bool:
    return is_a_long_walk(frame.setup.world.layout)


def is_plotted(frame: Frame) -> bool:
    """Whether a plot takes most of the map's panel, and all the room that it can get."""
    return plots_estimates(frame) or plots_a_long_walk(frame) or plots_weights(frame)


@dataclass(frozen=True)
class RunMap:
    """A run's map, ready to be drawn."""

    frame: Frame
    evaluation: "Evaluation | None"
    heat: Heat
    scale: Scale
    shape: CellShape
    colour: int
    """That of its route."""
    followable: bool
    """Whether the run is slow enough for one update and its traces to be seen."""
    shows_spread: bool
    cursor: int | None

    @cached_property
    def spread(self) -> Floats | None:
        """How much the last update changed each state, where states share what they learn."""
        return spread_by_state(self.frame) if self.shows_spread and self.heat.table else None

    @cached_property
    def route(self) -> Route | None:
        return route_of(self.frame) if self.heat.follows_the_agent else None

    def describe_route(self, width: int) -> str:
        """Say how the route ends, in as many words as fit."""
        forms = self.route.descriptions if self.route else []
        return next((form for form in forms if len(form) <= width), "")

    def draw(self, canvas: Canvas, notes: list[str]) -> None:
        """Draw the map and, if there is a row for them, as many of the notes as fit."""
        if self.shape.detail == Detail.PIXEL and (
            plots_a_long_walk(self.frame) or plots_weights(self.frame)
        ):
            self._draw_as_a_plot(canvas, notes)
            return
        if is_a_small_graph(self.frame.setup.world) and self.cursor is None:
            canvas = self._draw_diagram(canvas)
            if not canvas.height:
                return
        focus = self.frame.shown_state if self.cursor is None else self.cursor
        layout = self.frame.setup.world.layout.around(focus)
        height = min(map_size(layout, self.shape)[1], canvas.height - caption_rows(layout))
        if plots_estimates(self.frame) and canvas.height - height >= LEAST_PLOT_HEIGHT:
            # Each state's cell stands above its place in the plot.
            width, left = map_size(layout, self.shape)[0], margins(layout).left
            start = AXIS_WIDTH + max(0, canvas.width - AXIS_WIDTH - width) // 2
            plot = canvas.part(0, height, start + width, canvas.height - height)
            draw_estimates(plot, self.frame, self.evaluation, self.colour, start + left)
            canvas = canvas.part(start, 0, width, height)
        area = canvas.part(0, 0, canvas.width, height)
        if self.shape.detail == Detail.PIXEL:
            factor = draw_pixels(
                area, self.heat, layout, self.scale, self._lit_pixels(), self.spread
            )
            own = ["orange: the agent", "pale blue: goals"] if layout.spatial else []
            if factor > 1:
                own.insert(0, f"a dot is {factor}×{factor} cells")
        else:
            grid = CellGrid(area, layout, self.shape, focus)
            self._draw_cells(grid)
            own = [] if grid.is_whole else ["part of the map: z zooms"]
        if self.spread is not None:
            own.append(SPREAD_NOTE)
        caption = joined([self.heat.note, *key_to(layout), *own, *notes], canvas.width)
        canvas.write_centred(height, Span(caption, palette.MUTED))

    def _draw_as_a_plot(self, canvas: Canvas, notes: list[str]) -> None:
        above = canvas.part(0, 0, canvas.width, canvas.height - 1)
        if plots_weights(self.frame):
            self._draw_weights(above)
        else:
            row = draw_long_walk(above, self.frame, self.evaluation, self.colour)
            draw_strip(row, self.frame, self.heat, self.scale, self.spread, self.cursor)
        spread_note = "" if self.spread is None else SPREAD_NOTE
        caption = joined([self.heat.note, *notes, spread_note], canvas.width)
        canvas.write_centred(above.height, Span(caption, palette.MUTED))

    def _draw_weights(self, canvas: Canvas) -> None:
        """Plot them beside the states or, with no room for those, name the agent's state."""
        frame, title = self.frame, [Span("weights ", palette.TEXT)]
        states = StatesOfVectors(frame, self.heat, self.scale, self.spread, self.cursor)
        room = canvas.width - max(_LEAST_WEIGHTS, canvas.width // 3)
        if left := states.width_within(room, canvas.height):
            states.draw(canvas.part(0, 0, left, canvas.height))
        else:
            here = frame.setup.world.layout.name(frame.shown_state)
            title.append(Span(f" @ {here} ", palette.INK, palette.AGENT, True))
        plot = canvas.part(left, 0, canvas.width - left, canvas.height)
        area = draw_chart(plot, weights_chart([frame]))
        (area if area.width else plot).write(0, 0, *title)

    def _draw_diagram(self, canvas: Canvas) -> Canvas:
        """Draw a small graph with its values. Return the room for each action's, if they fit."""
        world = self.frame.setup.world
        rows = map_size(world.layout, self.shape)[1]
        if self.shape.detail != Detail.ACTIONS or canvas.height - rows <= count_edges(world):
            rows = 0
        above = canvas.part(0, 0, canvas.width, canvas.height - rows)
        draw_graph(above, self.frame, self.heat, self.scale, self.colour)
        return canvas.part(0, above.height, canvas.width, rows)

    def _draw_cells(self, grid: CellGrid) -> None:
        grid.draw_labels()
        marks = self._marks()
        draw_values(grid, self.heat, self.scale, {mark.s for mark in marks}, self.spread)
        draw_terrain(grid, self.frame.setup.world)
        if self.route:
            draw_route(grid, self.route, self.colour)
        draw_landmarks(grid)
        if self.route:
            draw_ending(grid, self.route, self.colour)
        if self.cursor is not None:
            draw_cursor(grid, self.cursor)
        draw_pointers(grid, self.heat, self.frame.shown_state, marks, self._traces())

    def _lit_pixels(self) -> dict[int, int]:
        lit = dict.fromkeys(self.route.states if self.route else (), self.colour)
        lit[self.frame.shown_state] = palette.WARNING
        if self.cursor is not None:
            lit[self.cursor] = palette.BRIGHT
        return lit

    def _marks(self) -> list[Mark]:
        """Only the agent's own values are pointed at, and only in the table that they are in."""
        update, table = self.frame.update, self.heat.table
        if not (update and table and self.followable):
            return []
        return [mark for mark in marks_of(update) if table in ("Q", "V", mark.table)]

    def _traces(self) -> list[Credit]:
        update = self.frame.update
        if not (update and self.heat.table and self.followable) or self.spread is not None:
            return []  # The spread takes in the traces.
        return update.credits
