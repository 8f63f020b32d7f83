"""CartPole: the pole on its cart, on a track with two ends."""

import cmath

from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.drawing.sketch import Sketch
from tdtui.ui.panels.scenes.physics import (
    above_readings,
    has_ended,
    numbers_of,
    push_arrow,
    push_of,
)
from tdtui.worlds.classic.cart_pole import STEEPEST, TRACK_END


def draw_cart_pole(canvas: Canvas, frame: Frame) -> None:
    room = above_readings(canvas, frame, (2, 3))
    scene = room.centred(room.width, min(room.height, room.width * 2 // 5 + 1))
    position, _, angle, _ = numbers_of(frame)
    half = 2 if scene.width < 40 else 3  # The columns of the cart to each side of its middle.

    travel = scene.width - 3 - 2 * half
    share = min(max((position / TRACK_END + 1) / 2, 0), 1)
    column, track = 1 + half + round(share * travel), scene.height - 1

    scene.write(0, track, Span(f"├{'─' * (scene.width - 2)}┤", palette.FAINT))
    for wheel in (column - half + 1, column + half - 1):
        scene.write(wheel, track, Span("●", palette.TEXT))
    cart = "@".center(2 * half + 1)
    scene.write(column - half, track - 1, Span(cart, palette.INK, palette.AGENT, True))
    if push := push_of(frame):
        scene.write(column + push * (half + 2), track - 1, push_arrow(push))

    sketch = Sketch(scene.part(0, 0, scene.width, track - 1))
    hinge, length = complex(2 * column + 0.5, 0), max(2, sketch.height - 2)

    def along(lean: float, share: float = 1.0) -> complex:
        return hinge + 1j * share * length * cmath.exp(-1j * lean)

    for limit in (-STEEPEST, STEEPEST):
        dashes = [along(limit, tenths / 10) for tenths in range(4, 11)]
        sketch.ink(sketch.lines(dashes, dashes), palette.FAINT)
    colour = palette.ON_HAZARD if has_ended(frame) else palette.BRIGHT
    sketch.ink(sketch.bar(hinge, along(angle), 2), colour)
