"""The world: its tiles, the agent, its last move and its trail."""

import numpy as np

from tdtui.core.types import Records
from tdtui.training.frames import Frame
from tdtui.ui import palette
from tdtui.ui.canvas import BG, CHAR, FG, Canvas, Span
from tdtui.ui.viewport import window_on
from tdtui.worlds.layout import Ground, Layout

_FILL = np.array([0, 0, palette.GOAL, palette.HAZARD, palette.WALL])
_ARROWS = {
    (0, -1): "←", (1, 0): "↓", (0, 1): "→", (-1, 0): "↑",
    (-1, -1): "↖", (-1, 1): "↗", (1, 1): "↘", (1, -1): "↙",
}  # fmt: skip
_TRAIL_STEPS = 16


def tile_size(layout: Layout, width: int, height: int) -> tuple[int, int]:
    """Return the width and height of the largest near-square tile with which the map fits."""
    rows, columns = layout.shape
    high = max(1, min(height // rows, (width // columns + 2) // 2, 7))
    wide = max(2, min(width // columns, 2 * high + 1))
    # Large tiles get odd sizes, which have a middle for the letter.
    return (wide - 1 | 1 if wide > 4 else wide), (high - 1 | 1 if high > 2 else high)


def draw_world(canvas: Canvas, frame: Frame) -> None:
    layout = frame.setup.world.layout
    inside = canvas.box("World")
    wide, high = tile_size(layout, inside.width, inside.height)
    room = inside.height // high, inside.width // wide
    rows, columns = window = window_on(layout.cell(frame.shown_state), layout.shape, room)
    ground = layout.ground[window]
    board = inside.centred(ground.shape[1] * wide, ground.shape[0] * high)
    chequer = (np.indices(ground.shape).sum(axis=0) + rows.start + columns.start) % 2
    fill = np.where(ground >= Ground.GOAL, _FILL[ground], np.array(palette.FLOOR)[chequer])
    board.cells[..., BG] = fill.repeat(high, axis=0).repeat(wide, axis=1)
    middles = board.cells[(high - 1) // 2 :: high, (wide - 1) // 2 :: wide]
    lettered = (ground != Ground.FLOOR) & (ground != Ground.WALL)
    middles[lettered, CHAR] = layout.letters[window].view(np.int32)[lettered]
    middles[lettered, FG] = palette.TEXT

    def put(state: int, span: Span) -> None:
        row, column = layout.cell(state)
        if rows.start <= row < rows.stop and columns.start <= column < columns.stop:
            x = (column - columns.start) * wide + (wide - len(span.text)) // 2
            board.write(x, (row - rows.start) * high + (high - 1) // 2, span)

    trail = _this_episode(frame.trail)[-_TRAIL_STEPS:]
    for age, step in reversed(list(enumerate(trail[::-1]))):
        s, a, s2 = step["state"], step["action"], step["next_state"]
        slipped = layout.slipped(s, a, s2)
        fading = palette.TRAIL[min((age + 1) // 2, len(palette.TRAIL) - 1)]
        colour = palette.WARNING if slipped and age < 4 else fading
        put(s, Span(_direction(layout, s, s2) or "•", colour, bold=age == 0))
    put(frame.shown_state, Span(" @ " if wide >= 3 else "@ ", palette.INK, palette.AGENT, True))
    if len(trail):
        canvas.caption(*_last_move(layout, trail[-1]))


def _this_episode(trail: Records) -> Records:
    return trail[trail["episode"] == trail["episode"][-1]] if len(trail) else trail


def _direction(layout: Layout, state: int, next_state: int) -> str | None:
    """Return the arrow from a cell to the next, unless the agent stayed or was sent far away."""
    (row, column), (next_row, next_column) = layout.cell(state), layout.cell(next_state)
    return _ARROWS.get((next_row - row, next_column - column)) if layout.spatial else None


def _last_move(layout: Layout, step: np.void) -> list[Span]:
    s, a, s2 = step["state"], step["action"], step["next_state"]
    action = layout.actions[a]
    if layout.slipped(s, a, s2):
        outcome = _direction(layout, s, s2) or ("in place" if s == s2 else "")
        return [
            Span(f"{action.glyph} "),
            Span(f"slip {outcome}".strip(), palette.WARNING, bold=True),
        ]
    return [Span(f"{action.glyph} {action.name}", palette.MUTED)]
