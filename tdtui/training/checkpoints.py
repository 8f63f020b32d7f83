"""Copies of a run to replay from: dense near the present, sparse far from it, bounded in all."""

import time
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

import numpy as np

from tdtui.training.run import Run

_BUDGET_BYTES = 20_000_000
_FEWEST, _MOST = 4, 80
_LEAST_SECONDS_BETWEEN = 0.012
_LEARNING_PER_COPYING = 30


class Checkpoints:
    """The clock decides where they fall, which changes how long a seek takes and nothing else."""

    def __init__(self, origin: Run) -> None:
        self._runs = [origin.copy()]
        self._interval, self._unsaved = _LEAST_SECONDS_BETWEEN, 0.0

    def __iter__(self) -> Iterator[Run]:
        return iter(self._runs)

    def before(self, step: int) -> Run:
        """Return a copy of the latest one at or before this step."""
        self._unsaved = 0.0
        return self._runs[max(0, self._place(step) - 1)].copy()

    def note_learning(self, run: Run, seconds: float) -> None:
        """Keep a copy of the run if replaying up to here would otherwise take too long."""
        self._unsaved += seconds
        if self._unsaved < self._interval:
            return
        began, place = time.perf_counter(), self._place(run.step)
        if self._runs[place - 1].step < run.step:
            self._runs.insert(place, run.copy())
            copying = time.perf_counter() - began
            self._interval = max(_LEAST_SECONDS_BETWEEN, _LEARNING_PER_COPYING * copying)
            self._thin_out(run)
        self._unsaved = 0.0

    def drop_after(self, step: int) -> None:
        del self._runs[self._place(step) :]

    def _place(self, step: int) -> int:
        return bisect_right(self._runs, step, key=lambda run: run.step)

    def _thin_out(self, present: Run) -> None:
        room = min(max(_BUDGET_BYTES // _bytes_in(present.arrays), _FEWEST), _MOST)
        while len(self._runs) > room:
            steps = np.array([run.step for run in self._runs])
            # Gaps that grow as the root of their distance are even enough for a far jump.
            gaps = (steps[2:] - steps[:-2]) / np.sqrt(np.abs(steps[1:-1] - present.step) + 1e-9)
            del self._runs[1 + int(gaps.argmin())]


def _bytes_in(state: Any) -> int:
    return sum(map(_bytes_in, state)) if isinstance(state, tuple) else getattr(state, "nbytes", 0)
