"""The world that a map describes."""

from functools import partial

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.types import Ints
from tdtui.worlds.layout import COMPASS, LAKE_GROUND, Letters, grid_layout
from tdtui.worlds.table import Table
from tdtui.worlds.world import World

TILES = ("S", "F", ".", "H", "G", "#")


def grid_world(name: str, letters: Letters, slip: float = 0.0) -> World:
    """Return the world of a plain map: G pays 1, G and H end the episode, # blocks the way."""
    tile = letters.ravel()
    if "S" not in tile:
        raise BadInput("the map has no start; mark a cell with S")
    arrival = np.stack([_arrivals(letters, action.move or (0, 0)) for action in COMPASS], axis=1)
    turns = {0: 1 - slip, -1: slip / 2, 1: slip / 2} if slip else {0: 1.0}
    next_state = np.stack([np.roll(arrival, -turn, axis=1) for turn in turns], axis=2)
    chance = np.broadcast_to(np.array(list(turns.values())), next_state.shape).copy()
    reward = (tile == "G")[next_state].astype(float)
    ends = np.isin(tile, ["G", "H"])[next_state]
    # Nobody acts on these cells. As in Gymnasium, they end the episode where it stands.
    final = np.isin(tile, ["G", "H", "#"])
    next_state[final], reward[final], ends[final] = np.flatnonzero(final)[:, None, None], 0, True
    return World(
        name,
        Table(chance, next_state, reward, ends, (tile == "S") / np.sum(tile == "S")),
        grid_layout(letters, COMPASS, LAKE_GROUND, arrival),
        "G pays +1 · G and H end the episode",
        slip,
        {"max-steps": max(100, 4 * tile.size)},
        with_slip=partial(grid_world, name, letters),
    )


def _arrivals(letters: Letters, move: tuple[int, int]) -> Ints:
    """Return the state that a move leads to from each state."""
    height, width = letters.shape
    row, column = np.indices(letters.shape).reshape(2, -1)
    target = (row + move[0]).clip(0, height - 1) * width + (column + move[1]).clip(0, width - 1)
    arrivals: Ints = np.where(letters.ravel()[target] == "#", row * width + column, target)
    return arrivals
