"""Reading a world from a file: plain rows of tiles, or TOML."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from tdtui.core.errors import BadInput, printable
from tdtui.core.feature_choice import VECTORS
from tdtui.core.files import checked, naming, parse_toml, read_text
from tdtui.core.kinds import Number
from tdtui.core.settings import SETTINGS, parse_defaults, parse_values
from tdtui.worlds.given import read_policies, read_vectors
from tdtui.worlds.graph import graph_world
from tdtui.worlds.grid import grid_world, rebuilt, tiles_of
from tdtui.worlds.layout import Letters
from tdtui.worlds.map_text import MAX_SIDE, parse_rows
from tdtui.worlds.schema import BY_STATE, Change, GraphFile, GridFile, WorldFile
from tdtui.worlds.table import MAX_OUTCOMES
from tdtui.worlds.world import Phase, World

_TOML_KEY = re.compile(r"^\s*(map\s*=\s*(\"\"\"|''')|transitions\s*=|\[\[transitions)", re.I | re.M)
_MAP_STARTS = re.compile(r"^[ \t]*map\s*=\s*((\"\"\"|''')\r?\n|\[\s*)?", re.I | re.M)

# Only the goal pays, and on all but the smallest maps a random walk never finds it. Values that
# start at that reward draw the agent to whatever it has not tried.
_OPTIMISTIC = parse_values({"initial-q": 1})
# On a long way past many holes, an agent that often acts at random hardly ever arrives.
_CAREFUL, _MANY_CELLS = parse_values({"epsilon": 0.01}), 128
_FROM_ZERO = dict.fromkeys(("prediction", "planning"), parse_values({"initial-q": 0}))


def read_map(path: Path) -> World:
    """Return the world in a map file, or raise BadInput that names the file and the fault."""
    with naming(path):
        return parse_map(path, read_text(path))


def parse_map(path: Path, text: str) -> World:
    """Return the world that `text` describes. The path gives its name."""
    name = printable(path.stem)
    if path.suffix.lower() != ".toml" and not _TOML_KEY.search(text):
        return plain_map(name, text)
    content = parse_toml(text, verbatim=BY_STATE)
    if ("map" in content) == ("transitions" in content):
        raise BadInput("it needs either a map or a list of transitions")
    if "first-weights" in content:
        raise BadInput("first-weights belongs under [features]")
    if "transitions" in content:
        graph = checked(content, GraphFile)
        return _with_details(graph_world(name, graph), graph)
    spec = checked(content, GridFile)
    first_lines = [text.count("\n", 0, found.end()) + 1 for found in _MAP_STARTS.finditer(text)]
    if len(first_lines) != 1 + len(spec.changes):
        first_lines = [*first_lines, 1][:1] + [1] * len(spec.changes)
    world = _with_changes(_grid(name, spec, first_lines[0]), spec.changes, first_lines[1:])
    return _with_details(world, spec)


def random_lake(size_and_seed: str) -> World:
    """Return the lake that Gymnasium draws for `SIZE` or `SIZE:SEED`. It can be crossed."""
    size, has_seed, seed_text = size_and_seed.partition(":")
    side = int(Number(2, MAX_SIDE, whole=True).parse("the SIZE in random:SIZE", size))
    seed = SETTINGS["seed"].parse(seed_text) if has_seed else 0
    from gymnasium.envs.toy_text.frozen_lake import generate_random_map

    name = f"random:{side}:{seed}" if has_seed else f"random:{side}"
    return plain_map(name, generate_random_map(side, seed=seed))


def plain_map(name: str, rows: str | list[str]) -> World:
    world = _grid(name, GridFile(map=rows), first_line=1)
    defaults = _OPTIMISTIC | _CAREFUL if world.n_states > _MANY_CELLS else _OPTIMISTIC
    return replace(world, defaults={**defaults, **world.defaults}, defaults_by_method=_FROM_ZERO)


def _grid(name: str, spec: GridFile, first_line: int) -> World:
    letters = _letters(spec.map, spec, first_line)
    # A world keeps the rules of its tiles. The rest it holds in other forms.
    rules = msgspec.structs.replace(spec, changes=[], **dict.fromkeys(BY_STATE))
    return grid_world(name, rules, letters, SETTINGS["slip"].parse(str(spec.slip)))


def _letters(rows: str | list[str], spec: GridFile, first_line: int) -> Letters:
    return parse_rows(
        rows if isinstance(rows, str) else "\n".join(rows), tiles_of(spec), first_line
    )


def _with_changes(world: World, changes: Sequence[Change], first_lines: Sequence[int]) -> World:
    if not changes:
        return world
    assert world.grid
    size = (1 + len(changes)) * world.need_a_model("a change").chance.size
    if size > MAX_OUTCOMES:
        raise BadInput(f"its maps have {size:,} outcomes in all; the limit is {MAX_OUTCOMES:,}")
    phases: list[Phase] = []
    for change, first_line in zip(changes, first_lines, strict=True):
        try:
            if phases and change.after <= phases[-1].at:
                raise BadInput("steps count from the start of the run, so each must be larger")
            letters = _letters(change.map, world.grid, first_line)
            if letters.shape != world.layout.shape:
                shapes = *letters.shape, *world.layout.shape
                raise BadInput("its map is {}×{}, and the first is {}×{}".format(*shapes))
            changed = rebuilt(world, world.grid, letters, world.slip)
            if changed.continuing != world.continuing:
                raise BadInput("either all the maps must have an end, or none")
        except BadInput as error:
            raise BadInput(f"the change after {change.after:,} steps: {error}") from None
        phases.append(Phase(change.after, changed))
    return replace(world, phases=tuple(phases))


def _with_details(world: World, spec: WorldFile) -> World:
    """Add what files of both kinds may say: rules in words, defaults, features and policies."""
    vectors = read_vectors(world, spec.features)
    policies = read_policies(world, spec.policy, spec.target)
    shared, by_method = _defaults_in(spec)
    if vectors:
        shared = {"features": VECTORS} | shared
    if policies:
        tables = {"policy": policies.behaviour, "target": policies.target}
        given = [name for name, table in tables.items() if table is not None]
        usual = {name: shared.get(name, "given") for name in given}
        by_method["prediction"] = usual | by_method.get("prediction", {})
    news = _when_it_changes(world.phases)

    def detailed(plain: World) -> World:
        return replace(
            plain,
            rewards=printable(spec.rules) if spec.rules else plain.rewards + news,
            defaults={**plain.defaults, **shared},
            defaults_by_method=by_method,
            caveats={method: printable(caveat) for method, caveat in spec.caveats.items()},
            method=spec.method or ("td" if policies else None),
            episodes=spec.episodes or plain.episodes,
            steps=spec.steps,
            vectors=vectors,
            policies=policies,
            phases=tuple(Phase(at, detailed(later)) for at, later in plain.phases),
        )

    return detailed(world)


def _defaults_in(spec: WorldFile) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Return those for all methods, and those by method."""
    by_method = {key: value for key, value in spec.settings.items() if isinstance(value, dict)}
    shared = {key: value for key, value in spec.settings.items() if key not in by_method}
    if any("slip" in settings for settings in [shared, *by_method.values()]):
        raise BadInput("slip belongs at the top of the file, not under [settings]")
    if spec.max_steps is not None:
        shared["max-steps"] = spec.max_steps
    parsed = {method: parse_defaults(own) for method, own in by_method.items()}
    return parse_defaults(shared), parsed


def _when_it_changes(phases: Sequence[Phase]) -> str:
    if not phases:
        return ""
    if len(phases) == 1:
        return f" · the map changes after step {phases[0].at:,}"
    return f" · the map changes {len(phases)} times, first after step {phases[0].at:,}"
