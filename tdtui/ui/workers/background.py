"""Work in a thread that quitting never waits for, and the ways back to the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from tdtui.core.exiting import finished_before_exit

T = TypeVar("T")

_IDLE_SECONDS = 5


class BackgroundThread:
    """Runs jobs one at a time, in the order given.

    The thread is a daemon, unlike an executor's, so that quitting never waits for a solve or the
    compiler. It starts when there is work and ends when idle, so nobody has to stop it.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._lock = threading.Lock()
        self._alive = False

    def submit(self, job: Callable[[], T]) -> "Future[T]":
        """Queue a job, which cannot then be cancelled. Any thread may call this."""
        run, future = with_future(job)
        with self._lock:
            self._jobs.put(run)
            if not self._alive:
                self._alive = True
                threading.Thread(target=self._serve, name=self._name, daemon=True).start()
        return future

    async def run(self, job: Callable[[], T]) -> T:
        """Queue a job, and wait for its result."""
        return await asyncio.wrap_future(self.submit(job))

    def _serve(self) -> None:
        while True:
            try:
                job = self._jobs.get(timeout=_IDLE_SECONDS)
            except Empty:
                with self._lock:
                    if self._jobs.empty():
                        self._alive = False
                        return
            else:
                with finished_before_exit():
                    job()


def with_future(job: Callable[[], T]) -> "tuple[Callable[[], None], Future[T]]":
    """Return a function that runs the job, and the future that gets its result or its error."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)

    return run, future


def post(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    """From another thread, have the event loop call something, unless the app has ended."""
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(callback)
