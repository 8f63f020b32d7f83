"""The world that a Python value describes: the rows of a map, or a table like Gymnasium's `P`."""

import re
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from tdtui.core.errors import BadInput, quote
from tdtui.worlds.layout import graph_layout
from tdtui.worlds.map_files import plain_map
from tdtui.worlds.sampling import TableEnvironment
from tdtui.worlds.table import MOST_ACTIONS, Outcome, check_size, table_from_lists
from tdtui.worlds.world import World, reward_range


def world_of_value(value: Any) -> World:
    """Return the world of a list, a tuple, an array or a dictionary."""
    if isinstance(value, np.ndarray):
        value = np.atleast_1d(value).tolist()
    if not value:
        raise BadInput("a world needs at least one row of tiles, or one state")
    if isinstance(value, Mapping):
        return _table_world(value)
    if all(isinstance(row, str | bytes) or _is_of_letters(row) for row in value):
        return _map_world(list(map(_as_text, value)))
    return _table_world(value)


def _map_world(rows: list[str]) -> World:
    try:
        return plain_map("map", rows)
    except BadInput as error:  # The rows are read as the lines of a text, but the user gave a list.
        raise BadInput(re.sub(r"^line (?=\d)", "row ", str(error))) from None


def _is_of_letters(row: Any) -> bool:
    return isinstance(row, list | tuple) and all(isinstance(tile, str | bytes) for tile in row)


def _as_text(row: Any) -> str:
    """FrozenLake's own `desc` holds bytes."""
    if isinstance(row, bytes):
        return row.decode(errors="replace")
    return row if isinstance(row, str) else "".join(map(_as_text, row))


def _table_world(P: Any) -> World:
    """Episodes start in state 0. A state with no actions ends them, as in Gymnasium's tables."""
    states = _by_number(P, "P")
    if sorted(states) != list(range(len(states))):
        raise BadInput(f"the states of P must be numbered from 0 to {len(states) - 1}")
    rows = [_by_number(states[s], f"P[{s}]") for s in range(len(states))]
    n_actions = 1 + max((a for row in rows for a in row), default=-1)
    if not 0 < n_actions <= MOST_ACTIONS:
        raise BadInput(f"P has {n_actions:,} actions; it may have 1 to {MOST_ACTIONS}")
    check_size(len(rows), n_actions, 1)
    outcomes = [
        [_outcomes(row.get(a, ()), f"P[{s}][{a}]") for a in range(n_actions)]
        for s, row in enumerate(rows)
    ]
    for s, row in enumerate(outcomes):
        if not any(row):
            outcomes[s] = [[(1.0, s, 0.0, True)]] * n_actions
    starts = np.zeros(len(rows))
    starts[0] = 1
    table = table_from_lists(outcomes, starts, "P[{}][{}]".format)
    names, actions = (list(map(str, range(count))) for count in table.offered.shape)
    layout = graph_layout(table.terminal, names, actions)
    return World("table", TableEnvironment(table), layout, reward_range(table))


def _by_number(given: Any, name: str) -> Mapping[int, Any]:
    if isinstance(given, list | tuple):
        return dict(enumerate(given))
    if not isinstance(given, Mapping):
        raise BadInput(f"{name} must be a list or a dictionary, not a {type(given).__name__}")
    for key in given:
        if not isinstance(key, Integral) or int(key) < 0:
            raise BadInput(f"the keys of {name} must be numbers from 0, not {quote(str(key))}")
    return {int(key): value for key, value in given.items()}


def _outcomes(listed: Any, name: str) -> list[Outcome]:
    if not isinstance(listed, list | tuple) or not all(map(_is_an_outcome, listed)):
        raise BadInput(f"{name} must be a list of (probability, next state, reward, terminated)")
    try:
        return [(float(p), int(float(s2)), float(r), bool(ends)) for p, s2, r, ends in listed]
    except OverflowError:
        raise BadInput(f"{name} has a number that is too large") from None


def _is_an_outcome(outcome: Any) -> bool:
    if not isinstance(outcome, Sequence) or len(outcome) != 4:
        return False
    return all(isinstance(part, Real | np.bool_) for part in outcome) and outcome[1] % 1 == 0
