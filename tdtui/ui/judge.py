"""The async task that holds frames against the exact answer, off the training path."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING

from tdtui.training.diagnosis import why_not_learning
from tdtui.training.frames import Frame
from tdtui.training.setup import Setup

if TYPE_CHECKING:
    from tdtui.training.verdict import Verdict

Finding = tuple["Verdict", str | None]

_LEAST_REST = 0.25
_MOST_REST = 3.0
_REST_PER_WORK = 10
_PART_OF_THE_QUESTION = ("gamma", "epsilon", "policy", "target", "max-steps")


class Judge:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._verdict: Verdict | None = None
        self._hint: tuple[int, str | None] = 0, None
        self._cases: SimpleQueue[tuple[Frame, Future[Finding]] | None] = SimpleQueue()
        self._frame: Frame | None = None
        self._waiting, self._urgent, self._idle = (asyncio.Event() for _ in range(3))

    def verdict_for(self, setup: Setup) -> "Verdict | None":
        """Return the latest verdict, unless an edit has since changed what is to be solved."""
        return (
            self._verdict if self._verdict and _same_question(self._verdict.setup, setup) else None
        )

    def hint_for(self, frame: Frame) -> str | None:
        """Return why the run is not learning, if that was found out of about this moment."""
        fresh = self.verdict_for(frame.setup) and self._hint[0] <= frame.step
        return self._hint[1] if fresh else None

    def consider(self, frame: Frame, urgent: bool) -> None:
        """Judge this frame, unless a later one comes first."""
        if frame is not self._frame:
            self._frame = frame
            self._idle.clear()
            self._waiting.set()
        if urgent or not self.verdict_for(frame.setup):
            self._urgent.set()

    async def settled(self) -> None:
        await self._idle.wait()

    async def work(self) -> None:
        """Judge until cancelled."""
        # The thread is a daemon, unlike an executor's, so that quitting never waits for a solve.
        threading.Thread(target=_serve, args=[self._cases], daemon=True).start()
        try:
            await self._judge_each_frame()
        finally:
            self._cases.put(None)

    async def _judge_each_frame(self) -> None:
        while await self._waiting.wait():
            self._waiting.clear()
            self._urgent.clear()
            assert self._frame is not None
            began = time.monotonic()
            frame = self._frame
            future: Future[Finding] = Future()
            future.set_running_or_notify_cancel()
            self._cases.put((frame, future))
            self._verdict, hint = await asyncio.wrap_future(future)
            self._hint = frame.step, hint
            self._on_change()
            if not self._waiting.is_set():
                self._idle.set()
            rest = min(max(_LEAST_REST, _REST_PER_WORK * (time.monotonic() - began)), _MOST_REST)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._urgent.wait(), rest)


def _serve(cases: "SimpleQueue[tuple[Frame, Future[Finding]] | None]") -> None:
    while case := cases.get():
        frame, future = case
        try:
            from tdtui.training.verdict import Verdict  # SciPy takes 0.2 s to import.

            verdict = Verdict(frame.setup, frame.agent, frame.params).in_full()
            future.set_result((verdict, why_not_learning(verdict, frame.step, frame.rewarded)))
        except Exception as error:
            future.set_exception(error)


def _same_question(setup: Setup, other: Setup) -> bool:
    same = all(setup.settings[name] == other.settings[name] for name in _PART_OF_THE_QUESTION)
    return same and setup.world.table is other.world.table and setup.method is other.method
