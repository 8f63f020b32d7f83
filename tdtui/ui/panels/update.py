"""The last update, worked: its target, its TD error, and the old and new value."""

from tdtui.training.board import Row, Words, headline, main_rows
from tdtui.training.frames import Frame
from tdtui.ui import palette
from tdtui.ui.canvas import Canvas, Span, width_of

_COLOURS = {"plain": palette.TEXT, "read": palette.READ, "written": palette.WRITTEN}


def draw_update(canvas: Canvas, frame: Frame) -> None:
    update, method = frame.update, frame.setup.method
    if update is None:
        inside = canvas.box("Update")
        inside.write(1, 0, Span(f"{method.title}: ", bold=True), Span(method.summary + "."))
        inside.write(1, 1, Span("Each update is worked here. Press s for one.", palette.MUTED))
        return
    by = "" if update.method is method else f" by {update.method.title}"
    inside = canvas.box(f"Update{by}: {headline(update, frame.setup.world.layout)}")
    draw_rows(inside.part(1, 0, inside.width - 2, inside.height), main_rows(update))
    others = int(update.changed.sum()) - int(update.changed[update.t.s, update.t.a])
    if others:
        note = f" and {others:,} more {'value' if others == 1 else 'values'} changed "
        canvas.write_right(canvas.height - 1, Span(note, palette.MUTED), margin=2)


def draw_rows(canvas: Canvas, rows: list[Row]) -> None:
    """Write rows in aligned columns. What does not fit loses its alignment, then its numbers."""
    table = [
        [
            [_span(row.name)],
            [Span(f" {row.sign} ", palette.FAINT), *map(_span, row.symbols)],
            [Span(" = ", palette.FAINT), *map(_span, row.numbers)],
            [Span(" = ", palette.FAINT), _span(row.result)._replace(bold=True)],
        ]
        for row in rows
    ]
    widths = [max(map(width_of, column)) for column in zip(*table, strict=True)]
    # Columns at least this wide keep still while the numbers in them change.
    steady = [*widths[:2], max(widths[2], min(32, canvas.width - sum(widths[:2]) - 13)), widths[3]]
    for y, columns in enumerate(table):
        stops = steady
        if sum(steady) > canvas.width:
            stops = [widths[0], *map(width_of, columns[1:])]
        if sum(stops) > canvas.width:
            columns[2], stops[2] = [], 0
        for i, column in enumerate(columns):
            canvas.write(sum(stops[:i]), y, *column)


def _span(words: Words) -> Span:
    return Span(words.text, _COLOURS[words.role])
