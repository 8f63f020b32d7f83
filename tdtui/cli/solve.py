"""`tdtui solve`: the exact answer."""

import json
from typing import Any

import click

from tdtui.cli.options import json_option, read_settings, read_world, world_options
from tdtui.core.errors import BadInput
from tdtui.core.settings import Settings


@click.command()
@world_options
@json_option
def solve(world: str | None, env_args: tuple[str, ...], as_json: bool, **typed: str | None) -> None:
    """Work out V*, Q* and an optimal policy for WORLD.

    Of the settings, only --gamma and --slip change the answer. For a world that never ends,
    --gamma 1 gives the best reward per step, and values relative to it.
    """
    from tdtui.cli.report import solution_as_json, solution_as_text
    from tdtui.training.verdict import solution_for
    from tdtui.worlds.grid import with_slip

    chosen, loaded = read_settings(typed), read_world(world, env_args)
    loaded = with_slip(loaded, chosen.get("slip", loaded.slip))
    gamma = Settings().with_values({**loaded.defaults, **chosen}).gamma
    if loaded.warning:
        click.echo(f"tdtui: {loaded.warning}", err=True)
    solution = solution_for(loaded.table, None if gamma == 1 and loaded.continuing else gamma, 0.0)
    if solution.start_value is None:
        raise BadInput(f"with gamma 1 the values of {loaded.name} have no bound; use less than 1")
    result: Any = (
        solution_as_json(loaded, solution) if as_json else solution_as_text(loaded, solution)
    )
    click.echo(json.dumps(result, allow_nan=False) if as_json else result)
