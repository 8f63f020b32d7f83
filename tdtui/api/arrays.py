"""Settings that are given as arrays: a first table, and policies."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.core.errors import BadInput, quote
from tdtui.core.files import existing_file, naming
from tdtui.core.types import Floats
from tdtui.engine.setup import Setup
from tdtui.worlds.world import Phase, Policies, World

_MAY_BE_ARRAYS = ("initial_q", "policy", "target")
_LARGEST_FIRST_VALUE = 1e6
"""A run counts as diverged from ten times this on."""


def split_off_arrays(options: dict[str, Any]) -> dict[str, Floats]:
    """Take the arrays out of the options, where each policy leaves the word `given`."""
    arrays = {}
    for name in _MAY_BE_ARRAYS:
        value: Any = options.get(name)
        if isinstance(value, os.PathLike) or (isinstance(value, str) and value.endswith(".npy")):
            arrays[name] = _read(os.fspath(value))
        elif isinstance(value, list | tuple) or (hasattr(value, "shape") and value.shape):
            arrays[name] = _as_numbers(name, value)
    options |= dict.fromkeys(arrays, "given")
    if "initial_q" in arrays:
        del options["initial_q"]
    return arrays


def with_arrays(world: World, arrays: Mapping[str, Floats]) -> World:
    """Return the world with a first table and with policies, as far as they are given."""
    if not arrays:
        return world
    if world.numbering.met is not None:
        raise BadInput(f"{world.name} numbers its states as they are met, so no array fits them")
    if "initial_q" in arrays:
        world = replace(world, first_values=_first_values(world, arrays["initial_q"]))
    if arrays.keys() == {"initial_q"}:
        return world
    behaviour, target = (
        _chances(world, name, arrays[name]) if name in arrays else own
        for name, own in zip(("policy", "target"), world.policies or (None, None), strict=True)
    )
    policies = Policies(behaviour, target)
    phases = tuple(Phase(at, replace(later, policies=policies)) for at, later in world.phases)
    # Only prediction follows a given policy, so that is what the world now runs unasked.
    method = world.method if world.policies else "td"
    return replace(world, policies=policies, phases=phases, method=method)


def check_first_values(setup: Setup) -> None:
    """Raise BadInput unless any first table that is given is one of the set-up's values."""
    world, values = setup.world, setup.world.first_values
    if values is None:
        return
    if not setup.settings.features.is_a_table:
        raise BadInput(f"a first table needs a table, and not {setup.label('features')}")
    if setup.predicts and values.shape[1] > 1:
        raise BadInput(f"{setup.method.title} learns V, so initial_q needs one value a state")
    if not (setup.predicts or setup.plans) and values.shape[1] != world.n_actions:
        raise BadInput(f"{setup.method.title} learns Q, so initial_q needs a column an action")


def _read(name: str) -> Floats:
    from tdtui.logcheck.first_values import load_table  # All of `check` comes with it.

    if (path := existing_file(name)) is None:
        raise BadInput(f"there is no file {quote(name)}")
    with naming(path):
        return load_table(path)


def _as_numbers(name: str, value: Any) -> Floats:
    try:
        return np.array(value, float)
    except (TypeError, ValueError):
        raise BadInput(f"{name} must be an array of numbers, with a row for each state") from None


def _by_state(world: World, name: str, array: Floats) -> Floats:
    """Return an array with one column, or one for each action. States may have several axes."""
    for states in ((world.n_states,), tuple(axis.size for axis in world.numbering.axes)):
        if array.shape in (states, (*states, world.n_actions)):
            return array.reshape(world.n_states, -1)
    shapes = f"({world.n_states},) or ({world.n_states}, {world.n_actions})"
    raise BadInput(f"{name} has the shape {array.shape}, and {world.name} needs {shapes}")


def _first_values(world: World, array: Floats) -> Floats:
    """What no agent can read may be anything, so that the `q` of a result will do."""
    values = _by_state(world, "initial_q", array)
    matters = world.reachable[:, None] & (world.offered if values.shape[1] > 1 else True)
    is_sound = np.abs(values) <= _LARGEST_FIRST_VALUE
    if (faults := np.argwhere(matters & ~is_sound)).size:
        s, a = faults[0]
        limit = f"±{_LARGEST_FIRST_VALUE:,.0f}"
        raise BadInput(f"initial_q has {values[s, a]} in state {s}; it must be within {limit}")
    return np.where(is_sound, values, 0.0)


def _chances(world: World, name: str, array: Floats) -> Floats:
    """Return the chance of each action. Rows of states in which nobody acts may be anything."""
    chances = _by_state(world, name, array)
    fault = "chances that are not negative and add up to 1"
    if chances.shape[1] != world.n_actions or array.ndim == 1:
        chances = (chances == np.arange(world.n_actions)).astype(float)
        fault = f"an action from 0 to {world.n_actions - 1}"
    totals = chances.sum(axis=1, keepdims=True)
    is_sound = (chances >= 0).all(axis=1) & (np.abs(totals[:, 0] - 1) < 1e-6)
    if (states := np.flatnonzero(world.reachable & ~is_sound)).size:
        raise BadInput(f"{name} needs {fault} in every state, and state {states[0]} has not")
    lacking = (chances > 0) & ~world.offered
    if (pairs := np.argwhere(lacking & world.reachable[:, None])).size:
        s, a = pairs[0]
        raise BadInput(f"{name} takes action {a} in state {s}, which does not offer it")
    first_offered = np.arange(world.n_actions) == world.offered.argmax(axis=1)[:, None]
    chances = np.where((is_sound & ~lacking.any(axis=1))[:, None], chances, first_offered)
    scaled: Floats = chances / chances.sum(axis=1, keepdims=True)
    return scaled
