"""Reading a Gymnasium environment's table of transitions, if that tells the whole story."""

import time
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from tdtui.core.errors import BadInput
from tdtui.core.types import Floats
from tdtui.worlds.table import Table, table_from_lists

Env = gym.Env[Any, Any]

_TRIAL_STEPS, _TRIAL_RESETS, _TRIAL_SECONDS = 500, 2000, 2.0
_MOST_DEVIATIONS = 6
_BYSTANDERS = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics")
_HOOKS = ("step", "reset")
_TOY_TEXT = CliffWalkingEnv, FrozenLakeEnv, TaxiEnv


def has_table(env: Env) -> bool:
    spaces = env.observation_space, env.action_space
    counted = all(isinstance(s, gym.spaces.Discrete) and not s.start for s in spaces)
    same = spaces == (env.unwrapped.observation_space, env.unwrapped.action_space)
    return counted and same and isinstance(getattr(env.unwrapped, "P", None), dict | list)


def read_table(env: Any) -> Table:
    listed, n_states = env.unwrapped.P, int(env.observation_space.n)
    outcomes = [[listed[s][a] for a in range(env.action_space.n)] for s in range(n_states)]
    return table_from_lists(outcomes, _starts(env, n_states))


def tells_the_whole_story(env: Env, table: Table) -> bool:
    return not (is_altered(env) or getattr(env.unwrapped, "fickle_passenger", False)) and (
        type(env.unwrapped) in _TOY_TEXT or _steps_agree(env, table)
    )


def is_altered(env: Env, *known: type) -> bool:
    """Whether a wrapper, a subclass or a patch has a hand in `step` or `reset`."""
    for layer in layers_of(env):
        bases = [base for base in (gym.Wrapper, *_TOY_TEXT, *known) if isinstance(layer, base)]
        own = any(getattr(type(layer), h) is not getattr(b, h) for b in bases for h in _HOOKS)
        if vars(layer).keys() & _HOOKS or (own and type(layer).__name__ not in _BYSTANDERS):
            return True
    return False


def layers_of(env: Env) -> Iterator[Env]:
    yield env
    if isinstance(env, gym.Wrapper):
        yield from layers_of(env.env)


def trial_steps(env: Any) -> Iterator[tuple[Any, int, Any, Any, bool]]:
    """Yield S, A, R, S′ and whether it ended, for a few random steps; fewer if they are slow."""
    (s, _), began = env.reset(seed=0), time.monotonic()
    for a in np.random.default_rng(0).integers(env.action_space.n, size=_TRIAL_STEPS).tolist():
        s2, r, terminated, truncated, _ = env.step(a + int(env.action_space.start))
        yield s, a, r, s2, terminated
        s = env.reset()[0] if terminated or truncated else s2
        if time.monotonic() > began + _TRIAL_SECONDS:
            return


def _starts(env: Env, n_states: int) -> Floats:
    weights = getattr(env.unwrapped, "initial_state_distrib", None)
    if weights is None:
        deadline = time.monotonic() + 5 * _TRIAL_SECONDS
        seeds = (seed for seed in range(_TRIAL_RESETS) if time.monotonic() < deadline)
        weights = np.bincount([env.reset(seed=seed)[0] for seed in seeds], minlength=n_states)
    if not np.sum(weights) > 0:
        raise BadInput("it has no start; mark a cell with S")
    return np.asarray(weights / np.sum(weights), float)


def _steps_agree(env: Env, table: Table) -> bool:
    """Whether real steps do what the table lists, about as often as it says."""
    surplus, variance = np.zeros((2, table.chance.shape[2]))
    for s, a, r, s2, terminated in trial_steps(env):
        chance, (after, paid, ends) = (
            table.chance[s, a],
            (part[s, a] for part in table.dynamics[1:]),
        )
        fitting = chance * ((after == s2) & (paid == r) & (ends == terminated))
        if not fitting.any():
            return False
        surplus += fitting / fitting.sum() - chance
        variance += chance * (1 - chance)
    return bool((np.abs(surplus) <= _MOST_DEVIATIONS * np.sqrt(variance) + 1).all())
