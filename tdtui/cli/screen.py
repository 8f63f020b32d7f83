"""The options of the commands that open the screen, and opening it."""

import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tdtui.cli.options import together
from tdtui.core.kinds import Choice, Number
from tdtui.ui.terminal.look import COLOURS, THEMES, look_for

if TYPE_CHECKING:
    from tdtui.experiments.study import Study

_KILOBYTES = Number(0.5, 1e6)
SCREEN_OPTIONS = {
    "paused": click.option("--paused", is_flag=True, help="Start paused."),
    "speed": click.option(
        "--speed", metavar="N|max", help="Steps a second. By default the pace picks up."
    ),
    "colours": click.option(
        "--colours",
        "--colors",
        "colours",
        metavar="|".join(COLOURS),
        envvar="TDTUI_COLOURS",
        help="By default, what TERM and NO_COLOR say.",
    ),
    "theme": click.option(
        "--theme", metavar="|".join(THEMES), envvar="TDTUI_THEME", help="By default, dark."
    ),
    "ascii_only": click.option(
        "--ascii", "ascii_only", is_flag=True, envvar="TDTUI_ASCII", help="Draw in ASCII only."
    ),
    "bandwidth": click.option(
        "--bandwidth",
        metavar="KB|max",
        envvar="TDTUI_BANDWIDTH",
        help="Kilobytes a second to send. By default, what the line is found to carry.",
    ),
}


screen_options = together(*SCREEN_OPTIONS.values())


def open_app(
    study: "Study", options: Mapping[str, Any], file: Path | None = None, plain: bool = False
) -> int:
    from tdtui.ui.running import run_app
    from tdtui.ui.start import Start
    from tdtui.ui.workers.pace import parse_speed

    def read(name: str, parse: Callable[[str, str], Any]) -> Any:
        return None if options[name] is None else parse(name, options[name])

    colours, theme = read("colours", Choice(COLOURS).parse), read("theme", Choice(THEMES).parse)
    look = look_for(os.environ, colours, theme, options["ascii_only"])
    speed, bandwidth = read("speed", lambda _, text: parse_speed(text)), read("bandwidth", _bytes)
    status = run_app(Start(study, options["paused"], speed, look, bandwidth, file, plain))
    os._exit(status)  # A thread may be deep in the compiler or a solve, which cannot be called off.


def _bytes(name: str, text: str) -> float:
    return math.inf if text.strip().lower() == "max" else 1000 * _KILOBYTES.parse(name, text)
