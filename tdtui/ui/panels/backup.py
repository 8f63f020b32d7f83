"""The backup diagram of the latest update."""

from tdtui.engine.setup import Setup
from tdtui.explain.diagram import backup_diagram
from tdtui.explain.words import Section, wrapped
from tdtui.explain.worked_update import WorkedUpdate
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing.canvas import Canvas
from tdtui.ui.drawing.sections import MARGINS, draw_section
from tdtui.ui.panels.update import steps_listed

_IDEAL_WIDTH = 58
_ONE_STEP_ROWS = 12


def backup_size(setup: Setup) -> tuple[int, int]:
    """Return the ideal width and height, with the heading."""
    if steps := steps_listed(setup):
        return _IDEAL_WIDTH, 3 * steps + (
            6 if setup.method.off_policy and not setup.predicts else 3
        )
    return _IDEAL_WIDTH, _ONE_STEP_ROWS


def draw_backup(canvas: Canvas, frame: Frame) -> None:
    width, height = canvas.width - MARGINS, canvas.height - 1
    if frame.update is None:
        words = "After a step, this shows which values the update read and which it wrote."
        section = Section("Backup diagram", wrapped(words, width, "aside"))
    else:
        section = backup_diagram(WorkedUpdate(frame.update, frame.setup.world), width, height)
    draw_section(canvas, section, action="explain")
