"""The options that several commands share, and the set-up that they describe."""

import ast
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tdtui.core.errors import BadInput, quote
from tdtui.core.settings import SETTINGS, parse_values

if TYPE_CHECKING:
    from tdtui.training.setup import Setup
    from tdtui.worlds.world import World

F = TypeVar("F", bound=Callable[..., Any])

_WORDS = {"true": True, "false": False, "none": None, "null": None}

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


def read_setup(
    world: str | None, methods: tuple[str, ...], env_args: tuple[str, ...], **typed: str | None
) -> "Setup":
    """Return the set-up that the options describe."""
    from tdtui.methods.registry import parse_method
    from tdtui.training.setup import set_up

    if len(methods) > 1:
        raise BadInput("give one method with -a")
    method, own = parse_method(methods[0]) if methods else (None, {})
    chosen = read_settings(typed) | own
    return set_up(read_world(world, env_args), method, chosen)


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
