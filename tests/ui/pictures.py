"""Painting panels without the app, and reading what is on them."""

import re
from functools import cache

import numpy as np

from tdtui.timeline.timeline import Timeline
from tdtui.ui.drawing.canvas import BG, CHAR, FG, Canvas
from tdtui.ui.panels import screenful
from tdtui.ui.panels.heatmap import Heatmap
from tests.support import setup_for


@cache
def frame_after(steps, *arguments, **settings):
    timeline = Timeline.of(setup_for(*arguments, **settings))
    if steps:
        timeline.advance(steps)
    return timeline.frame()


def painted(painter, *arguments, size=(44, 15)):
    painter(canvas := Canvas(*size), *arguments)
    return canvas


def text_of(canvas):
    return "\n".join(canvas.plain_lines())


def panels_of(frame, width, height, zoom=0, cursor=None, view="", evaluation=None, near=None):
    inputs = screenful.PanelInputs(
        [frame], [evaluation], Heatmap(view, zoom), True, cursor, None, [near]
    )
    return screenful.one_pane(width, height, inputs, frame).painted()


def written_in(canvas, colour, layer=BG):
    """Return the pieces of text that have this background, or this ink."""
    codes = np.where(canvas.cells[..., layer] == colour, canvas.cells[..., CHAR], ord("\n"))
    pieces = re.split(r"\n+", "\n".join("".join(map(chr, row)) for row in codes.tolist()))
    return [piece.strip() for piece in pieces if piece.strip()]


def inked_in(canvas, colour):
    return written_in(canvas, colour, FG)
