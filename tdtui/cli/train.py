"""`tdtui train`: training without the screen."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

import click

from tdtui.cli.options import json_option, method_option, read_setups, world_options
from tdtui.cli.progress import INTERRUPTED, follow
from tdtui.core.errors import BadInput, quote
from tdtui.core.files import target_for
from tdtui.core.kinds import COUNT

if TYPE_CHECKING:
    from tdtui.training.headless import Training

_DIVERGED = 1
_STEPS_EXPLAINED = 20


@click.command()
@method_option
@world_options
@click.option("--episodes", metavar="N", help="Stop after this many episodes.")
@click.option(
    "--steps", metavar="N", help="Stop after this many steps (the default: 5,000 a pair)."
)
@click.option("--log", "log_path", metavar="FILE.csv", help="Write every step to this file.")
@click.option("--explain", is_flag=True, help="Print the working of every update (20 by default).")
@click.option("--save", metavar="FILE", help="Save the run, for 'tdtui open'.")
@click.option("--overwrite", is_flag=True, help="Let --save replace a file.")
@json_option
def train(
    episodes: str | None,
    steps: str | None,
    log_path: str | None,
    save: str | None,
    overwrite: bool,
    as_json: bool,
    explain: bool,
    **options: Any,
) -> int:
    """Train on WORLD without the screen, then show the policy and the returns."""
    from tdtui.cli.report import training_as_json, training_as_text
    from tdtui.experiments.study import Study
    from tdtui.storage.studies import snapshot_of
    from tdtui.training.diagnosis import why_it_stopped
    from tdtui.training.headless import Training

    budget = {"steps": steps, "episodes": episodes}
    counts = {name: int(COUNT.parse(name, n)) for name, n in budget.items() if n is not None}
    if explain and as_json:
        raise BadInput("--explain writes text for people, so it cannot go with --json")
    counts = counts or ({"steps": _STEPS_EXPLAINED} if explain else {})
    setup, *others = read_setups(**options)
    if others:
        raise BadInput("give one method with -a; 'tdtui compare' takes several")
    training = Training(setup, **counts)
    if log_path and setup.plans:
        raise BadInput(f"{setup.method.title} takes no steps in the world, so it has no log")
    if unused := [name for name in setup.chosen if name not in setup.in_use]:
        click.echo(f"tdtui: this run does not use {', '.join(unused)}", err=True)
    if setup.warning:
        click.echo(f"tdtui: {setup.warning}", err=True)
    target = None if save is None else target_for(save, lambda head: overwrite)
    if target:
        training.keep_the_past()
    with _open_log(log_path) as log:
        finished = _train_showing_progress(training, log, explain)
    if as_json:
        click.echo(json.dumps(training_as_json(training), allow_nan=False))
    else:
        click.echo(training_as_text(training))
    if target:
        snapshot_of(Study(training.timeline())).write(target)
    if training.run.stopped:
        click.echo(f"tdtui: {why_it_stopped(training.run)}", err=True)
    return _DIVERGED if training.run.diverged else 0 if finished else INTERRUPTED


def _train_showing_progress(training: "Training", log: TextIO | None, explain: bool) -> bool:
    from tdtui.training.working import as_plain_text

    layout = training.run.setup.world.layout
    on_update = (lambda update: click.echo(as_plain_text(update, layout))) if explain else None
    training.run.prepare()
    return follow(training.progress(log, on_update), hidden=explain)


@contextmanager
def _open_log(path: str | None) -> Iterator[TextIO | None]:
    """Open the log for writing. It replaces an earlier log, but never any other file."""
    from tdtui.training.headless import LOG_HEADER

    if path is None:
        yield None
        return
    file = target_for(path, lambda head: head.splitlines()[0] == LOG_HEADER.strip().encode())
    try:
        with file.open("w", newline="") as log:
            yield log
    except OSError as error:
        raise BadInput(f"cannot write the log {quote(path)}: {error.strerror}") from None
