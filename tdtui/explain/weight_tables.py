"""The weights that an update moved, in tables."""

import math
from typing import NamedTuple

import numpy as np

from tdtui.core.types import Floats
from tdtui.explain.active_features import ActiveFeatures, active_features
from tdtui.explain.main_update import MainUpdate
from tdtui.explain.names import on_axis
from tdtui.explain.update import Update
from tdtui.explain.words import (
    Role,
    Section,
    Text,
    Words,
    columns,
    counted,
    entry_name,
    length,
    lowered,
    number,
    signed,
)
from tdtui.values.tiles import Tilings
from tdtui.values.weights import true_weights

_MOST_ACTIVE = 32
_MOST_OTHERS = 8
_MOST_DECIMALS = 5
_PARTS_OF_A_RANGE = 100

Column = list[Words]
"""A title, a cell for each weight, and one for their sum."""


class _Moved(NamedTuple):
    """The weights of the value that is updated."""

    active: ActiveFeatures
    old: Floats
    new: Floats
    z: Floats | None
    shared: list[bool]
    """Which of them S′ has too. It is empty where the update is not from S to S′."""


def _moved(update: Update, main: MainUpdate) -> _Moved:
    first, last, (table, s, column) = main.writes[0], main.writes[-1], main.written
    assert column is not None
    active, (before, after) = first.active, update.weights(table)
    is_corrected = update.method.display.corrects_the_gradient
    new = active.weights_in(after, column) if is_corrected else last.new
    z = None if last.traces is None else last.traces[active.features, column]
    shared = []
    if s == update.t.s and not update.terminated:
        shared = active.shared_with(active_features(before, update.t.s2))
    return _Moved(active, first.old, new, z, shared)


def weights_side_by_side(update: Update, main: MainUpdate, width: int) -> list[Text]:
    """Write the value as the sum of its weights, before and after. If that is too wide, nothing."""
    moved = _moved(update, main)
    if not 1 < len(moved.old) <= _MOST_ACTIVE:
        return []
    for digits in (4, 3):
        decimals = _decimals(np.append(moved.old, moved.new), digits)
        rows = [
            _sum_of(
                f"{main.written.table} was ", moved.old, moved.active.x, decimals, main.old, "aside"
            ),
            _sum_of(
                f"{main.written.table} now ",
                moved.new,
                moved.active.x,
                decimals,
                main.new,
                "written",
            ),
        ]
        lines = columns(rows, gap=" ")
        if length(lines[0]) <= width:
            return lines
    return []


def _sum_of(
    label: str, weights: Floats, x: Floats, decimals: int | None, total: float, role: Role
) -> list[Words]:
    cells = [Words(f"{label} =", "aside")]
    for place, (weight, feature) in enumerate(zip(weights.tolist(), x.tolist(), strict=True)):
        size = number(abs(weight), 3) if decimals is None else f"{abs(weight):.{decimals}f}"
        is_negative = weight < 0 and bool(size.strip("0."))
        sign = ("−" if is_negative else "+") + " " if place else "−" if is_negative else ""
        times = "" if (x == 1).all() else f" × {number(feature, 3)}"
        cells.append(Words(sign + size + times, role))
    return [*cells, Words("≈", "aside"), Words(number(total), role, True)]


def _decimals(weights: Floats, digits: int) -> int | None:
    """Return the decimals that give the largest so many digits, or None if no number does."""
    largest = float(np.abs(weights).max())
    if not 10**-_MOST_DECIMALS < largest < 10**digits:
        return None
    return max(0, digits - 1 - math.floor(math.log10(largest)))


def active_weights(update: Update, main: MainUpdate | None, width: int) -> Section:
    """List the features of the state that is updated, each with its weight before and after."""
    if main is None or not main.writes:
        return Section("", [])
    moved = _moved(update, main)
    active, count = moved.active, len(moved.old)
    names = [feature_name(update, feature) for feature in active.features.tolist()]
    total = "sum" if active.are_distinct_tiles else "w·x"
    table = [_column("", names, total, "plain")]
    if not active.are_distinct_tiles:
        table.append(_column("x", list(map(number, active.x)), "", "plain"))
    if moved.z is not None:
        table.append(
            _column("z", list(map(number, moved.z)), number(float(moved.z @ active.x)), "sharing")
        )
    changes = list(map(signed, moved.new - moved.old))
    table += [
        _column("before", list(map(number, moved.old)), number(main.old), "aside"),
        _column("change", changes, signed(main.new - main.old), "aside"),
        _column("after", list(map(number, moved.new)), number(main.new), "written"),
    ]
    if moved.shared:
        ticks = ["yes" if is_shared else "" for is_shared in moved.shared]
        table.append(_column("in S′", ticks, f"{sum(moved.shared)}/{count}", "read"))
    places = _places(update, main.written.s) if active.are_distinct_tiles else []
    lines = _set_out([table[0], *places, *table[1:]])
    if length(lines[0]) > width:  # The changes follow from the rest, and the places do not.
        rest = [column for column in table[1:] if column[0].text != "change"]
        lines = _set_out([table[0], *places, *rest])
    if length(lines[0]) > width:
        lines = _set_out(table)
    if count > _MOST_ACTIVE:
        lines[1 + _MOST_ACTIVE : -1] = [[Words(f"and {count - _MOST_ACTIVE:,} more", "aside")]]
    note = "one tile in each tiling" if active.tilings else "those whose feature is not 0"
    return Section(f"The weights of {entry_name(main.written, update.names)}", lines, [note])


def feature_name(update: Update, feature: int) -> str:
    """A world's own features count from 1, as the book's do."""
    assert update.linear
    return f"tile {feature}" if update.linear.tilings else f"w{lowered(feature + 1)}"


def _column(title: str, cells: list[str], total: str, role: Role) -> Column:
    return [Words(title, "aside"), *(Words(cell, role) for cell in cells), Words(total, role, True)]


def _set_out(table: list[Column]) -> list[Text]:
    return columns(list(zip(*table, strict=True)))


def _places(update: Update, row: int) -> list[Column]:
    """Say what each of a state's tiles covers: a range on each axis, or else a block of states."""
    linear, names = update.linear, update.names
    assert linear
    assert linear.tilings
    if names.points is None:
        active = update.weights(update.method.values.name)[0].active
        inside = (active == active[row]) & ~names.world.terminal[:, None]
        spans = [names.span(np.flatnonzero(states).tolist()) for states in inside.T]
        return [_column("covers", spans, "", "aside")]
    places = []
    for i, axis in enumerate(names.world.numbering.axes):
        if axis.binned:
            edges = _edges(linear.tilings, i, float(names.points[row, i]))
            ends = [[on_axis(axis, axis.unscaled(x), _PARTS_OF_A_RANGE) for x in e] for e in edges]
            widths = [max(len(end[side]) for end in ends) for side in (0, 1)]
            spans = [f"{low:>{widths[0]}} to {high:>{widths[1]}}" for low, high in ends]
            places.append(_column(axis.name, spans, "", "aside"))
    return places


def _edges(tilings: Tilings, axis: int, scaled: float) -> list[tuple[float, float]]:
    """Return where each tiling's tile around a number begins and ends, within its axis's range."""
    per_unit, at_zero, last = tilings.cells[axis].tolist()
    parts = tilings.parts[axis, : int(last) + 1]
    own = parts[int(min(max(scaled * per_unit + at_zero, 0), last))]
    cells = [np.flatnonzero(alike) for alike in (parts == own).T]
    return [
        ((c[0] - at_zero) / per_unit, min(1.0, (c[-1] + 1 - at_zero) / per_unit)) for c in cells
    ]


def largest_in(table: Floats, most: int) -> list[tuple[int, int]]:
    """Return the row and column of the entries that are furthest from 0, the furthest first."""
    places = np.flatnonzero(table)
    order = np.argsort(-np.abs(table.flat[places]), kind="stable")[:most]
    return [divmod(int(place), table.shape[1]) for place in places[order]]


def other_weights(update: Update, main: MainUpdate | None) -> Section:
    """List the weights that moved most, besides those of the value that is updated."""
    if update.linear is None:
        return Section("", [])
    change = update.change_of_weights.copy()
    if main and main.writes:
        change[main.writes[0].active.features, main.written.a] = 0
    moved = np.flatnonzero(change)
    if not moved.size:
        return Section("", [])
    old = true_weights(update.weights(update.method.values.name)[0])
    traces = update.write_by_traces.traces if update.write_by_traces else None
    titles = ("", "" if traces is None else "z", "before", "change", "after")
    rows = [[Words(title, "aside") for title in titles]]
    for feature, a in largest_in(change, _MOST_OTHERS):
        action = "" if update.of_states else f" {update.names.actions[a].glyph}"
        rows.append(
            [
                Words(feature_name(update, feature) + action, "sharing"),
                Words("" if traces is None else number(traces[feature, a]), "sharing"),
                Words(number(old[feature, a]), "aside"),
                Words(signed(change[feature, a]), "aside"),
                Words(number(old[feature, a] + change[feature, a])),
            ]
        )
    lines = columns(rows)
    if len(moved) > _MOST_OTHERS:
        lines.append(
            [Words(f"and {len(moved) - _MOST_OTHERS:,} more, by as much or less", "aside")]
        )
    return Section("The other weights that moved", lines, [counted(len(moved), "weight")])
