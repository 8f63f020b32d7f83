"""The world of a Gymnasium environment: compiled where that is the same, or else stepped live."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tdtui.core.errors import BadInput, blame, printable
from tdtui.core.feature_choice import USUAL_TILES
from tdtui.worlds.binning import Binning
from tdtui.worlds.classic.environment import ClassicControl
from tdtui.worlds.gym import charts, tables
from tdtui.worlds.gym.export import WorldEnv
from tdtui.worlds.gym.familiar import Familiar, familiar
from tdtui.worlds.gym.making import copier_of, maker_for
from tdtui.worlds.gym.observations import axes_of, interface_of, numbering_for, with_bins
from tdtui.worlds.gym.tables import Env
from tdtui.worlds.gym.toy_text import dress
from tdtui.worlds.gym.trial import acting_observations, earns_for_ever, try_out
from tdtui.worlds.live import EnvInstance, LiveEnvironment, close_quietly
from tdtui.worlds.numbering import Axis, Numbering, counted_axis
from tdtui.worlds.table import Table
from tdtui.worlds.world import World


def gym_world(name: str, env_id: str, env_args: Mapping[str, Any], binning: Binning) -> World:
    """Return the world of an environment that the user has named."""
    with _blaming(name):
        maker = maker_for(env_id, env_args)
        environment = LiveEnvironment(env_id, dict(env_args), Numbering([]), 0, make=maker.make)
        with _trying(maker.make) as env:
            return _world(name, env, maker.step_limit, binning, environment)


def world_of_object(env: Env, binning: Binning) -> World:
    """The first run steps the object itself. Trials and other runs get copies, if it has any."""
    name = printable(env.spec.id if env.spec else type(env.unwrapped).__name__)
    with _blaming(name):
        copy = None if _is_exported(env) else copier_of(env)
        environment = LiveEnvironment("", {}, Numbering([]), 0, make=copy, given=EnvInstance(env))
        if copy is None:
            return _world(name, env, 0, binning, environment)
        with _trying(copy) as twin:
            return _world(name, twin, 0, binning, environment)


def connected(
    saved: LiveEnvironment, source: str | Env, env_args: Mapping[str, Any]
) -> LiveEnvironment:
    """Return the environment of a saved run, made again from its name or given as an object."""

    def fitted(env: Env) -> LiveEnvironment:
        interface, axes = interface_of(env), axes_of(env.observation_space)
        saved_axes = saved.numbering.axes
        if saved.numbering.with_mask:
            saved_axes = saved_axes[: -saved.n_actions]
        if interface.n_actions != saved.n_actions or _counts(axes) != _counts(saved_axes):
            raise BadInput("its observations or actions are not those of the saved run")
        return replace(saved, interface=interface, benchmark=familiar(env).benchmark)

    if not isinstance(source, str):
        with _blaming(type(source.unwrapped).__name__):
            copy = copier_of(source)
            return replace(
                fitted(source), env_id="", env_args={}, make=copy, given=EnvInstance(source)
            )
    with _blaming(printable(source)):
        make = maker_for(source, env_args).make
        with _trying(make) as env:
            return replace(fitted(env), env_id=source, env_args=dict(env_args), make=make)


def _counts(axes: Sequence[Axis]) -> list[int | None]:
    return [None if axis.binned else axis.size for axis in axes]


@contextmanager
def _trying(make: Callable[[], Env]) -> Iterator[Env]:
    """Yield an environment that no run will use, and close it afterwards."""
    env = make()
    try:
        yield env
    finally:
        close_quietly(env)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
    except (Exception, SystemExit) as error:  # It is somebody else's code, given users' arguments.
        cause = blame(error).split(" was raised from the environment creator")[0]
        raise BadInput(f"{name} failed: {cause}") from None


def _is_exported(env: Env) -> bool:
    """Whether it is one of `make_env`'s, with nothing around it that changes its steps."""
    return isinstance(env.unwrapped, WorldEnv) and not tables.is_altered(env, WorldEnv)


def _world(
    name: str, env: Env, limit: int, binning: Binning, environment: LiveEnvironment
) -> World:
    """`limit` is the step limit that belongs around `env`, which may have one inside as well."""
    inner, interface = env.unwrapped, interface_of(env)
    limit = min(filter(None, [limit, tables.step_limit_of(env)]), default=0)
    if isinstance(inner, WorldEnv) and _is_exported(env):
        return inner.world.with_step_limit(limit)
    table = tables.table_of(env)
    if table and tables.tells_the_whole_story(env, interface, table):
        with_bins(axes_of(env.observation_space), binning, [])  # It refuses bins that were given.
        return dress(name, inner, table).with_step_limit(limit)
    known = familiar(env)
    if known.task:
        world = _classic_world(name, env, binning, known)
    elif known.modelled and known.layout:
        with_bins(axes_of(env.observation_space), binning, [])
        modelled = known.modelled(inner)
        world = World(name, modelled, known.layout(modelled.numbering.axes)[0], known.rules(inner))
    else:
        environment = replace(environment, n_actions=interface.n_actions, interface=interface)
        world = _live_world(name, env, limit, binning, environment, table)
    return _with_its_defaults(world, known, binning).with_step_limit(limit)


def _with_its_defaults(world: World, known: Familiar, binning: Binning) -> World:
    world = replace(
        world,
        defaults=known.defaults,
        defaults_by_method=known.defaults_by_method,
        caveats=known.caveats,
        episodes=known.episodes,
        steps=known.steps,
    )
    if not known.with_tiles:
        return world
    world = replace(
        world, defaults_by_method={**known.defaults_by_method, "tiles": known.with_tiles}
    )
    if binning.asks_for_bins:
        return world
    return replace(
        world,
        method="sarsa-lambda",
        defaults={**known.defaults, "features": USUAL_TILES},
        defaults_by_method={**world.defaults_by_method, "traces": known.traces_with_tiles},
    )


def _known_axes(env: Env, known: Familiar) -> list[Axis]:
    axes = axes_of(env.observation_space)
    for place, fields in enumerate(known.axes):
        axes[place] = axes[place]._replace(**fields)
    return axes


def _classic_world(name: str, env: Env, binning: Binning, known: Familiar) -> World:
    assert known.task
    axes = known.axes_for_tiles
    if binning.asks_for_bins or binning.bins or binning.ranges or not axes:
        axes = numbering_for(_known_axes(env, known), interface_of(env), binning, []).axes
    environment = ClassicControl(known.task, tuple(axes), known.benchmark)
    layout = charts.chart_layout(axes, known.actions)
    return World(name, environment, layout, known.rules(env.unwrapped))


def _live_world(
    name: str,
    env: Env,
    limit: int,
    binning: Binning,
    environment: LiveEnvironment,
    table: Table | None,
) -> World:
    interface, known = interface_of(env), familiar(env)
    trial = try_out(env, interface)
    numbering = numbering_for(_known_axes(env, known), interface, binning, trial)

    possible = None
    plain = numbering.met is None and not numbering.with_mask
    layout = dress(name, env.unwrapped, table).layout if table and plain else None
    if known.layout and plain:
        layout, possible = known.layout(numbering.axes)
    elif layout is None or not layout.spatial:
        numbers = range(interface.first_action, interface.first_action + interface.n_actions)
        actions = known.actions or list(map(str, numbers))
        layout = charts.chart_layout(_as_drawn(env.unwrapped, numbering.state_axes), actions)
    slices = {part: replace(part, intended=None) for part in set(layout.slices)}

    ends = known.axes or (table and table.can_end) or any(s.terminated for s in trial)
    environment = replace(
        environment,
        numbering=numbering,
        possible=possible,
        may_be_endless=not ends,
        seems_endless=not (ends or limit) and earns_for_ever(env, interface, trial),
        benchmark=known.benchmark,
        shows_masks=any(seen.forbidden for seen in acting_observations(trial)),
    )
    return World(
        name,
        environment,
        replace(layout, intended=None, slices=[slices[part] for part in layout.slices]),
        known.rules(env.unwrapped),
    )


def _as_drawn(inner: Env, axes: Sequence[Axis]) -> Sequence[Axis]:
    """Grid worlds commonly count their states along rows, and say how many of those they have."""
    rows, columns = getattr(inner, "nrow", 0), getattr(inner, "ncol", 0)
    if [axis.size for axis in axes] != [rows * columns]:
        return axes
    return [counted_axis("row", rows), counted_axis("column", columns)]
