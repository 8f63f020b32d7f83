"""Tile coding: several grids over one space, each shifted a little (Sutton & Barto §9.5.4).

A point lies in one tile of each grid, or tiling, and those tiles are its active features. The
tilings' edges together cut an axis into fine cells, in each of which the tiles stay the same. So a
feature's number is a sum of parts that are looked up, one for the cell on each axis.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tdtui.core.kernels import index, kernel
from tdtui.core.rng import low, word
from tdtui.core.types import Floats, Indices

MOST_FEATURES = 2**18
"""More tiles than this are hashed into so many features."""


class Tilings(NamedTuple):
    """All the tilings of a space whose axes go from −1 to 1."""

    parts: Indices
    """Indexed [axis, cell, tiling]."""
    cells: Floats
    """For each axis: its cells to a unit of length, the cell at 0, and the last cell."""
    n_tiles: float
    """There can be more than an integer holds."""

    @property
    def is_hashed(self) -> bool:
        return self.n_tiles > MOST_FEATURES

    @property
    def n_features(self) -> int:
        return int(min(self.n_tiles, MOST_FEATURES))


def new_tilings(tilings: int, tiles: int, counts: Sequence[int]) -> Tilings:
    """Return tilings with `tiles` tiles along each axis.

    An axis whose count is not 0 has only that many values, and each of those is a tile.
    """
    last = tilings * tiles
    cell, k = np.indices((max(last + 1, *counts), tilings))
    tile_of_cell, widths, cells = [], [], []
    for axis, count in enumerate(counts):
        if count:
            tile_of_cell.append(cell.clip(max=count - 1))
            widths.append(count)
            cells.append((count / 2, count / 2 + 0.5, count - 1))
        else:
            # Tiling k is displaced by k, 3k, 5k, … cells along the axes, which spreads updates
            # evenly. It then needs one more tile to cover the range.
            tile_of_cell.append((cell.clip(max=last) + (2 * axis + 1) * k % tilings) // tilings)
            widths.append(tiles + 1)
            cells.append((last / 2, last / 2, last))
    n_tiles = tilings * math.prod(widths)
    if n_tiles <= MOST_FEATURES:
        parts = [tile * math.prod(widths[:axis]) for axis, tile in enumerate(tile_of_cell)]
        parts[0] += k * math.prod(widths)
    else:
        hashes = [_random_parts(axis, width, tilings) for axis, width in enumerate(widths)]
        parts = [each[tile, k] for each, tile in zip(hashes, tile_of_cell, strict=True)]
    return Tilings(np.array(parts, np.uint32), np.array(cells, float), float(n_tiles))


def _random_parts(axis: int, tiles: int, tilings: int) -> Indices:
    """A sum of one random number for each axis is a good hash. It is the same for every run."""
    with np.errstate(over="ignore"):
        draws = [low(word(np.uint64(axis), i + 1)) for i in range(tiles * tilings)]
    return np.array(draws, np.uint32).reshape(tiles, tilings) % MOST_FEATURES


@kernel
def find_tiles(tilings: Tilings, points: Floats, active: Indices, row: int) -> None:
    """Fill a row of `active` with the tiles of the point in that row of `points`."""
    parts, cells = tilings.parts, tilings.cells
    for axis in range(parts.shape[0]):
        place = points[row, axis] * cells[axis, 0] + cells[axis, 1]
        cell = index(int(min(max(place, 0.0), cells[axis, 2])))
        for k in range(parts.shape[2]):
            if axis == 0:
                active[row, k] = parts[axis, cell, k]
            else:
                active[row, k] = (active[row, k] + parts[axis, cell, k]) & (MOST_FEATURES - 1)


def tiles_of(tilings: Tilings, points: Floats) -> Indices:
    """Return what `find_tiles` finds, for many points at once."""
    per_unit, at_zero, last = tilings.cells.T
    cells = (points * per_unit + at_zero).clip(0, last).astype(int)
    numbers = sum(parts[cells[:, axis]] for axis, parts in enumerate(tilings.parts))
    return np.asarray(numbers % MOST_FEATURES, np.uint32)
