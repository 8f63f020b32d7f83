"""Acrobot: its two links, and the line that the tip has to reach."""

import cmath

from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.drawing.sketch import Sketch
from tdtui.ui.panels.scenes.physics import above_readings, numbers_of, push_arrow, push_of
from tdtui.ui.presentation import plane_axes
from tdtui.worlds.classic.acrobot import GOAL_HEIGHT, physics_of


def draw_acrobot(canvas: Canvas, frame: Frame) -> None:
    sketch = Sketch(above_readings(canvas, frame, plane_axes(frame.setup.world) or (0, 1)))
    numbers = tuple(numbers_of(frame))
    first, second, _, _ = physics_of(numbers) if len(numbers) == 6 else numbers
    # The tip never gets much above the line, so the top of its circle needs no room.
    link = max(1.0, min((sketch.width - 4) / 4, (sketch.height - 3) / 3.7))
    pivot = complex(sketch.width // 4 * 2 + 0.5, sketch.height / 2 + 0.15 * link)
    joint = pivot - 1j * link * cmath.exp(1j * first)
    tip = joint - 1j * link * cmath.exp(1j * (first + second))

    goal = 1j * (pivot.imag + GOAL_HEIGHT * link)
    sketch.ink(sketch.lines(goal, goal + sketch.width), palette.FLAG)
    sketch.label(goal, Span("goal ", palette.FLAG))
    thickness = max(2, link / 7)
    sketch.ink(sketch.bar(pivot, joint, thickness), palette.TEXT)
    sketch.ink(sketch.bar(joint, tip, thickness) | sketch.disc(tip, thickness), palette.AGENT)
    sketch.label(pivot, Span("○", palette.BRIGHT, bold=True))
    sketch.label(joint, Span("●", palette.WARNING))
    if push := push_of(frame):
        sketch.label(joint + push * (4 + thickness), push_arrow(push))
