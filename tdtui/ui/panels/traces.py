"""The pairs that share in an update, and by how much."""

from rich.cells import set_cell_size

from tdtui.core.numbers import fitted, precise
from tdtui.engine.setup import Setup
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.drawing.pointers import trace_colour
from tdtui.worlds.layout import Layout


def has_traces(setup: Setup) -> bool:
    """The steps of a multi-step update are not listed here, for its table has them."""
    return setup.method.display.credits is not None and setup.settings.lam > 0


def least_width(layout: Layout) -> int:
    return max(3, layout.name_width) + 15


def draw_traces(canvas: Canvas, frame: Frame) -> None:
    layout, update = frame.setup.world.layout, frame.update
    fading = precise(frame.params.gamma * frame.params.lam, 2)
    inside = canvas.section("Traces")
    inside.write_right(0, Span(f"×{fading} each step", palette.FAINT))
    credits = update.credits_by_row if update and update.method is frame.setup.method else []
    listed = credits[: inside.height - 1]
    if not (update and listed):
        inside.write(0, 1, Span("none yet", palette.FAINT))
        return
    names = update.names.within(inside.width // 2)
    columns = frame.setup.method.values.columns(frame.setup.world)
    longest = max(1.0, *(min(abs(credit.weight), 1e9) for credit in listed))
    room = inside.width - names.name_width - 8
    for y, (s, a, z) in enumerate(listed, 1):
        glyph = " " if columns[a].action is None else layout.actions[a].glyph
        bar = "━" * round(min(1.0, abs(z) / longest) * room) if z == z else ""
        pair = Span(f"{set_cell_size(names.name(s), names.name_width)} {glyph} ")
        inside.write(0, y, pair, Span(bar or "╸", trace_colour(z)))
        inside.write_right(y, Span(fitted(z, 3), palette.MUTED))
