"""What the scenes of the classic control tasks share: their numbers, and the last push."""

from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span, width_of
from tdtui.ui.drawing.plane import reading, unscaled
from tdtui.ui.presentation import steps_of


def numbers_of(frame: Frame) -> list[float]:
    """Return the observation, in the environment's own units."""
    return list(map(float, unscaled(frame.setup.world.numbering.axes, frame.shown_observation)))


def push_of(frame: Frame) -> int:
    """Return −1 if the last action pushed to the left, 1 if to the right, and else 0."""
    steps = steps_of(frame)
    name = frame.setup.world.layout.actions[steps[-1]["action"]].name if len(steps) else ""
    return {"left": -1, "right": 1}.get(name, 0)


def has_ended(frame: Frame) -> bool:
    steps = steps_of(frame)
    return len(steps) > 0 and bool(steps[-1]["terminated"])


def push_arrow(push: int) -> Span:
    return Span("←" if push < 0 else "→", palette.WARNING, bold=True)


def above_readings(canvas: Canvas, frame: Frame, numbers: tuple[int, ...]) -> Canvas:
    """Write two of the numbers in the last row, or in two if need be. Return the room above."""
    canvas = canvas.centred(canvas.width, min(canvas.height, canvas.width // 2 + 2))
    axes, observation = frame.setup.world.numbering.axes, frame.shown_observation
    # A sign may come and go, and the words should keep still.
    readings = [
        [
            Span(f"{axes[n].name} ", palette.MUTED),
            Span(reading(axes[n], observation[n]).rjust(len(reading(axes[n], -1.0)))),
        ]
        for n in numbers
    ]
    first, second = readings
    if width_of(first + second) + 2 <= canvas.width:
        canvas.write_centred(canvas.height - 1, *first, Span("  "), *second)
        return canvas.part(0, 0, canvas.width, canvas.height - 1)
    rows = canvas.part(0, max(0, canvas.height - 2), canvas.width, 2)
    rows = rows.centred(max(map(width_of, readings)), 2)
    for y, (name, number) in enumerate(readings):
        rows.write(0, y, name)
        rows.write_right(y, number)
    return canvas.part(0, 0, canvas.width, canvas.height - 2)
