"""The pairs that share in an update, and by how much."""

from rich.cells import cell_len, set_cell_size

from tdtui.core.numbers import fitted, precise
from tdtui.engine.setup import Setup
from tdtui.explain.shares import about_shares, shares_of
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.drawing.pointers import trace_colour
from tdtui.worlds.layout import Layout

_BESIDE_A_NAME = 8
"""The columns for an action and a number, with their gaps."""


def has_traces(setup: Setup) -> bool:
    """The steps of a multi-step update are not listed here, for its table has them."""
    return setup.method.display.credits is not None and setup.settings.lam > 0


def least_width(layout: Layout) -> int:
    return max(3, layout.name_width) + 15


def draw_traces(canvas: Canvas, frame: Frame) -> None:
    layout, update = frame.setup.world.layout, frame.update
    fading = precise(frame.params.gamma * frame.params.lam, 2)
    inside = canvas.section("Traces")
    if frame.setup.predicts and frame.setup.uses_ratios:
        fading += "·ρ"
    inside.write_right(0, Span(f"×{fading} each step", palette.FAINT))
    if not (update and update.method is frame.setup.method):
        update = None
    notes = [note for note in about_shares(update) if len(note) <= inside.width] if update else []
    rows = inside.height - 1 - len(notes[:1])
    shares = shares_of(update, rows, inside.width - _BESIDE_A_NAME) if update else []
    if not shares:
        inside.write(0, 1, Span("none yet", palette.FAINT))
        return
    columns = frame.setup.method.values.columns(frame.setup.world)
    longest = max(1.0, *(min(abs(share.size), 1e9) for share in shares))
    name_width = max(cell_len(share.name) for share in shares)
    if frame.setup.settings.features.kind == "table":  # The bars keep still from step to step.
        name_width = layout.name_width
    room = inside.width - name_width - _BESIDE_A_NAME
    for y, (name, a, z) in enumerate(shares, 1):
        glyph = " " if columns[a].action is None else layout.actions[a].glyph
        bar = "━" * round(min(1.0, abs(z) / longest) * room) if z == z else ""
        pair = Span(f"{set_cell_size(name, name_width)} {glyph} ")
        inside.write(0, y, pair, Span(bar or "╸", trace_colour(z)))
        inside.write_right(y, Span(fitted(z, 3), palette.MUTED))
    if notes:
        inside.write_right(len(shares) + 1, Span(notes[0], palette.FAINT))
