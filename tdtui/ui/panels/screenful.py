"""Which panels a screen has, and what paints each."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from tdtui.course.lesson import Bookmark
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.panels.arrangement import SMALLEST, Box, SideBySide, arrange, arrange_side_by_side
from tdtui.ui.panels.backup import draw_backup
from tdtui.ui.panels.explanation_beside import ExplanationBeside
from tdtui.ui.panels.heatmap import Heatmap
from tdtui.ui.panels.inspector import draw_inspector, draw_inspector_of_panes
from tdtui.ui.panels.page import (
    boxes_pointed_at,
    draw_page,
    draw_seeds_withheld,
    with_room_for_a_page,
)
from tdtui.ui.panels.panes import Panes
from tdtui.ui.panels.returns import draw_returns
from tdtui.ui.panels.seeds import draw_seeds
from tdtui.ui.panels.traces import draw_traces
from tdtui.ui.panels.update import draw_update, draw_updates
from tdtui.ui.panels.world import draw_world
from tdtui.ui.workers.experiments import ExperimentRunner

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation
    from tdtui.exact.mountain_car import NearOptimum

Drawers = dict[str, Callable[[Canvas], None]]


class PanelInputs(NamedTuple):
    """The runs, and how they are being looked at."""

    frames: Sequence[Frame]
    evaluations: Sequence["Evaluation | None"]
    heatmap: Heatmap
    followable: bool
    cursor: int | None
    explanation: ExplanationBeside | None
    near_optima: Sequence["NearOptimum | None"]


@dataclass
class Panels:
    """A canvas, with each panel's place on it and the function that draws it."""

    canvas: Canvas
    boxes: dict[str, Box] = field(default_factory=dict)
    drawers: Drawers = field(default_factory=dict)
    legend: Callable[[int], list[Span]] | None = None
    """With several panes, what their colours stand for, in so many columns."""
    pointed_at: list[Box] = field(default_factory=list)
    seconds: float = 0.0
    """The processor's time that painting them took."""

    def painted(self) -> "Panels":
        began = time.thread_time()
        self.paint(self.drawers)
        self.seconds = time.thread_time() - began
        return self

    def paint(self, drawers: Drawers) -> None:
        for name, draw in drawers.items():
            if name in self.boxes:
                part = self.canvas.part(*self.boxes[name])
                part.clear()
                draw(part)


def too_small(width: int, height: int) -> Panels:
    canvas = Canvas(width, height)
    for y, line in enumerate(["tdtui needs", "{}×{}".format(*SMALLEST)], height // 2 - 1):
        canvas.write_centred(y, Span(line, palette.WARNING))
    return Panels(canvas)


def below_a_page(panels: Panels, bookmark: Bookmark, rows: int, inspecting: bool) -> Panels:
    """Make a screen higher by so many rows, and give those to a lesson's page."""
    width, height = panels.canvas.width, panels.canvas.height + rows
    boxes = with_room_for_a_page(panels.boxes, width, rows)
    drawers = {**panels.drawers, "page": lambda canvas: draw_page(canvas, bookmark)}
    if not (bookmark.page.look.shows_seeds or inspecting):
        drawers["seeds"] = draw_seeds_withheld
    pointed_at = boxes_pointed_at(bookmark, boxes, inspecting)
    return Panels(Canvas(width, height), boxes, drawers, panels.legend, pointed_at)


def one_pane(
    width: int, height: int, inputs: PanelInputs, learning: Frame, favoured: str = ""
) -> Panels:
    """While the greedy policy plays, the update stays that of the frame that is `learning`."""
    (frame,), (evaluation,), heatmap, followable, cursor, explanation, (near,) = inputs
    boxes = arrange(frame, width, height, cursor is not None, explanation is not None, favoured)
    drawers: Drawers = {
        "world": lambda canvas: draw_world(canvas, frame),
        "heatmap": lambda canvas: heatmap.draw(
            canvas, frame, evaluation, followable, cursor, "world" in boxes, near
        ),
        "policy": lambda canvas: heatmap.draw_image(
            canvas, frame, near, followable, cursor, heatmap.view_beside(frame)
        ),
        "traces": lambda canvas: draw_traces(canvas, frame),
        "update": lambda canvas: draw_update(canvas, learning),
        "backup": lambda canvas: draw_backup(canvas, learning),
        "inspector": lambda canvas: draw_inspector(canvas, frame, evaluation, cursor or 0, near),
        "returns": lambda canvas: draw_returns(canvas, frame, evaluation, near),
    }
    if explanation:
        drawers["explanation"] = lambda canvas: explanation.draw(canvas, [learning])
    return Panels(Canvas(width, height), boxes, drawers)


def side_by_side(
    width: int,
    height: int,
    inputs: PanelInputs,
    *,
    experiments: ExperimentRunner,
    favoured: str,
    focus: int,
    all_selected: bool,
    reference: int | None,
    yoked: bool,
) -> Panels:
    """Return the panes above the many seeds. With a `reference`, they show differences from it."""
    frames, evaluations, heatmap, followable, cursor, explanation, near_optima = inputs
    shown = SideBySide(yoked, cursor is not None, explanation is not None, favoured)
    boxes = arrange_side_by_side(frames, width, height, shown)
    size = boxes["pane 0"][2:]
    # The work is put off until they are painted, which may be in a thread.
    panes = cache(
        lambda: Panes(
            heatmap, frames, evaluations, size, followable, reference, cursor, near_optima
        )
    )

    def draw_pane(pane: int, canvas: Canvas) -> None:
        panes().draw(canvas, pane, pane == focus and not all_selected)

    drawers: Drawers = {f"pane {pane}": partial(draw_pane, pane) for pane in range(len(frames))}
    drawers["updates"] = lambda canvas: draw_updates(canvas, frames, yoked)
    if explanation:
        explained = frames if yoked else [frames[focus]]
        drawers["explanation"] = lambda canvas: explanation.draw(canvas, explained)
    if cursor is None:
        drawers["seeds"] = lambda canvas: draw_seeds(canvas, experiments, yoked)
    else:
        drawers["seeds"] = lambda canvas: draw_inspector_of_panes(
            canvas, frames, evaluations, cursor, near_optima
        )
    return Panels(Canvas(width, height), boxes, drawers, cache(lambda room: panes().legend(room)))
