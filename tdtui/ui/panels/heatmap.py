"""The heatmap of a single run, and the view, zoom and scale that all maps share."""

from typing import TYPE_CHECKING

import numpy as np

from tdtui.core.numbers import precise
from tdtui.core.types import Floats
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span, width_of
from tdtui.ui.drawing.cells import CellShape, Detail, strip_shape, without_crowding, zoom_levels
from tdtui.ui.drawing.plane_views import AGAINST_THE_BEST, heat_on
from tdtui.ui.drawing.scale import Scale, scale_for, scale_of_differences
from tdtui.ui.drawing.views import Heat, heat_of
from tdtui.ui.panels.estimates import AXIS_WIDTH
from tdtui.ui.panels.images import RunImage, plane_for, policy_key
from tdtui.ui.panels.maps import (
    LEAST_PLOT_HEIGHT,
    RunMap,
    caption_rows,
    plots_a_long_walk,
    plots_estimates,
)
from tdtui.ui.presentation import plane_axes, plots_weights, values_of, views_of

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation
    from tdtui.exact.mountain_car import NearOptimum

_LEGEND_WIDTH = 6
_FEW_STEPS = 5


class Heatmap:
    """Remembers its view and zoom, and its scale, so that colours hold still amid jitter."""

    def __init__(self, view: str = "", zoom: int = 0) -> None:
        self.view, self.zoom = view, zoom
        self.zoom_levels = 1
        self._scales: dict[bool, Scale] = {}
        self._step, self._is_stepping = 0, True

    def follow(self, step: int) -> None:
        """Note the step that is about to be shown."""
        if step != self._step:
            self._step, self._is_stepping = step, abs(step - self._step) <= _FEW_STEPS

    def arrive(self, step: int, is_stepping: bool) -> None:
        """Take a step that was jumped to as one that was reached step by step, or not."""
        self._step, self._is_stepping = step, is_stepping

    def shows_spread(self, followable: bool) -> bool:
        """An update's spread hides the values beneath, so it is kept for who goes step by step."""
        return followable and self._is_stepping

    def view_in(self, frame: Frame) -> str:
        views = views_of(frame)
        return self.view if self.view in views else views[0]

    def next_view(self, frame: Frame) -> None:
        views = views_of(frame)
        self.view = views[(views.index(self.view_in(frame)) + 1) % len(views)]
        self._scales = {}

    def next_zoom(self) -> None:
        self.zoom = (self.zoom + 1) % self.zoom_levels

    def draw(
        self,
        canvas: Canvas,
        frame: Frame,
        evaluation: "Evaluation | None",
        followable: bool,
        cursor: int | None = None,
        beside_the_world: bool = True,
        near: "NearOptimum | None" = None,
    ) -> None:
        """Among a number for each action the route has no room, so that needs the world's panel."""
        by_action = values_of(frame).shape[1] > 1 and self.view_in(frame) != "V"
        shows_route = beside_the_world or not frame.setup.world.layout.spatial
        most = Detail.ACTIONS if by_action and shows_route else Detail.VALUE
        shape = self.cell_for(frame, canvas.width - 2, canvas.height - 1, most)
        if is_an_image(frame, shape):
            self.draw_image(canvas, frame, near, followable, cursor, self.view_in(frame))
            return
        heat = self.heat_for(frame, evaluation, shape)
        shown = heat.coloured
        if followable and frame.setup.world.layout.slices:  # At speed the slices flicker past.
            states = frame.setup.world.layout.around(
                frame.shown_state if cursor is None else cursor
            ).states
            shown = heat.state_values[states[heat.learnt[states] & (states >= 0)]]
        scale = self.scale_for(shown, followable)
        run_map = RunMap(
            frame,
            evaluation,
            heat,
            scale,
            shape,
            palette.AGENT,
            followable,
            self.shows_spread(followable),
            cursor,
        )
        room = canvas.width - len(heat.title) - 6
        ramp = legend(heat.quantity, scale, shown, room)
        route = run_map.describe_route(room - width_of(ramp) - 3)
        notes = [Span(f"{route}   ", palette.AGENT)] if "route" in route else []
        title = Span(heat.title, palette.ACCENT, bold=True, action="next_view")
        errors = [] if heat.table == "Q" else error_notes(evaluation)
        run_map.draw(canvas.section([title], *notes, *ramp), errors)

    def draw_image(
        self,
        canvas: Canvas,
        frame: Frame,
        near: "NearOptimum | None",
        followable: bool,
        cursor: int | None,
        view: str,
    ) -> None:
        """Draw one view of a continuous space."""
        plane = plane_for(frame, canvas.width - 2, canvas.height - 1, followable, cursor)
        heat = heat_on(plane, view, frame, near)
        room = canvas.width - len(heat.title) - 6
        if heat.shows_policy:
            scale, key = Scale(), policy_key(frame.setup.world.layout, room)
        else:
            scale = self.scale_for(heat.coloured, followable)
            key = legend(heat.quantity, scale, heat.coloured, room)
        title = Span(heat.title, palette.ACCENT, bold=True, action="next_view")
        image = RunImage(frame, plane, heat, scale, self.shows_spread(followable), cursor)
        image.draw(canvas.section([title], *key), [])

    def view_beside(self, frame: Frame) -> str:
        """Return the view for a second image: the policy, unless the first has that."""
        return views_of(frame)[0] if self.view_in(frame) == "policy" else "policy"

    def cell_for(
        self, frame: Frame, width: int, height: int, most: Detail, least_width: int = 0
    ) -> CellShape:
        """Return the cell of the present zoom, in a space that also holds the map's caption.

        Until it is zoomed, a cell under `least_width` has no number.
        """
        layout = frame.setup.world.layout
        height -= caption_rows(layout)
        shapes = zoom_levels(layout, width, height, most)
        if plots_estimates(frame) and height > LEAST_PLOT_HEIGHT:
            shapes.insert(0, strip_shape(layout, width - AXIS_WIDTH))
        calm = without_crowding(shapes[0], least_width)
        if self.view_in(frame) == "Q" and calm != shapes[0]:
            shapes.insert(0, calm)
        if plane_axes(frame.setup.world) and self.view_in(frame) in AGAINST_THE_BEST:
            shapes = []  # The approximate answer has no values for cells.
        if plane_axes(frame.setup.world) or plots_a_long_walk(frame) or plots_weights(frame):
            shapes = list(dict.fromkeys([CellShape(Detail.PIXEL), *shapes]))
        self.zoom_levels = len(shapes)
        return shapes[self.zoom % len(shapes)]

    def heat_for(self, frame: Frame, evaluation: "Evaluation | None", shape: CellShape) -> Heat:
        return heat_of(self.view_in(frame), frame, evaluation, shape.detail > Detail.PIXEL)

    def scale_for(self, shown: Floats, followable: bool, signed: bool = False) -> Scale:
        previous = None if followable else self._scales.get(signed)
        fit = scale_of_differences if signed else scale_for
        self._scales[signed] = fit(shown, previous)
        return self._scales[signed]


def is_an_image(frame: Frame, shape: CellShape) -> bool:
    """Whether a map with such cells is drawn as an image of a continuous space."""
    return shape.detail == Detail.PIXEL and bool(plane_axes(frame.setup.world))


def error_notes(evaluation: "Evaluation | None") -> list[str]:
    if evaluation is None or evaluation.error is None:
        return []
    typical, worst = (precise(round(e, 9), 2) for e in (evaluation.error, evaluation.worst_error))
    return [f"typical error {typical} from {evaluation.aim_name}", f"worst {worst}"]


def legend(quantity: str, scale: Scale, shown: Floats, width: int) -> list[Span]:
    """Return the scale's colours between its two ends, or nothing if that does not fit."""
    if not shown.any():
        return []
    low = f"{'≤' if shown.min() < scale.low else ''}{precise(scale.low, 3)} "
    high = f" {'≥' if shown.max() > scale.high else ''}{precise(scale.high, 3)}"
    if scale.logarithmic:
        high += " (log)"
    count = len(scale.fills) if scale.signed else _LEGEND_WIDTH
    levels = ((np.arange(count) + 0.5) / count * len(scale.fills)).astype(int)
    ramp = [Span(" ", bg=int(colour)) for colour in scale.fills[levels]]
    for start in (f"{quantity}  {low}", low):
        spans = [Span(start, palette.MUTED, action="next_view"), *ramp, Span(high, palette.MUTED)]
        if width_of(spans) <= width:
            return spans
    return []
