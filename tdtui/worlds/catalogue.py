"""Finding a world by its built-in name, its file's path or its Gymnasium id."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tdtui.core.errors import BadInput, printable, quote, unknown
from tdtui.core.feature_choice import FeatureChoice
from tdtui.core.files import existing_file
from tdtui.worlds.binning import Binning

if TYPE_CHECKING:
    from gymnasium import Env

    from tdtui.worlds.world import World

DEFAULT_WORLD = "frozenlake"

RowsOrTable = Sequence[Any] | Mapping[int, Any]
"""The rows of a map, or a table of the form of Gymnasium's `P`."""

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the maps inside the package; a checkout has them beside it.
_MAPS = _PACKAGE / "maps" if (_PACKAGE / "maps").is_dir() else _PACKAGE.parent / "maps"


class _FromGymnasium(NamedTuple):
    summary: str
    env_id: str
    env_args: Mapping[str, Any] = {}


_QUEUE, _LONG_WALK = "access-control", "walk1000"
_RANDOM = re.compile(r"random(?::(.*))?", re.I)
_PYTHON_FILE = re.compile(r".+\.py(:.*)?", re.I)
_MODULE = re.compile(r"[\w.]{2,}:[\w/.-]+|\w:[\w.-]+")
"""Of one letter, it is a module only if it cannot be a drive with a path."""
_DRY = {"is_slippery": False}
_FROM_GYMNASIUM = {
    "frozenlake": _FromGymnasium("The slippery 4×4 lake", "FrozenLake-v1"),
    "frozenlake-noslip": _FromGymnasium("The 4×4 lake without slipping", "FrozenLake-v1", _DRY),
    "frozenlake8x8": _FromGymnasium("The slippery 8×8 lake", "FrozenLake8x8-v1"),
    "frozenlake8x8-noslip": _FromGymnasium(
        "The 8×8 lake without slipping", "FrozenLake8x8-v1", _DRY
    ),
    "cliff": _FromGymnasium("Cliff walking: the short way or the safe way", "CliffWalking-v1"),
    "taxi": _FromGymnasium("Fetch a passenger and drop them off", "Taxi-v4"),
}


def built_in_worlds() -> dict[str, str]:
    """Return the name of each built-in world, with a line about it."""
    worlds = {name: entry.summary for name, entry in _FROM_GYMNASIUM.items()}
    worlds[_QUEUE] = "Accept or reject customers for ten servers"
    worlds[_LONG_WALK] = "The 1,000-state random walk, for groups and tiles"
    for name, path in _built_in_maps().items():
        worlds[name] = path.read_text("utf-8").partition("\n")[0].removeprefix("# ")
    return worlds


def load_world(
    name: "str | os.PathLike[str] | Env[Any, Any] | RowsOrTable",
    env_args: Mapping[str, Any] | None = None,
    bins: str | None = None,
    ranges: str | None = None,
    features: FeatureChoice | None = None,
) -> "World":
    """Return the world that a user names. A module or a Python file that is named is run.

    `features` are those that all its runs are to have, if that is known.
    """
    env_args, binning = env_args or {}, Binning(bins, ranges, features)
    if isinstance(name, list | tuple | Mapping | np.ndarray):
        return _load_value(name, bool(env_args or bins or ranges))
    if not isinstance(name, str | os.PathLike):
        return _load_object(name, env_args, binning)
    name = os.fspath(name)
    if entry := _FROM_GYMNASIUM.get(name.lower()):
        return _load_gymnasium(name.lower(), entry.env_id, {**entry.env_args, **env_args}, binning)
    if names_code(name):
        return _load_gymnasium(printable(name), name, env_args, binning)
    world = _built_in_map(name) or _map_file(name, Path())
    if world is None:
        return _load_gymnasium(printable(name), _gymnasium_id(name), env_args, binning)
    if env_args or bins or ranges:
        option = "--env-arg is" if env_args else "--bins and --ranges are"
        raise BadInput(f"{option} for Gymnasium worlds, and {quote(name)} is a map")
    return world


def load_world_for_file(name: str, folder: Path) -> "World":
    """Return the world that a data file in this folder names. No code of the user's is run."""
    if name.lower() in _FROM_GYMNASIUM:
        return load_world(name)
    if world := _built_in_map(name) or _map_file(name, folder) or _map_file(name, Path()):
        return world
    if ":" in name or _PYTHON_FILE.fullmatch(name):
        raise BadInput(f"it cannot import {quote(name)}: opening a file never runs code")
    return _load_gymnasium(printable(name), _gymnasium_id(name), {}, Binning())


def names_code(name: str) -> bool:
    """Whether a world's name is that of the user's own code: a Python file, or a module."""
    if _PYTHON_FILE.fullmatch(name):
        return True
    return bool(_MODULE.fullmatch(name)) and not (_RANDOM.fullmatch(name) or existing_file(name))


def _built_in_map(name: str) -> "World | None":
    from tdtui.worlds.long_walk import long_walk
    from tdtui.worlds.map_files import parse_map, random_lake
    from tdtui.worlds.queue import access_control

    if path := _built_in_maps().get(name.lower()):
        return parse_map(path, path.read_text("utf-8"))
    if lake := _RANDOM.fullmatch(name):
        return random_lake(lake[1] or "")
    if name.lower() == _LONG_WALK:
        return long_walk(_LONG_WALK)
    return access_control(_QUEUE) if name.lower() == _QUEUE else None


def map_file_named(name: str, folder: Path) -> Path | None:
    """Return the map's file that a data file in this folder names, unless it means a built-in."""
    if name.lower() in (*_FROM_GYMNASIUM, *built_in_worlds()):
        return None
    return _map_path(name, folder) or _map_path(name, Path())


def _map_file(name: str, folder: Path) -> "World | None":
    from tdtui.worlds.map_files import read_map

    path = _map_path(name, folder)
    return read_map(path) if path else None


def _map_path(name: str, folder: Path) -> Path | None:
    path = None if _PYTHON_FILE.fullmatch(name) else existing_file(name, folder)
    if path and path.suffix.lower() == ".tdtui":
        raise BadInput(f"{quote(name)} is a saved run and no world; use 'tdtui open' or 'train'")
    # A folder of results may well have the name of the environment that they are of.
    is_id = path is not None and path.is_dir() and re.search(r"-v\d+$", name)
    return None if is_id else path


def _built_in_maps() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_MAPS.glob("*.t*"), key=lambda path: path.stem)}


def _load_gymnasium(
    name: str, env_id: str, env_args: Mapping[str, Any], binning: Binning
) -> "World":
    from tdtui.worlds.gym.worlds import gym_world

    return gym_world(name, env_id, env_args, binning)


def _load_value(value: object, has_options: bool) -> "World":
    from tdtui.worlds.python_values import world_of_value

    if has_options:
        raise BadInput("env_args, bins and ranges are for Gymnasium worlds, not rows or a table")
    return world_of_value(value)


def _load_object(env: object, env_args: Mapping[str, Any], binning: Binning) -> "World":
    from gymnasium import Env

    from tdtui.worlds.gym.worlds import world_of_object

    if not isinstance(env, Env):
        kinds = "a name, a path, a list of rows, a table P or a gymnasium.Env"
        raise BadInput(f"a world is {kinds}, not a {type(env).__name__}")
    if env_args:
        raise BadInput("env_args are for an id; this environment is already made")
    return world_of_object(env, binning)


def _gymnasium_id(name: str) -> str:
    """Return `name` if Gymnasium knows it. Otherwise say what was probably meant."""
    import gymnasium

    def family(env_id: str) -> str:
        return re.sub(r"-v\d+$", "", env_id.lower())

    if name in gymnasium.registry:
        return name
    if relatives := [known for known in gymnasium.registry if family(known) == family(name)]:
        raise BadInput(f"unknown world {quote(name)}; Gymnasium has '{relatives[-1]}'")
    if re.search(r"[/\\]|\.\w+$", name):
        raise BadInput(f"there is no map file {quote(name)}")
    tabular = [
        n for n, spec in gymnasium.registry.items() if re.search("toy_text|classic", str(spec))
    ]
    raise unknown("world", name, [*built_in_worlds(), *(tabular if "-v" in name else [])])
