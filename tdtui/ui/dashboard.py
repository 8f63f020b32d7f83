"""The main screen: it turns keys into orders for the trainer, and frames into pictures."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.timer import Timer

from tdtui.core.errors import BadInput, unknown
from tdtui.core.settings import SETTINGS, Values
from tdtui.methods.registry import METHODS, parse_method
from tdtui.training.setup import Setup
from tdtui.ui import palette
from tdtui.ui.arrangement import SMALLEST, Box, arrange
from tdtui.ui.canvas import Canvas, Span
from tdtui.ui.dialogs import Entry, Picker, Prompt
from tdtui.ui.judge import Judge
from tdtui.ui.keys import KEYS
from tdtui.ui.panels import bars
from tdtui.ui.panels.heatmap import Heatmap
from tdtui.ui.panels.returns import draw_returns
from tdtui.ui.panels.traces import draw_traces
from tdtui.ui.panels.update import draw_update
from tdtui.ui.panels.world import draw_world
from tdtui.ui.picture import Picture
from tdtui.ui.trainer import Trainer
from tdtui.worlds.catalogue import built_in_worlds, load_world

if TYPE_CHECKING:
    from tdtui.training.verdict import Verdict

_BARS = ("status", "rules", "settings", "footer")
_FASTEST_FOLLOWABLE = 10
_MESSAGE_SECONDS = 5


class Dashboard(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding(key.keys, key.action) for key in KEYS]
    DEFAULT_CSS = "Dashboard { layers: base above; overflow: hidden; } #message { layer: above; }"

    def __init__(self, setup: Setup, paused: bool, speed: float | None) -> None:
        super().__init__()
        self.trainer = Trainer(setup, paused, speed, self._on_frame, self._say)
        self.judge = Judge(self._paint_soon)
        self.selected = setup.in_use[0]
        self.message, self._trouble = setup.warning or "", True
        self._message_timer: Timer | None = None
        self._heatmap = Heatmap()
        self._painters: dict[str, Callable[[Canvas], None]] = {
            "status": lambda canvas: bars.draw_status(canvas, self.trainer),
            "rules": lambda canvas: bars.draw_rules(canvas, self.trainer),
            "world": lambda canvas: draw_world(canvas, self.trainer.frame),
            "heatmap": lambda canvas: self._heatmap.draw(
                canvas, self.trainer.frame, self._verdict, self._slow
            ),
            "traces": lambda canvas: draw_traces(canvas, self.trainer.frame),
            "update": lambda canvas: draw_update(canvas, self.trainer.frame),
            "returns": lambda canvas: draw_returns(canvas, self.trainer.frame, self._verdict),
            "settings": lambda canvas: bars.draw_settings(canvas, self.trainer, self.selected),
            "footer": lambda canvas: bars.draw_footer(canvas, self.trainer),
        }
        self._pictures = {name: Picture(name) for name in [*self._painters, "message"]}
        self._paint_due = False

    def compose(self) -> ComposeResult:
        self._paint()
        yield from self._pictures.values()

    def on_mount(self) -> None:
        # The first frame goes out before the trainer's thread imports numba.
        self.call_after_refresh(self.run_worker, self._work)

    async def _work(self) -> None:
        await self.trainer.prepare()
        self._on_frame()
        await asyncio.gather(self.trainer.work(), self.judge.work())

    def on_resize(self) -> None:
        self._paint()

    def action_toggle_pause(self) -> None:
        self.trainer.toggle_pause()
        self._say("")

    def action_step(self) -> None:
        self.trainer.step()
        self._say("")

    def action_finish_episode(self) -> None:
        if not self.trainer.setup.has_episodes:
            self._say("No episode of this world ends. Set a limit, or press space to run.")
            return
        self.trainer.finish_episode()
        self._say("")

    def action_speed(self, direction: int) -> None:
        self.trainer.shift_speed(direction)
        self._say("")

    def action_restart(self) -> None:
        self.trainer.restart(self.trainer.setup)
        self._say("Restarted. The same seed and settings give the same run.")

    def action_zoom(self) -> None:
        self._heatmap.zoom = (self._heatmap.zoom + 1) % self._heatmap.zoom_levels
        self._say(
            "" if self._heatmap.zoom_levels > 1 else "The heatmap already shows every number."
        )
        self._paint()

    def action_next_view(self) -> None:
        self._heatmap.next_view(self.trainer.frame)
        self._say("")
        self._paint()

    def action_select(self, direction: int) -> None:
        names = self.trainer.setup.in_use
        self.selected = names[(names.index(self.selected) + direction) % len(names)]
        self._say(f"{SETTINGS[self.selected].help} [ ] nudge · enter type")

    def action_click_setting(self, name: str) -> None:
        self.selected = name
        self._say("")
        self.action_type_setting()

    async def action_nudge(self, direction: int) -> None:
        kind, value = SETTINGS[self.selected].kind, self.trainer.setup.settings[self.selected]
        try:
            await self._edit({self.selected: kind.nudge(value, direction)})
        except BadInput as error:
            self._say(str(error), trouble=True)

    def action_type_setting(self) -> None:
        setting = SETTINGS[self.selected]
        hint = f"{setting.help}\nType {setting.kind.describe()}."
        value = self.trainer.setup.settings.show(setting.name)
        self.app.push_screen(
            Prompt(
                setting.name,
                hint,
                lambda text: self._edit({setting.name: setting.parse(text)}),
                value,
            )
        )

    def action_pick_method(self) -> None:
        entries = [Entry(name, method.summary, name) for name, method in METHODS.items()]
        hint = "Pick with ↓ ↑, or type. What has been learnt is kept."
        current = self.trainer.setup.method.name
        self.app.push_screen(Picker("Method", hint, self._swap_method, entries, current))

    def action_pick_world(self) -> None:
        entries = [Entry(name, summary, name) for name, summary in built_in_worlds().items()]
        hint = "Pick with ↓ ↑, or type a map's path or a Gymnasium id. Starts a new run."
        current = self.trainer.setup.world.name
        self.app.push_screen(Picker("World", hint, self._swap_world, entries, current))

    def action_palette(self) -> None:
        entries = [
            Entry(key.shown, key.help, key.action) for key in KEYS if key.action != "palette"
        ]
        for name in self.trainer.setup.in_use:
            entries.append(Entry(name, SETTINGS[name].help, f"click_setting('{name}')"))
        chosen: list[str] = []

        async def accept(answer: str) -> None:
            if answer not in (entry.answer for entry in entries):
                raise unknown("command", answer, (entry.name for entry in entries))
            chosen.append(answer)

        async def run_chosen(_: None) -> None:
            for action in chosen:
                await self.run_action(action)

        self.app.push_screen(Picker("Commands", "Type to search.", accept, entries), run_chosen)

    def action_help(self) -> None:
        from tdtui.ui.help import Help

        self.app.push_screen(Help(self.trainer.setup))

    def action_dismiss_message(self) -> None:
        self._say("")

    async def _edit(self, values: Values) -> None:
        # In a thread, for a new chance of slipping rebuilds the world's table.
        self._adopt(await asyncio.to_thread(self.trainer.setup.with_values, values))
        later = [name for name in values if SETTINGS[name].at_restart]
        self._say(f"A new {later[0]} takes effect at a restart: press r." if later else "")

    async def _swap_method(self, text: str) -> None:
        method, values = parse_method(text)
        old = self.trainer.setup
        self._adopt(new := old.with_method(method, values))
        self._say(f"{new.describe_swap(old)} {new.warning or ''}".strip(), bool(new.warning))

    async def _swap_world(self, name: str) -> None:
        world = await asyncio.to_thread(load_world, name)
        self._heatmap = Heatmap()
        old = self.trainer.setup
        self._adopt(new := old.with_world(world), restart=True)
        swapped = f"{old.method.title} cannot run here, so {new.method.title} does."
        self._say(new.warning or swapped * (new.method is not old.method), trouble=True)

    def _adopt(self, setup: Setup, restart: bool = False) -> None:
        (self.trainer.restart if restart else self.trainer.change)(setup)
        if self.selected not in setup.in_use:
            self.selected = setup.in_use[0]

    def _say(self, message: str, trouble: bool = False) -> None:
        """Answer a key at once: repaint the bars, with this message or with none."""
        self.message, self._trouble = message, trouble
        if self._message_timer:
            self._message_timer.stop()
        # A paused screen never changes by itself; there the next key clears the message.
        if message and not trouble and self.trainer.running:
            self._message_timer = self.set_timer(_MESSAGE_SECONDS, partial(self._say, ""))
        self._paint(_BARS)

    @property
    def _slow(self) -> bool:
        return not self.trainer.running or self.trainer.pace.speed <= _FASTEST_FOLLOWABLE

    @property
    def _verdict(self) -> "Verdict | None":
        return self.judge.verdict_for(self.trainer.frame.setup)

    def _on_frame(self) -> None:
        self.judge.consider(self.trainer.frame, urgent=not self.trainer.running)
        self._paint_soon()

    def _paint_soon(self) -> None:
        """Paint once the trainer has started its next stretch, so that the two overlap."""
        if not self._paint_due:
            self._paint_due = True
            self.call_later(self._paint)

    def _paint(self, only: tuple[str, ...] | None = None) -> None:
        self._paint_due &= only is not None
        width, height = self.app.size
        if width < SMALLEST[0] or height < SMALLEST[1]:
            notice = Canvas(width, height)
            for y, line in enumerate(["tdtui needs", "{}×{}".format(*SMALLEST)], height // 2 - 1):
                notice.write_centred(y, Span(line, palette.WARNING))
            self._pictures["message"].show(notice)
            return
        for name, box in arrange(self.trainer.frame.setup.world.layout, width, height).items():
            if only is None or name in only:
                self._show(name, box, self._painters[name])
        box = Box(0, 1, width, len(bars.message_lines(self.message, width)))
        self._show("message", box, lambda c: bars.draw_message(c, self.message, self._trouble))

    def _show(self, name: str, box: Box, painter: Callable[[Canvas], None]) -> None:
        canvas = Canvas(box.width, box.height)
        painter(canvas)
        self._pictures[name].show(canvas, box.x, box.y)
