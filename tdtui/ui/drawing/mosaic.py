"""Painting values on a map: a colour for each state, its greedy action, and numbers that fit."""

from collections.abc import Collection
from itertools import compress

import numpy as np

from tdtui.core.numbers import fitted
from tdtui.core.types import UNAVAILABLE, Flags, Floats, Ints
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.drawing.cell_grid import CellGrid
from tdtui.ui.drawing.cells import Detail, Slot, action_slots, value_slot
from tdtui.ui.drawing.scale import Scale
from tdtui.ui.drawing.spread import with_spread
from tdtui.ui.drawing.terrain import with_terrain
from tdtui.ui.drawing.views import Heat
from tdtui.worlds.layout import Ground

_TIE, _UNKNOWN = "+", "·"


def draw_values(
    grid: CellGrid, heat: Heat, scale: Scale, marked: Collection[int], spread: Floats | None
) -> None:
    """Colour the cells and write in them. States that have learnt nothing recede.

    A `marked` state's best value is left out, for it would be taken for that of the formula.
    """
    states = grid.states
    acts = (grid.ground < Ground.GOAL) & (heat.state_values[states] != UNAVAILABLE)
    learnt = acts & heat.learnt[states]
    colours = _colours(grid, heat, scale, learnt)
    if spread is not None:
        of_cells = np.where(acts, spread[states], 0)
        colours = with_spread(colours, of_cells if colours.ndim == 2 else of_cells[..., None])
    grid.fill(colours)
    grid.stamp(acts & ~learnt, ord(_UNKNOWN), palette.FAINT)
    by_action = grid.shape.detail == Detail.ACTIONS and heat.values.shape[1] > 1
    if by_action:
        for state, cell in grid.cells_where(learnt):
            _write_each_action(grid, cell, heat, state)
    if grid.layout.spatial or not by_action:
        _draw_greedy_actions(grid, heat, acts)
    if grid.shape.detail >= Detail.VALUE and not by_action:
        slot = value_slot(grid.shape, has_arrow=heat.has_arrows)
        for state, cell in grid.cells_where(learnt & ~np.isin(states, list(marked))):
            write_number(cell, slot, heat.state_values[state], Span("", palette.ON_HEAT))


def write_number(cell: Canvas, slot: Slot, value: float, style: Span) -> None:
    """Write a value in its slot, or leave it out if it would not fit."""
    text = slot.prefix + fitted(value, slot.width - len(slot.prefix))
    if len(text) <= slot.width:
        _write_in(cell, slot, style._replace(text=text))


def _write_in(cell: Canvas, slot: Slot, span: Span) -> None:
    spare = slot.width - len(span.text)
    indent = {"<": 0, "^": (spare + 1) // 2, ">": spare}[slot.align]
    cell.write(slot.x + indent, slot.y, span)


def _colours(grid: CellGrid, heat: Heat, scale: Scale, learnt: Flags) -> Ints:
    layout, states = grid.layout, grid.states
    of_states = np.where(learnt, scale.colours(heat.state_values[states]), palette.UNLEARNT)
    of_states = with_terrain(layout, grid.ground, of_states)
    if layout.spatial or grid.shape.detail != Detail.ACTIONS:
        return of_states
    # Where actions stand side by side, each has a patch in the colour of its own value.
    values = heat.values[states]
    of_actions = np.where(heat.known[states], scale.colours(values), palette.UNLEARNT)
    of_actions[values == UNAVAILABLE] = palette.BACKGROUND
    return np.where(learnt[..., None], of_actions, of_states[..., None])


def _draw_greedy_actions(grid: CellGrid, heat: Heat, acts: Flags) -> None:
    actions = grid.layout.actions
    if grid.shape.detail == Detail.ACTIONS and any(action.move == (0, 0) for action in actions):
        return  # The value of staying has the middle, and the greedy value is bold.
    best = heat.best[grid.states] & acts[..., None]
    count = best.sum(axis=2)
    glyphs = np.array([ord(action.glyph) for action in actions])
    ink = palette.BRIGHT if grid.shape.detail == Detail.ACTIONS else palette.TEXT
    grid.stamp(count == 1, glyphs[best.argmax(axis=2)], ink)
    grid.stamp(count > 1, ord(_TIE), palette.ON_HEAT)
    if grid.shape.detail == Detail.VALUE:  # There the arrow has a row to itself.
        x, y = grid.shape.centre
        for state, cell in grid.cells_where((count == 2) | (count == 3)):
            tied = "".join(action.glyph for action in compress(actions, heat.best[state]))
            cell.write(x - 1, y, Span(tied, ink))


def _write_each_action(grid: CellGrid, cell: Canvas, heat: Heat, state: int) -> None:
    layout = grid.layout
    slots = action_slots(layout.actions, grid.shape, layout.spatial)
    for a, value in enumerate(heat.values[state].tolist()):
        if value == UNAVAILABLE:
            continue
        slot, greedy = slots[a], bool(heat.best[state, a])
        style = Span("", palette.BRIGHT if greedy else palette.ON_HEAT, bold=greedy)
        if not layout.spatial:
            action = layout.actions[a]
            name = action.name if len(action.name) <= slot.width + 1 else action.glyph
            cell.part(slot.x, 0, slot.width + 1, 1).write_centred(0, style._replace(text=name))
        if heat.known[state, a]:
            write_number(cell, slot, value, style)
        else:
            _write_in(cell, slot, Span(slot.prefix + _UNKNOWN, palette.ON_HEAT))
