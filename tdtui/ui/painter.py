"""From the workers' results and the view state to a picture, and when to paint one."""

import asyncio
import time
from collections.abc import Callable

from tdtui.experiments.experiment import pane_mark
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.drawing.results_text import badge
from tdtui.ui.host import Host
from tdtui.ui.keymap import Keymap
from tdtui.ui.panels import bars, screenful
from tdtui.ui.panels.arrangement import SMALLEST, WIDE
from tdtui.ui.panels.page import page_height, point_at
from tdtui.ui.panels.screenful import Drawers, PanelInputs, Panels
from tdtui.ui.terminal.writer import TerminalWriter
from tdtui.ui.view_state import ViewState
from tdtui.ui.workers.evaluator import Evaluator
from tdtui.ui.workers.experiments import ExperimentRunner
from tdtui.ui.workers.trainer import Trainer

_LARGE_TABLE = 100_000
"""From so many values on, the panels are painted in a thread."""
_REST_PER_PAINTING = 11
"""While training runs, painting rests for so many times as long as it took."""
_FASTEST_FOLLOWABLE = 10
"""Up to so many steps a second, the eye can follow single updates."""


class Composer:
    """Decides what the picture holds: which panels, the bars around them, and what lies on top."""

    def __init__(
        self,
        view: ViewState,
        trainer: Trainer,
        evaluator: Evaluator,
        experiments: ExperimentRunner,
        keymap: Keymap,
    ) -> None:
        self._view = view
        self._trainer = trainer
        self._evaluator = evaluator
        self._experiments = experiments
        self._keymap = keymap

    @property
    def table_size(self) -> int:
        """How many values all the panes show."""
        return sum(frame.setup.world.offered.size for frame in self._view.frames(self._trainer))

    def panels(self, width: int, height: int) -> Panels:
        """Return the panels for a screen of this size, arranged but not yet painted."""
        view, trainer = self._view, self._trainer
        n_states = view.frame(trainer).setup.world.n_states
        cursor = view.cursor if view.cursor is not None and view.cursor < n_states else None
        if not trainer.on_its_way:  # Until then, the frames may be those of the world just left.
            view.cursor = cursor
        if width < SMALLEST[0] or height < SMALLEST[1]:
            return screenful.too_small(width, height)
        frames = view.frames(trainer)
        view.heatmap.follow(view.frame(trainer).step)
        inputs = PanelInputs(
            frames=frames,
            evaluations=[
                self._evaluator.evaluation_for(pane, frame) for pane, frame in enumerate(frames)
            ],
            heatmap=view.heatmap,
            followable=self._followable,
            cursor=cursor,
            explanation=view.explanation if width >= WIDE else None,
            near_optima=[
                self._evaluator.near_optimum_for(pane, frame) for pane, frame in enumerate(frames)
            ],
        )
        if view.bookmark is None:
            return self._panels_of_runs(width, height, inputs)
        rows = page_height(view.bookmark, width, height)
        panels = self._panels_of_runs(width, height - rows, inputs)
        return screenful.below_a_page(panels, view.bookmark, rows, inspecting=cursor is not None)

    def _panels_of_runs(self, width: int, height: int, inputs: PanelInputs) -> Panels:
        view, trainer = self._view, self._trainer
        favoured = view.bookmark.page.look.point if view.bookmark else ""
        if not self._side_by_side:
            return screenful.one_pane(width, height, inputs, trainer.frame, favoured)
        focus = view.focused_pane(trainer)
        return screenful.side_by_side(
            width,
            height,
            inputs,
            experiments=self._experiments,
            favoured=favoured,
            focus=focus,
            all_selected=view.all_panes,
            reference=focus if view.differences and len(inputs.frames) > 1 else None,
            yoked=trainer.yoked,
        )

    def picture(self, panels: Panels) -> Canvas:
        """Return painted panels with fresh bars, and with any message on top."""
        panels.paint(self._bars(panels))
        picture = panels.canvas.copy()
        for box in panels.pointed_at:
            point_at(picture.part(*box))
        if panels.boxes:
            self._draw_message(picture, top=panels.boxes["rules"].y)
        return picture

    def _bars(self, panels: Panels) -> Drawers:
        view, trainer = self._view, self._trainer
        settings = view.panes_by_setting(trainer)
        if view.selected_setting not in settings:
            view.selected_setting = next(iter(settings))  # It was another method's.
        return {
            "status": lambda canvas: bars.draw_status(canvas, trainer, panels.legend),
            "rules": lambda canvas: bars.draw_rules(
                canvas, trainer, self._hint, view.steering, view.awaited_page
            ),
            "settings": lambda canvas: bars.draw_settings(
                canvas, trainer, settings, view.selected_setting, self._scope
            ),
            "footer": lambda canvas: bars.draw_footer(canvas, trainer, self._keymap.keys),
        }

    def _draw_message(self, picture: Canvas, top: int) -> None:
        view = self._view
        rows = len(bars.message_lines(view.message, picture.width))
        if not rows:
            return
        would_hide_titles = self._side_by_side and rows > 1
        y = picture.height - 2 - rows if would_hide_titles else top
        area = picture.part(0, y, picture.width, rows)
        bars.draw_message(area, view.message, view.message_is_trouble)

    @property
    def _side_by_side(self) -> bool:
        return self._view.side_by_side(self._trainer, self._experiments.design)

    @property
    def _followable(self) -> bool:
        if self._trainer.paused:
            return not self._trainer.running
        return self._trainer.pace.speed <= _FASTEST_FOLLOWABLE

    @property
    def _scope(self) -> list[Span]:
        """The badge that says which panes a change of a setting reaches."""
        if len(self._trainer.setups) == 1:
            return []
        if self._view.all_panes:
            return [Span(" all ", palette.INK, palette.MUTED, bold=True, action="digit(1)")]
        return [badge(pane_mark(self._trainer.focus), "digit(0)")]

    @property
    def _hint(self) -> str | None:
        view, trainer = self._view, self._trainer
        if trainer.missing:
            return trainer.missing
        if trainer.yoked:
            return "Yoked: all learn from pane 1's steps."
        if view.is_in_a_scene:  # A hint could give away an answer.
            return None
        pane = view.focused_pane(trainer)
        hint = self._evaluator.hint_for(pane, view.frame(trainer))
        if hint and len(view.frames(trainer)) > 1:
            return f"{pane + 1}: {hint}"
        return hint


class Painter:
    """Decides when to paint: at once for a key, and otherwise as the line and the CPU allow."""

    def __init__(
        self,
        composer: Composer,
        trainer: Trainer,
        writer: TerminalWriter,
        host: Host,
        before_painting: Callable[[], None],
    ) -> None:
        self.picture = Canvas(0, 0)
        """The main screen as it was last painted, without any dialog."""
        self._composer = composer
        self._trainer = trainer
        self._writer = writer
        self._host = host
        self._before_painting = before_painting
        self._panels = Panels(Canvas(0, 0))
        self._due = False
        self._painting_in_thread = False
        self._answering = False
        """Whether the next painting shows the effect of a key."""
        self._rested_at = 0.0
        self._timer: asyncio.Handle | None = None

    def answer(self) -> None:
        """Answer a key at once with fresh bars, and let the next painting skip its wait."""
        self._answering = True
        self._show(answer=True)

    def paint(self) -> None:
        """Paint every panel. A large table is painted in a thread, so that keys need not wait."""
        if self._painting_in_thread:
            self._due = True
            return
        answer = self._answering
        self._due = self._answering = False
        self._before_painting()
        panels = self._composer.panels(*self._host.terminal_size)
        resized = self.picture.cells.shape != panels.canvas.cells.shape
        if self._composer.table_size < _LARGE_TABLE or resized:
            self._take_up(panels.painted(), answer)
        else:
            self._painting_in_thread = True
            self._show(answer)  # The count of steps need not wait either.
            self._host.start_task(self._paint_in_thread(panels, answer))

    def paint_soon(self) -> None:
        """Paint once the trainer has started its next stretch, so that the two overlap."""
        self._due = True
        self._set_timer(asyncio.get_running_loop().call_soon(self.paint_if_due))

    def paint_if_due(self) -> None:
        """While training runs, a frame waits until the line and the processor have room for it."""
        if not self._due or self._painting_in_thread:
            return
        hurried = self._answering or not self._trainer.running
        rest = self._rested_at - time.monotonic()
        if hurried or (self._writer.free and rest <= 0):
            self._due = False
            self._host.call_in_turn(self.paint)
        elif self._writer.free:
            self._set_timer(asyncio.get_running_loop().call_later(rest, self.paint_if_due))

    def _set_timer(self, timer: asyncio.Handle) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = timer

    async def _paint_in_thread(self, panels: Panels, answer: bool) -> None:
        await asyncio.to_thread(panels.painted)
        self._painting_in_thread = False
        self._take_up(panels, answer)
        self.paint_if_due()

    def _take_up(self, panels: Panels, answer: bool) -> None:
        began = time.thread_time()
        self._panels = panels
        self._show(answer)
        cost = panels.seconds + time.thread_time() - began
        self._rested_at = time.monotonic() + _REST_PER_PAINTING * cost

    def _show(self, answer: bool) -> None:
        self.picture = self._composer.picture(self._panels)
        if self.picture.width:
            self._host.present(answer)
