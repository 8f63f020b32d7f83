"""The async task that trains. It awaits short stretches of the loop in a thread, and emits frames.

Only that thread touches the run. Keys leave orders, which are carried out between stretches.
"""

import asyncio
import gc
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from tdtui.training.diagnosis import why_it_stopped
from tdtui.training.frames import Frame, Watcher
from tdtui.training.plan import NEVER
from tdtui.training.setup import Setup
from tdtui.ui.pace import FLAT_OUT, Pace

FRAME_SECONDS = 1 / 12


class Trainer:
    def __init__(
        self,
        setup: Setup,
        paused: bool,
        speed: float | None,
        on_change: Callable[[], None],
        on_stop: Callable[[str, bool], None],
    ) -> None:
        self.setup = setup
        """The latest set-up asked for. The run's own follows within a few milliseconds."""
        self.paused = paused
        self.pace = Pace(speed)
        self.pace.start_over(setup.world.table.chance[..., 0].size)
        self.compiling = False
        self.measured_speed = 0.0
        self._watcher = Watcher(setup)
        self.frame: Frame = self._watcher.frame()
        self._on_change, self._on_stop = on_change, on_stop
        self._orders: deque[Callable[[], None]] = deque()
        self._finishing: int | None = None
        self._woken = asyncio.Event()
        self._idle = asyncio.Event()
        self._last_tick = time.monotonic()
        self._owed = 1.0

    @property
    def running(self) -> bool:
        return not self.paused or self._finishing is not None

    def toggle_pause(self) -> None:
        self.paused, self._finishing = self.running, None
        self._last_tick, self._owed = time.monotonic(), 1.0
        self._wake()

    def shift_speed(self, direction: int) -> None:
        self.pace.shift(direction)
        self._wake()

    def step(self) -> None:
        self.paused = True
        self._order(lambda: self._watcher.advance(1))

    def finish_episode(self) -> None:
        def begin() -> None:
            self._finishing = self._watcher.run.episode + 1
            self._go_on_finishing(self._finishing, interruptible=False)

        self.paused = True
        self._order(begin)

    def change(self, setup: Setup) -> None:
        """Go on learning with other settings or another method."""
        self.setup = setup
        self._order(lambda: self._watcher.change(setup))

    def restart(self, setup: Setup) -> None:
        """Begin a new run."""

        def begin() -> None:
            self._watcher = Watcher(setup)

        self.setup = setup
        self.pace.start_over(setup.world.table.chance[..., 0].size)
        self._order(begin)

    async def settled(self) -> None:
        """Wait until every order has been carried out and its frame is in."""
        await self._idle.wait()

    async def work(self) -> None:
        """Train until cancelled."""
        gc.freeze()  # Collecting among numba's many objects would stall the keys.
        while True:
            self._woken.clear()
            if self._orders:
                await self._carry_out(self._orders.popleft())
                await self.prepare()
            elif self._finishing is not None:
                await self._carry_out(partial(self._go_on_finishing, self._finishing))
            else:
                self._idle.set()
                await (self._woken.wait() if self.paused else self._keep_pace())

    async def _keep_pace(self) -> None:
        now, speed = time.monotonic(), self.pace.speed
        elapsed, self._last_tick = now - self._last_tick, now
        self.pace.pass_time(elapsed)
        # What a slow machine could not do in time is dropped, not made up for later.
        self._owed = min(self._owed + elapsed * speed, 1 + 2 * FRAME_SECONDS * speed)
        steps, self._owed = (NEVER, 0.0) if speed == FLAT_OUT else divmod(self._owed, 1)
        if steps:
            first = self.frame.step
            await self._carry_out(lambda: self._watcher.advance(int(steps), NEVER, self._timer()))
            rate = (self.frame.step - first) / max(time.monotonic() - now, 1e-6)
            self.measured_speed += 0.3 * (rate - self.measured_speed)
        if speed != FLAT_OUT:
            wait = max(FRAME_SECONDS, (1 - self._owed) / speed) - (time.monotonic() - now)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), max(wait, 0))

    def _go_on_finishing(self, episode: int, interruptible: bool = True) -> None:
        self._watcher.advance(NEVER, episode, self._timer(interruptible))
        if self._watcher.run.episode >= episode:
            self._finishing = None

    def _timer(self, interruptible: bool = True) -> Callable[[], bool]:
        deadline = time.monotonic() + FRAME_SECONDS
        return lambda: time.monotonic() > deadline or (interruptible and self._woken.is_set())

    async def _carry_out(self, order: Callable[[], None]) -> None:
        def act() -> Frame:
            order()
            return self._watcher.frame()

        before, self.frame = self.frame, await asyncio.to_thread(act)
        if self._watcher.run.stopped and self.frame.step != before.step:
            self.paused, self._finishing = True, None
            self._on_stop(why_it_stopped(self._watcher.run), self._watcher.run.diverged)
        self._on_change()

    async def prepare(self) -> None:
        """Load or compile the loop."""

        def announce() -> None:
            self.compiling = True
            event_loop.call_soon_threadsafe(self._on_change)

        event_loop = asyncio.get_running_loop()
        await asyncio.to_thread(self._watcher.run.prepare, announce)
        self._last_tick = time.monotonic()
        if self.compiling:
            self.compiling = False
            self._on_change()

    def _order(self, order: Callable[[], None]) -> None:
        self._finishing = None
        self._orders.append(order)
        self._wake()

    def _wake(self) -> None:
        self._idle.clear()
        self._woken.set()
