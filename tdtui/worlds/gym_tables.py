"""Worlds read from the transition tables of real Gymnasium environments."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from tdtui.core.errors import BadInput, printable
from tdtui.core.types import Floats
from tdtui.worlds.table import Table, table_from_lists
from tdtui.worlds.toy_text import dress
from tdtui.worlds.world import World

_TRIAL_STEPS = 500
_TRIAL_RESETS = 2000


def gym_world(name: str, env_id: str, env_args: Mapping[str, Any]) -> World:
    """Return the world of a Gymnasium environment whose table tells the whole story."""
    try:
        with warnings.catch_warnings(action="ignore"), gym.make(env_id, **env_args) as env:
            table = _read_table(env)
            world = dress(name, env.unwrapped, table)
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
    except Exception as error:  # The environment is somebody else's code, given users' arguments.
        cause = printable(str(error).split(" was raised from the environment creator")[0])
        cause = f"it does not know {cause}" if isinstance(error, KeyError) else cause
        raise BadInput(f"Gymnasium could not make {printable(env_id)}: {cause[:300]}") from None
    limit = (env.spec.max_episode_steps if env.spec else None) or 0
    return replace(world, defaults={**world.defaults, "max-steps": limit})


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
