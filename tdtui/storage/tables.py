"""What the panes have learnt, as CSV."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tdtui.core.rows import greedy_actions
from tdtui.core.types import UNAVAILABLE
from tdtui.timeline.frames import Frame

Rows = Iterator[Sequence[Any]]


def value_rows(frames: Sequence[Frame]) -> Rows:
    """A row for each pair in which an agent can act. For prediction, the value is V."""
    yield "pane", "method", "state", "name", "action", "action_name", "value", "visits"
    for pane, frame in enumerate(frames, 1):
        world, store = frame.setup.world, frame.setup.method.values
        values, visits = store.table(frame.by_state), store.visits(frame.by_state)
        columns = store.columns(world)
        for s in np.flatnonzero(world.reachable[: world.n_known_states]).tolist():
            start = pane, frame.setup.method.name, s, _as_text(world.layout.name(s))
            for column in np.flatnonzero(values[s] != UNAVAILABLE).tolist():
                action, name = columns[column]
                entry = values[s, column].item(), visits[s, column].item()
                yield *start, action, _as_text(name), *entry


def policy_rows(frames: Sequence[Frame]) -> Rows:
    """A row for each greedy action. Tied ones share the chance."""
    yield "pane", "method", "state", "name", "action", "action_name", "chance"
    for pane, frame in enumerate(frames, 1):
        world = frame.setup.world
        greedy = greedy_actions(frame.by_state.Q) & world.reachable[:, None]
        ties = greedy.sum(axis=1).tolist()
        for s, a in np.argwhere(greedy[: world.n_known_states]).tolist():
            names = map(_as_text, (world.layout.name(s), world.layout.actions[a].name))
            yield pane, frame.setup.method.name, s, next(names), a, next(names), 1 / ties[s]


def curve_rows(frames: Sequence[Frame]) -> Rows:
    """Early episodes have a row each. Later rows are means over ever longer stretches."""
    yield "pane", "method", "measure", "unit", "first", "last", "mean"
    for pane, frame in enumerate(frames, 1):
        curve, size = frame.curve, frame.curve.measure.units_a_point
        counts = np.diff(curve.episodes)
        means = np.diff(curve.totals) / counts
        for last, count, mean in zip(curve.episodes[1:], counts, means.tolist(), strict=True):
            what = frame.setup.method.name, curve.measure.label, curve.measure.unit
            yield pane, *what, (last - count) * size + 1, last * size, mean


def _as_text(name: str) -> str:
    """Keep a spreadsheet from taking a user's name for a formula."""
    return f"'{name}" if re.match(r"\s*[=+\-@]", name) else name
