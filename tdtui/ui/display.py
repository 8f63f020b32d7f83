"""The main screen as a picture: it turns the trainer's frames into panels, and shows messages."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.screen import Screen
from textual.timer import Timer

from tdtui.training.frames import Frame
from tdtui.training.setup import Setup
from tdtui.ui import palette
from tdtui.ui.arrangement import SMALLEST, Box, arrange
from tdtui.ui.canvas import Canvas, Span
from tdtui.ui.judge import Judge
from tdtui.ui.panels import bars
from tdtui.ui.panels.heatmap import Heatmap
from tdtui.ui.panels.inspector import draw_inspector
from tdtui.ui.panels.returns import draw_returns
from tdtui.ui.panels.traces import draw_traces
from tdtui.ui.panels.update import draw_update
from tdtui.ui.panels.world import draw_world
from tdtui.ui.picture import Picture
from tdtui.ui.trainer import Trainer
from tdtui.ui.working import Working

if TYPE_CHECKING:
    from tdtui.training.verdict import Verdict

_BARS = ("status", "rules", "settings", "footer")
_FASTEST_FOLLOWABLE = 10
_MESSAGE_SECONDS = 5


class Display(Screen[None]):
    DEFAULT_CSS = "Display { layers: base above; overflow: hidden; } #message { layer: above; }"

    def __init__(self, setup: Setup, paused: bool, speed: float | None) -> None:
        super().__init__()
        self.trainer = Trainer(setup, paused, speed, self._on_frame, self.say)
        self.judge = Judge(self._paint_soon)
        self.heatmap = Heatmap()
        self.selected = setup.in_use[0]
        """The setting that the keys change."""
        self.cursor: int | None = None
        """The state that is being inspected."""
        self.steering = False
        self.playback: Frame | None = None
        """Shown in place of the run while the greedy policy plays."""
        self.message, self._trouble = setup.warning or "", True
        self._message_timer: Timer | None = None
        self._painters: dict[str, Callable[[Canvas], None]] = {
            "status": lambda c: bars.draw_status(c, self.trainer),
            "rules": lambda c: bars.draw_rules(
                c, self.trainer, self.judge.hint_for(self.frame), self.steering
            ),
            "world": lambda c: draw_world(c, self.frame),
            "heatmap": lambda c: self.heatmap.draw(
                c, self.frame, self._verdict, self._slow, self.cursor
            ),
            "traces": lambda c: draw_traces(c, self.frame),
            "update": lambda c: draw_update(c, self.trainer.frame),
            "inspector": lambda c: draw_inspector(c, self.frame, self._verdict, self.cursor or 0),
            "returns": lambda c: draw_returns(c, self.frame, self._verdict),
            "settings": lambda c: bars.draw_settings(c, self.trainer, self.selected),
            "footer": lambda c: bars.draw_footer(c, self.trainer),
        }
        self._pictures = {name: Picture(name) for name in [*self._painters, "message"]}
        self._paint_due = False

    @property
    def frame(self) -> Frame:
        return self.playback or self.trainer.frame

    def compose(self) -> ComposeResult:
        self.paint()
        yield from self._pictures.values()

    def on_mount(self) -> None:
        # The first frame goes out before the trainer's thread imports numba.
        self.call_after_refresh(self.run_worker, self._work)

    def on_resize(self) -> None:
        self.paint()

    def action_dismiss_message(self) -> None:
        self.say("")

    def say(self, message: str, trouble: bool = False) -> None:
        """Answer a key at once: repaint the bars, with this message or with none."""
        self.message, self._trouble = message, trouble
        if self._message_timer:
            self._message_timer.stop()
        # A paused screen never changes by itself; there the next key clears the message.
        if message and not trouble and not self.trainer.paused:
            self._message_timer = self.set_timer(_MESSAGE_SECONDS, partial(self.say, ""))
        self.paint(_BARS)

    def paint(self, only: tuple[str, ...] | None = None) -> None:
        self._paint_due &= only is not None
        width, height = self.app.size
        if self.selected not in self.trainer.setup.in_use:
            self.selected = self.trainer.setup.in_use[0]
        if self.cursor is not None and self.cursor >= self.frame.setup.world.table.n_states:
            self.cursor = None
        if width < SMALLEST[0] or height < SMALLEST[1]:
            notice = Canvas(width, height)
            for y, line in enumerate(["tdtui needs", "{}×{}".format(*SMALLEST)], height // 2 - 1):
                notice.write_centred(y, Span(line, palette.WARNING))
            self._pictures["message"].show(notice)
            return
        boxes = arrange(self.frame.setup.world.layout, width, height, self.cursor is not None)
        for name, painter in self._painters.items():
            if only is None or name in only:
                self._show(name, boxes.get(name), painter)
        box = Box(0, 1, width, len(bars.message_lines(self.message, width)))
        self._show("message", box, lambda c: bars.draw_message(c, self.message, self._trouble))

    async def _work(self) -> None:
        await self.trainer.prepare()
        await asyncio.gather(self.trainer.work(), self._judge())

    async def _judge(self) -> None:
        await self.trainer.settled()  # Learning starts before SciPy is imported.
        await self.judge.work()

    @property
    def _slow(self) -> bool:
        trainer = self.trainer
        return (
            trainer.pace.speed <= _FASTEST_FOLLOWABLE if not trainer.paused else not trainer.running
        )

    @property
    def _verdict(self) -> "Verdict | None":
        return self.judge.verdict_for(self.frame.setup)

    def _on_frame(self) -> None:
        self.playback = None
        self.judge.consider(self.trainer.frame, urgent=not self.trainer.running)
        if isinstance(self.app.screen, Working):
            self.app.screen.show(self.trainer.frame)
        self._paint_soon()

    def _paint_soon(self) -> None:
        """Paint once the trainer has started its next stretch, so that the two overlap."""
        if not self._paint_due:
            self._paint_due = True
            self.call_later(self.paint)

    def _show(self, name: str, box: Box | None, painter: Callable[[Canvas], None]) -> None:
        x, y, width, height = box or Box(0, 0, 0, 0)
        canvas = Canvas(width, height)
        if box:
            painter(canvas)
        self._pictures[name].show(canvas, x, y)
