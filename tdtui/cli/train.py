"""`tdtui train`: training without the screen."""

from functools import partial
from typing import Any

import click

from tdtui.cli import options as shared
from tdtui.cli.output import BAD_INPUT, INTERRUPTED, WRONG, echo_json, others_print_aside
from tdtui.core.errors import BadInput


@click.command()
@shared.method_option
@shared.rule_option
@click.option("--episodes", metavar="N", help="Stop after this many episodes.")
@click.option("--steps", metavar="N", help="Stop after this many steps (default: 5,000 a pair).")
@click.option("--eval", metavar="N", help="Then play N greedy episodes, and give their score.")
@click.option("--log", metavar="FILE.csv", help="Write every step to this file.")
@click.option("--explain", is_flag=True, help="Print the working of every update (20 by default).")
@click.option("--save", metavar="FILE", help="Save the run, to open it or to go on with it.")
@click.option("--env", metavar="ENV", help="Your own environment, for a saved run that needs it.")
@click.option("--pane", metavar="N", help="Which pane of a saved run goes on.")
@shared.overwrite_option
@shared.json_option
@shared.world_options
def train(methods: list[str], as_json: bool, explain: bool, **options: Any) -> int:
    """Train on WORLD without the screen, then show the policy and the returns.

    WORLD may be a saved run, FILE.tdtui, which then goes on for so many more steps or episodes.
    """
    from tdtui.api import training
    from tdtui.cli.progress import Progress
    from tdtui.cli.report import training_as_text

    if len(methods) > 1:
        raise BadInput(training.ONE_METHOD)
    if explain and as_json:
        raise BadInput("--explain writes text for people, so it cannot go with --json")
    with others_print_aside() as out:
        method = methods[0] if methods else None
        tell = partial(click.echo, file=out) if explain else None
        failure = None
        try:
            trained = training.train(
                method=method, explain=tell, listener=Progress(explain), **options
            )
        except training.Incomplete as error:
            trained, failure = error.trained, error
    if as_json:
        echo_json(trained.as_json())
    else:
        click.echo(training_as_text(trained))
    if trained.stopped:
        click.echo(f"tdtui: {trained.stopped}", err=True)
    if failure:
        raise failure
    if trained.run.failed:
        return BAD_INPUT
    return WRONG if trained.diverged else 0 if trained.finished else INTERRUPTED
