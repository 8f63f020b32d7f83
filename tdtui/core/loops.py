"""A loop runs as plain Python until it has enough to do to be worth compiling.

Both forms give the same bits, so nothing but the speed depends on when the change comes.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tdtui.core.compiling import compile_loop
from tdtui.core.fingerprint import fingerprint, types_of

PATIENCE = 0.4
"""The seconds that a loop may spend as Python. Importing numba and loading it take as long."""

_SECONDS_OF_AN_UPDATE = 3e-5
"""The least that a one-step update takes as Python."""
_STEPS_OF_A_PIECE = 256

_loops: dict[tuple[str, str], "Loop"] = {}


class Loop:
    """One variant of a loop. All who use it share it, so that many short jobs add up."""

    def __init__(
        self, python: Callable[..., int], name: str, example: tuple[Any, ...], own: bool
    ) -> None:
        self._python, self._name, self._own = python, name, own
        self._example = example
        self._machine_code: Callable[..., int] | None = None
        self._seconds_as_python = 0.0

    @property
    def is_compiled(self) -> bool:
        return self._machine_code is not None

    @property
    def seconds_left(self) -> float:
        """How much longer it may run as Python."""
        return PATIENCE - self._seconds_as_python

    def expect(self, updates: float = 0) -> None:
        """Get ready for the work of so many one-step updates, by compiling if that pays."""
        # A user's rule may call NumPy, whose sums and exponentials round otherwise than numba's.
        if self._own or updates * _SECONDS_OF_AN_UPDATE > self.seconds_left:
            self.compile()

    def compile(self) -> None:
        """Load or compile the machine code, however little there is to do."""
        if not self._machine_code:
            self._machine_code = compile_loop(
                self._python, self._name, self._example, cached=not self._own
            )

    def pieces(self, first: int, last: int) -> Iterator[int]:
        """Yield the steps to go to in turn, so that a long job can change to machine code."""
        for until in range(first + _STEPS_OF_A_PIECE, last, _STEPS_OF_A_PIECE):
            if self.is_compiled:
                break
            yield until
            self.expect()
        yield last

    def __call__(self, *arguments: Any) -> int:
        if self._machine_code:
            return self._machine_code(*arguments)
        return self.as_python(*arguments)

    def as_python(self, *arguments: Any) -> int:
        began = time.thread_time()
        with np.errstate(all="ignore"):
            result = self._python(*arguments)
        self._seconds_as_python += time.thread_time() - began
        return result


def shared_loop(
    python: Callable[..., int], name: str, example: tuple[Any, ...], own: bool = False
) -> Loop:
    """Return the loop with this code, for arguments of the same types as `example`.

    `own` says that it has a user's code in it.
    """
    key = fingerprint(python, example), types_of(example)
    return _loops.setdefault(key, Loop(python, name, emptied(example), own))


def emptied(value: Any) -> Any:
    """Return a value of the same type to the compiler, whose arrays take next to no memory."""
    if isinstance(value, np.ndarray):
        if value.flags.c_contiguous or value.flags.f_contiguous:
            order: Any = "C" if value.flags.c_contiguous else "F"
            small = np.zeros((2,) * value.ndim, value.dtype, order)
        else:
            small = np.zeros((2,) * value.ndim + (2,), value.dtype)[..., 0]
        small.flags.writeable = value.flags.writeable
        return small
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(emptied, value))
    return value
