"""Worlds read from the transition tables of real Gymnasium environments."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv

from tdtui.core.errors import BadInput, printable
from tdtui.core.settings import parse_values
from tdtui.core.types import Floats, Ints
from tdtui.worlds.layout import (
    COMPASS,
    DOWN,
    LAKE_GROUND,
    LEFT,
    RIGHT,
    UP,
    Ground,
    grid_layout,
    wrapped_layout,
)
from tdtui.worlds.table import Table, table_from_lists
from tdtui.worlds.world import World, signed

_TRIAL_STEPS = 500
_TRIAL_RESETS = 2000


def gym_world(name: str, env_id: str, env_args: Mapping[str, Any]) -> World:
    """Return the world of a Gymnasium environment whose table tells the whole story."""
    try:
        with warnings.catch_warnings(action="ignore"), gym.make(env_id, **env_args) as env:
            table = _read_table(env)
            world = _dress(name, env, table)
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
    except Exception as error:  # The environment is somebody else's code, given users' arguments.
        cause = printable(str(error).split(" was raised from the environment creator")[0])
        cause = f"it does not know {cause}" if isinstance(error, KeyError) else cause
        raise BadInput(f"Gymnasium could not make {printable(env_id)}: {cause[:300]}") from None
    limit = (env.spec.max_episode_steps if env.spec else None) or 0
    world = replace(world, defaults={**world.defaults, "max-steps": limit})
    if isinstance(env.unwrapped, FrozenLakeEnv):
        # Naming the rows keeps a lake that was drawn at random the same lake.
        same = {**env_args, "desc": ["".join(row) for row in world.layout.letters]}

        def with_slip(slip: float) -> World:
            slipping = {"is_slippery": slip > 0, "success_rate": 1 - slip}
            return gym_world(name, env_id, same | slipping)

        world = replace(world, with_slip=with_slip)
    return world


def _read_table(env: gym.Env[Any, Any]) -> Table:
    inner, states, actions = env.unwrapped, env.observation_space, env.action_space
    listed = getattr(inner, "P", None)
    discrete = isinstance(states, gym.spaces.Discrete) and isinstance(actions, gym.spaces.Discrete)
    if listed is None or not discrete:
        raise BadInput("it has no table of transitions (env.unwrapped.P) to learn from")
    if getattr(inner, "fickle_passenger", False):
        raise BadInput("the fickle passenger is not in its table of transitions")
    assert isinstance(states, gym.spaces.Discrete)
    assert isinstance(actions, gym.spaces.Discrete)
    if states.start or actions.start:
        raise BadInput("its states and actions must be numbered from 0")
    outcomes = [[listed[s][a] for a in range(actions.n)] for s in range(states.n)]
    table = table_from_lists(outcomes, _starts(env, int(states.n)))
    _check_against_steps(env, table)
    return table


def _starts(env: gym.Env[Any, Any], n_states: int) -> Floats:
    weights = getattr(env.unwrapped, "initial_state_distrib", None)
    if weights is None:
        seen = [env.reset(seed=seed)[0] for seed in range(_TRIAL_RESETS)]
        weights = np.bincount(seen, minlength=n_states)
    if not np.sum(weights) > 0:
        raise BadInput("it has no start; mark a cell with S")
    return np.asarray(weights / np.sum(weights), float)


def _check_against_steps(env: gym.Env[Any, Any], table: Table) -> None:
    """Refuse an environment whose `step` is seen to do what its table does not list."""
    s, _ = env.reset(seed=0)
    for a in np.random.default_rng(0).integers(table.n_actions, size=_TRIAL_STEPS).tolist():
        s2, r, terminated, truncated, _ = env.step(a)
        listed = zip(table.next[s, a], table.reward[s, a], table.ends[s, a], strict=True)
        if (s2, r, terminated) not in listed:
            raise BadInput(f"its step from state {s} did what its table of transitions leaves out")
        s = env.reset()[0] if terminated or truncated else s2


def _dress(name: str, env: gym.Env[Any, Any], table: Table) -> World:
    """Give a table the look and the defaults of its kind of environment."""
    if isinstance(env.unwrapped, FrozenLakeEnv):
        return _lake(name, table, env.unwrapped)
    if isinstance(env.unwrapped, CliffWalkingEnv):
        return _cliff(name, table)
    paid = table.reward[table.encountered]
    rewards = f"rewards from {signed(paid.min())} to {signed(paid.max())}"
    return World(name, table, wrapped_layout(table.terminal, table.n_actions), rewards)


def _slipping(table: Table) -> tuple[Ints, float]:
    """Return the intended moves and the chance of a slip. Gymnasium lists left, ahead, right."""
    ahead = table.next.shape[2] // 2
    return table.next[:, :, ahead], 1 - float(table.chance[table.reachable, :, ahead].min())


def _lake(name: str, table: Table, lake: FrozenLakeEnv) -> World:
    letters = np.asarray(lake.desc).astype("U1")
    if strange := set(letters.ravel().tolist()) - set("SFHG"):
        raise BadInput(f"Gymnasium would take {printable(min(strange))} for ice; use S F H G")
    arrival = letters.ravel()[table.next]
    parts = []
    for label, tiles in {"G": "G", "H": "H", "any other step": "SF"}.items():
        paid = table.reward[table.encountered & np.isin(arrival, list(tiles))]
        if paid.any():
            parts.append(f"{label} pays {signed(paid[0])}")
    intended, slip = _slipping(table)
    layout = grid_layout(letters, COMPASS, LAKE_GROUND, intended)
    return World(name, table, layout, " · ".join([*parts, "G and H end the episode"]), slip)


def _cliff(name: str, table: Table) -> World:
    letters = np.full((4, 12), "F")
    letters[3] = list("SCCCCCCCCCCG")
    intended, slip = _slipping(table)
    ground = LAKE_GROUND | {"C": Ground.HAZARD}
    return World(
        name,
        table,
        grid_layout(letters, (UP, RIGHT, DOWN, LEFT), ground, intended),
        "a step −1 · C −100 and back to S · G ends",
        slip,
        parse_values({"alpha": 0.1 if slip else 0.5, "gamma": 1}),
    )
