"""`tdtui solve`: the exact answer."""

from typing import Any

import click

from tdtui.cli.options import json_option, world_options
from tdtui.cli.output import echo_json, others_print_aside


@click.command()
@json_option
@world_options
def solve(as_json: bool, **options: Any) -> None:
    """Work out V*, Q* and an optimal policy for WORLD.

    Of the settings, --gamma and --slip change the answer, and --policy random, given or
    FILE.npy gives that policy's values instead. For a world that never ends, --gamma 1 gives the
    best reward per step, and values relative to it.
    """
    from tdtui.api import solving
    from tdtui.cli.progress import Progress
    from tdtui.cli.report import solution_as_text

    with others_print_aside():
        solved = solving.solve(listener=Progress(), **options)
    if as_json:
        echo_json(solved.as_json())
    else:
        click.echo(solution_as_text(solved))
