"""Cutting a long stretch of learning into calls short enough to be interrupted between."""

import time
from collections.abc import Callable

_FIRST_SIZE = 1
"""One step of a live environment may take any time."""


class Chunker:
    """Learns how many steps take about `seconds`. The sizes have no effect on what is learnt."""

    def __init__(self, seconds: float, first_size: int = _FIRST_SIZE) -> None:
        self._seconds, self._size = seconds, first_size

    def take(self, most: int, advance: Callable[[int], None]) -> float:
        """Call `advance` with a number of steps up to `most`. Return the seconds that it took."""
        size, began = min(self._size, most), time.perf_counter()
        advance(size)
        took = time.perf_counter() - began
        if size == self._size or took > self._seconds:
            self._size = max(1, int(size * min(4, self._seconds / max(took, 1e-9))))
        return took
