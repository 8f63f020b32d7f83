"""Reading a world from a file: plain rows of tiles, or TOML."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from tdtui.core.errors import BadInput, printable, unknown
from tdtui.core.settings import SETTINGS, parse_values
from tdtui.worlds.graph import graph_world
from tdtui.worlds.grid import grid_world, tiles_of
from tdtui.worlds.map_text import parse_rows
from tdtui.worlds.schema import GraphFile, GridFile, WorldFile
from tdtui.worlds.world import World

MAX_BYTES = 4_000_000

_TOML_KEY = re.compile(r"^\s*(map\s*=\s*(\"\"\"|''')|transitions\s*=|\[\[transitions)", re.I | re.M)
_MAP_STARTS = re.compile(r"^[ \t]*map\s*=\s*((\"\"\"|''')\r?\n|\[\s*)?", re.I | re.M)


def read_map(path: Path) -> World:
    """Return the world in a map file, or raise BadInput that names the file and the fault."""
    try:
        name, text = printable(path.stem), _read_text(path)
        if path.suffix.lower() != ".toml" and not _TOML_KEY.search(text):
            return _grid(name, GridFile(map=text), first_line=1)
        spec = _parse_toml(text)
        if isinstance(spec, GraphFile):
            return _with_details(graph_world(name, spec), spec)
        before = text[: found.end()] if (found := _MAP_STARTS.search(text)) else ""
        return _with_details(_grid(name, spec, before.count("\n") + 1), spec)
    except BadInput as error:
        raise BadInput(f"{printable(str(path))}: {error}") from None


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise BadInput(f"a map file may have {MAX_BYTES:,} bytes at most")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise BadInput(f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput("it is not UTF-8 text; save it as that") from None


def _parse_toml(text: str) -> GridFile | GraphFile:
    try:
        content = _with_plain_keys(tomllib.loads("\n".join(text.splitlines())))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"not valid TOML: {printable(str(error))}") from None
    if ("map" in content) == ("transitions" in content):
        raise BadInput("it needs either a map or a list of transitions")
    kind = GridFile if "map" in content else GraphFile
    keys = [field.encode_name for field in msgspec.structs.fields(kind)]
    for key in content:
        if key in SETTINGS and key not in keys:
            raise BadInput(f"{key} belongs under [settings]")
        if key not in keys:
            raise unknown("key", key, keys)
    try:
        spec = msgspec.convert(content, kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(printable(str(error).replace("`$.", "`").replace("Object ", ""))) from None
    assert isinstance(spec, GridFile | GraphFile)
    return spec


def _with_plain_keys(value: Any) -> Any:
    """Let keys be written in any case, and with _ for -. One-letter keys are tiles."""
    if isinstance(value, list):
        return list(map(_with_plain_keys, value))
    if not isinstance(value, dict):
        return value
    keys = [key.lower().replace("_", "-") if len(key) > 1 else key for key in value]
    if len(set(keys)) < len(keys):
        raise ValueError(f"the key {max(keys, key=keys.count)} is given twice")
    return dict(zip(keys, map(_with_plain_keys, value.values()), strict=True))


def _grid(name: str, spec: GridFile, first_line: int) -> World:
    rows = spec.map if isinstance(spec.map, str) else "\n".join(spec.map)
    letters = parse_rows(rows, tiles_of(spec), first_line)
    return grid_world(name, spec, letters, SETTINGS["slip"].parse(str(spec.slip)))


def _with_details(world: World, spec: WorldFile) -> World:
    """Add what files of both kinds may say: rules in words, defaults and caveats."""
    by_method = {key: value for key, value in spec.settings.items() if isinstance(value, dict)}
    shared = {key: value for key, value in spec.settings.items() if key not in by_method}
    if any("slip" in settings for settings in [shared, *by_method.values()]):
        raise BadInput("slip belongs at the top of the file, not under [settings]")
    if spec.max_steps is not None:
        shared["max-steps"] = spec.max_steps
    return replace(
        world,
        rewards=printable(spec.rules) if spec.rules else world.rewards,
        defaults={**world.defaults, **parse_values(shared)},
        defaults_by_method={method: parse_values(own) for method, own in by_method.items()},
        caveats={method: printable(caveat) for method, caveat in spec.caveats.items()},
        method=spec.method,
    )
