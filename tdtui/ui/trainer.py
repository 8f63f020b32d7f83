"""The async task that trains. It awaits short stretches of the loop in a thread, and emits frames.

Only that thread touches the run. Keys leave orders, which are carried out between stretches.
"""

import asyncio
import gc
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tdtui.training import searches
from tdtui.training.diagnosis import why_it_stopped
from tdtui.training.frames import Frame
from tdtui.training.plan import NEVER
from tdtui.training.searches import Search
from tdtui.training.setup import Setup
from tdtui.training.timeline import Timeline
from tdtui.ui.pace import FLAT_OUT, Pace

FRAME_SECONDS = 1 / 12
_SECONDS_A_PAIR = 1.5e-6
_LONGEST_FRAME = 0.5


class Trainer:
    def __init__(
        self,
        setup: Setup,
        paused: bool,
        speed: float | None,
        on_change: Callable[[], None],
        on_news: Callable[[str, bool], None],
    ) -> None:
        """`on_news` gets a message, and whether it is trouble."""
        self.setup = setup
        """The latest set-up asked for. The run's own follows within a few milliseconds."""
        self.paused = paused
        self.pace = Pace(speed)
        self.pace.start_over(setup.world.table.offered.size)
        self.compiling = False
        self.progress: float | None = None
        """How far a long seek has come."""
        self.measured_speed = 0.0
        self._timeline = Timeline(setup, self._announce_compiling)
        self.frame: Frame = self._timeline.frame()
        self._on_change, self._on_news = on_change, on_news
        self._thread = ThreadPoolExecutor(1)
        self._orders: deque[Callable[[], None]] = deque()
        self._search: Search | None = None
        self._calling_off = False
        self._held: int | None = None
        self._news = ""
        self._woken, self._idle = asyncio.Event(), asyncio.Event()
        self._last_tick, self._owed = time.monotonic(), 1.0

    @property
    def running(self) -> bool:
        return not self.paused or (self._search is not None and not self._calling_off)

    def toggle_pause(self) -> None:
        self.paused = self.running
        self._last_tick, self._owed = time.monotonic(), 1.0
        self._order(lambda: None)

    def pause(self) -> None:
        """Stop learning, and call off any search."""
        self.paused = True
        self._order(lambda: None)

    def shift_speed(self, direction: int) -> None:
        self.pace.shift(direction)
        self._woken.set()

    def step(self) -> None:
        self.paused = True
        self._order(lambda: self._timeline.advance(1))

    def search(self, begin: Callable[[Timeline], Search]) -> None:
        """Go to some step. If that takes more than a frame, any later order calls it off."""

        def start() -> None:
            self._search, self._calling_off = begin(self._timeline), bool(self._orders)
            self._go_on_searching()

        self.paused = True
        self._order(start)

    def finish_episode(self) -> None:
        self.search(lambda timeline: searches.finish_episode(timeline, _frame_timer))

    def run_until(self, name: str, size: float, state: int) -> None:
        self.search(lambda timeline: searches.run_until(timeline, name, size, state, _frame_timer))

    def steer(self, action: int) -> None:
        """Take an action by hand. A method that learns from A′ waits with it for the next one."""

        def take() -> None:
            timeline, held, self._held = self._timeline, self._held, None
            run = timeline.run
            here = run.at["state"] if held is None else run.foresee(held)["next_state"]
            if not run.setup.world.table.offered[here, action]:
                self._held, self._news = held, "That action is not on offer here."
                return
            if held is not None:
                ends = run.foresee(held)["truncated"]
                timeline.steer(held, action)
                if ends:
                    return
            if run.setup.method.looks_ahead and not run.foresee(action)["terminated"]:
                self._held = action
            else:
                timeline.steer(action, action)

        self.paused = True
        self._order(take, keep_held=True)

    def change(self, setup: Setup) -> None:
        """Go on learning with other settings or another method."""
        self.setup = setup
        self._order(lambda: self._timeline.change(setup))

    def restart(self, setup: Setup) -> None:
        """Begin a new run."""

        def begin() -> None:
            self._timeline = Timeline(setup, self._announce_compiling)

        self.setup = setup
        self.pace.start_over(setup.world.table.offered.size)
        self._order(begin)

    async def settled(self) -> None:
        """Wait until every order has been carried out and its frame is in."""
        await self._idle.wait()

    async def prepare(self) -> None:
        """Load or compile the loop."""
        self._event_loop = asyncio.get_running_loop()
        # numba makes a great many objects that last, and collecting among them stalls the keys.
        gc.disable()
        try:
            await self._carry_out(self._timeline.run.prepare)
        finally:
            gc.freeze()
            gc.enable()
        self._last_tick = time.monotonic()

    async def work(self) -> None:
        """Train until cancelled."""
        while True:
            self._woken.clear()
            if self._orders:
                await self._carry_out(self._orders.popleft())
            elif self._search is not None:
                await self._carry_out(self._go_on_searching)
            else:
                self._idle.set()
                await (self._woken.wait() if self.paused else self._keep_pace())

    async def _keep_pace(self) -> None:
        now, speed = time.monotonic(), self.pace.speed
        elapsed, self._last_tick = now - self._last_tick, now
        self.pace.pass_time(min(elapsed, max(2 * FRAME_SECONDS, 1 / speed)))
        # What a slow machine could not do in time is dropped, not made up for later.
        self._owed = min(self._owed + elapsed * speed, 1 + 2 * FRAME_SECONDS * speed)
        steps, self._owed = (NEVER, 0.0) if speed == FLAT_OUT else divmod(self._owed, 1)
        if steps:
            # A frame copies and paints the whole table, so a large one gets fewer of them.
            first, size = self.frame.step, self.frame.agent.Q.size
            over = _frame_timer(min(max(FRAME_SECONDS, size * _SECONDS_A_PAIR), _LONGEST_FRAME))
            await self._carry_out(
                lambda: self._timeline.advance(
                    int(steps), enough=lambda: over() or self._woken.is_set()
                )
            )
            rate = (self.frame.step - first) / max(time.monotonic() - now, 1e-6)
            self.measured_speed += 0.3 * (rate - self.measured_speed)
        if speed != FLAT_OUT:
            wait = max(FRAME_SECONDS, (1 - self._owed) / speed) - (time.monotonic() - now)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), max(wait, 0))

    def _go_on_searching(self) -> None:
        assert self._search is not None
        over = _frame_timer()
        try:
            while (share := next(self._search)) is not None and not over():
                if self.compiling:
                    self.compiling, over = False, _frame_timer()
            self.progress = share
        except StopIteration as end:
            self._search, self.progress, self._news = None, None, end.value

    async def _carry_out(self, order: Callable[[], object]) -> None:
        def act() -> Frame:
            order()
            # In the middle of a seek the run is at some step that nobody asked to see.
            return self.frame if self.progress is not None else self._frame()

        before, self.frame = self.frame, await self._event_loop.run_in_executor(self._thread, act)
        run, self.compiling = self._timeline.run, False
        if not self._orders:
            self.setup = self.frame.setup
        if (run.diverged or run.settled) and self.frame.step > before.step and self.frame.update:
            self.paused = True
            self._on_news(why_it_stopped(run), run.diverged)
        elif self._news:
            self._on_news(self._news, False)
        self._news = ""
        self._on_change()

    def _frame(self) -> Frame:
        frame = self._timeline.frame()
        if self._held is None:
            return frame
        return replace(frame, trail=np.append(frame.trail, self._timeline.run.foresee(self._held)))

    def _announce_compiling(self) -> None:
        self.compiling = True
        self._event_loop.call_soon_threadsafe(self._on_change)

    def _order(self, order: Callable[[], None], keep_held: bool = False) -> None:
        def afresh() -> None:
            if self._search is not None:
                self._search.close()
            self._search = self.progress = None
            self._held = self._held if keep_held else None
            order()

        self._calling_off = True
        self._orders.append(afresh)
        self._idle.clear()
        self._woken.set()


def _frame_timer(seconds: float = FRAME_SECONDS) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() > deadline
