"""The feature vectors and the policies that a world file gives its states."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from tdtui.core.errors import BadInput, quote, unknown
from tdtui.core.kinds import Number
from tdtui.core.types import Flags, Floats
from tdtui.worlds.table import CHANCE_TOLERANCE, MAX_OUTCOMES
from tdtui.worlds.world import Policies, Vectors, World

MOST_FEATURES = 1000
_FIRST_WEIGHTS = "first-weights"
"""It is longer than any state's name may be, so it can stand among them."""
_ENTRY, _CHANCE = Number(-1e6, 1e6), Number(0, 1)
_CELL = re.compile(r"\(?\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)?")
_MOST_SUGGESTIONS = 20
_OTHER_POLICIES = "greedy", "epsilon-greedy", "softmax", "behaviour", "given"
_KEYS_AT_THE_TOP = "policy", "target", "method", "rules", "start", "terminal", "steps", "episodes"


def read_vectors(world: World, section: Mapping[str, Any] | str | None) -> Vectors | None:
    """Return what [features] says: a list of numbers for each state, and any first weights."""
    if section is None:
        return None
    if isinstance(section, str):
        raise BadInput(f"features = {quote(section)} belongs under [settings]")
    try:
        return _vectors(world, section)
    except BadInput as error:
        raise BadInput(f"[features]: {error}") from None


def read_policies(world: World, behaviour: Any, target: Any) -> Policies | None:
    """Return what [policy] and [target] say."""
    if behaviour is None and target is None:
        return None
    b, pi = _read_policy(world, "policy", behaviour), _read_policy(world, "target", target)
    if b is not None and pi is not None:
        for s, a in np.argwhere((pi > 0) & (b == 0) & _acting(world)[:, None])[:1]:
            action, state = world.layout.actions[a].name, world.layout.name(s)
            raise BadInput(
                f"the target takes {quote(action)} in state {state} and the policy never does, "
                "so nothing can be learnt about it"
            )
    return Policies(b, pi)


def _vectors(world: World, section: Mapping[str, Any]) -> Vectors:
    weights = [key for key in section if key.lower().replace("_", "-") == _FIRST_WEIGHTS]
    by_state = {key: given for key, given in section.items() if key not in weights}
    if not by_state:
        raise BadInput("it needs a list of numbers for each state")
    named = _states_by_key(world, by_state)
    vectors = {key: _numbers(f"state {quote(key)}", by_state[key]) for key in by_state}
    first = next(iter(vectors))
    size = len(vectors[first])
    if size * world.n_states > MAX_OUTCOMES:
        total = f"{size * world.n_states:,}"
        raise BadInput(f"states × features comes to {total}; the limit is {MAX_OUTCOMES:,}")

    x, has_one = np.zeros((world.n_states, size)), np.zeros(world.n_states, bool)
    for key, states in named.items():
        if len(vectors[key]) != size:
            counts = f"{len(vectors[key])} numbers where {quote(first)} has {size}"
            raise BadInput(f"state {quote(key)} has {counts}")
        if any(vectors[key]) and world.terminal[states].all() and not _acting(world)[states].any():
            raise BadInput(f"state {quote(key)} is terminal, so its features are 0; leave it out")
        x[states], has_one[states] = vectors[key], True
    for s in np.flatnonzero(_acting(world) & ~has_one)[:1]:
        raise BadInput(f"state {world.layout.name(s)} has no vector")

    given = section[weights[0]] if weights else 0
    first_weights = _numbers(_FIRST_WEIGHTS, given)
    if isinstance(given, list) and len(given) != size:
        raise BadInput(f"{_FIRST_WEIGHTS} has {len(given)} numbers for {size} features")
    return Vectors(x, np.zeros(size) + first_weights)


def _numbers(owner: str, given: Any) -> list[float]:
    listed = given if isinstance(given, list) else [given]
    if not 0 < len(listed) <= MOST_FEATURES:
        raise BadInput(f"{owner} has {len(listed):,} numbers; it may have 1 to {MOST_FEATURES:,}")
    return [_ENTRY.parse(f"each entry of {owner}", str(entry)) for entry in listed]


def _read_policy(world: World, name: str, given: Any) -> Floats | None:
    if given is None:
        return None
    if given in _OTHER_POLICIES and _action_named(world, given) is None:
        raise BadInput(f"{name} = {quote(given)} belongs under [settings]")
    try:
        return _policy(world, given)
    except BadInput as error:
        raise BadInput(f"[{name}]: {error}") from None


def _policy(world: World, given: Any) -> Floats:
    """A state with no line of its own follows the chances that are given for all states."""
    everywhere, by_state = given, {}
    if isinstance(given, dict):
        everywhere = {key: value for key, value in given.items() if _is_a_chance(world, key, value)}
        by_state = {key: value for key, value in given.items() if key not in everywhere}
    named = _states_by_key(world, by_state, or_actions=True)

    has_a_choice = _acting(world) & (world.offered.sum(axis=1) > 1)
    chances, is_said = np.zeros(world.offered.shape), np.zeros(world.n_states, bool)
    if everywhere != {}:
        chances[has_a_choice] = _rows(world, everywhere, "")[has_a_choice]
        is_said |= has_a_choice
    for key, states in named.items():
        chances[states] = _rows(world, by_state[key], f" of state {quote(key)}")[states]
        is_said[states] = True
    for s in np.flatnonzero(has_a_choice & ~is_said)[:1]:
        raise BadInput(f"it does not say what to do in state {world.layout.name(s)}")
    for s, a in np.argwhere((chances > 0) & ~world.offered)[:1]:
        action = quote(world.layout.actions[a].name)
        raise BadInput(f"state {world.layout.name(s)} does not offer {action}")
    chances[~is_said] = world.offered[~is_said]
    chances /= chances.sum(axis=1, keepdims=True)
    return chances


def _is_a_chance(world: World, key: str, value: Any) -> bool:
    """Whether a line is an action with its chance, and not a state with its actions."""
    if isinstance(value, dict) or _action_named(world, key) is None:
        return False
    names_an_action = isinstance(value, str) and _action_named(world, value) is not None
    return not (names_an_action and key in world.layout.names)


def _rows(world: World, given: Any, of_whom: str) -> Floats:
    """Return a table in which each state does this: one action, "random", or actions by chance."""
    if not isinstance(given, dict | str | int):
        raise BadInput(f"name the actions{of_whom}, as in {{ {_action_names(world)[0]} = 1 }}")
    if not isinstance(given, dict):
        if str(given).lower() == "random" and _action_named(world, str(given)) is None:
            return world.offered.astype(float)
        given = {str(given): 1}
    row = np.zeros(world.n_actions)
    for name, chance in given.items():
        action = _action_named(world, name)
        if action is None:
            raise unknown("action", name, _action_names(world))
        row[action] += _CHANCE.parse(f"the chance of {quote(name)}", str(chance))
    if abs(row.sum() - 1) > CHANCE_TOLERANCE:
        raise BadInput(f"the chances{of_whom} add up to {row.sum():.4g}, not to 1")
    return np.broadcast_to(row, world.offered.shape)


def _action_names(world: World) -> list[str]:
    return [action.name for action in world.layout.actions]


def _action_named(world: World, name: str) -> int | None:
    names = _action_names(world)
    if name in names:
        return names.index(name)
    alike = [a for a, known in enumerate(names) if known.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else None


def _states_by_key(
    world: World, section: Mapping[str, Any], or_actions: bool = False
) -> dict[str, list[int]]:
    """Return the states that each key names. On a map, cells come after the letters they refine."""
    layout, by_name = world.layout, dict[str, list[int]]()
    if layout.spatial:
        for letter in np.unique(layout.letters).tolist():
            by_name[letter] = layout.states[layout.letters == letter].tolist()
    else:
        by_name = {name: [s] for s, name in enumerate(layout.names)}

    named, cells = {}, {}
    for key in section:
        if layout.spatial and (cell := _CELL.fullmatch(key)):
            row, column = int(cell[1]), int(cell[2])
            if row >= layout.shape[0] or column >= layout.shape[1]:
                raise BadInput(f"cell {row},{column} is off the map")
            cells[key] = [int(layout.states[row, column])]
        elif states := by_name.get(key.upper() if layout.spatial else key):
            named[key] = states
        elif key.lower() in _KEYS_AT_THE_TOP:
            raise BadInput(f"{key} belongs at the top of the file, above the first [heading]")
        else:
            known = [*(_action_names(world) if or_actions else ()), *by_name][:_MOST_SUGGESTIONS]
            raise unknown("state or action" if or_actions else "state", key, known)
    return named | cells


def _acting(world: World) -> Flags:
    """Return the states in which an agent can have to act, in any of the world's phases."""
    acting: Flags = np.any([world.reachable, *(p.world.reachable for p in world.phases)], axis=0)
    return acting
