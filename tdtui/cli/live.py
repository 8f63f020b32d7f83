"""`tdtui`: the live trainer."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tdtui.cli.options import design_options, method_option, read_design, read_setups, world_options
from tdtui.core.errors import BadInput

if TYPE_CHECKING:
    from tdtui.experiments.study import Study

F = TypeVar("F", bound=Callable[..., Any])

_SCREEN_OPTIONS = {
    "paused": click.option("--paused", is_flag=True, help="Start paused."),
    "speed": click.option(
        "--speed", metavar="N|max", help="Steps a second. By default the pace picks up."
    ),
}


def screen_options(command: F) -> F:
    for option in reversed(_SCREEN_OPTIONS.values()):
        command = option(command)
    return command


@click.command()
@method_option
@world_options
@design_options
@screen_options
@click.version_option(package_name="tdtui")
def live(**typed: Any) -> int:
    """Watch an agent learn WORLD: a name from 'tdtui list', a map file or a Gymnasium id.

    Give -a two to four times to see methods side by side.

    \b
    Other commands, each with its own --help:
      tdtui lesson [NAME]             a classic experiment, set up and explained
      tdtui train WORLD -a METHOD     train without the screen
      tdtui compare WORLD -a METHOD…  many seeds, with intervals
      tdtui solve WORLD               the exact values and an optimal policy
      tdtui list                      the worlds, the methods and the lessons
    """
    from tdtui.experiments.experiment import Design, Experiment
    from tdtui.experiments.study import new_study
    from tdtui.training.race import MOST_PANES

    options = {name: typed.pop(name) for name in _SCREEN_OPTIONS}
    design, setups = read_design(typed), read_setups(**typed)
    if len(setups) > MOST_PANES:
        raise BadInput(f"the screen has {MOST_PANES} panes at most; 'tdtui compare' takes more")
    if design != Design():
        Experiment(setups, design)  # It finds whatever does not go together.
    return open_app(new_study(setups, design), **options)


def has_terminal() -> bool:
    # Textual reads standard input and draws on standard error.
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def open_app(study: "Study", paused: bool, speed: str | None) -> int:
    from tdtui.ui.pace import parse_speed

    steps_a_second = None if speed is None else parse_speed(speed)
    if not has_terminal():
        raise BadInput(
            "the live trainer needs a terminal (over SSH, use ssh -t). "
            "To train without one, use 'tdtui train'."
        )
    # Textual makes each repaint wait for its next tick, 60 a second. Frames here pace themselves.
    os.environ.setdefault("TEXTUAL_FPS", "500")
    from tdtui.ui.app import run_app

    return run_app(study, paused, steps_a_second)
