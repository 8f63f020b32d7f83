"""The options that several commands share, and the set-up that they describe."""

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tdtui.core.errors import BadInput, quote
from tdtui.core.settings import SETTINGS, parse_values

if TYPE_CHECKING:
    from tdtui.training.setup import Setup

F = TypeVar("F", bound=Callable[..., Any])

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def setup_options(command: F) -> F:
    """Add the world, the method and an option for every setting."""
    options = [
        click.argument("world", required=False),
        click.option(
            "-a", "--method", "methods", multiple=True, metavar="METHOD",
            help="A method from 'tdtui list', with any settings of its own: "
            "sarsa-lambda:lambda=0.8,trace=replacing.",
        ),
        *(
            click.option(
                f"--{s.name}", s.attribute, metavar="VALUE",
                help=f"{s.help} Takes {s.kind.describe()}.",
            )
            for s in SETTINGS.values()
        ),
        click.option(
            "--env-arg", "env_args", multiple=True, metavar="NAME=VALUE",
            help="An argument for a Gymnasium environment: is_slippery=false.",
        ),
    ]  # fmt: skip
    for option in reversed(options):
        command = option(command)
    return command


def read_setup(
    world: str | None, methods: tuple[str, ...], env_args: tuple[str, ...], **typed: str | None
) -> "Setup":
    """Return the set-up that the options describe."""
    from tdtui.methods.registry import DEFAULT_METHOD, parse_method
    from tdtui.training.setup import set_up
    from tdtui.worlds.catalogue import DEFAULT_WORLD, load_world

    if len(methods) > 1:
        raise BadInput("give one method with -a")
    method, own = parse_method(methods[0] if methods else DEFAULT_METHOD)
    given = {name: typed[setting.attribute] for name, setting in SETTINGS.items()}
    shared = parse_values({name: text for name, text in given.items() if text is not None})
    loaded = load_world(DEFAULT_WORLD if world is None else world, dict(map(_env_arg, env_args)))
    return set_up(loaded, method, shared | own)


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
