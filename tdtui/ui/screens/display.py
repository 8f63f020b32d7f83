"""The main screen as a picture: it turns the trainer's frames into panels, and shows messages."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.timer import Timer

from tdtui.experiments.experiment import pane_mark
from tdtui.storage.shelf import kept_runs
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.arrangement import SMALLEST, Box, arrange
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.drawing.charts import badge
from tdtui.ui.drawing.race_arrangement import arrange_race
from tdtui.ui.panels import bars
from tdtui.ui.panels.inspector import draw_inspector, draw_race_inspector
from tdtui.ui.panels.notes import draw_notes, note_lines
from tdtui.ui.panels.panes import Panes
from tdtui.ui.panels.returns import draw_returns
from tdtui.ui.panels.seeds import draw_seeds
from tdtui.ui.panels.traces import draw_traces
from tdtui.ui.panels.update import draw_update
from tdtui.ui.panels.world import draw_world
from tdtui.ui.screens.results import ResultsPage
from tdtui.ui.screens.subject import Subject
from tdtui.ui.screens.working import Working
from tdtui.ui.start import Start
from tdtui.ui.terminal.line import Line

if TYPE_CHECKING:
    pass

Painters = dict[str, Callable[[Canvas], None]]

_MESSAGE_SECONDS = 5
_ROWS_BESIDE_NOTES = 32
_REST_PER_PAINTING = 11
_SECONDS_TO_CHANGE_ONES_MIND = 20


class Display(Subject):
    def __init__(self, start: Start, line: Line, present: Callable[[bool], None]) -> None:
        """`present` sends the picture on, and is told whether it answers a key."""
        super().__init__(start, self.show_frames, self.paint_soon, self.say)
        self._line, self._present = line, present
        warnings = (setup.warning for setup in self.trainer.setups)
        self.message, self._trouble = next(filter(None, warnings), start.study.missing), True
        self._message_timer: Timer | None = None
        self._start = start
        self.picture = self._panels = Canvas(0, 0)
        self._boxes: dict[str, Box] = {}
        self._panes: Panes | None = None
        self._paint_due, self._answering = False, False
        self._rested_at, self._paint_timer = 0.0, asyncio.get_running_loop().call_soon(int)

    def on_mount(self) -> None:
        if self._start.file is None and self.notes is None:
            self._mention_the_last_run(self._start.plain)
        self.paint()
        # The first frame goes out before the trainer's thread imports numba.
        self.call_after_refresh(self.run_worker, self._work)

    async def on_click(self, click: events.Click) -> None:
        if action := self.picture.action_at(click.screen_x, click.screen_y):
            await self.run_action(action)

    def action_dismiss_message(self) -> None:
        self.say("")

    def say(self, message: str, trouble: bool = False) -> None:
        """Answer a key at once: repaint the bars, with this message or with none."""
        self.message, self._trouble, self.notes_on_top = message, trouble, False
        if self._message_timer:
            self._message_timer.stop()
        # A paused screen never changes by itself; there the next key clears the message.
        if message and not trouble and not self.trainer.paused:
            self._message_timer = self.set_timer(_MESSAGE_SECONDS, partial(self.say, ""))
        self._answering, self.keeper.spare_until = True, 0.0
        self._show(self._bars(), answer=True)

    def show_frames(self) -> None:
        self.playback = []
        self.judge.consider(self.trainer.frames, urgent=not self.trainer.running)
        if isinstance(self.app.screen, Working):
            self.app.screen.show(self.trainer.frame)
        self.paint_soon()

    def paint(self) -> None:
        began, (width, height) = time.thread_time(), self.app.size
        answer, self._paint_due, self._answering = self._answering, False, False
        page = self.app.screen if isinstance(self.app.screen, ResultsPage) else None
        self.seeds.consider(
            self.trainer.setups if (self.racing or page) and not self.trainer.missing else ()
        )
        if page:
            page.show()
        if self.cursor is not None and self.cursor >= self.frame.setup.world.table.n_states:
            self.cursor = None
        self._panels, self._boxes = Canvas(width, height), {}
        if width < SMALLEST[0] or height < SMALLEST[1]:
            for y, line in enumerate(["tdtui needs", "{}×{}".format(*SMALLEST)], height // 2 - 1):
                self._panels.write_centred(y, Span(line, palette.WARNING))
            self.picture = self._panels
            self._present(answer)
            return
        painters = self._arrange_race() if self.racing else self._arrange_one()
        self._show(painters | self._bars(), answer)
        self._rested_at = time.monotonic() + _REST_PER_PAINTING * (time.thread_time() - began)

    def paint_soon(self) -> None:
        """Paint once the trainer has started its next stretch, so that the two overlap."""
        self._paint_due = True
        self._paint_timer.cancel()
        self._paint_timer = asyncio.get_running_loop().call_soon(self.paint_if_due)

    def paint_if_due(self) -> None:
        """While training runs, a frame waits until the line and the processor have room for it."""
        if not self._paint_due:
            return
        hurried, rest = (
            self._answering or not self.trainer.running,
            self._rested_at - time.monotonic(),
        )
        if hurried or (self._line.free and rest <= 0):
            self._paint_due = False
            self.call_later(self.paint)
        elif self._line.free:
            self._paint_timer.cancel()
            self._paint_timer = asyncio.get_running_loop().call_later(rest, self.paint_if_due)

    def _arrange_one(self) -> Painters:
        frame, verdict, cursor = self.frame, self._verdicts[0], self.cursor
        self._boxes = arrange(frame.setup.world.layout, *self.app.size, cursor is not None)
        self._panes = None
        return {
            "world": lambda c: draw_world(c, frame),
            "heatmap": lambda c: self.heatmap.draw(c, frame, verdict, self._slow, cursor),
            "traces": lambda c: draw_traces(c, frame),
            "update": lambda c: draw_update(c, self.trainer.frame),
            "inspector": lambda c: draw_inspector(c, frame, verdict, cursor or 0),
            "returns": lambda c: draw_returns(c, frame, verdict),
        }

    def _arrange_race(self) -> Painters:
        frames, verdicts, (width, height) = self.frames, self._verdicts, self.app.size
        notes, cursor, focus = self.notes, self.cursor, self.focused_pane
        rows = len(note_lines(notes, width)) + 2 if notes else 0
        rows *= height - rows >= _ROWS_BESIDE_NOTES
        self._boxes = arrange_race(frames[0].setup.world.layout, len(frames), width, height, rows)
        reference = focus if self.differences and len(frames) > 1 else None
        size = self._boxes["pane 0"][2:]
        panes = self._panes = Panes(self.heatmap, frames, verdicts, size, self._slow, reference)
        painters: Painters = {
            f"pane {pane}": partial(
                panes.draw, pane=pane, selected=pane == focus and not self.all_panes, cursor=cursor
            )
            for pane in range(len(frames))
        }
        if notes:
            painters["notes"] = lambda c: draw_notes(c, notes, passing=False)
        if cursor is None:
            return painters | {"seeds": lambda c: draw_seeds(c, self.seeds, self.trainer.shared)}
        return painters | {"seeds": lambda c: draw_race_inspector(c, frames, verdicts, cursor)}

    def _bars(self) -> Painters:
        trainer, owners = self.trainer, self.owners
        if self.selected not in owners:
            self.selected = next(iter(owners))
        everywhere = Span(" all ", palette.INK, palette.MUTED, True, "digit(1)")
        scope = everywhere if self.all_panes else badge(pane_mark(trainer.focus), "digit(0)")
        scopes = [scope] * (len(trainer.setups) > 1)
        return {
            "status": lambda c: bars.draw_status(
                c, trainer, self._panes.key if self._panes else None
            ),
            "rules": lambda c: bars.draw_rules(c, trainer, self._hint, self.steering),
            "settings": lambda c: bars.draw_settings(c, trainer, owners, self.selected, scopes),
            "footer": lambda c: bars.draw_footer(c, trainer, len(trainer.setups) > 1),
        }

    def _show(self, painters: Painters, answer: bool) -> None:
        if not self._boxes:
            return
        for name, painter in painters.items():
            if name in self._boxes:
                part = self._panels.part(*self._boxes[name])
                part.clear()
                painter(part)
        whole, top = self._panels.copy(), len(bars.message_lines(self.message, self._panels.width))
        y = (
            whole.height - 2 - top if self.racing and top > 1 else 1
        )  # Keep the panes' titles clear.
        bars.draw_message(whole.part(0, y, whole.width, top), self.message, self._trouble)
        if self.notes and self.notes_on_top and "notes" not in self._boxes:
            rows = min(len(note_lines(self.notes, whole.width)) + 2, whole.height - 2 - top)
            draw_notes(whole.part(0, 1 + top, whole.width, rows), self.notes, passing=True)
        self.picture = whole
        self._present(answer)

    def _mention_the_last_run(self, plain: bool) -> None:
        earlier = kept_runs(1)
        if earlier and not earlier[0].in_use and not self.message:
            self.say(f"Your last run ({earlier[0].age}) is kept: press o, or use 'tdtui --resume'.")
            self.keeper.spare_until = plain * (time.monotonic() + _SECONDS_TO_CHANGE_ONES_MIND)

    async def _work(self) -> None:
        await self.trainer.prepare()
        await asyncio.gather(self.trainer.work(), self._work_on_the_side())

    async def _work_on_the_side(self) -> None:
        await self.trainer.settled()  # Learning starts before SciPy is imported.
        keeping = self.keeper.work(partial(self.say, trouble=True), lambda: self._line.flow.silent)
        await asyncio.gather(self.judge.work(), self.seeds.work(), keeping)
