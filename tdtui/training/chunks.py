"""Cutting a long stretch of learning into calls short enough to be interrupted between."""

import time
from collections.abc import Iterator

from tdtui.training.run import Run

_FIRST_SIZE = 64


class Chunker:
    """Learns how many steps take about `seconds`. The sizes have no effect on what is learnt."""

    def __init__(self, seconds: float, most_steps: int = 10**9) -> None:
        self._seconds, self._most_steps = seconds, most_steps
        self._size = _FIRST_SIZE
        self.spent = 0.0
        """The time spent learning."""

    def advance(
        self, run: Run, until_step: int, until_episode: int, logged: int = 0
    ) -> Iterator[int]:
        """Advance the run, yielding the number of steps after each call, until it has to stop."""
        run.prepare()
        while run.step < until_step and run.episode < until_episode:
            size, first = min(self._size, self._most_steps, until_step - run.step), run.step
            began = time.perf_counter()
            run.advance(size, until_episode, logged)
            took = time.perf_counter() - began
            self.spent += took
            if size == self._size or took > self._seconds:
                self._size = max(1, int(size * min(4, self._seconds / max(took, 1e-9))))
            yield run.step - first
            if run.stopped:
                return
