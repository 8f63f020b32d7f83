"""The world that a map of tiles describes."""

from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.core.errors import BadInput, quote
from tdtui.core.types import Flags, Floats, Ints
from tdtui.worlds.layout import (
    COMPASS,
    DIAGONALS,
    LEFT,
    RIGHT,
    STAY,
    Action,
    Ground,
    Letters,
    grid_layout,
)
from tdtui.worlds.sampling import TableEnvironment
from tdtui.worlds.schema import GridFile, Tile
from tdtui.worlds.table import Table, check_size
from tdtui.worlds.world import World, signed

_WALL = "#"
_USUAL_TILES = {
    "S": Tile(),
    "F": Tile(),
    ".": Tile(),
    "H": Tile(ends=True),
    "G": Tile(reward=1, ends=True),
    _WALL: Tile(),
}
_MOVES = {
    "four": COMPASS,
    "sideways": (LEFT, RIGHT),
    "king": (*COMPASS, *DIAGONALS),
    "king-or-stay": (*COMPASS, *DIAGONALS, STAY),
}


def tiles_of(spec: GridFile) -> dict[str, Tile]:
    """Return every tile that the map may use, by its upper-case letter."""
    own = {letter.upper(): tile for letter, tile in spec.tiles.items()}
    for letter, tile in own.items():
        if not (
            len(letter) == 1 and letter.isascii() and (letter.isalnum() or letter in "+-*~^$!?")
        ):
            raise BadInput(f"tile {quote(letter)} must be one letter, digit or one of +-*~^$!?")
        if tile.ends + bool(tile.sends_to) + bool(tile.jumps_to) > 1:
            raise BadInput(f"tile {letter} may have only one of ends, sends-to and jumps-to")
    if len(own) < len(spec.tiles):
        raise BadInput("two tiles differ only in case, and a map's letters may be in either")
    return _USUAL_TILES | own


def rebuilt(world: World, spec: GridFile, letters: Letters, slip: float) -> World:
    """Return the world with other tiles or another slip. States and actions keep their numbers."""
    new = grid_world(world.name, spec, letters, slip, world.layout.actions)
    alike = spec.tiles == (world.grid or spec).tiles and np.array_equal(
        np.unique(letters), np.unique(world.layout.letters)
    )
    world = world if alike else replace(world, rewards=new.rewards)
    return replace(
        world,
        environment=new.environment,
        layout=new.layout,
        slip=slip,
        grid=spec,
        from_tiles=True,
        first_terminal=~world.has_features,
    )


def with_slip(world: World, slip: float) -> World:
    if slip == world.slip:
        return world
    if world.grid is None:
        hint = "Taxi takes --env-arg is_rainy=true"
        raise BadInput(f"slip can be set on maps, lakes and the cliff, not on {world.name}; {hint}")
    return rebuilt(world, world.grid, world.layout.letters, slip)


def check_grid(spec: GridFile, letters: Letters, slip: float, n_actions: int) -> None:
    """Raise whatever BadInput `grid_world` would, in a fraction of its time."""
    _Grid(spec, letters).starts()
    check_size(letters.size, n_actions, (3 if slip else 1) * (3 if spec.gusts else 1))


def grid_world(
    name: str, spec: GridFile, letters: Letters, slip: float, actions: tuple[Action, ...] = ()
) -> World:
    grid = _Grid(spec, letters)
    actions, size = actions or _MOVES[spec.moves], letters.size
    turns = {0: 1 - slip, -1: slip / 2, 1: slip / 2} if slip else {0: 1.0}
    gusts = (0, -1, 1) if spec.gusts else (0,)
    check_size(size, len(actions), len(turns) * len(gusts))
    # The first outcome of each action is the one with neither a slip nor a gust.
    outcomes: list[list[Any]] = [
        [
            grid.outcome(_turned(action.move or (0, 0), turn), gust)
            for turn in turns
            for gust in gusts
        ]
        for action in actions
    ]
    next_state, reward, ends, falls = (
        np.stack([np.stack([outcome[part] for outcome in listed], 1) for listed in outcomes], 1)
        for part in range(4)
    )
    chances = np.repeat(list(turns.values()), len(gusts)) / len(gusts)
    table = Table(
        np.zeros_like(reward) + chances, next_state, reward, ends, grid.starts(), falls=falls
    )
    ground = {letter: _ground(letter, tile) for letter, tile in grid.tiles.items()}
    lettered = size == len(grid.tiles) and not {"F", "."} & set(grid.tiles)
    layout = grid_layout(
        letters,
        actions,
        ground,
        intended=next_state[:, :, 0] if len(chances) > 1 else None,
        wind=spec.wind,
        names=letters.ravel().tolist() if lettered else (),
    )
    return World(
        name,
        TableEnvironment(table),
        layout,
        grid.describe(),
        slip,
        {"max-steps": max(100, 4 * size)},
        grid=spec,
        from_tiles=True,
    )


def _turned(move: tuple[int, int], turn: int) -> tuple[int, int]:
    """Return a move turned by a right angle to one side (−1) or the other (+1)."""
    return (-turn * move[1], turn * move[0]) if turn else move


def _ground(letter: str, tile: Tile) -> Ground:
    if tile.ends:
        return (
            Ground.HAZARD if tile.reward < 0 or (letter == "H" and not tile.reward) else Ground.GOAL
        )
    if tile.sends_to:
        return Ground.HAZARD
    return {_WALL: Ground.WALL, "F": Ground.FLOOR, ".": Ground.FLOOR}.get(letter, Ground.MARK)


class _Grid:
    """A map's rules, applied to all of its cells at once."""

    def __init__(self, spec: GridFile, letters: Letters) -> None:
        self._spec, self._shape, self._letter = spec, letters.shape, letters.ravel()
        present = np.unique(letters).tolist()
        self.tiles = {letter: tile for letter, tile in tiles_of(spec).items() if letter in present}
        if spec.wind and len(spec.wind) != letters.shape[1]:
            raise BadInput(f"wind has {len(spec.wind)} numbers for {letters.shape[1]} columns")
        if spec.gusts and not any(spec.wind):
            raise BadInput("gusts need some wind")
        self._here = np.arange(letters.size)
        self._wind = np.resize(spec.wind or 0, letters.size)
        self._pays, self._ends = np.zeros(letters.size), np.zeros(letters.size, bool)
        hazards = [k for k, tile in self.tiles.items() if _ground(k, tile) is Ground.HAZARD]
        self._hazard = np.isin(self._letter, hazards)
        self._lands_on, self._jumps_to = self._here.copy(), np.full(letters.size, -1)
        for letter, tile in self.tiles.items():
            cells = self._letter == letter
            self._pays[cells], self._ends[cells] = tile.reward, tile.ends
            if tile.sends_to:
                self._lands_on[cells] = self._only_cell(tile.sends_to, letter)
            if tile.jumps_to:
                self._jumps_to[cells] = self._only_cell(tile.jumps_to, letter)

    def outcome(self, move: tuple[int, int], gust: int) -> tuple[Ints, Floats, Flags, Flags]:
        """Return the next state, reward, ending and fall of this move from each state."""
        height, width = self._shape
        row, column = np.divmod(self._here, width)
        row = (row + move[0] - self._wind - gust * (self._wind != 0)).clip(0, height - 1)
        cell = row * width + (column + move[1]).clip(0, width - 1)
        cell = np.where(self._letter[cell] == _WALL, self._here, cell)
        jumping = self._jumps_to >= 0
        bumped = (cell == self._here) & (move != (0, 0))
        on_arrival = np.where(jumping, 0, self._pays)[cell] + self._spec.bump_reward * bumped
        reward = self._spec.step_reward + np.where(jumping, self._pays, on_arrival)
        falls = self._hazard[cell] & ~jumping
        cell = np.where(jumping, self._jumps_to, self._lands_on[cell])
        # Nobody acts on these cells. As in Gymnasium, they end the episode where it stands.
        final = self._ends | (self._letter == _WALL)
        return (
            np.where(final, self._here, cell),
            reward * ~final + 0.0,
            final | self._ends[cell],
            falls,
        )

    def starts(self) -> Floats:
        usable = ~self._ends & (self._letter != _WALL) & (self._lands_on == self._here)
        letter = self._spec.start.upper()
        starts = usable & ((self._letter == letter) | (letter == "ANYWHERE"))
        if not starts.any():
            raise BadInput(f"the map has no start; mark a free cell with {quote(letter)}")
        chances: Floats = starts / starts.sum()
        return chances

    def describe(self) -> str:
        spec, parts = self._spec, []
        for label, reward in {"each step": spec.step_reward, "a bump": spec.bump_reward}.items():
            if reward:
                parts.append(f"{label} {signed(reward)}")
        for letter, tile in self.tiles.items():
            effects = [f"pays {signed(tile.reward + spec.step_reward)}"] if tile.reward else []
            if tile.sends_to:
                effects.append(f"sends back to {tile.sends_to.upper()}")
            if tile.jumps_to:
                effects.append(f"leads to {tile.jumps_to.upper()}")
            if effects:
                parts.append(f"{letter} {' and '.join(effects)}")
        if ending := sorted(letter for letter, tile in self.tiles.items() if tile.ends):
            verb = "ends" if len(ending) == 1 else "end"
            parts.append(f"{' and '.join(ending)} {verb} the episode")
        if any(spec.wind):
            parts.append("wind with gusts" if spec.gusts else "wind")
        return " · ".join(parts) or "no rewards"

    def _only_cell(self, letter: str, source: str) -> int:
        cells = np.flatnonzero(self._letter == letter.upper())
        if len(cells) != 1:
            found = f"{len(cells)} times"
            raise BadInput(f"tile {source} leads to {quote(letter)}, which is on the map {found}")
        if letter == _WALL or self.tiles[letter.upper()].sends_to:
            raise BadInput(f"tile {source} leads to {quote(letter)}, where nobody can stand")
        return int(cells[0])
