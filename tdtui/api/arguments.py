"""What the functions take, and the set-ups that it describes."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from tdtui.core.settings import parse_values
from tdtui.engine.setup import Setup, set_up
from tdtui.methods.method import Method
from tdtui.methods.own import Rule, load_rule, method_of
from tdtui.methods.registry import DEFAULT_METHOD, METHODS, Registry
from tdtui.worlds.catalogue import DEFAULT_WORLD, load_world
from tdtui.worlds.world import World

if TYPE_CHECKING:
    from gymnasium import Env

WorldLike: TypeAlias = "str | os.PathLike[str] | Env[Any, Any] | None"
MethodLike: TypeAlias = str | Rule
Options: TypeAlias = Any
"""A setting, with _ for - and `lam` for λ; or `env_args`, `bins`, `ranges` or `rules`."""


class Listener:
    """Hears of work under way. The command line shows it; from Python, notices are warnings."""

    def notice(self, message: str) -> None:
        warnings.warn(message, stacklevel=4)

    def follow(self, shares: Iterator[float], call_off: Callable[[], None]) -> bool:
        """Go through the work, and return whether it was finished."""
        for _ in shares:
            pass
        return True


def world_and_settings(
    world: WorldLike, options: Mapping[str, Options]
) -> tuple[World, dict[str, Any]]:
    given = {name: value for name, value in options.items() if value is not None}
    env_args, bins, ranges = (given.pop(name, None) for name in ("env_args", "bins", "ranges"))
    chosen = parse_values(given, METHODS.settings)
    bins, ranges = (None if each is None else _as_typed(each) for each in (bins, ranges))
    world = DEFAULT_WORLD if world is None else world
    return load_world(world, env_args, bins, ranges, chosen.get("features")), chosen


def setups_for(
    world: WorldLike, methods: MethodLike | Sequence[MethodLike], options: Mapping[str, Options]
) -> tuple[list[Setup], Registry]:
    """Return a set-up for each method or, with none, for the world's own; and all the methods."""
    options = dict(options)
    parsed, registry = parsed_methods(methods, options.pop("rules", None) or ())
    loaded, shared = world_and_settings(world, options)
    registry.check_names_in(loaded)
    if not parsed:
        method, own = registry.parse(loaded.method or DEFAULT_METHOD)
        return [set_up(loaded, method, own | shared)], registry
    return [set_up(loaded, method, shared | own) for method, own in parsed], registry


def give_notice(asked: Sequence[Setup], running: Sequence[Setup], listener: Listener) -> None:
    used = {name for setup in running for name in setup.in_use}
    if unused := {name: 0 for setup in asked for name in setup.chosen if name not in used}:
        subject = "this run does not use" if len(running) == 1 else "none of these runs uses"
        listener.notice(f"{subject} {', '.join(unused)}")
    for warning in dict.fromkeys(filter(None, (setup.warning for setup in asked))):
        listener.notice(warning)


def parsed_methods(
    methods: MethodLike | Sequence[MethodLike], rule_files: Sequence[str] = ()
) -> tuple[list[tuple[Method, dict[str, Any]]], Registry]:
    """Return each method with its own settings, and a registry that has the user's rules too.

    A rule from a file that no method names comes after those that are named.
    """
    listed = [methods] if isinstance(methods, str) or callable(methods) else methods
    given = [method_of(each) if callable(each) else str(each) for each in listed]
    from_files = [load_rule(str(file)) for file in rule_files]
    registry = METHODS.including([*from_files, *(m for m in given if isinstance(m, Method))])
    parsed = [(each, {}) if isinstance(each, Method) else registry.parse(each) for each in given]
    named = {method.name for method, _ in parsed}
    return parsed + [(rule, {}) for rule in from_files if rule.name not in named], registry


def _as_typed(value: Any) -> str:
    """Turn 20, [20, 12] or [(-1, 1), (-2, 2)] into what the command line takes."""
    if not hasattr(value, "__iter__") or isinstance(value, str):
        return str(value)
    return ",".join(":".join(map(str, v)) if hasattr(v, "__iter__") else str(v) for v in value)
