"""The layout of environments whose states are not places on a map."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.core.types import Flags
from tdtui.worlds.blackjack import NATURAL, Hand
from tdtui.worlds.layout import Action, Drawing, Ground, Layout, glyphs_for
from tdtui.worlds.numbering import Axis, n_states_of

_MOST_NAMED = 20_000
_MOST_COLUMN_LABELS = 5
_SWINGS = (("angle", "spin"), ("angle 1", "spin 1"), ("sin 1", "spin 1"))


def chart_layout(axes: Sequence[Axis], action_names: Sequence[str]) -> Layout:
    """Lay out the two axes that tell most, and make a slice for each value of the rest."""
    sizes, count = [axis.size for axis in axes], n_states_of(axes)
    actions = tuple(map(Action, action_names, glyphs_for(action_names)))
    if len(axes) == 1:
        columns = count if count <= 12 else int(np.ceil(np.sqrt(count)))
        states = np.append(np.arange(count), [-1] * (-count % columns)).reshape(-1, columns)
        names = list(map(axes[0].label, range(count)))
        return _layout(states.astype(int), actions, names=names, row_labels=names[::columns])
    x, y = _most_telling(axes)
    # Counts are read like a map, row first. Measurements are read like a plot, rising upwards.
    x, y, rising = (x, y, -1) if axes[y].binned else (y, x, 1)
    others = [i for i in range(len(axes)) if i not in (x, y) and sizes[i] > 1]
    places = np.array(
        [
            np.arange(count) // np.prod(sizes[i + 1 :], dtype=int) % size
            for i, size in enumerate(sizes)
        ]
    )
    order = np.lexsort([places[x], rising * places[y], *places[others[::-1]]])
    grids = order.reshape(-1, sizes[y], sizes[x])
    every = -(-sizes[x] // _MOST_COLUMN_LABELS) if axes[x].binned or sizes[x] > 10 else 1
    named = places[[i for i in range(len(axes)) if sizes[i] > 1]].T.tolist()
    whole = replace(
        _layout(grids[0], actions),
        cells=np.column_stack([np.arange(sizes[y])[::rising][places[y]], places[x]]),
        names=[",".join(map(str, p)) for p in named]
        if count <= _MOST_NAMED and len(axes) <= 4
        else list(map(str, range(count))),
        row_labels=list(map(axes[y].label, range(sizes[y])))[::rising],
        column_labels=[axes[x].label(i) * (i % every == every // 2) for i in range(sizes[x])],
        caption=f"{axes[x].name} → {axes[y].name} {'↑' if rising < 0 else '↓'}",
    )
    slices, slice_of = [], np.argsort(order) // grids[0].size
    for grid in grids if others else ():
        at = ", ".join(f"{axes[i].name} {axes[i].label(places[i, grid[0, 0]])}" for i in others)
        slices.append(replace(whole, states=grid, caption=f"{whole.caption} at {at}"))
    return replace(whole, slices=[slices[i] for i in slice_of.tolist()] if others else ())


def _most_telling(axes: Sequence[Axis]) -> list[int]:
    """Return an angle and its spin, or else the two axes with the most values."""
    places = {axis.name: place for place, axis in enumerate(axes) if axis.size > 1}
    for angle, spin in _SWINGS:
        if angle in places and spin in places:
            return [places[angle], places[spin]]
    return sorted(sorted(range(len(axes)), key=lambda place: -axes[place].size)[:2])


def blackjack_layout(axes: Sequence[Axis]) -> tuple[Layout, Flags]:
    """Return the book's two grids, and the states in which a player can have to choose.

    Below 12 there is nothing to lose by a card, so those sums have no cells.
    """
    states = np.arange(n_states_of(axes)).reshape([axis.size for axis in axes])
    shown = states[21:11:-1, 1:]
    grid = np.hstack([shown[..., 1], np.full((len(shown), 1), -1), shown[..., 0]])
    player, dealer, ace = np.argwhere(states >= 0).T
    cards = list("A23456789T")
    layout = replace(
        _layout(grid, (Action("stick", "s"), Action("hit", "H"))),
        cells=np.column_stack([(21 - player).clip(0, 9), (dealer - 1).clip(0) + 11 * (1 - ace)]),
        names=[
            f"{_name_of(Hand(p, bool(a)))}/{axes[1].label(d)}"
            for p, d, a in zip(player.tolist(), dealer, ace.tolist(), strict=True)
        ],
        row_labels=list(map(str, range(21, 11, -1))),
        column_labels=[*cards, "", *cards],
        column_groups=["usable ace", "no usable ace"],
        caption="sum ↑ dealer's card →",
    )
    return layout, (dealer > 0) & (player <= 21) & (player >= np.where(ace, 12, 4))


def _name_of(hand: Hand) -> str:
    if hand == NATURAL:
        return "BJ"
    return f"{hand.total}s" if hand.usable_ace else str(hand.total)


def _layout(states: Any, actions: tuple[Action, ...], **more: Any) -> Layout:
    ground = np.where(states < 0, Ground.WALL, Ground.FLOOR)
    letters = np.where(states < 0, "#", "F")
    return Layout(states, letters, ground, actions, np.argwhere(states >= 0), Drawing.CHART, **more)
