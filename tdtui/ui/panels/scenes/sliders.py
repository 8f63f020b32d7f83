"""Any other environment: each number of its observation, and where that stands in its range."""

import numpy as np

from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.drawing.plane import reading
from tdtui.ui.presentation import observation_axes


def draw_sliders(inside: Canvas, frame: Frame) -> None:
    sliders = _sliders(frame)
    rows = 2 if inside.height >= 2 * len(sliders) else 1
    scene = inside.centred(min(inside.width, 40), rows * len(sliders))
    for i, (name, text, share) in enumerate(sliders):
        scene.write(0, rows * i, Span(name, palette.MUTED))
        scene.write_right(rows * i, Span(f" {text}", palette.BRIGHT, bold=True))
        if rows == 2:
            scene.write(0, 2 * i + 1, Span("─" * scene.width, palette.BORDER))
            x = min(max(int(share * scene.width), 0), scene.width - 1)
            scene.write(x, 2 * i + 1, Span("@", palette.INK, palette.AGENT, True))


def _sliders(frame: Frame) -> list[tuple[str, str, float]]:
    """Return each number's name, its value, and how far along its range that lies."""
    world = frame.setup.world
    if world.raw_size and world.has_bins:
        numbers = zip(world.numbering.axes, frame.shown_observation.tolist(), strict=True)
        return [(axis.name, reading(axis, number), (number + 1) / 2) for axis, number in numbers]
    axes = observation_axes(frame)
    places = np.unravel_index(frame.shown_state, [axis.size for axis in axes]) if axes else ()
    return [
        (axis.name, axis.label(int(place)), float(place + 0.5) / axis.size)
        for axis, place in zip(axes, places, strict=True)
    ]
