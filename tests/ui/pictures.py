"""Painting panels without the app, and reading what is on them."""

import re
from functools import cache

import numpy as np

from tdtui.timeline.timeline import Timeline
from tdtui.ui.drawing.canvas import BG, CHAR, FG, Canvas
from tdtui.ui.panels import screenful
from tdtui.ui.panels.heatmap import Heatmap
from tdtui.ui.panels.page import page_height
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


def panels_of_page(proof, width, height):
    """Return the panels of a lesson's page, arranged as the app has them but not painted."""
    bookmark, (timeline, cursor, _) = proof.bookmark, proof.scene
    look, rows = bookmark.page.look, page_height(bookmark, width, height)
    frames = [timeline.frame(pane) for pane in range(len(timeline.group.runs))]
    unknown, heatmap = [None] * len(frames), Heatmap(look.view, look.zoom)
    inputs = screenful.PanelInputs(frames, unknown, heatmap, True, cursor, None, unknown)
    if len(frames) > 1 or look.shows_seeds or bookmark.page.script.design.sweep:
        panels = screenful.side_by_side(
            width,
            height - rows,
            inputs,
            experiments=None,
            favoured=look.point,
            focus=0,
            all_selected=True,
            reference=None,
            yoked=timeline.group.yoked,
        )
    else:
        panels = screenful.one_pane(width, height - rows, inputs, frames[0], look.point)
    return screenful.below_a_page(panels, bookmark, rows, cursor is not None)


def written_in(canvas, colour, layer=BG):
    """Return the pieces of text that have this background, or this ink."""
    codes = np.where(canvas.cells[..., layer] == colour, canvas.cells[..., CHAR], ord("\n"))
    pieces = re.split(r"\n+", "\n".join("".join(map(chr, row)) for row in codes.tolist()))
    return [piece.strip() for piece in pieces if piece.strip()]


def inked_in(canvas, colour):
    return written_in(canvas, colour, FG)
