"""The return of every episode of a run, of which the run's own history has only the latest."""

import time

import numpy as np

from tdtui.core.types import Floats, Records
from tdtui.engine.arguments import NEVER
from tdtui.engine.history import LAP
from tdtui.engine.run import Run

MOST_RETURNS = 10_000_000
"""Of more episodes, the latest are kept."""
_ROOM = 2**16
"""So many episodes can end in one call of the loop, which makes the calls' own time negligible."""


def latest_returns(run: Run) -> Floats:
    """Return those that the run's history still has one by one, oldest first."""
    recent = run.history.recent
    return np.concatenate(_between(recent["reward"], max(0, run.points - len(recent)), run.points))


class ReturnLog:
    """Advances a run, and collects the points of its curve as they come."""

    def __init__(self, earlier: Floats) -> None:
        # Memory is taken only as it is written to.
        self._ring, self._count = np.empty(MOST_RETURNS), 0
        self._recent: Records | None = None
        self._add(earlier)
        self.seconds = 0.0
        """The time that `advance` has spent on collecting: about 10 ns for an episode."""

    @property
    def returns(self) -> Floats:
        if MOST_RETURNS // 10 < self._count <= MOST_RETURNS:  # A copy would be felt.
            return self._ring[: self._count]
        first = max(0, self._count - MOST_RETURNS)
        return np.concatenate(_between(self._ring, first, self._count))

    def advance(
        self, run: Run, steps: int, until_episode: int = NEVER, tape: Records | None = None
    ) -> None:
        """Take up to `steps` steps, lending the run a history with room for all their episodes."""
        own, first = run.history, run.points
        if self._recent is None:
            self._recent = np.zeros(_ROOM, own.recent.dtype)
        run.history = own._replace(recent=self._recent)
        try:
            until_episode = min(until_episode, run.episode + _ROOM)
            run.advance(min(steps, _ROOM * LAP), until_episode, tape=tape)
        finally:
            run.history = own
        began = time.perf_counter()
        latest = np.arange(max(first, run.points - len(own.recent)), run.points)
        own.recent[latest % len(own.recent)] = self._recent.take(latest % _ROOM)
        self._add(*_between(self._recent["reward"], first, run.points))
        self.seconds += time.perf_counter() - began

    def note_step(self, run: Run, points_before: int) -> None:
        """Collect what came of a step that somebody else had the run take."""
        self._add(*_between(run.history.recent["reward"], points_before, run.points))

    def _add(self, *parts: Floats) -> None:
        for part in parts:
            before_the_end, after = _between(self._ring, self._count, self._count + len(part))
            before_the_end[:], after[:] = part[: len(before_the_end)], part[len(before_the_end) :]
            self._count += len(part)


def _between(ring: Floats, first: int, last: int) -> tuple[Floats, Floats]:
    """Return the entries from number `first` up to `last`: before they wrap round, and after."""
    start = first % len(ring)
    end = start + last - first
    return ring[start:end], ring[: max(0, end - len(ring))]
