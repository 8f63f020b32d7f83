"""The heatmap of action values."""

from typing import NamedTuple

import numpy as np

from tdtui.core.numbers import fitted, precise
from tdtui.core.types import Flags, Floats, Ints
from tdtui.training.board import entries_read
from tdtui.training.frames import Frame
from tdtui.ui import palette
from tdtui.ui.canvas import BG, BOLD, CHAR, FG, Canvas, Span, width_of
from tdtui.ui.cells import GAP, CellShape, Detail, stencil, zoom_levels
from tdtui.ui.scale import Scale, scale_for
from tdtui.ui.viewport import Window, paint_pixels, shrink_factor, shrunk, window_on
from tdtui.worlds.layout import Ground, Layout

_GROUND_COLOURS = np.array([0, 0, palette.GOAL, palette.HAZARD, palette.WALL])
_MUTED_GROUND = np.array([0, 0, palette.RAISED, palette.BACKGROUND, palette.BORDER])
_TIE = "+"


class Heat(NamedTuple):
    """Values to show, indexed [state, action]."""

    title: str
    values: Floats
    known: Flags
    """False for entries that still hold what they started with, and were never tried."""
    best: Flags
    marks: dict[tuple[int, int], int]
    """The colours of the entries that the last update read and wrote."""


class Heatmap:
    """Remembers its zoom, and its scale, so that colours hold still while values jitter."""

    def __init__(self) -> None:
        self.zoom = 0
        self.levels = 1
        self._scale: Scale | None = None

    def draw(self, canvas: Canvas, frame: Frame, followable: bool) -> None:
        heat, layout = _heat_of(frame, followable), frame.setup.world.layout
        inside = canvas.box(heat.title)
        shapes = zoom_levels(layout, inside.width + 1, inside.height)
        self.levels = len(shapes)
        shape = shapes[self.zoom % len(shapes)]
        if shape.detail <= Detail.ARROW:
            heat = _by_state(heat)
            inside = canvas.box(heat.title)
        shown = heat.values[heat.known]
        self._scale = scale = scale_for(shown, self._scale if not followable else None)
        _draw_legend(canvas, scale, shown, len(heat.title) + 4)
        notes = []
        if shape.detail == Detail.PIXEL:
            factor = _draw_pixels(inside, heat, layout, scale)
            notes += [f"1:{factor}"] * (factor > 1)
        else:
            room = inside.height // shape.height, (inside.width + 1) // shape.width
            window = window_on(layout.cell(frame.shown_state), layout.shape, room)
            _draw_cells(inside, heat, layout, scale, shape, window)
            notes += _notes(heat, layout, shape, window)
        if len(shapes) > 1:
            notes.append("z zoom")
        while notes and len("  ".join(notes)) > inside.width - 2:
            notes.pop(0)
        if notes:
            canvas.caption(Span("  ".join(notes), palette.FAINT, action="zoom"))


def _heat_of(frame: Frame, followable: bool) -> Heat:
    Q, table = frame.agent.Q, frame.setup.world.table
    known = (frame.agent.visits > 0) & ~table.terminal[:, None]
    best = (Q.max(axis=1, keepdims=True) == Q) & known.any(axis=1, keepdims=True)
    marks: dict[tuple[int, int], int] = {}
    if followable and frame.update:
        for state, *action in entries_read(frame.update):
            marks |= {(state, int(a)): palette.READ for a in action or np.flatnonzero(best[state])}
        marks[frame.update.t.s, frame.update.t.a] = palette.WRITTEN
    return Heat("Q(s,a)", Q, known, best, marks)


def _by_state(heat: Heat) -> Heat:
    """Keep one value a state, for cells that have room for no more."""
    values, known = heat.values.max(axis=1, keepdims=True), heat.known.sum(axis=1)[:, None] > 0
    marks = {(state, 0): colour for (state, _), colour in heat.marks.items()}
    return Heat("max Q(s,·)", values, known, heat.best, marks)


def _draw_legend(canvas: Canvas, scale: Scale, shown: Floats, taken: int) -> None:
    beyond = (shown < scale.low).any(), (shown > scale.high).any()
    low = Span(f" {'≤' * int(beyond[0])}{precise(scale.low, 3)} ", palette.MUTED)
    unit = " log" * scale.logarithmic
    high = Span(f" {'≥' * int(beyond[1])}{precise(scale.high, 3)}{unit} ", palette.MUTED)
    room = min(len(palette.HEAT), canvas.width - taken - 1 - width_of([low, high]))
    if room >= 2:
        levels = np.linspace(0, len(palette.HEAT) - 1, room).round().astype(int)
        ramp = [Span(" ", bg=int(colour)) for colour in palette.HEAT[levels]]
        canvas.write_right(0, low, *ramp, high, margin=1)


def _notes(heat: Heat, layout: Layout, shape: CellShape, window: Window) -> list[str]:
    notes = []
    if not heat.known[layout.states[window][layout.ground[window] < Ground.GOAL]].all():
        notes.append("· untried")
    if shape.detail == Detail.STRIP:
        notes.append("order " + "".join(action.glyph for action in layout.actions))
    if layout.states[window].shape != layout.shape:
        rows, columns = window
        notes.append(f"{rows.start},{columns.start} to {rows.stop - 1},{columns.stop - 1}")
    return notes


def _draw_pixels(canvas: Canvas, heat: Heat, layout: Layout, scale: Scale) -> int:
    factor = shrink_factor(layout.shape, canvas)
    known = heat.known[layout.states, 0] & (layout.ground < Ground.GOAL)
    values = shrunk(np.where(known, heat.values[layout.states, 0], -np.inf), factor)
    ground = -shrunk(-layout.ground, factor)  # A block is a wall only if all of it is.
    empty = np.where(ground >= Ground.GOAL, _MUTED_GROUND[ground], palette.UNTRIED)
    colours = np.where(values > -np.inf, palette.HEAT[scale.levels(values)], empty)
    paint_pixels(canvas.centred(colours.shape[1], (len(colours) + 1) // 2), colours)
    return factor


def _draw_cells(
    canvas: Canvas, heat: Heat, layout: Layout, scale: Scale, shape: CellShape, window: Window
) -> None:
    states, ground = layout.states[window], layout.ground[window]
    rows, columns = states.shape
    plan = stencil(layout.actions, shape)
    acts = ground < Ground.GOAL
    known, levels = heat.known[states], scale.levels(heat.values[states])
    fill = np.where(known, palette.HEAT[levels], palette.UNTRIED)
    fill = np.where(acts[..., None], fill, _MUTED_GROUND[ground][..., None])
    ink = np.where(known, palette.ON_HEAT[levels], palette.FAINT)
    gapped = np.concatenate([fill, np.full((rows, columns, 1), palette.BACKGROUND)], axis=2)
    assert GAP == -1
    picture = gapped[:, :, plan.pixels].transpose(0, 2, 1, 3).reshape(2 * rows * shape.height, -1)
    canvas = canvas.centred(
        columns * shape.width - (shape.detail > Detail.ARROW), rows * shape.height
    )
    paint_pixels(canvas, picture)
    if shape.detail > Detail.ARROW and not plan.gap_below:
        lowest = canvas.cells[shape.height - 1 :: shape.height]
        lowest[..., CHAR], lowest[..., FG] = ord("▁"), palette.BACKGROUND

    def stamp(place: tuple[int, int], where: Flags, codes: Ints, fg: Ints, bg: Ints) -> None:
        """Put one character at the same place in many cells."""
        row, column = np.nonzero(where)
        x = np.minimum(column * shape.width + place[0], canvas.width - 1)
        for layer, values in ((CHAR, codes), (FG, fg), (BG, bg), (BOLD, codes != ord("·"))):
            canvas.cells[row * shape.height + place[1], x, layer] = np.broadcast_to(
                values, where.shape
            )[where]

    best = heat.best[states] & acts[..., None]
    glyphs = np.array([ord(action.glyph) for action in layout.actions])
    middle = plan.centre or ((shape.width - 1) // 2, (shape.height - 1) // 2)
    letters = layout.letters[window].view(np.int32).astype(np.int64)
    ends = ~acts & (ground != Ground.WALL)
    stamp(
        middle,
        ends,
        letters,
        np.where(ground == Ground.GOAL, palette.BRIGHT, palette.FAINT),
        fill[..., 0],
    )
    for a, anchor in enumerate(plan.anchors):
        codes = np.where(best[..., a] & (plan.centre is None), glyphs[a], ord("·"))
        stamp(
            anchor, acts & (~known[..., a] | (codes != ord("·"))), codes, ink[..., a], fill[..., a]
        )
    if plan.centre:
        first, count = best.argmax(axis=2), best.sum(axis=2)
        patch = np.minimum(first, fill.shape[2] - 1)[..., None]
        codes = np.select([count == 1, count > 1], [glyphs[first], ord(_TIE)], ord("·"))
        fg, bg = (np.take_along_axis(colours, patch, 2)[..., 0] for colours in (ink, fill))
        stamp(plan.centre, acts & ((count > 0) | (not plan.anchors)), codes, fg, bg)

    def label(row: int, column: int, a: int, fg: int, bg: int) -> None:
        """Write an entry's value if there is room, and else recolour its one character."""
        x, y = plan.anchors[a] if plan.anchors else middle
        x, y = x + column * shape.width, y + row * shape.height
        if shape.detail == Detail.NUMBERS:
            lead = layout.actions[a].glyph * bool(best[row, column, a] and plan.centre is None)
            text = lead + fitted(heat.values[states[row, column], a], plan.label_width - len(lead))
            first = column * shape.width
            x = max(first, min(x - len(text) // 2, first + shape.width - 1 - len(text)))
            canvas.write(x, y, Span(text, fg, bg, bool(best[row, column, a])))
        else:
            glyph = layout.actions[a].glyph if plan.anchors else chr(canvas.cells[y, x, CHAR])
            canvas.write(x, y, Span(glyph, fg, bg, True))

    if shape.detail == Detail.NUMBERS:
        for row, column, a in np.argwhere(known & acts[..., None]).tolist():
            label(row, column, a, ink[row, column, a], fill[row, column, a])
    for (state, a), colour in heat.marks.items():
        for row, column in np.argwhere((states == state) & acts).tolist():
            label(row, column, a, palette.INK, colour)
