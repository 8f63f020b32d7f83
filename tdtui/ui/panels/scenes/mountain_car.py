"""MountainCar: the car on its hill, the flag, and the push."""

import numpy as np
from numpy.typing import ArrayLike

from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import BG, Canvas
from tdtui.ui.drawing.sketch import Sketch
from tdtui.ui.panels.scenes.physics import above_readings, numbers_of, push_arrow, push_of
from tdtui.worlds.classic.mountain_car import FLAG, LEFT_END, RIGHT_END

_MARGIN = 0.2
"""The hill goes on a little past both ends, so that the car is whole there."""


def draw_mountain_car(canvas: Canvas, frame: Frame) -> None:
    room = above_readings(canvas, frame, (0, 1))
    sketch = Sketch(room.centred(room.width, min(room.height, room.width // 3 + 1)))
    size = max(6.0, sketch.width / 13)
    first, last = LEFT_END - _MARGIN, RIGHT_END + _MARGIN
    rise = max(1.0, min(sketch.height - 2 * size - 4, 0.36 * sketch.width))

    def on_the_hill(position: ArrayLike) -> np.ndarray:
        x = (np.asarray(position) - first) / (last - first) * (sketch.width - 1)
        return np.asarray(x + 1j * (4 + rise * (1 + np.sin(3 * np.asarray(position))) / 2))

    hill = on_the_hill(np.linspace(first, last, sketch.width))
    sketch.canvas.cells[sketch.cells_below(hill.imag + 1), BG] = palette.FLOOR[1]
    sketch.ink(sketch.path(hill), palette.MUTED)
    _draw_flag(sketch, complex(on_the_hill(FLAG)), size)

    position = numbers_of(frame)[0]
    place = complex(on_the_hill(position))
    slope = complex(on_the_hill(position + 0.01)) - place
    _draw_car(sketch, place, size * slope / abs(slope))
    if push := push_of(frame):
        sketch.label(place + size * slope / abs(slope) * (1.6 * push + 0.9j), push_arrow(push))


def _draw_flag(sketch: Sketch, foot: complex, size: float) -> None:
    foot = complex(2 * round(foot.real / 2), foot.imag + 2)
    top = foot + 1.7j * size
    edge = np.linspace(top, top - 0.9j * size, 12)
    cloth = sketch.lines(edge, np.full(12, top + size * (1 - 0.45j)))
    sketch.ink(sketch.lines(foot, top) | cloth, palette.FLAG)


def _draw_car(sketch: Sketch, place: complex, ahead: complex) -> None:
    """`ahead` goes along the road, and is half as long as the car."""
    size = abs(ahead)
    body = sketch.bar(place + ahead * (-1 + 0.7j), place + ahead * (1 + 0.7j), 0.4 * size)
    cabin = sketch.bar(place + ahead * (-0.55 + 1.05j), place + ahead * (0.3 + 1.05j), 0.36 * size)
    back, front = (sketch.disc(place + ahead * (x + 0.3j), 0.24 * size) for x in (-0.55, 0.55))
    sketch.ink(body | cabin | back | front, palette.AGENT)
