"""A world in a saved file. It is all there, so nothing is looked up by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from rich.cells import cell_len

from tdtui.core.errors import printable
from tdtui.core.settings import Declarations, Values, parse_defaults, show_default
from tdtui.core.types import Flags, Floats
from tdtui.methods.registry import METHODS
from tdtui.storage.archive import Archive, Arrays, insist
from tdtui.storage.environments import Code, check_is_a_table, pack_environment, unpack_environment
from tdtui.storage.format import SavedLayout, SavedMapEdit, SavedSlice, SavedWorld, Typed
from tdtui.worlds.environment import Environment
from tdtui.worlds.grid import check_grid, grid_world, tiles_of
from tdtui.worlds.layout import Action, Drawing, Ground, Layout, Letters
from tdtui.worlds.map_text import MAX_SIDE
from tdtui.worlds.queue import PAYMENTS, SERVERS
from tdtui.worlds.records import MapEdit, WorldRecord
from tdtui.worlds.schema import GridFile
from tdtui.worlds.table import MAX_REWARD
from tdtui.worlds.world import Policies, Vectors, World

_GIVEN = "vectors", "first_weights", "behaviour", "target"
_NONE = None, None


def typed(values: Values, declared: Declarations = METHODS.settings) -> Typed:
    """Return those that are declared, as they would be typed."""
    return {name: declared[name].kind.show(values[name]) for name in values if name in declared}


def _typed_defaults(values: Values) -> Typed:
    return {name: show_default(name, value) for name, value in values.items()}


def pack_worlds(
    records: Sequence[WorldRecord], arrays: Arrays
) -> tuple[list[SavedWorld], list[SavedMapEdit], dict[WorldRecord, int]]:
    """Return the whole worlds, the edited maps, and the number that each record has among them."""
    in_order: dict[WorldRecord, None] = {}
    for record in records:
        lineage = [record]
        while lineage[-1] not in in_order and (edit := lineage[-1].edit):
            lineage.append(edit.before)
        in_order |= dict.fromkeys(reversed(lineage))
    whole = [record for record in in_order if not record.edit]
    edited = [record for record in in_order if record.edit]
    numbers = {record: number for number, record in enumerate([*whole, *edited])}

    def pack_edit(edit: MapEdit) -> SavedMapEdit:
        rules = None if edit.rewards == edit.before.rewards else edit.rewards
        return SavedMapEdit(numbers[edit.before], edit.letters, edit.grid, edit.slip, rules)

    worlds = [_pack_world(r.whole, f"worlds/{numbers[r]}", arrays) for r in whole]
    return worlds, [pack_edit(record.edit) for record in edited if record.edit], numbers


def unpack_worlds(
    worlds: Sequence[SavedWorld], edits: Sequence[SavedMapEdit], archive: Archive, code: Code | None
) -> list[WorldRecord]:
    """Return a record of each world by its number. Edited maps are checked, but not yet built."""
    records: list[WorldRecord] = []
    for number, saved in enumerate(worlds):
        if records and saved.grid and not saved.layout:  # Version 1 has every edited map whole.
            letters, rules = _letters_of(saved), saved.rules
            records.append(_edited(records[-1], letters, saved.grid, saved.slip, rules))
            continue
        first = records[0].whole if records else None
        world = _unpack_world(saved, f"worlds/{number}", archive, None if first else code)
        if first:
            alike = type(world.environment) is type(first.environment)
            alike &= np.array_equal(world.offered, first.offered)
            insist(alike and world.layout.shape == first.layout.shape, "its worlds differ in shape")
            if not first.grid:  # Only a map can be edited.
                world = replace(world, environment=first.environment)
        records.append(WorldRecord(world))
    for edit in edits:
        insist(edit.before < len(records), "a map is edited before it exists")
        before = records[edit.before]
        letters = before.letters()
        insist(all(cell < letters.size for cell in edit.letters), "an edit is off the map")
        letters.flat[list(edit.letters)] = list(edit.letters.values())
        rules = before.rewards if edit.rules is None else edit.rules
        records.append(_edited(before, letters, edit.grid, edit.slip, rules))
    return records


def _edited(
    before: WorldRecord, letters: Letters, grid: GridFile, slip: float, rules: str
) -> WorldRecord:
    whole = before.whole
    is_a_map = whole.grid and whole.offered.all()
    insist(is_a_map and letters.shape == whole.layout.shape, "its worlds differ in shape")
    _check_tiles(letters, grid)
    check_grid(grid, letters, slip, whole.n_actions)
    return before.edited(letters, grid, slip, printable(rules))


def _pack_world(world: World, folder: str, arrays: Arrays) -> SavedWorld:
    layout, live, simulator = world.layout, None, None
    if not world.from_tiles:
        live, simulator = pack_environment(world.environment, folder, arrays)
    given: dict[str, Any] = dict(
        zip(_GIVEN, [*(world.vectors or _NONE), *(world.policies or _NONE)], strict=True)
    )
    given |= {"first_values": world.first_values, "first_terminal": world.first_terminal}
    arrays |= {f"{folder}/{name}": part for name, part in given.items() if part is not None}
    return SavedWorld(
        name=world.name,
        rules=world.rewards,
        slip=world.slip,
        defaults=_typed_defaults(world.defaults),
        defaults_by_method={
            name: _typed_defaults(of) for name, of in world.defaults_by_method.items()
        },
        caveats=dict(world.caveats),
        method=world.method,
        episodes=world.episodes,
        actions=[(action.name, action.glyph, action.move) for action in layout.actions],
        rows=list(map("".join, layout.letters.tolist())),
        grid=world.grid,
        layout=None if world.from_tiles else _pack_layout(world, folder, arrays),
        live=live,
        simulator=simulator,
        endless=world.endless,
        steps=world.steps,
    )


def _pack_layout(world: World, folder: str, arrays: Arrays) -> SavedLayout:
    layout, slices = world.layout, list(dict.fromkeys(world.layout.slices))
    parts = {name: getattr(layout, name) for name in ("ground", "cells", "intended", "fences")}
    parts["states"] = np.array([part.states for part in slices or [layout]])
    numbers = {part: number for number, part in enumerate(slices)}
    parts["slice"] = np.array([numbers[part] for part in layout.slices], np.int64)
    arrays |= {f"{folder}/{name}": part for name, part in parts.items() if part is not None}
    drawing: Any = layout.drawing.name.lower()
    return SavedLayout(
        drawing=drawing,
        names=list(layout.names),
        wind=list(layout.wind),
        row_labels=list(layout.row_labels),
        column_labels=list(layout.column_labels),
        column_groups=list(layout.column_groups),
        caption=layout.caption,
        slices=[SavedSlice(part.caption, part.passenger, part.destination) for part in slices],
    )


def _can_be_drawn(texts: Sequence[str]) -> bool:
    return all(text.isprintable() and cell_len(text) == len(text) for text in texts)


def _letters_of(saved: SavedWorld) -> Letters:
    rows = saved.rows
    insist({len(row) for row in rows} == {len(rows[0])} and rows[0], "the map's rows are uneven")
    insist(_can_be_drawn(rows), "a tile cannot be drawn")
    return np.array(rows).view("U1").reshape(len(rows), -1)


def _check_tiles(letters: Letters, grid: GridFile) -> None:
    insist(max(letters.shape) <= MAX_SIDE, "the map is too large")
    insist(np.isin(letters, list(tiles_of(grid))).all(), "the map has an unknown tile")


def _unpack_world(saved: SavedWorld, folder: str, archive: Archive, code: Code | None) -> World:
    actions = tuple(Action(printable(name), glyph, move) for name, glyph, move in saved.actions)
    letters, glyphs = _letters_of(saved), [action.glyph for action in actions]
    insist(
        _can_be_drawn(glyphs)
        and {len(glyph) for glyph in glyphs} == {1}
        and all(max(map(abs, action.move or (0,))) <= 1 for action in actions),
        "an action cannot be drawn",
    )
    insist(sum(action.move is None for action in actions) in (0, 1, 2, len(actions)), "actions")
    if saved.grid:
        check_is_a_table(saved)
        _check_tiles(letters, saved.grid)
    if saved.layout:
        environment = unpack_environment(saved, folder, archive, code)
        layout = _unpack_layout(saved.layout, letters, actions, environment, folder, archive)
        world = World("", environment, layout, "")
        insist(not saved.grid or world.n_states == letters.size, "the map does not fit its table")
    else:
        insist(saved.grid, "a world has neither a table nor a map")
        assert saved.grid
        world = grid_world("", saved.grid, letters, saved.slip, actions)
    return replace(
        world,
        name=printable(saved.name),
        rewards=printable(saved.rules),
        slip=saved.slip,
        defaults=parse_defaults(saved.defaults),
        defaults_by_method={
            name: parse_defaults(of) for name, of in saved.defaults_by_method.items()
        },
        caveats={name: printable(caveat) for name, caveat in saved.caveats.items()},
        method=saved.method,
        episodes=saved.episodes,
        grid=saved.grid,
        endless=saved.endless and world.environment.may_be_endless,
        steps=saved.steps,
        vectors=_unpack_vectors(world, folder, archive),
        policies=_unpack_policies(world, folder, archive),
        first_values=_unpack_first_values(world, folder, archive),
        first_terminal=_unpack_first_terminal(world, folder, archive),
    )


def _unpack_first_terminal(world: World, folder: str, archive: Archive) -> Flags | None:
    if f"{folder}/first_terminal" not in archive:
        return None
    terminal = archive.array(f"{folder}/first_terminal", bool, (world.n_states,))
    insist(not terminal.all(), "all its states were terminal")
    return terminal


def _unpack_first_values(world: World, folder: str, archive: Archive) -> Floats | None:
    if f"{folder}/first_values" not in archive:
        return None
    values = archive.array(f"{folder}/first_values", float, (world.n_states, None))
    fits = values.shape[1] in (1, world.n_actions) and (np.abs(values) <= MAX_REWARD).all()
    insist(fits, "its first values do not fit its world")
    return values


def _unpack_vectors(world: World, folder: str, archive: Archive) -> Vectors | None:
    if f"{folder}/vectors" not in archive:
        return None
    x = archive.array(f"{folder}/vectors", float, (world.n_states, None))
    first_weights = archive.array(f"{folder}/first_weights", float, (x.shape[1],))
    insist(
        x.size and np.isfinite(x).all() and np.isfinite(first_weights).all(),
        "its features are not finite",
    )
    return Vectors(x, first_weights)


def _unpack_policies(world: World, folder: str, archive: Archive) -> Policies | None:
    def read(name: str) -> Floats | None:
        if f"{folder}/{name}" not in archive:
            return None
        chances = archive.array(f"{folder}/{name}", float, world.offered.shape)
        insist(
            (chances >= 0).all() and np.allclose(chances.sum(axis=1), 1),
            "a given policy's chances do not add up to 1",
        )
        return chances

    behaviour, target = read("behaviour"), read("target")
    return None if behaviour is None and target is None else Policies(behaviour, target)


def _unpack_layout(
    saved: SavedLayout,
    letters: Letters,
    actions: tuple[Action, ...],
    environment: Environment,
    folder: str,
    archive: Archive,
) -> Layout:
    def optional(name: str, kind: Any, shape: tuple[int, ...]) -> Any:
        return (
            archive.array(f"{folder}/{name}", kind, shape)
            if f"{folder}/{name}" in archive
            else None
        )

    shape, count = letters.shape, environment.numbering.n_states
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
        and len(saved.column_groups) <= shape[1]
        and all(row < shape[0] and column < shape[1] for row, column in marked)
        and (saved.drawing != "queue" or shape == (len(PAYMENTS), SERVERS + 1)),
        "a layout does not fit its table",
    )
    whole = Layout(
        states=states[0],
        letters=letters,
        ground=ground,
        actions=actions,
        cells=cells,
        drawing=Drawing[saved.drawing.upper()],
        names=list(map(printable, saved.names)),
        intended=optional("intended", np.int64, environment.offered.shape),
        wind=saved.wind,
        fences=optional("fences", bool, shape),
        row_labels=list(map(printable, saved.row_labels)),
        column_labels=list(map(printable, saved.column_labels)),
        column_groups=list(map(printable, saved.column_groups)),
        caption=printable(saved.caption),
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
