"""`tdtui`: the live trainer."""

from typing import Any

import click

from tdtui.cli import options as shared
from tdtui.cli.opening import open_file
from tdtui.cli.screen import SCREEN_OPTIONS, open_app, screen_options
from tdtui.core.errors import BadInput
from tdtui.ui.terminal.requirements import check_system

_OPENING_METHOD = "sarsa-lambda:alpha=0.05,lambda=0.6"
"""That of a bare `tdtui`. Its traces show before anything is learnt, and are seen to fade."""


@click.command()
@shared.method_option
@shared.rule_option
@click.option("--resume", is_flag=True, help="Go on with the run that was last left or cut off.")
@screen_options
@shared.design_options
@shared.world_options
@click.version_option(package_name="tdtui")
def live(resume: bool, **typed: Any) -> int:
    """Watch an agent learn WORLD: a name from 'tdtui list', a map file or a Gymnasium id.

    Give -a two to four times to see methods side by side.

    \b
    Other commands, each with its own --help:
      tdtui lesson [NAME]             a guided course, which starts with 'tour'
      tdtui train WORLD -a METHOD     train without the screen
      tdtui compare WORLD -a METHOD…  many seeds, with intervals
      tdtui solve WORLD               the exact values and an optimal policy
      tdtui check LOG.csv -a METHOD   find the first wrong update of your own program
      tdtui open FILE                 a saved run
      tdtui list                      the worlds, the methods and the lessons
      tdtui completion SHELL          the script that completes all of this
    """
    from tdtui.api.watching import study_for
    from tdtui.experiments.experiment import design_from

    options, plain = {name: typed.pop(name) for name in SCREEN_OPTIONS}, not any(typed.values())
    world, rules = typed.pop("world"), typed.pop("rules")
    if resume:
        return _resume(world, typed.pop("env_args"), rules, typed, options)
    counts = {name: typed.pop(name) for name in ("episodes", "steps", "runs")}
    design, sweep = design_from(counts, typed.pop("metric"), {}), typed.pop("sweep")
    methods = typed.pop("methods")
    if plain:
        methods = [_OPENING_METHOD]
    return open_app(
        study_for(world, methods, design, typed | {"rules": rules}, sweep), options, plain=plain
    )


def _resume(
    env: str | None, env_args: Any, rules: list[str], rest: dict[str, Any], options: dict[str, Any]
) -> int:
    from tdtui.worlds.catalogue import names_code

    if any(rest.values()) or (env and not names_code(env)):
        raise BadInput("--resume brings its own world, methods and settings; give none with it")
    check_system()
    from tdtui.api.watching import run_to_resume

    return open_file(run_to_resume(), env, env_args, rules, options)
