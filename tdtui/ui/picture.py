"""The widget that shows a canvas, and redraws only the part of each row that changed."""

from functools import cache

import numpy as np
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.filter import ANSIToTruecolor, LineFilter
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tdtui.ui.canvas import Canvas
from tdtui.ui.palette import BACKGROUND, RAISED


class Picture(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Picture { width: 100%; height: 100%; }"

    def __init__(self) -> None:
        super().__init__()
        self.canvas = Canvas(0, 0)
        self.auto_links = False
        self._strips: dict[int, Strip] = {}

    def show(self, canvas: Canvas) -> None:
        old, self.canvas = self.canvas, canvas
        if old.cells.shape != canvas.cells.shape:
            self._strips.clear()
            self.refresh()
            return
        changed = (old.cells != canvas.cells)[..., :-1].any(axis=2)
        spans = []
        for row in np.flatnonzero(changed.any(axis=1)).tolist():
            self._strips.pop(row, None)
            first, last = np.flatnonzero(changed[row])[[0, -1]].tolist()
            spans.append(Region(first, row, last - first + 1, 1))
        if spans:
            self.refresh(*spans)

    def render_lines(self, crop: Region) -> list[Strip]:
        # This skips Textual's pass for borders and padding, of which a picture has none.
        return [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        if y not in self._strips:
            runs = self.canvas.runs(y) if y < self.canvas.height else ()
            strip = Strip([Segment(text, _style(*look)) for text, *look in runs], self.canvas.width)
            for line_filter in self._filters():
                strip = strip.apply_filter(line_filter, self.background_colors[1])
            self._strips[y] = strip
        return self._strips[y]

    async def on_click(self, click: events.Click) -> None:
        if action := self.canvas.action_at(click.x, click.y):
            await self.screen.run_action(action)

    def _filters(self) -> list[LineFilter]:
        # Palette numbers go out as they are, at half the bytes of red, green and blue.
        return [f for f in self.get_line_filters() if not isinstance(f, ANSIToTruecolor)]


def as_rich_text(canvas: Canvas) -> Text:
    """Return a canvas for a dialog, whose own background shows through."""
    text = Text(no_wrap=True)
    for y in range(canvas.height):
        for words, fg, bg, bold in canvas.runs(y):
            text.append(words, _style(fg, RAISED if bg == BACKGROUND else bg, bold))
        text.append("\n" * (y < canvas.height - 1))
    return text


@cache
def _style(fg: int, bg: int, bold: bool) -> Style:
    colour = Color.from_ansi(fg) if fg >= 0 else None
    return Style(color=colour, bgcolor=Color.from_ansi(bg), bold=bold or None)
