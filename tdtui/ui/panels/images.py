"""One run over a continuous space: its values or policy as an image, and the agent's trajectory."""

from dataclasses import dataclass

import numpy as np

from tdtui.core.types import Floats, Ints
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import axes, palette
from tdtui.ui.drawing.canvas import CHAR, FG, Canvas, Span, joined, width_of
from tdtui.ui.drawing.plane import Plane, slice_point
from tdtui.ui.drawing.scale import Scale
from tdtui.ui.drawing.sketch import Sketch
from tdtui.ui.drawing.spread import SPREAD_NOTE, spread_on, with_spread
from tdtui.ui.drawing.viewport import paint_pixels
from tdtui.ui.drawing.views import Heat
from tdtui.ui.presentation import plane_axes
from tdtui.worlds.layout import Layout
from tdtui.worlds.numbering import Axis

_BELOW = 2
"""The rows for the numbers of the level axis, and for the caption."""
_LEVELS_TO_A_COLOUR = 2
"""With fewer colours, fewer pixels change from one frame to the next."""
_ROWS_A_TICK = 3
_GLYPHS_APART = 5, 2


def plane_for(frame: Frame, width: int, height: int, followable: bool, cursor: int | None) -> Plane:
    """Return the plane that fills so many characters, with its axes and its caption."""
    world, rows = frame.setup.world, max(1, height - _BELOW)
    labels = _upright_ticks(world.numbering.axes[plane_axes(world)[1]], rows).values()
    columns = max(1, width - 1 - max(map(len, labels), default=0))
    return Plane(world, slice_point(frame, followable, cursor), columns, 2 * rows)


def policy_key(layout: Layout, width: int) -> list[Span]:
    """Return each action on its colour, by its name if there is room."""
    colours = palette.of_actions(len(layout.actions))
    in_full = [
        a.name if a.name.startswith(a.glyph) else f"{a.glyph} {a.name}" for a in layout.actions
    ]
    for names in (in_full, [action.glyph for action in layout.actions]):
        pairs = zip(names, colours.tolist(), strict=True)
        key = [Span(f" {name} ", palette.BRIGHT, colour) for name, colour in pairs]
        if width_of(key) <= width:
            return key
    return []


@dataclass(frozen=True)
class RunImage:
    """A run's image, ready to be drawn. Its heat has a row for each pixel of the plane."""

    frame: Frame
    plane: Plane
    heat: Heat
    scale: Scale
    shows_spread: bool
    cursor: int | None

    def describe_route(self, width: int) -> str:
        """Without a model there is no route to foresee."""
        return ""

    def draw(self, canvas: Canvas, notes: list[str]) -> None:
        """Draw the image and, below it, as many of the notes as fit."""
        plane = self.plane
        left = max(0, canvas.width - plane.width)
        area = canvas.part(left, 0, plane.width, plane.height // 2)
        if (area.width, 2 * area.height) != (plane.width, plane.height):
            return
        colours, spread = self._colours(), None
        if self.shows_spread and self.heat.table and not self.heat.shows_policy:
            spread = spread_on(plane, self.frame)
        paint_pixels(area, with_spread(colours, spread).reshape(plane.height, plane.width))
        area.mark_states(plane.states.reshape(plane.height, plane.width)[::2], 1, 1)
        if self.heat.shows_policy:
            self._name_regions(area)
        across, up = plane.axes
        _draw_axes(canvas, area, across, up)
        if self.heat.follows_the_agent:
            self._draw_trajectory(area)
        if self.cursor is not None:
            self._draw_cursor(area)
        where = plane.where if len(plane.where) <= canvas.width else "a slice"
        spread_note = "" if spread is None else SPREAD_NOTE
        caption = joined([self.heat.note, *notes, where, spread_note], canvas.width)
        indent = min(left, canvas.width - len(caption))
        below = canvas.part(indent, area.height + 1, canvas.width - indent, 1)
        below.write_centred(0, Span(caption, palette.MUTED))

    def _colours(self) -> Ints:
        heat, scale = self.heat, self.scale
        if heat.shows_policy:
            colours = palette.of_actions(heat.best.shape[1])[self.heat.choices]
            return np.where(self.heat.choices < 0, palette.UNLEARNT, colours)
        levels = scale.levels(heat.state_values)
        if not scale.signed:
            levels += _LEVELS_TO_A_COLOUR - 1 - levels % _LEVELS_TO_A_COLOUR
        return np.where(heat.learnt, scale.fills[levels], palette.UNLEARNT)

    def _name_regions(self, area: Canvas) -> None:
        """Strew each region with its action's glyph, so that colour is not needed."""
        choices = self.heat.choices.reshape(self.plane.height, self.plane.width)
        upper, lower = choices[::2], choices[1::2]
        rows, columns = np.indices(upper.shape)
        across, down = _GLYPHS_APART
        on_the_lattice = (rows % down == 0) & ((columns + rows // down * 2) % across == 0)
        named = on_the_lattice & (upper == lower) & (upper >= 0)
        glyphs = np.array([ord(action.glyph) for action in self.plane.world.layout.actions])
        area.cells[named, CHAR], area.cells[named, FG] = glyphs[upper[named]], palette.TEXT

    def _draw_trajectory(self, area: Canvas) -> None:
        sketch = Sketch(area)

        def in_dots(numbers: Floats) -> Floats:
            return np.asarray((numbers + 1) / 2 @ [sketch.width - 1, 1j * (sketch.height - 1)])

        sketch.ink(sketch.lines(*in_dots(self.plane.moves(self.frame)).T), palette.AGENT)
        here = in_dots(self.frame.shown_observation[self.plane.shown].clip(-1, 1))
        sketch.label(complex(here), Span("@", palette.INK, palette.AGENT, True))

    def _draw_cursor(self, area: Canvas) -> None:
        """Bracket the cell of the state that is inspected."""
        assert self.cursor is not None
        layout = self.plane.world.layout
        (row, column), (rows, columns) = layout.cell(self.cursor), layout.shape
        left, right = (round(edge * area.width / columns) for edge in (column, column + 1))
        x = min(left, area.width - 2)
        y = int((row + 0.5) * area.height / rows)
        area.write(x, y, Span("[", palette.INK, palette.BRIGHT, True))
        area.write(max(x + 1, right - 1), y, Span("]", palette.INK, palette.BRIGHT, True))


def _draw_axes(canvas: Canvas, area: Canvas, across: Axis, up: Axis) -> None:
    """The names take two corners of the image, where an agent seldom comes."""
    area.write(0, 0, Span(f"↑ {up.name}", palette.TEXT))
    area.write_right(area.height - 1, Span(f"{across.name} →", palette.TEXT))
    left = canvas.width - area.width
    for value, label in _upright_ticks(up, area.height).items():
        row = area.height - 1 - _place(value, up, area.height)
        canvas.write(left - 1 - len(label), row, Span(label, palette.MUTED))
    ticks = axes.round_ticks(across.low, across.high, area.width, counted=False)
    labels = {_place(value, across, area.width): label for value, label in ticks.items()}
    for x, label in axes.spaced(labels, area.width, "").items():
        canvas.write(left + x, area.height, Span(label, palette.MUTED))


def _upright_ticks(axis: Axis, rows: int) -> dict[float, str]:
    return axes.ticks_within(axis.low, axis.high, rows // _ROWS_A_TICK)


def _place(value: float, axis: Axis, count: int) -> int:
    """Return in which of so many equal parts of an axis a value lies."""
    return min(int((value - axis.low) / (axis.high - axis.low) * count), count - 1)
