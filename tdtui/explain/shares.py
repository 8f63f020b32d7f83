"""Who shares in a TD error, and by how much: the list in the panel of traces."""

from typing import NamedTuple

import numpy as np

from tdtui.core.types import Floats
from tdtui.explain.update import Update
from tdtui.explain.weight_tables import feature_name, largest_in
from tdtui.explain.words import counted
from tdtui.values.tiles import tiles_of

_FAINTEST_SHARE = 0.01


class Share(NamedTuple):
    name: str
    column: int
    size: float
    """How far it moves for an α·δ of 1."""


def shares_of(update: Update, most: int, longest_name: int) -> list[Share]:
    """List the pairs or states that δ reaches or, for a world's own features, the weights."""
    if update.linear is None:
        names = update.names.within(longest_name)
        return [Share(names.name(s), a, z) for s, a, z in update.credits_by_row[:most]]
    traces = update.write_by_traces.traces if update.write_by_traces else None
    if traces is None:
        return []
    if update.linear.tilings is None:
        return [Share(feature_name(update, i), a, z) for i, a, z in _largest(traces, most)]
    if update.linear.of_observations:
        return _along_the_way(update, traces, most)
    shares = update.linear.summed(traces) / update.setup.settings.features.number
    shares[update.setup.world.terminal] = 0
    return [Share(update.names.name(s), a, z) for s, a, z in _largest(shares, most)]


def about_shares(update: Update) -> list[str]:
    """Say what the list is made from, if that is not the list itself, ever more briefly."""
    write = update.write_by_traces
    if write is None or write.traces is None or not write.active.tilings:
        return []
    weights = counted(int(np.count_nonzero(write.traces)), "weight")
    return [f"z·x/{write.active.tilings}, from {weights}", f"from {weights}", weights]


def _largest(table: Floats, most: int) -> list[tuple[int, int, float]]:
    return [(row, column, float(table[row, column])) for row, column in largest_in(table, most)]


def _along_the_way(update: Update, traces: Floats, most: int) -> list[Share]:
    """Observations never recur, so list this episode's by their age, as far back as δ reaches."""
    assert update.linear
    assert update.linear.tilings
    steps = update.trail[update.trail["episode"] == update.trail["episode"][-1]][::-1]
    tiles = tiles_of(update.linear.tilings, steps["seen"])
    columns = 0 * steps["action"] if update.of_states else steps["action"]
    shares = traces[tiles, columns[:, None]].mean(axis=1)
    reached = 1 + int(np.argmin(np.append(shares[1:], 0) >= _FAINTEST_SHARE))
    stride = -(-reached // max(1, most))
    return [
        Share(f"{age} ago" if age else "now", int(columns[age]), float(shares[age]))
        for age in range(0, reached, stride)
    ][:most]
