"""Letting daemon threads finish what they are doing before Python exits.

A thread that is cut off inside SciPy's or numba's C++ code aborts the whole process. The command
leaves without tidying up, but a user's program that has called `watch` ends in the ordinary way.
"""

import atexit
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_MOST_SECONDS = 10

_changed = threading.Condition()
_busy = 0
_is_exiting = False


@contextmanager
def finished_before_exit() -> Iterator[None]:
    """Have Python's exit wait for this work. Once that has begun, the work never starts."""
    global _busy
    with _changed:
        _changed.wait_for(lambda: not _is_exiting)
        _busy += 1
    try:
        yield
    finally:
        with _changed:
            _busy -= 1
            _changed.notify_all()


@atexit.register
def _wait_for_the_work() -> None:
    global _is_exiting
    with _changed:
        _is_exiting = True
        _changed.wait_for(lambda: _busy == 0, _MOST_SECONDS)
