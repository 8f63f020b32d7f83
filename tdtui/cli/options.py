"""The options that several commands share, and the set-up that they describe."""

import ast
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tdtui.core.errors import BadInput, quote
from tdtui.core.settings import SETTINGS, parse_values
from tdtui.experiments.metrics import METRICS

if TYPE_CHECKING:
    from tdtui.experiments.experiment import Design
    from tdtui.training.setup import Setup
    from tdtui.worlds.world import World

F = TypeVar("F", bound=Callable[..., Any])

_WORDS = {"true": True, "false": False, "none": None, "null": None}

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, for programs."
)
method_option = click.option(
    "-a",
    "--method",
    "methods",
    multiple=True,
    metavar="METHOD",
    help="A method from 'tdtui list', with any settings of its own: "
    "sarsa-lambda:lambda=0.8,trace=replacing. Each world has a default.",
)


def world_options(command: F) -> F:
    """Add the world, and an option for every setting."""
    command = click.option(
        "--env-arg",
        "env_args",
        multiple=True,
        metavar="NAME=VALUE",
        help="An argument for a Gymnasium environment: is_slippery=false.",
    )(command)
    for setting in reversed(SETTINGS.values()):
        text = f"{setting.help} Takes {setting.kind.describe()}."
        command = click.option(f"--{setting.name}", setting.attribute, metavar="X", help=text)(
            command
        )
    return click.argument("world", required=False)(command)


def read_settings(typed: Mapping[str, str | None]) -> dict[str, Any]:
    given = {name: typed[setting.attribute] for name, setting in SETTINGS.items()}
    return parse_values({name: text for name, text in given.items() if text is not None})


def read_world(name: str | None, env_args: tuple[str, ...]) -> "World":
    from tdtui.worlds.catalogue import DEFAULT_WORLD, load_world

    return load_world(DEFAULT_WORLD if name is None else name, dict(map(_env_arg, env_args)))


def read_setups(
    world: str | None, methods: tuple[str, ...], env_args: tuple[str, ...], **typed: str | None
) -> list["Setup"]:
    """Return the set-ups that the options describe, one for each method."""
    from tdtui.methods.registry import parse_method
    from tdtui.training.setup import set_up

    parsed, shared = list(map(parse_method, methods)), read_settings(typed)
    loaded = read_world(world, env_args)
    setups = [set_up(loaded, method, shared | own) for method, own in parsed]
    return setups or [set_up(loaded, None, shared)]


def design_options(command: F) -> F:
    """Add what an experiment over many seeds takes."""
    metrics = "; ".join(f"{metric.name}, {metric.help}" for metric in METRICS)
    for name, metavar, text in (
        ("sweep", "NAME=X,Y,…", "Try each of these values of a setting. Give it once or twice."),
        ("metric", "NAME", f"What the curves show: {metrics}."),
        ("steps", "N", "Give each seed this many steps."),
        ("episodes", "N", "Give each seed this many episodes. Each world has a default."),
        ("runs", "N", "The number of seeds: 1,000 by default, or fewer where that is slow."),
    ):
        option = click.option(f"--{name}", metavar=metavar, help=text, multiple=name == "sweep")
        command = option(command)
    return command


def read_design(typed: dict[str, Any]) -> "Design":
    """Take those options out of `typed`."""
    from tdtui.experiments.experiment import design_from, split_sweeps

    counts = {name: typed.pop(name) for name in ("episodes", "steps", "runs")}
    return design_from(counts, typed.pop("metric"), split_sweeps(typed.pop("sweep")))


def _env_arg(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (equals and name.isidentifier()):
        raise BadInput(f"--env-arg takes NAME=VALUE, not {quote(text)}")
    if value.lower() in _WORDS:
        return name, _WORDS[value.lower()]
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError):
        return name, value
