"""The world of a Gymnasium environment: compiled from its table, or else stepped live."""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from tdtui.core.errors import BadInput, blame, printable
from tdtui.worlds.gym import charts, tables
from tdtui.worlds.gym.export import WorldEnv
from tdtui.worlds.gym.observations import MOST_PAIRS, Binning, axes_of, binned, flattener, reader
from tdtui.worlds.gym.tables import Env
from tdtui.worlds.gym.toy_text import dress
from tdtui.worlds.live import Axis, Environment, Stage, n_states_of
from tdtui.worlds.table import Table, blank_table
from tdtui.worlds.world import World

_MOST_ACTIONS = 62


def gym_world(name: str, env_id: str, env_args: Mapping[str, Any], binning: Binning) -> World:
    with _blaming(name, f"Gymnasium could not make {printable(env_id)}"):
        env = (make := maker(env_id, env_args))()
        registered = gym.spec(env.spec.id).max_episode_steps if env.spec else None
        limit = max(0, int(env_args.get("max_episode_steps") or registered or 0))
        return _world(name, env, limit, binning, Environment(env_id, dict(env_args), [], make=make))


def world_of_object(env: Env, binning: Binning) -> World:
    """The object itself is stepped. Further panes get copies of it, if it can be copied."""
    name = printable(env.spec.id if env.spec else type(env.unwrapped).__name__)
    with _blaming(name, f"{name} failed"):
        layers = tables.layers_of(env)
        limits = [w._max_episode_steps for w in layers if isinstance(w, gym.wrappers.TimeLimit)]
        make = _copier(env)
        return _world(
            name, env, min(limits, default=0), binning, Environment("", {}, [], make=make)
        )


def maker(env_id: str, env_args: Mapping[str, Any]) -> Callable[[], Env]:
    """The step limit is left to the setting, so that it can be raised."""
    if ":" in env_id and "" not in sys.path:
        sys.path.append("")  # As with `python -m`, a module in this folder can be named.
    own = {"max_episode_steps": -1, "disable_env_checker": True}

    def make() -> Env:
        with warnings.catch_warnings(action="ignore"):
            env = gym.make(env_id, **{**env_args, **own})
        return env.env if isinstance(env, gym.wrappers.OrderEnforcing) else env

    return make


def is_gymnasiums_own(env_id: str) -> bool:
    entry = getattr(gym.registry.get(env_id), "entry_point", None)
    return isinstance(entry, str) and entry.startswith(
        ("gymnasium.envs.toy_text", "gymnasium.envs.classic_control")
    )


def connected(
    saved: Environment, n_actions: int, source: str | Env, env_args: Mapping[str, Any]
) -> Environment:
    """Return the environment of a saved run, made again from an id or given as an object."""
    env_id = source if isinstance(source, str) else ""
    with _blaming(printable(env_id), f"Gymnasium could not make {printable(env_id)}"):
        make = maker(source, env_args) if isinstance(source, str) else _copier(source)
        env = maker(source, env_args)() if isinstance(source, str) else source
        actions, axes = _actions_of(env), axes_of(env.observation_space)
        shapes = [[not axis.binned and axis.size for axis in each] for each in (axes, saved.axes)]
        if actions.n != n_actions or shapes[0] != shapes[1]:
            raise BadInput("its observations or actions are not those of the saved run")
        read = reader(env.observation_space, saved.axes)
        return Environment(
            env_id, dict(env_args), saved.axes, int(actions.start), read, make, [Stage(env)]
        )


def _copier(env: Env) -> Callable[[], Env] | None:
    # A copy of an `EzPickle` is made afresh, without whatever has been set on it since.
    if not isinstance(env.unwrapped, gym.utils.EzPickle):
        with suppress(Exception):
            return partial(deepcopy, deepcopy(env))
    return None


@contextmanager
def _blaming(name: str, failure: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
    except (Exception, SystemExit) as error:  # It is somebody else's code, given users' arguments.
        cause = blame(error).split(" was raised from the environment creator")[0]
        cause = (
            f"it does not know {printable(str(error))}" if isinstance(error, KeyError) else cause
        )
        raise BadInput(f"{failure}: {cause}") from None


def _actions_of(env: Env) -> "gym.spaces.Discrete[Any]":
    space = env.action_space
    if not isinstance(space, gym.spaces.Discrete):
        kind = "continuous" if isinstance(space, gym.spaces.Box) else f"a {type(space).__name__}"
        raise BadInput(
            f"its actions are {kind}, and these methods need a Discrete few to pick from"
        )
    return space


def _world(name: str, env: Env, limit: int, binning: Binning, environment: Environment) -> World:
    inner, _ = env.unwrapped, _actions_of(env)
    if isinstance(inner, WorldEnv) and not tables.is_altered(env, WorldEnv):
        return inner.world
    table = tables.read_table(env) if tables.has_table(env) else None
    if table and tables.tells_the_whole_story(env, table):
        binned(axes_of(env.observation_space), binning, list)  # It refuses bins that were given.
        world = dress(name, inner, table)
    else:
        world = _live_world(name, env, binning, environment, table)
    return replace(world, defaults={**world.defaults, "max-steps": limit})


def _live_world(
    name: str, env: Env, binning: Binning, environment: Environment, table: Table | None
) -> World:
    inner, space, actions = env.unwrapped, env.observation_space, _actions_of(env)
    axes, numbers = axes_of(space), range(actions.start, actions.start + actions.n)
    own = [kind.__name__ for kind in type(inner).__mro__ if kind.__module__.startswith("gymnasium")]
    familiar = charts.FAMILIAR.get(own[0])
    if familiar is None or (space, actions) != (inner.observation_space, inner.action_space):
        own, familiar = [""], charts.Familiar("", list(map(str, numbers)), [{}] * len(axes), {})
    axes = [axis._replace(**known) for axis, known in zip(axes, familiar.axes, strict=True)]
    flat = flattener(space)
    axes = binned(axes, binning, lambda: [flat(step[3]) for step in tables.trial_steps(env)])
    if (pairs := n_states_of(axes) * len(numbers)) > MOST_PAIRS or len(numbers) > _MOST_ACTIONS:
        raise BadInput(
            f"it has {len(numbers):,} actions and {pairs:,} pairs of state and action; the limits "
            f"are {_MOST_ACTIONS} and {MOST_PAIRS:,}"
            + "; try fewer --bins"
            * any(a.binned for a in axes)
        )
    read, possible = reader(space, axes), np.ones(n_states_of(axes), bool)
    read(env.reset(seed=0)[0])
    layout = dress(name, inner, table).layout if table else None
    if own[0] == "BlackjackEnv":
        layout, possible = charts.blackjack_layout(axes)
    elif layout is None or not layout.spatial:
        layout = charts.chart_layout(_as_drawn(inner, axes), familiar.actions)
    slices = {part: replace(part, intended=None) for part in set(layout.slices)}
    return World(
        name,
        blank_table(possible, len(numbers)),
        replace(layout, intended=None, slices=[slices[part] for part in layout.slices]),
        familiar.rules,
        defaults=familiar.defaults,
        defaults_by_method=familiar.defaults_by_method,
        caveats=familiar.caveats,
        episodes=familiar.episodes,
        steps=familiar.steps,
        live=replace(
            environment, axes=axes, first_action=numbers[0], read=read, spare=[Stage(env)]
        ),
    )


def _as_drawn(inner: Env, axes: list[Axis]) -> list[Axis]:
    """Grid worlds commonly count their states along rows, and say how many of those they have."""
    shape = getattr(inner, "nrow", 0), getattr(inner, "ncol", 0)
    if [axis.size for axis in axes] != [shape[0] * shape[1]]:
        return axes
    return [Axis(name, n, 0, n, False) for name, n in zip(("row", "column"), shape, strict=True)]
