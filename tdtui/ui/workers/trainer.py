"""The task that trains. It awaits short stretches of the loop in a thread, and emits frames."""

import asyncio
import gc
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from tdtui.core.compilers import is_any_helper_compiling
from tdtui.core.compiling import ON_COMPILE
from tdtui.core.errors import BadInput
from tdtui.engine.arguments import Status
from tdtui.engine.setup import Setup
from tdtui.engine.stopping import why_it_stopped
from tdtui.experiments.study import Study
from tdtui.timeline import searches
from tdtui.timeline.frames import Frame
from tdtui.timeline.regrouping import regroup
from tdtui.timeline.searches import Search
from tdtui.timeline.timeline import Timeline
from tdtui.ui.workers.background import post, with_future
from tdtui.ui.workers.orders import Order, OrderQueue
from tdtui.ui.workers.pace import FLAT_OUT, Pace, StepClock, frame_seconds, frame_timer
from tdtui.ui.workers.search import CurrentSearch
from tdtui.ui.workers.steering import Steering

T = TypeVar("T")

_SPEED_OF_PYTHON = 10_000
"""About so many steps a second can be taken while the machine code is not yet there."""


class Trainer:
    """The live runs, as the screen sees them: their latest frames, and what can be asked of them.

    Only the trainer's thread touches the timeline. Each request returns at once and leaves an
    order, which that thread carries out between two stretches of learning.
    """

    def __init__(
        self,
        study: Study,
        paused: bool,
        on_frames: Callable[[], None],
        on_news: Callable[[str, bool], None],
    ) -> None:
        """`on_news` gets a message, and whether it is trouble."""
        self._on_frames = on_frames
        self._on_news = on_news
        self._orders = OrderQueue()
        self._steering = Steering()
        self._clock = StepClock()
        self._news = ""
        self._stuck = False
        # Not a BackgroundThread: the process has to wait for this one, which owns the runs.
        self._thread = ThreadPoolExecutor(
            1, "trainer", initializer=ON_COMPILE.set, initargs=(self._announce_compiling,)
        )
        self.timeline = study.timeline
        """Only the trainer's thread may look into it: see `lend`."""
        self.frames = self._frames_now()
        """One for each pane."""
        self.setups = [frame.setup for frame in self.frames]
        """The latest asked for, as is `yoked`. The runs' own follow within a few milliseconds."""
        self.yoked = study.timeline.group.yoked
        self.focus = study.timeline.focus
        self.paused = paused
        self.compiling = False
        """Whether learning has stopped for the compiler, as it must for a user's rule."""
        self.missing = ""
        """Why these runs can only be looked at, if so."""
        self.current_search = CurrentSearch()
        self.pace = Pace(None)
        self.pace.start_over(self.setup.world.offered.size)
        self.on_progress: Callable[[], None] = _nothing
        """Called whenever `on_its_way` or `compiling` may have changed."""
        self._go_to_opening(study)

    # How things stand

    @property
    def frame(self) -> Frame:
        """The focused pane's frame, or the last one if that pane has yet to appear."""
        return self.frames[min(self.focus, len(self.frames) - 1)]

    @property
    def setup(self) -> Setup:
        return self.setups[self.focus]

    @property
    def running(self) -> bool:
        return not self.paused or self.current_search.under_way

    @property
    def measured_speed(self) -> float:
        return self._clock.measured_speed

    @property
    def awaits_machine_code(self) -> bool:
        """Whether learning is slower than it was asked to be, until a helper has compiled it."""
        wants_speed = self.current_search.under_way or self.pace.speed > _SPEED_OF_PYTHON
        return self.running and wants_speed and is_any_helper_compiling()

    @property
    def on_its_way(self) -> bool:
        """Whether earlier keys are still taking the run to the step that later keys are about."""
        return self._orders.moving or self.current_search.holds_back_keys

    @property
    def can_be_cancelled(self) -> bool:
        """Whether the screen shows a search that is under way."""
        return self.current_search.under_way and not self._orders.moving

    async def settled(self) -> None:
        """Wait until every order has been carried out and its frame is in."""
        await self._orders.idle.wait()

    # Requests

    def toggle_pause(self) -> None:
        self.paused = self.running
        self._clock.restart()
        self._order(_nothing)

    def pause(self) -> None:
        """Stop learning, and cancel any search."""
        self.paused = True
        self._order(_nothing)

    def shift_speed(self, direction: int) -> None:
        self.pace.shift(direction)
        self._orders.woken.set()

    def step(self) -> None:
        self.paused = True
        self._order(lambda: self._advance(1), moves=True)

    def search(
        self, begin: Callable[[Timeline], Search], pause: bool = True, open_ended: bool = False
    ) -> None:
        """Go to some step. If that takes more than a frame, any later order cancels it."""

        def start() -> None:
            search = begin(self.timeline)
            self.current_search.begin(search, open_ended, superseded=bool(self._orders))
            self._go_on_searching()

        if pause:
            self.paused = True
        self._order(start, moves=True)

    def finish_episode(self) -> None:
        self.search(
            lambda timeline: searches.finish_episode(timeline, frame_timer), open_ended=True
        )

    def run_until(self, name: str, size: float, state: int) -> None:
        self.search(
            lambda timeline: searches.run_until(timeline, name, size, state, frame_timer),
            open_ended=True,
        )
        awaited = searches.CONDITIONS[name].words
        if len(self.setups) > 1:
            awaited += " in a pane that has none yet" if name == "optimal" else " in any pane"
        self.current_search.awaited = awaited

    def steer(self, action: int) -> None:
        """Take an action by hand."""

        def take() -> None:
            if not self._steering.take(self.timeline, action):
                self._news = "That action is not on offer here."

        self.paused = True
        if self.yoked:
            self.focus = 0
        self._order(take, keep_held_action=True, moves=True)

    def change(self, setups: Mapping[int, Setup]) -> None:
        """Go on learning with other settings or another method in these panes."""

        def edit() -> None:
            if self.timeline.edit_log.has_a_future(self.timeline.group.step):
                self._news = "This edit replaces what you had done after this step."
            for pane in _existing(list(setups), self.timeline):
                self.timeline.change(setups[pane], pane)

        self.setups = [setups.get(pane, setup) for pane, setup in enumerate(self.setups)]
        self._order(edit)

    def open(self, study: Study) -> None:
        """Leave the present runs for others."""

        def begin() -> None:
            self.timeline.close()
            self.timeline = study.timeline

        group = study.timeline.group
        self.missing = ""  # Otherwise the order would be refused.
        self.setups = [run.setup for run in group.runs]
        self.yoked = group.yoked
        self.focus = study.timeline.focus
        self.pace.start_over(self.setup.world.offered.size)
        self._order(begin, moves=True)
        self._go_to_opening(study)

    def open_when_ready(self, preparing: Generator[float, None, Timeline]) -> None:
        """Leave the present runs for others, unless getting those ready fails or is cancelled."""

        def take_over(old: Timeline) -> Search:
            try:
                self.timeline = yield from preparing
            except BadInput as error:
                return f"{error}."
            old.close()
            return ""

        self.search(take_over)

    def keep_panes(self, panes: Sequence[int]) -> None:
        """Close panes, or fork one by naming it twice."""
        if self.yoked and panes[0] != 0:  # The others' past was the first one's doing.
            self.regroup(panes, yoked=True)
            return
        self._expect([self.setups[pane] for pane in panes], self.yoked)
        self._order(lambda: self.timeline.keep_panes(_existing(panes, self.timeline) or [0]))

    def regroup(self, panes: Sequence[int], yoked: bool, newcomer: Setup | None = None) -> None:
        """Replay the past up to this step with other panes, or with them yoked or not."""

        def replay(old: Timeline) -> Search:
            try:
                new = regroup(old, _existing(panes, old), yoked, newcomer)
            except BadInput as error:
                return f"Earlier in this run, {error}. Restart first."
            yield from new.retrace(old.group.step)
            self.timeline = new
            return ""

        setups = [self.setups[pane] for pane in panes]
        if newcomer:
            setups.append(newcomer)
        self._expect(setups, yoked)
        self.search(replay, pause=False)

    def lend(self, use: Callable[[Timeline], T]) -> "Future[T]":
        """Let something read the timeline between two stretches, ahead of any orders."""
        return self._thread.submit(lambda: use(self.timeline))

    def lend_in_turn(self, use: Callable[[Timeline], T]) -> "Future[T]":
        """Let something read the timeline once the orders so far have been carried out."""
        if self.missing:  # Such a run takes no orders.
            return self.lend(use)
        read, future = with_future(lambda: use(self.timeline))
        self._order(read, keep_held_action=True)
        return future

    def finish(self) -> "Future[None]":
        """Carry out the orders that are left, and no more. Any thread may call this."""

        def wind_up() -> None:
            while self._orders:
                self._orders.take().act()
            self.current_search.cancel()

        self.paused = True
        return self._thread.submit(wind_up)

    def _order(
        self, act: Callable[[], None], keep_held_action: bool = False, moves: bool = False
    ) -> None:
        if self.missing:
            self.paused = True
            self._adopt_actual_setups()
            self._on_frames()
            return
        focus = self.focus

        def act_afresh() -> None:
            self.current_search.cancel()
            if not keep_held_action:
                self._steering.drop_held_action()
            self.timeline.focus = min(focus, len(self.timeline.group.runs) - 1)
            act()

        self.current_search.superseded = True
        self.current_search.awaited = ""
        self._orders.add(Order(act_afresh, moves))

    def _go_to_opening(self, study: Study) -> None:
        self.missing = study.missing
        if self.missing:
            self.paused = True
        elif study.opening_step:
            self.search(
                lambda timeline: searches.go_to_opening(timeline, study.opening_step), pause=False
            )

    def _expect(self, setups: list[Setup], yoked: bool) -> None:
        """Show the panes that were asked for, so that the next key is about them."""
        self.setups = setups
        self.yoked = yoked and len(setups) > 1
        self.focus = min(self.focus, len(setups) - 1)

    def _adopt_actual_setups(self) -> None:
        self.setups = [frame.setup for frame in self.frames]
        self.yoked = self.timeline.group.yoked
        self.focus = min(self.focus, len(self.setups) - 1)

    # The task, on the event loop

    async def prepare(self) -> None:
        """Get ready to work on the running event loop, and emit the first frames."""
        self._event_loop = asyncio.get_running_loop()
        await self._carry_out(Order(_nothing))
        gc.freeze()  # What there is by now lasts, and collecting among it would stall the keys.
        self._clock.restart()

    async def work(self) -> None:
        """Train until cancelled."""
        while True:
            self._orders.woken.clear()
            if self._orders:
                await self._carry_out(self._orders.take())
            elif self.current_search.unfinished:
                await self._carry_out(Order(self._go_on_searching))
            else:
                self._orders.idle.set()
                if self.paused:
                    await self._orders.woken.wait()
                else:
                    await self._learn_for_a_frame()

    async def _learn_for_a_frame(self) -> None:
        woken, speed = self._orders.woken, self.pace.speed
        began = time.monotonic()
        steps = self._clock.tick(self.pace, began)
        if steps:
            first_step = self.frame.step
            time_is_up = frame_timer(
                frame_seconds(self.frame.setup.world.offered.size * len(self.frames))
            )

            def learn() -> None:
                self._advance(steps, enough=lambda: time_is_up() or woken.is_set())

            await self._carry_out(Order(learn))
            self._clock.measure(self.frame.step - first_step, time.monotonic() - began)
        if speed != FLAT_OUT:
            wait = self._clock.seconds_between_ticks(speed) - (time.monotonic() - began)
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), max(wait, 0))

    async def _carry_out(self, order: Order) -> None:
        def act() -> list[Frame]:
            order.act()
            if self.current_search.progress is not None:
                return self.frames  # In the middle of a seek, nobody asked to see this step.
            return self._frames_now()

        step_before = self.frame.step
        self.frames = await self._event_loop.run_in_executor(self._thread, act)
        self.compiling = False
        self._orders.note_done(order)
        if not self._orders and self.current_search.progress is None:
            self._adopt_actual_setups()
        halt = self.timeline.group.halt
        if halt and halt.status != Status.AT_BREAKPOINT and self.frame.step > step_before:
            self._halt_for(halt.pane)
        elif self._stuck:
            self._halt_for(0)
        elif self._news:
            self._on_news(self._news, False)
        self._news = ""
        self._stuck = False
        self._on_frames()
        self.on_progress()

    def _halt_for(self, pane: int) -> None:
        self.paused = True
        runs = self.timeline.group.runs
        reason = why_it_stopped(runs[pane])
        if len(runs) > 1:
            reason = f"Pane {pane + 1}: {reason}"
        self._on_news(reason, not runs[pane].settled)

    # In the trainer's thread

    def _advance(self, steps: int, enough: Callable[[], bool] = lambda: False) -> None:
        self._stuck = not self.timeline.group.moving
        if not self._stuck:
            self.timeline.advance(steps, enough=enough)

    def _go_on_searching(self) -> None:
        self._news = self.current_search.go_on(self._has_just_compiled)

    def _frames_now(self) -> list[Frame]:
        timeline = self.timeline
        frames = [timeline.frame(pane) for pane in range(len(timeline.group.runs))]
        return self._steering.with_preview(timeline, frames)

    def _announce_compiling(self) -> None:
        self.compiling = True
        post(self._event_loop, self._on_frames)
        post(self._event_loop, self.on_progress)

    def _has_just_compiled(self) -> bool:
        """Say whether the compiler has run since this was last asked."""
        compiled = self.compiling
        self.compiling = False
        return compiled


def _existing(panes: Sequence[int], timeline: Timeline) -> list[int]:
    """Leave out any pane whose joining was cancelled after it was asked for."""
    return [pane for pane in panes if pane < len(timeline.group.runs)]


def _nothing() -> None:
    """As an order, this still cancels a search and brings a new frame."""
