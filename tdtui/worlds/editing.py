"""Changing the tiles of a map."""

import re

import msgspec
import numpy as np

from tdtui.core.errors import BadInput, quote
from tdtui.worlds.grid import rebuilt
from tdtui.worlds.layout import Ground
from tdtui.worlds.schema import GridFile
from tdtui.worlds.world import World

Cell = tuple[int, int]


def cell_named(world: World, name: str) -> Cell:
    rows, columns = world.layout.shape
    found = re.fullmatch(r"\(?\s*(\d{1,9})\s*[,; ]\s*(\d{1,9})\s*\)?", name.strip())
    if not found or int(found[1]) >= rows or int(found[2]) >= columns:
        raise BadInput(f"expected a cell from 0,0 to {rows - 1},{columns - 1}, not {quote(name)}")
    return int(found[1]), int(found[2])


def with_start(world: World, cell: Cell) -> World:
    """Return the world with its one start in this cell."""
    spec = msgspec.structs.replace(_rules_of(world), start="S")
    if world.layout.ground[cell] >= Ground.GOAL:
        raise BadInput("nobody can start on {},{}".format(*cell))
    letters = np.where(world.layout.letters == "S", "F", world.layout.letters)
    letters[cell] = "S"
    return rebuilt(world, spec, letters, world.slip)


def _rules_of(world: World) -> GridFile:
    if world.grid is None:
        raise BadInput(f"only maps, lakes and the cliff have tiles to change, not {world.name}")
    return world.grid
