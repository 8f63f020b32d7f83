"""Finding a world by its built-in name, its file's path or its Gymnasium id."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tdtui.core.errors import BadInput, printable, quote, unknown
from tdtui.core.files import existing_file

if TYPE_CHECKING:
    from gymnasium import Env

    from tdtui.worlds.world import World

DEFAULT_WORLD = "frozenlake"

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the maps inside the package; a checkout has them beside it.
_MAPS = _PACKAGE / "maps" if (_PACKAGE / "maps").is_dir() else _PACKAGE.parent / "maps"


class _FromGymnasium(NamedTuple):
    summary: str
    env_id: str
    env_args: Mapping[str, Any] = {}


_QUEUE = "access-control"
_RANDOM = re.compile(r"random(?::(.*))?", re.I)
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
    for name, path in _built_in_maps().items():
        worlds[name] = path.read_text("utf-8").partition("\n")[0].removeprefix("# ")
    return worlds


def load_world(
    name: "str | os.PathLike[str] | Env[Any, Any]",
    env_args: Mapping[str, Any] | None = None,
    bins: str | None = None,
    ranges: str | None = None,
    seed: int = 0,
) -> "World":
    """Return the world that a user names. `seed` is for `random:SIZE`."""
    env_args = env_args or {}
    if not isinstance(name, str | os.PathLike):
        return _load_object(name, env_args, bins, ranges)
    name = os.fspath(name)
    if entry := _FROM_GYMNASIUM.get(name.lower()):
        return _load_gymnasium(
            name.lower(), entry.env_id, {**entry.env_args, **env_args}, bins, ranges
        )
    path, lake = _built_in_maps().get(name.lower()) or existing_file(name), _RANDOM.fullmatch(name)
    if not (path or lake or name.lower() == _QUEUE):
        return _load_gymnasium(printable(name), _gymnasium_id(name), env_args, bins, ranges)
    if env_args or bins or ranges:
        option = "--env-arg is" if env_args else "--bins and --ranges are"
        raise BadInput(f"{option} for Gymnasium worlds, and {quote(name)} is a map")
    from tdtui.worlds.map_files import random_lake, read_map
    from tdtui.worlds.queue import access_control

    return (
        read_map(path)
        if path
        else random_lake(lake[1] or "", seed)
        if lake
        else access_control(_QUEUE)
    )


def _built_in_maps() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_MAPS.glob("*.t*"), key=lambda path: path.stem)}


def _load_gymnasium(
    name: str, env_id: str, env_args: Mapping[str, Any], bins: str | None, ranges: str | None
) -> "World":
    from tdtui.worlds.gym.observations import Binning
    from tdtui.worlds.gym.worlds import gym_world

    return gym_world(name, env_id, env_args, Binning(bins, ranges))


def _load_object(
    env: object, env_args: Mapping[str, Any], bins: str | None, ranges: str | None
) -> "World":
    from gymnasium import Env

    from tdtui.worlds.gym.observations import Binning
    from tdtui.worlds.gym.worlds import world_of_object

    if not isinstance(env, Env):
        raise BadInput(f"a world is a name, a path or a gymnasium.Env, not a {type(env).__name__}")
    if env_args:
        raise BadInput("env_args are for an id; this environment is already made")
    return world_of_object(env, Binning(bins, ranges))


def _gymnasium_id(name: str) -> str:
    """Return `name` if Gymnasium may know it. Otherwise say what was probably meant."""
    import gymnasium

    def family(env_id: str) -> str:
        return re.sub(r"-v\d+$", "", env_id.lower())

    if name in gymnasium.registry or re.fullmatch(r"[\w.]+:[\w/.-]+", name):
        return name
    if relatives := [known for known in gymnasium.registry if family(known) == family(name)]:
        raise BadInput(f"unknown world {quote(name)}; Gymnasium has '{relatives[-1]}'")
    if re.search(r"[/\\]|\.\w+$", name):
        raise BadInput(f"there is no map file {quote(name)}")
    tabular = [
        n for n, spec in gymnasium.registry.items() if re.search("toy_text|classic", str(spec))
    ]
    raise unknown("world", name, [*built_in_worlds(), *(tabular if "-v" in name else [])])
