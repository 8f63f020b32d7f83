"""The 1,000-state random walk (Sutton & Barto, Example 9.1)."""

import numpy as np

from tdtui.core.settings import parse_values
from tdtui.worlds.layout import graph_layout
from tdtui.worlds.sampling import TableEnvironment
from tdtui.worlds.table import Table
from tdtui.worlds.world import World

_STATES, _START, _LONGEST_JUMP = 1000, 500, 100


def long_walk(name: str) -> World:
    """The states have the book's numbers, and the two ends are 0 and 1001."""
    states, right_end = np.arange(_STATES + 2), _STATES + 1
    is_an_end = (states == 0) | (states == right_end)
    jumps = np.r_[-_LONGEST_JUMP:0, 1 : _LONGEST_JUMP + 1]
    landings = (states[:, None] + jumps * ~is_an_end[:, None]).clip(0, right_end)[:, None, :]
    paid = np.select([landings == 0, landings == right_end], [-1.0, 1.0])
    paid[is_an_end] = 0
    table = Table(
        chance=np.full(landings.shape, 1 / len(jumps)),
        next=landings,
        reward=paid,
        ends=is_an_end[landings],
        starts=(states == _START).astype(float),
    )
    return World(
        name,
        TableEnvironment(table),
        graph_layout(is_an_end, ["left", *map(str, states[1:-1]), "right"], ["jump"]),
        "jumps of 1 to 100 either way · the left end pays −1, the right +1",
        defaults=parse_values({"gamma": 1, "features": "groups:10"}),
        defaults_by_method={
            "prediction": parse_values({"policy": "random"}),
            "td": parse_values({"alpha": 0.002}),
            "tdc": parse_values({"alpha": 0.002}),
            # The book's. All the visits of an episode move towards one return, so it must be small.
            "monte-carlo-prediction": parse_values({"alpha": 2e-5}),
        },
        method="td",
        episodes=20_000,
        steps=10_000_000,
    )
