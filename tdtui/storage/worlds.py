"""A world in a saved file. It is all there, so nothing is looked up by name."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from rich.cells import cell_len

from tdtui.core.errors import printable
from tdtui.core.settings import SETTINGS, Values, parse_values
from tdtui.storage.archive import Archive, Arrays, insist
from tdtui.storage.format import SavedLayout, SavedLive, SavedSlice, SavedWorld, Typed
from tdtui.worlds.grid import grid_world, tiles_of
from tdtui.worlds.layout import Action, Drawing, Ground, Layout, Letters
from tdtui.worlds.live import Axis, Environment, n_states_of
from tdtui.worlds.map_text import MAX_SIDE
from tdtui.worlds.queue import PAYMENTS, SERVERS
from tdtui.worlds.table import Table, check_table
from tdtui.worlds.world import World

Code = tuple[Any, Mapping[str, Any] | None]
"""An environment or its id, and its arguments, as the user has named them again."""

_TABLE = {"chance": float, "next": np.int64, "reward": float, "ends": bool}
_OPTIONAL_IN_TABLE = {"noise": float, "falls": bool}


def typed(values: Values) -> Typed:
    return {name: SETTINGS[name].kind.show(value) for name, value in values.items()}


def pack_world(world: World, folder: str, arrays: Arrays) -> SavedWorld:
    layout = world.layout
    return SavedWorld(
        world.name,
        world.rewards,
        world.slip,
        typed(world.defaults),
        {name: typed(values) for name, values in world.defaults_by_method.items()},
        dict(world.caveats),
        world.method,
        world.episodes,
        [(action.name, action.glyph, action.move) for action in layout.actions],
        list(map("".join, layout.letters.tolist())),
        world.grid,
        None if world.from_tiles else _pack_layout(world, folder, arrays),
        _pack_live(world.live) if world.live else None,
    )


def _pack_live(live: Environment) -> SavedLive:
    env_args = None
    with suppress(TypeError, NotImplementedError):
        env_args = msgspec.json.decode(msgspec.json.encode(live.env_args))
    axes = [(a.name, a.size, a.low, a.high, a.binned, list(a.words)) for a in live.axes]
    return SavedLive(live.env_id, env_args, axes)


def _unpack_live(saved: SavedLive, table: Table, code: Code | None) -> Environment:
    """Only the user, or else Gymnasium's own small environments, can say what is to be run."""
    from tdtui.worlds.gym.worlds import connected, is_gymnasiums_own

    axes = [Axis(printable(a[0]), *a[1:5], list(map(printable, a[5]))) for a in saved.axes]
    fits = all(a.low < a.high < a.low + 1e31 and len(a.words) in (0, a.size) for a in axes)
    insist(fits and n_states_of(axes) == table.n_states, "its observations do not fit its table")
    absent = Environment(printable(saved.env_id), saved.env_args or {}, axes)
    if code:
        return connected(absent, table.n_actions, code[0], code[1] or absent.env_args)
    if is_gymnasiums_own(saved.env_id) and saved.env_args is not None:
        unseen = {name: value for name, value in saved.env_args.items() if name != "render_mode"}
        return connected(absent, table.n_actions, saved.env_id, unseen)
    return absent


def _pack_layout(world: World, folder: str, arrays: Arrays) -> SavedLayout:
    layout, slices = world.layout, list(dict.fromkeys(world.layout.slices))
    parts = {name: getattr(world.table, name) for name in [*_TABLE, *_OPTIONAL_IN_TABLE, "starts"]}
    parts |= {name: getattr(layout, name) for name in ("ground", "cells", "intended", "fences")}
    parts["states"] = np.array([part.states for part in slices or [layout]])
    numbers = {part: number for number, part in enumerate(slices)}
    parts["slice"] = np.array([numbers[part] for part in layout.slices], np.int64)
    arrays |= {f"{folder}/{name}": part for name, part in parts.items() if part is not None}
    lists = layout.names, layout.wind, layout.row_labels, layout.column_labels
    names, wind, row_labels, column_labels = map(list[Any], lists)
    drawing: Any = layout.drawing.name.lower()
    saved = [SavedSlice(part.caption, part.passenger, part.destination) for part in slices]
    return SavedLayout(drawing, names, wind, row_labels, column_labels, layout.caption, saved)


def unpack_world(saved: SavedWorld, folder: str, archive: Archive, code: Code | None) -> World:
    actions = tuple(Action(printable(name), glyph, move) for name, glyph, move in saved.actions)
    rows, marks = saved.rows, [action.glyph for action in actions]
    insist({len(row) for row in rows} == {len(rows[0])} and rows[0], "the map's rows are uneven")
    insist(
        all(text.isprintable() and cell_len(text) == len(text) for text in [*rows, *marks])
        and {len(mark) for mark in marks} == {1}
        and all(max(map(abs, action.move or (0,))) <= 1 for action in actions),
        "a tile or an action cannot be drawn",
    )
    insist(sum(action.move is None for action in actions) in (0, 1, 2, len(actions)), "actions")
    letters = np.array(rows).view("U1").reshape(len(rows), -1)
    if saved.grid:
        insist(max(letters.shape) <= MAX_SIDE, "the map is too large")
        insist(np.isin(letters, list(tiles_of(saved.grid))).all(), "the map has an unknown tile")
    if saved.layout:
        table = _unpack_table(len(actions), folder, archive)
        world = World(
            "", table, _unpack_layout(saved.layout, letters, actions, table, folder, archive), ""
        )
        insist(not saved.grid or table.n_states == letters.size, "the map does not fit its table")
    else:
        insist(saved.grid, "a world has neither a table nor a map")
        assert saved.grid
        world = grid_world("", saved.grid, letters, saved.slip, actions)
    return replace(
        world,
        name=printable(saved.name),
        rewards=printable(saved.rules),
        slip=saved.slip,
        defaults=parse_values(saved.defaults),
        defaults_by_method={
            name: parse_values(of) for name, of in saved.defaults_by_method.items()
        },
        caveats={name: printable(caveat) for name, caveat in saved.caveats.items()},
        method=saved.method,
        episodes=saved.episodes,
        grid=saved.grid,
        live=_unpack_live(saved.live, world.table, code) if saved.live else None,
    )


def _unpack_table(n_actions: int, folder: str, archive: Archive) -> Table:
    shape = archive.array(f"{folder}/chance", float, (None, n_actions, None)).shape
    kinds = _TABLE | {k: v for k, v in _OPTIONAL_IN_TABLE.items() if f"{folder}/{k}" in archive}
    parts = {name: archive.array(f"{folder}/{name}", kind, shape) for name, kind in kinds.items()}
    table = Table(starts=archive.array(f"{folder}/starts", float, shape[:1]), **parts)
    insist(table.chance.size, "a table is empty")
    check_table(table)
    insist((table.starts >= 0).all() and abs(table.starts.sum() - 1) < 1e-9, "the starts")
    insist(table.offered.any(axis=1).all(), "a state has no action")
    return table


def _unpack_layout(
    saved: SavedLayout,
    letters: Letters,
    actions: tuple[Action, ...],
    table: Table,
    folder: str,
    archive: Archive,
) -> Layout:
    def optional(name: str, kind: Any, shape: tuple[int, ...]) -> Any:
        return (
            archive.array(f"{folder}/{name}", kind, shape)
            if f"{folder}/{name}" in archive
            else None
        )

    shape, count = letters.shape, table.n_states
    states = archive.array(f"{folder}/states", np.int64, (len(saved.slices) or 1, *shape))
    ground = archive.array(f"{folder}/ground", np.int64, shape)
    cells = archive.array(f"{folder}/cells", np.int64, (None, 2))
    slice_of = archive.array(f"{folder}/slice", np.int64, (count * bool(saved.slices),))
    marked = [cell for part in saved.slices for cell in (part.passenger, part.destination) if cell]
    insist(
        len(cells) >= count
        and ((cells >= 0) & (cells < shape)).all()
        and ((states >= -1) & (states < count)).all()
        and ((slice_of >= 0) & (slice_of < len(states))).all()
        and np.isin(ground, list(Ground)).all()
        and len(saved.names) in (0, count)
        and len(saved.wind) in (0, shape[1])
        and len(saved.row_labels) in (0, shape[0])
        and len(saved.column_labels) in (0, shape[1])
        and all(row < shape[0] and column < shape[1] for row, column in marked)
        and (saved.drawing != "queue" or shape == (len(PAYMENTS), SERVERS + 1)),
        "a layout does not fit its table",
    )
    whole = Layout(
        states[0],
        letters,
        ground,
        actions,
        cells,
        Drawing[saved.drawing.upper()],
        list(map(printable, saved.names)),
        optional("intended", np.int64, table.offered.shape),
        saved.wind,
        optional("fences", bool, shape),
        list(map(printable, saved.row_labels)),
        list(map(printable, saved.column_labels)),
        printable(saved.caption),
    )
    slices = [
        replace(
            whole,
            states=own,
            caption=printable(part.caption),
            passenger=part.passenger,
            destination=part.destination,
        )
        for part, own in zip(saved.slices, states, strict=False)
    ]
    return (
        replace(whole, slices=[slices[place] for place in slice_of.tolist()]) if slices else whole
    )
