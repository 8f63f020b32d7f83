"""The heatmap, with its legend."""

from typing import TYPE_CHECKING

import numpy as np

from tdtui.core.numbers import precise
from tdtui.core.types import UNAVAILABLE, Floats
from tdtui.training.board import gist_of
from tdtui.training.explanation import Line, Term
from tdtui.training.frames import Frame
from tdtui.ui import palette
from tdtui.ui.canvas import Canvas, Span, width_of
from tdtui.ui.cells import CellShape, Detail, margins, zoom_levels
from tdtui.ui.mosaic import Marks, Mosaic, draw_pixels
from tdtui.ui.scale import Scale, scale_for
from tdtui.ui.viewport import Window, window_on
from tdtui.ui.views import Heat, heat_of, views_of
from tdtui.worlds.layout import Ground, Layout

if TYPE_CHECKING:
    from tdtui.training.verdict import Verdict


class Heatmap:
    """Remembers its view and zoom, and its scale, so that colours hold still amid jitter."""

    def __init__(self) -> None:
        self.view = ""
        self.zoom = 0
        self.zoom_levels = 1
        self._scale: Scale | None = None

    def next_view(self, frame: Frame) -> None:
        views = views_of(frame)
        self.view = views[(views.index(self._view_in(frame)) + 1) % len(views)]
        self._scale = None

    def draw(
        self,
        canvas: Canvas,
        frame: Frame,
        verdict: "Verdict | None",
        followable: bool,
        cursor: int | None = None,
    ) -> None:
        focus = frame.shown_state if cursor is None else cursor
        layout = frame.setup.world.layout.around(focus)
        shapes = zoom_levels(layout, canvas.width - 1, canvas.height - 2)
        self.zoom_levels, shape = len(shapes), shapes[self.zoom % len(shapes)]
        heat = heat_of(self._view_in(frame), frame, verdict)
        heat = heat.by_state() if shape.detail <= Detail.ARROW else heat
        inside = canvas.box(heat.title, action="next_view")
        shown = heat.values[heat.known]
        self._scale = scale = scale_for(shown, None if followable else self._scale)
        _draw_legend(canvas, scale, shown, len(heat.title) + 4)
        notes = []
        if verdict and verdict.error is not None:
            notes.append(f"error {precise(verdict.error, 2)} from {verdict.aim_name}")
        if shape.detail == Detail.PIXEL:
            factor = draw_pixels(inside, heat, layout, scale, cursor)
            notes = [f"1:{factor}"] * (factor > 1) + notes
        else:
            left, top = margins(layout)
            across = inside.width - left + (shape.detail > Detail.ARROW)
            room = (inside.height - top) // shape.height, across // shape.width
            window = window_on(layout.cell(focus), layout.shape, room)
            marks = _marks(frame, heat) if followable else {}
            Mosaic(heat, layout, scale, shape, window).draw(inside, marks, cursor)
            notes += _notes(heat, layout, shape, window)
        if verdict and verdict.error is not None:
            notes.append(f"worst error {precise(verdict.worst_error, 2)}")
        _draw_notes(canvas, [*notes, "v view", *["z zoom"] * (len(shapes) > 1)])

    def _view_in(self, frame: Frame) -> str:
        views = views_of(frame)
        return self.view if self.view in views else views[0]


def _marks(frame: Frame, heat: Heat) -> Marks:
    gist = gist_of(frame.update) if frame.update else None
    if frame.update is None or gist is None or not heat.table:
        return {}
    marks, lines = {}, frame.update.explanation.lines
    written = [
        line.result.entry for line in lines if line.result.entry and line.result.value != _old(line)
    ]
    read = [
        term.entry
        for line in lines
        if line.result.symbol == "G"
        for term in line.formula
        if isinstance(term, Term) and term.entry
    ]
    roles = dict.fromkeys(written, palette.SHARING) | dict.fromkeys(
        [*read, *gist.read], palette.READ
    )
    for entry, colour in [*roles.items(), (gist.written, palette.WRITTEN)]:
        if heat.values.shape[1] == 1:
            marks[entry.s, 0] = colour
        elif entry.table != "V" and heat.table in (entry.table, "Q"):
            patches = (
                np.flatnonzero(heat.values[entry.s] > UNAVAILABLE).tolist()
                if entry.a is None
                else [entry.a]
            )
            marks |= {(entry.s, patch): colour for patch in patches}
    return marks


def _old(line: Line) -> float | None:
    first = line.formula[0]
    return first.value if isinstance(first, Term) and first.entry == line.result.entry else None


def _draw_legend(canvas: Canvas, scale: Scale, shown: Floats, taken: int) -> None:
    if not shown.size:
        return
    low = Span(f" {'≤' if shown.min() < scale.low else ''}{precise(scale.low, 3)} ", palette.MUTED)
    top = f"{'≥' if shown.max() > scale.high else ''}{precise(scale.high, 3)}"
    high = Span(f" {top}{' log' * scale.logarithmic} ", palette.MUTED)
    room = min(len(palette.HEAT), canvas.width - taken - 1 - width_of([low, high]))
    if room >= 2:
        levels = np.linspace(0, len(palette.HEAT) - 1, room).round().astype(int)
        ramp = [Span(" ", bg=int(colour)) for colour in palette.HEAT[levels]]
        canvas.write_right(0, low, *ramp, high, margin=1)


def _notes(heat: Heat, layout: Layout, shape: CellShape, window: Window) -> list[str]:
    notes = [layout.caption] if layout.caption else []
    if layout.states[window].shape != layout.shape:
        rows, columns = window
        notes.append(f"{rows.start},{columns.start} to {rows.stop - 1},{columns.stop - 1}")
    states = layout.states[window][layout.ground[window] < Ground.GOAL]
    if (~heat.known[states] & (heat.values[states] != UNAVAILABLE)).any():
        notes.append(f"· {heat.blank}")
    if heat.values.shape[1] > 1 and (shape.detail == Detail.STRIP or not layout.spatial):
        notes.append("order " + "".join(action.glyph for action in layout.actions))
    return notes


def _draw_notes(canvas: Canvas, notes: list[str]) -> None:
    """Write as many of the notes as fit, the first ones first."""
    text = ""
    for note in notes:
        if len(longer := f"{text}  {note}".lstrip()) <= canvas.width - 4:
            text = longer
    canvas.caption(Span(text, palette.MUTED, action="next_view"))
