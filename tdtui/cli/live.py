"""`tdtui`: the live trainer."""

from typing import Any

import click

from tdtui.cli.options import design_options, method_option, read_design, read_setups, world_options
from tdtui.cli.screen import SCREEN_OPTIONS, open_app, screen_options
from tdtui.core.errors import BadInput


@click.command()
@method_option
@world_options
@design_options
@screen_options
@click.option("--resume", is_flag=True, help="Go on with the run that was last left or cut off.")
@click.version_option(package_name="tdtui")
def live(resume: bool, **typed: Any) -> int:
    """Watch an agent learn WORLD: a name from 'tdtui list', a map file or a Gymnasium id.

    Give -a two to four times to see methods side by side.

    \b
    Other commands, each with its own --help:
      tdtui lesson [NAME]             a classic experiment, set up and explained
      tdtui train WORLD -a METHOD     train without the screen
      tdtui compare WORLD -a METHOD…  many seeds, with intervals
      tdtui open FILE                 a saved run
      tdtui solve WORLD               the exact values and an optimal policy
      tdtui list                      the worlds, the methods and the lessons
    """
    from tdtui.experiments.experiment import Design, Experiment
    from tdtui.experiments.study import new_study
    from tdtui.training.race import MOST_PANES

    options = {name: typed.pop(name) for name in SCREEN_OPTIONS}
    plain = not any(typed.values())
    if resume and not plain:
        raise BadInput("--resume brings its own world, methods and settings; give none with it")
    if resume:
        return _resume(options)
    design, setups = read_design(typed), read_setups(**typed)
    if len(setups) > MOST_PANES:
        raise BadInput(f"the screen has {MOST_PANES} panes at most; 'tdtui compare' takes more")
    if design != Design():
        Experiment(setups, design)  # It finds whatever does not go together.
    return open_app(new_study(setups, design), options, plain=plain)


def _resume(options: dict[str, Any]) -> int:
    from tdtui.storage.shelf import latest
    from tdtui.storage.studies import open_study

    if (path := latest()) is None:
        raise BadInput("there is no run to resume: none has been left or cut off yet")
    return open_app(open_study(path), options, path)
