"""The options that several commands share, and their way into the Python API."""

import ast
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from tdtui.cli import completion
from tdtui.core.errors import BadInput, quote
from tdtui.core.kinds import split_at_commas
from tdtui.experiments.metrics import METRICS
from tdtui.methods.registry import METHODS

F = TypeVar("F", bound=Callable[..., Any])

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _parse_env_args(context: object, option: object, texts: Sequence[str]) -> dict[str, Any] | None:
    return dict(map(_env_arg, texts)) or None


def _parse_sweeps(context: object, option: object, texts: Sequence[str]) -> dict[str, list[str]]:
    sweep = {}
    for text in texts:
        name, equals, values = text.partition("=")
        if not equals:
            raise BadInput(f"a sweep is NAME=X,Y,… such as alpha=0.1,0.5, not {quote(text)}")
        if name in sweep:
            raise BadInput(f"{quote(name)} is swept twice")
        sweep[name] = split_at_commas(values)
    return sweep


json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, for programs."
)
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace output files that exist already."
)
method_option = click.option(
    "-a",
    "--method",
    "methods",
    multiple=True,
    metavar="METHOD",
    shell_complete=completion.methods,
    help="A method from 'tdtui list', with any settings of its own: "
    "sarsa-lambda:lambda=0.8,trace=replacing.",
)
rule_option = click.option(
    "--rule",
    "rules",
    multiple=True,
    metavar="FILE.py",
    shell_complete=completion.files,
    help="A method of your own.",
)
env_arg_option = click.option(
    "--env-arg",
    "env_args",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parse_env_args,
    help="An argument for a Gymnasium environment: is_slippery=false.",
)
setting_options = together(
    *(
        click.option(
            f"--{s.name}", s.attribute, metavar="X", help=f"{s.help} Takes {s.kind.describe()}."
        )
        for s in METHODS.settings.values()
    )
)
world_options = together(
    click.argument("world", required=False, shell_complete=completion.worlds),
    setting_options,
    env_arg_option,
    click.option("--bins", metavar="N,…", help="How many bins each number of a Box gets."),
    click.option("--ranges", metavar="LOW:HIGH,…", help="The range that those bins cover."),
)
design_options = together(
    click.option(
        "--runs", metavar="N", help="The number of seeds: 1,000, or fewer if that is slow."
    ),
    click.option(
        "--episodes", metavar="N", help="Episodes for each seed. Each world has a default."
    ),
    click.option("--steps", metavar="N", help="Steps for each seed, in place of episodes."),
    click.option(
        "--metric",
        metavar="NAME",
        shell_complete=completion.names_or_files(lambda: [metric.name for metric in METRICS]),
        help=f"What the curves show: {'; '.join(f'{m.name}, {m.help}' for m in METRICS)}.",
    ),
    click.option(
        "--sweep",
        metavar="NAME=X,Y,…",
        multiple=True,
        callback=_parse_sweeps,
        help="Try each of these values of a setting. Give it once or twice.",
    ),
)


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
