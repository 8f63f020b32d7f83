"""`tdtui`: the live trainer."""

import os
import sys
from typing import Any

import click

from tdtui.cli.options import method_option, read_setup, world_options
from tdtui.core.errors import BadInput


@click.command()
@method_option
@world_options
@click.option("--paused", is_flag=True, help="Start paused.")
@click.option("--speed", metavar="N|max", help="Steps a second. By default the pace picks up.")
@click.version_option(package_name="tdtui")
def live(paused: bool, speed: str | None, **options: Any) -> int:
    """Watch an agent learn WORLD: a name from 'tdtui list', a map file or a Gymnasium id.

    \b
    Other commands, each with its own --help:
      tdtui train WORLD -a METHOD   train without the screen
      tdtui solve WORLD             the exact values and an optimal policy
      tdtui list                    the worlds and the methods
    """
    from tdtui.ui.pace import parse_speed

    steps_a_second = None if speed is None else parse_speed(speed)
    setup = read_setup(**options)
    # Textual reads standard input and draws on standard error.
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        raise BadInput(
            "the live trainer needs a terminal (over SSH, use ssh -t). "
            "To train without one, use 'tdtui train'."
        )
    # Textual makes each repaint wait for its next tick, 60 a second. Frames here pace themselves.
    os.environ.setdefault("TEXTUAL_FPS", "500")
    from tdtui.ui.app import run_app

    return run_app(setup, paused, steps_a_second)
