"""Changing the tiles of a map, and writing a map out."""

import json
import re
from dataclasses import replace

import msgspec
import numpy as np

from tdtui.core.errors import BadInput, quote
from tdtui.core.settings import show_default
from tdtui.core.types import Floats
from tdtui.worlds.grid import rebuilt, tiles_of
from tdtui.worlds.layout import Ground, Letters
from tdtui.worlds.schema import GridFile
from tdtui.worlds.world import World

Cell = tuple[int, int]

_SPARE_LETTERS = "$123456789+-*~^!?ABDEIJKLMNOPQRTUVWXYZ0"


def cell_named(world: World, name: str) -> Cell:
    rows, columns = world.layout.shape
    found = re.fullmatch(r"\(?\s*(\d{1,9})\s*[,; ]\s*(\d{1,9})\s*\)?", name.strip())
    if not found or int(found[1]) >= rows or int(found[2]) >= columns:
        raise BadInput(f"expected a cell from 0,0 to {rows - 1},{columns - 1}, not {quote(name)}")
    return int(found[1]), int(found[2])


def rules_of(world: World) -> GridFile:
    if world.grid is None:
        raise BadInput(f"only maps, lakes and the cliff have tiles to change, not {world.name}")
    return world.grid


def with_start(world: World, cell: Cell) -> World:
    """Return the world with its one start in this cell."""
    spec = msgspec.structs.replace(rules_of(world), start="S")
    if world.layout.ground[cell] >= Ground.GOAL:
        raise BadInput("nobody can start on {},{}".format(*cell))
    letters = np.where(world.layout.letters == "S", "F", world.layout.letters)
    return _with_letter(world, spec, letters, cell, "S")


def with_tile(world: World, cell: Cell, letter: str) -> World:
    """Put down `#`, `H` or `G`, or floor where that is already. The cliff's holes are cliff."""
    spec, layout = rules_of(world), world.layout
    hazards = set(layout.letters[layout.ground == Ground.HAZARD].tolist())
    if letter == "H" and len(hazards) == 1:
        letter = hazards.pop()
    letter = "F" if layout.letters[cell] == letter else letter
    return _with_letter(world, spec, layout.letters.copy(), cell, letter)


def with_reward(world: World, cell: Cell, reward: float) -> World:
    """Make arriving in a cell pay this. If it ended the episode, it still does."""
    spec, letters = rules_of(world), world.layout.letters.copy()
    tiles = tiles_of(spec)
    tile = msgspec.structs.replace(tiles[letters[cell]], reward=reward)
    if letters[cell] in (spec.start.upper(), "#"):
        raise BadInput("a start or a wall cannot have a reward of its own")
    alone = np.count_nonzero(letters == letters[cell]) == 1 and letters[cell] not in "F."
    alike = (letter for letter in "F" + _SPARE_LETTERS if tiles.get(letter) == tile)
    unused = (letter for letter in _SPARE_LETTERS if letter not in letters)
    letter = str(letters[cell]) if alone else next(alike, None) or next(unused, None)
    if letter is None:
        raise BadInput("the map has no letter left for another kind of tile")
    own = {key.upper(): value for key, value in spec.tiles.items()} | {letter: tile}
    return _with_letter(world, msgspec.structs.replace(spec, tiles=own), letters, cell, letter)


def as_toml(world: World) -> str:
    """Return a map file that gives this world as it is now. Its actions are in a map's order."""
    spec, rows = rules_of(world), map("".join, world.layout.letters.tolist())
    spec = msgspec.structs.replace(spec, map="", rules=None, slip=world.slip)
    usual, keys = msgspec.to_builtins(GridFile()), msgspec.to_builtins(spec)
    keys |= {"max-steps": world.defaults.get("max-steps", 0), "settings": {}, "caveats": {}}
    lines = ['map = """', *rows, '"""']
    lines += [f"{k} = {json.dumps(v)}" for k, v in keys.items() if v != usual[k] and k != "tiles"]
    if spec.tiles:
        lines += ["", "[tiles]"]
    for letter, tile in keys["tiles"].items():
        parts = ", ".join(f"{key} = {json.dumps(value)}" for key, value in tile.items() if value)
        lines.append(f'"{letter}" = {{ {parts} }}')
    own = {f"settings.{name}": values for name, values in world.defaults_by_method.items()}
    shared = {name: value for name, value in world.defaults.items() if name != "max-steps"}
    for heading, values in ({"settings": shared} | own).items():
        if values:
            lines += ["", f"[{heading}]"]
        lines += [f"{name} = {json.dumps(show_default(name, v))}" for name, v in values.items()]
    return "\n".join([*lines, *_by_state(world)]) + "\n"


def _by_state(world: World) -> list[str]:
    """Return the lines of any features and given policies, with one for each cell."""
    sections: dict[str, list[str]] = {}
    states = np.flatnonzero(~world.terminal).tolist() if world.vectors or world.policies else []
    cells = {'"{},{}"'.format(*world.layout.cell(s)): s for s in states}
    if vectors := world.vectors:
        sections["features"] = [f"{cell} = {vectors.x[s].tolist()}" for cell, s in cells.items()]
        sections["features"].append(f"first-weights = {vectors.first_weights.tolist()}")
    for name, chances in zip(("policy", "target"), world.policies or (None, None), strict=True):
        if chances is not None:
            sections[name] = [f"{cell} = {_inline(world, chances[s])}" for cell, s in cells.items()]
    return [line for name, lines in sections.items() for line in ("", f"[{name}]", *lines)]


def _inline(world: World, chances: Floats) -> str:
    pairs = zip(world.layout.actions, chances.tolist(), strict=True)
    return f"{{ {', '.join(f'{action.name} = {chance}' for action, chance in pairs if chance)} }}"


def _with_letter(world: World, spec: GridFile, letters: Letters, cell: Cell, letter: str) -> World:
    letters[cell] = letter
    edited = rebuilt(world, spec, letters, world.slip)
    if edited.continuing != world.continuing:
        fault = "give an end to a task that has none" if world.continuing else "leave no end"
        advice = "; put down the new goal first" if edited.continuing else ""
        raise BadInput(f"that would {fault}{advice}")
    return replace(edited, phases=())  # They were changes of the map as it was.
