"""What the functions take, and the set-ups that it describes."""

import json
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from tdtui.api.arrays import check_first_values, split_off_arrays, with_arrays
from tdtui.core.feature_choice import TABLE
from tdtui.core.settings import parse_values
from tdtui.engine.setup import Setup, set_up
from tdtui.methods.method import Method
from tdtui.methods.own import Rule, load_rule, method_of
from tdtui.methods.registry import DEFAULT_METHOD, METHODS, Registry
from tdtui.worlds.catalogue import DEFAULT_WORLD, load_world
from tdtui.worlds.world import World

if TYPE_CHECKING:
    from gymnasium import Env

Name: TypeAlias = str | os.PathLike[str]
Rows: TypeAlias = Sequence[str]
"""A map, as Gymnasium's `desc` has it."""
PTable: TypeAlias = Mapping[int, Any] | Sequence[Any]
"""`P[state][action]` lists (chance, next state, reward, terminated), as in Gymnasium."""
WorldLike: TypeAlias = "Name | Rows | PTable | Env[Any, Any] | None"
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
    world: WorldLike, options: Mapping[str, Options], methods: Registry = METHODS
) -> tuple[World, dict[str, Any]]:
    given = {name: value for name, value in options.items() if value is not None}
    env_args, bins, ranges = (given.pop(name, None) for name in ("env_args", "bins", "ranges"))
    arrays = split_off_arrays(given)
    chosen = parse_values(given, methods.settings)
    bins, ranges = (None if each is None else _as_typed(each) for each in (bins, ranges))
    world = DEFAULT_WORLD if world is None else world
    # A first table asks for a table, where tiles would be the default.
    features = chosen.get("features", TABLE if "initial_q" in arrays else None)
    named: Any = world
    return with_arrays(load_world(named, env_args, bins, ranges, features), arrays), chosen


def setups_for(
    world: WorldLike, methods: MethodLike | Sequence[MethodLike], options: Mapping[str, Options]
) -> tuple[list[Setup], Registry]:
    """Return a set-up for each method or, with none, for the world's own; and all the methods."""
    options = dict(options)
    parsed, registry = parsed_methods(methods, options.pop("rules", None) or ())
    loaded, shared = world_and_settings(world, options, registry)
    registry.check_names_in(loaded)
    setups = [set_up(loaded, method, shared | own) for method, own in parsed]
    if not parsed:
        method, own = registry.parse(loaded.method or DEFAULT_METHOD)
        setups = [set_up(loaded, method, own | shared)]
    for setup in setups:
        check_first_values(setup)
    return setups, registry


def give_notice(asked: Sequence[Setup], running: Sequence[Setup], listener: Listener) -> None:
    used = {name for setup in running for name in setup.in_use}
    if unused := {name: 0 for setup in asked for name in setup.chosen if name not in used}:
        subject = "this run does not use" if len(running) == 1 else "none of these runs uses"
        could_be_soft = "temperature" in unused and "policy" in used
        advice = "; for a temperature to count, set policy to softmax" if could_be_soft else ""
        listener.notice(f"{subject} {', '.join(unused)}{advice}")
    for warning in dict.fromkeys(filter(None, (setup.warning for setup in asked))):
        listener.notice(warning)


def parsed_methods(
    methods: MethodLike | Sequence[MethodLike], rules: Sequence[Name | MethodLike] = ()
) -> tuple[list[tuple[Method, dict[str, Any]]], Registry]:
    """Return each method with its own settings, and a registry that has the user's rules too.

    A rule from a file that no method names comes after those that are named.
    """
    listed = [methods] if isinstance(methods, str) or callable(methods) else methods
    given = [method_of(each) if callable(each) else str(each) for each in listed]
    from_files = _own_methods(rules)
    registry = METHODS.including([*from_files, *(m for m in given if isinstance(m, Method))])
    parsed = [(each, {}) if isinstance(each, Method) else registry.parse(each) for each in given]
    named = {method.name for method, _ in parsed}
    return parsed + [(rule, {}) for rule in from_files if rule.name not in named], registry


def registry_with(rules: Sequence[Name | MethodLike], methods: Registry = METHODS) -> Registry:
    """Return the methods, and the user's rules from these files or functions."""
    return methods.including(_own_methods(rules))


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def _own_methods(rules: Sequence[Name | MethodLike]) -> list[Method]:
    listed = rules if isinstance(rules, list | tuple) else [rules]
    return [method_of(each) if callable(each) else load_rule(str(each)) for each in listed]


def _as_typed(value: Any) -> str:
    """Turn 20, [20, 12] or [(-1, 1), (-2, 2)] into what the command line takes."""
    if not hasattr(value, "__iter__") or isinstance(value, str):
        return str(value)
    return ",".join(":".join(map(str, v)) if hasattr(v, "__iter__") else str(v) for v in value)
