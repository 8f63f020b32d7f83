"""`tdtui.load`, and the copy of an agent with which training goes on."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tdtui.api.arguments import (
    Listener,
    MethodLike,
    Name,
    Options,
    WorldLike,
    give_notice,
    parsed_methods,
    registry_with,
)
from tdtui.api.arrays import split_off_arrays
from tdtui.api.trained import CallSummary, Trained
from tdtui.core.errors import BadInput, quote
from tdtui.core.files import existing_file
from tdtui.core.kinds import Number
from tdtui.core.settings import parse_values
from tdtui.engine.arguments import Status
from tdtui.engine.group import MOST_PANES
from tdtui.engine.setup import Setup
from tdtui.methods.own import is_absent
from tdtui.storage.agents import KeptAgent, agent_in, study_as_bytes, study_from_bytes
from tdtui.storage.archive import open_archive
from tdtui.storage.environments import Code
from tdtui.storage.studies import SUFFIX
from tdtui.timeline.headless import ready_to_go_on
from tdtui.timeline.returns import latest_returns

_PANE = Number(1, MOST_PANES, whole=True)


def load(
    file: Name,
    *,
    env: WorldLike = None,
    env_args: Mapping[str, Any] | None = None,
    rules: Sequence[Name | MethodLike] = (),
    pane: int | str | None = None,
) -> Trained:
    """Return the agent in a saved file. It runs no code but the `env` and `rules` given here.

    Of several panes it takes number `pane`, counted from 1, or else the one that was selected.
    """
    if not isinstance(file, str | os.PathLike):
        raise BadInput(f"load takes the name of a file, not a {type(file).__name__}")
    if (path := existing_file(os.fspath(file))) is None:
        raise BadInput(f"there is no file {quote(os.fspath(file))}")
    number = None if pane is None else int(_PANE.parse("pane", str(pane)))
    code, methods = _code_of(env, env_args), registry_with(rules)
    with open_archive(path) as archive:
        return Trained.of(agent_in(archive, number, code, methods), CallSummary())


def names_a_saved_run(world: object) -> bool:
    """Whether it has the suffix of one, or is a file that begins as one does."""
    if not isinstance(world, str | os.PathLike):
        return False
    if (name := os.fspath(world)).lower().endswith(SUFFIX):
        return True
    path = existing_file(name)
    if path is None or not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def copy_to_go_on(
    start: Trained | Name,
    method: MethodLike | None,
    options: Mapping[str, Options],
    listener: Listener,
) -> KeptAgent:
    """Return a copy of an agent, with any other method and settings that it is to go on with."""
    given = {name: value for name, value in options.items() if value is not None}
    env, env_args, pane = (given.pop(name, None) for name in ("env", "env_args", "pane"))
    rules = given.pop("rules", [])
    rules = list(rules) if isinstance(rules, list | tuple) else [rules]
    if not isinstance(method, str | None):
        rules.append(method)
    if not isinstance(start, Trained):
        kept = load(start, env=env, env_args=env_args, rules=rules, pane=pane).kept
    elif pane is not None:
        raise BadInput("pane is for a file; this agent is one pane's already")
    else:
        study = start.kept.study
        code = _code_of(env, env_args) or start.kept.code
        methods = registry_with(rules, study.methods)
        kept = KeptAgent(study_from_bytes(study_as_bytes(study), code, methods), start.returns)

    timeline, methods = kept.study.timeline, kept.study.methods
    if fixed := given.keys() & {"bins", "ranges", "initial_q", "seed"}:
        raise BadInput(f"{min(fixed)} shapes how a run begins, so one that goes on keeps its own")
    if arrays := split_off_arrays(given):
        raise BadInput(f"{min(arrays)} can be an array only when a run begins")
    values, new_method = parse_values(given, methods.settings), None
    if isinstance(method, str):
        new_method, own = methods.parse(method)
        values |= own
    elif method is not None:
        ((given_method, _),), _ = parsed_methods(method)
        new_method = methods[given_method.name]

    def changed(setup: Setup) -> Setup:
        return setup.with_method(new_method or setup.method, values)

    old = timeline.run.setup
    differs = new_method not in (None, old.method) or changed(old).settings != old.settings
    ready_to_go_on(timeline, changed if differs else None)
    _need_its_code(timeline.run.setup)
    if timeline.run.failed:  # Its rule or its formula may have been mended.
        timeline.run.status = Status.GOING
    new = timeline.run.setup
    if not (new.has_the_features_of(old) or new.settings.features.is_a_table):
        listener.notice(f"with {new.label('features')} the values start afresh")
    if differs:
        give_notice([replace(new, chosen=values)], [new], listener)
    if timeline.run.setup.measure.unit != old.measure.unit:
        return kept._replace(returns=latest_returns(timeline.run))
    return kept


def _code_of(env: WorldLike, env_args: Mapping[str, Any] | None) -> Code | None:
    if env is None and env_args:
        raise BadInput("a saved run has its environment's arguments; others need --env as well")
    if isinstance(env, str | os.PathLike):
        return os.fspath(env), env_args
    if env is not None and not hasattr(env, "unwrapped"):
        raise BadInput(f"env is a name or a gymnasium.Env, not a {type(env).__name__}")
    return None if env is None else (env, env_args)


def _need_its_code(setup: Setup) -> None:
    if setup.world.environment.missing:
        raise BadInput(
            f"going on needs the environment of {setup.world.name}, and a saved run runs no code "
            "by itself: name it with --env, or with env= in Python"
        )
    if is_absent(setup.method):
        raise BadInput(
            f"going on needs the rule {setup.method.name}, and a saved run runs no code by itself: "
            "name it with --rule, or with rules= in Python"
        )
