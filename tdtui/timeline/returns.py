"""The return of every episode of a run, of which the run's own history has only the latest."""

from collections import deque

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
    return _between(recent["reward"], max(0, run.points - len(recent)), run.points)


class ReturnLog:
    """Advances a run, and collects the points of its curve as they come."""

    def __init__(self, earlier: Floats) -> None:
        self._parts, self._count = deque([earlier]), len(earlier)
        self._recent: Records | None = None

    @property
    def returns(self) -> Floats:
        return np.concatenate(self._parts)[-MOST_RETURNS:]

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
        latest = np.arange(max(first, run.points - len(own.recent)), run.points)
        own.recent[latest % len(own.recent)] = self._recent.take(latest % _ROOM)
        self._add(_between(self._recent["reward"], first, run.points))

    def note_step(self, run: Run, points_before: int) -> None:
        """Collect what came of a step that somebody else had the run take."""
        self._add(_between(run.history.recent["reward"], points_before, run.points))

    def _add(self, returns: Floats) -> None:
        if len(returns):
            self._parts.append(returns)
            self._count += len(returns)
        while self._count - len(self._parts[0]) >= MOST_RETURNS:
            self._count -= len(self._parts.popleft())


def _between(ring: Floats, first: int, last: int) -> Floats:
    """Return a copy of the entries from number `first` up to `last`, which may wrap round."""
    start = first % len(ring)
    end = start + last - first
    return np.concatenate([ring[start:end], ring[: max(0, end - len(ring))]])
