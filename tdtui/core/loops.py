"""A loop runs as plain Python until it has enough to do to be worth compiling.

Both forms give the same bits, so nothing but the speed depends on when the change comes.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

import numpy as np

from tdtui.core.compilers import dismiss_helpers, order
from tdtui.core.compiling import Source, compile_loop, start_numba
from tdtui.core.exiting import finished_before_exit

PATIENCE = 0.3
"""The seconds that a loop may spend as Python. Importing numba and loading it take as long."""
MOST_COMPILERS = 4
"""So many processes may compile at once, if each has a core. One takes 200 MB."""

_PATIENCE_IN_BACKGROUND = 0.03
_WORTH_WAITING = 0.5
"""A job of more seconds than this as Python leaves the processor to the helper, and waits."""
_SECONDS_OF_AN_UPDATE = 3e-5
"""The least that a one-step update takes as Python."""
_STEPS_OF_A_PIECE = 256
_LONGEST_CHUNK = 0.15
"""Whoever times chunks shorter than so many seconds compiles between them, off the clock."""

_loops: dict[str, "Loop"] = {}
_in_background = False


class Loop:
    """One variant of a loop. All who use it share it, so that many short jobs add up."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._machine_code: Callable[..., int] | None = None
        self._order: Future[bytes | None] | None = None
        self._seconds_as_python = 0.0

    @property
    def is_compiled(self) -> bool:
        return self._machine_code is not None

    @property
    def is_on_its_way(self) -> bool:
        """Whether its machine code is being made on the side."""
        return self._order is not None and not self._order.done()

    @property
    def seconds_left(self) -> float:
        """How much longer it may run as Python before it is worth compiling."""
        if self._order:
            return -np.inf
        return (_PATIENCE_IN_BACKGROUND if _in_background else PATIENCE) - self._seconds_as_python

    def is_worth_compiling(self, updates: float = 0) -> bool:
        """Whether that pays, with the work of so many one-step updates to come."""
        # A user's rule may call NumPy, whose sums and exponentials round otherwise than numba's.
        return self._source.own or updates * _SECONDS_OF_AN_UPDATE > self.seconds_left

    def expect(self, updates: float = 0) -> None:
        """Get ready for the work of so many one-step updates, by compiling if that pays."""
        if not self.is_compiled and self.is_worth_compiling(updates):
            self.order_on_the_side()
            if not self.is_on_its_way or updates * _SECONDS_OF_AN_UPDATE > _WORTH_WAITING:
                self.compile()

    def compile(self) -> None:
        """Have the machine code on returning, however little there is to do."""
        if not self.is_compiled:
            self.order_on_the_side()
            # Waiting for a helper that has yet to begin is slower than doing it here.
            is_taken_back = self._order and not _in_background and self._order.cancel()
            code = self._order.result() if self._order and not is_taken_back else None
            self._machine_code = compile_loop(self._source, code)

    def wait(self, seconds: float) -> None:
        """Wait for machine code that is on its way, but no longer than this."""
        wait([self._order] if self._order else [], seconds)

    def pieces(self, first: int, last: int) -> Iterator[int]:
        """Yield the steps to go to in turn, so that a long job can change to machine code."""
        began = self._seconds_as_python
        for until in range(first + _STEPS_OF_A_PIECE, last, _STEPS_OF_A_PIECE):
            if self.is_compiled:
                break
            yield until
            if self._seconds_as_python - began > _LONGEST_CHUNK:
                self.expect()
        yield last

    def __call__(self, *arguments: Any) -> int:
        if self._machine_code:
            return self._machine_code(*arguments)
        return self.as_python(*arguments)

    def as_python(self, *arguments: Any) -> int:
        began = time.thread_time()
        with np.errstate(all="ignore"):
            result = self._source.python(*arguments)
        self._seconds_as_python += time.thread_time() - began
        return result

    def order_from_a_helper(self, most_helpers: int, meanwhile: Callable[[], object]) -> None:
        """Start on the machine code, unless it has a user's rule, which no helper can import."""
        if not (self._order or self.is_compiled or self._source.own):
            self._order = order(self._source, most_helpers, meanwhile)

    def order_on_the_side(self) -> None:
        if _in_background:
            self.order_from_a_helper(min(all_cores(), MOST_COMPILERS), _start_numba_in_a_thread)


def shared_loop(
    python: Callable[..., int], name: str, example: tuple[Any, ...], own: bool = False
) -> Loop:
    """Return the loop with this code, for arguments of the same types as `example`.

    `own` says that it has a user's code in it.
    """
    source = Source(python, name, _emptied(example), own)
    return _loops.setdefault(source.label, Loop(source))


def compile_together(loops: Iterable[Loop], cores: int) -> None:
    """Compile several loops on this many cores. In the background, only start them."""
    distinct = [loop for loop in dict.fromkeys(loops) if not loop.is_compiled]
    if _in_background:
        for loop in reversed(distinct):
            loop.order_on_the_side()
        return
    # Helpers take the latest order first, so they and this process work from opposite ends.
    if most_helpers := min(cores, MOST_COMPILERS) - 1:
        for loop in distinct[1:]:
            loop.order_from_a_helper(most_helpers, lambda: None)
    try:
        for loop in distinct:
            loop.compile()
    finally:
        dismiss_helpers()


@contextmanager
def compiling_in_background() -> Iterator[None]:
    """Within this only helpers compile, and meanwhile short stretches go on as Python."""
    global _in_background
    _in_background = True
    try:
        yield
    finally:
        _in_background = False
        dismiss_helpers()


def get_ready_for_machine_code() -> None:
    """Import numba on the side, so that the first loop that is needed does not wait for that."""
    if _in_background:
        threading.Thread(target=_start_numba_in_a_thread, name="numba", daemon=True).start()


def _start_numba_in_a_thread() -> None:
    with finished_before_exit():
        start_numba()


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _emptied(value: Any) -> Any:
    """Return a value of the same type to the compiler, whose arrays take next to no memory."""
    if isinstance(value, np.ndarray):
        if value.flags.c_contiguous or value.flags.f_contiguous:
            layout: Any = "C" if value.flags.c_contiguous else "F"
            small = np.zeros((2,) * value.ndim, value.dtype, layout)
        else:
            small = np.zeros((2,) * value.ndim + (2,), value.dtype)[..., 0]
        small.flags.writeable = value.flags.writeable
        return small
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_emptied, value))
    return value
