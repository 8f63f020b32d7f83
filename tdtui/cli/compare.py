"""`tdtui compare`: methods against each other over many seeds, without the screen."""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tdtui.cli.options import (
    design_options,
    json_option,
    method_option,
    read_design,
    read_setups,
    world_options,
)
from tdtui.cli.progress import INTERRUPTED, follow
from tdtui.core.kinds import Number

if TYPE_CHECKING:
    from tdtui.experiments.experiment import Design
    from tdtui.training.setup import Setup

F = TypeVar("F", bound=Callable[..., Any])

_DIVERGED = 1
_JOBS = Number(1, 1024, whole=True)


def output_options(command: F) -> F:
    for option in (
        json_option,
        click.option("--plot", metavar="FILE.png", help="Draw the curves in a PNG or SVG file."),
        click.option("--csv", metavar="FILE.csv", help="Write the curves to this file."),
        click.option("--jobs", metavar="N", help="Threads to use. By default, one for each core."),
    ):
        command = option(command)
    return command


@click.command()
@method_option
@world_options
@design_options
@output_options
def compare(
    as_json: bool, plot: str | None, csv: str | None, jobs: str | None, **typed: Any
) -> int:
    """Run each -a METHOD on WORLD from many seeds, and say which differences are real."""
    design = read_design(typed)
    return run_comparison(read_setups(**typed), design, as_json, plot, csv, jobs)


def run_comparison(
    setups: Sequence["Setup"],
    design: "Design",
    as_json: bool,
    plot: str | None,
    csv: str | None,
    jobs: str | None,
) -> int:
    from tdtui.cli.standings import results_as_text
    from tdtui.experiments import exports
    from tdtui.experiments.comparison import Comparison
    from tdtui.experiments.experiment import Experiment

    threads = None if jobs is None else int(_JOBS.parse("jobs", jobs))
    comparison = Comparison(Experiment(setups, design), threads)
    files = [(exports.write_csv, exports.csv_target(csv))] if csv is not None else []
    files += [(exports.write_plot, exports.plot_target(plot))] if plot is not None else []
    used = {name for arm in comparison.experiment.arms for name in arm.setup.in_use}
    if unused := {name: 0 for setup in setups for name in setup.chosen if name not in used}:
        click.echo(f"tdtui: none of these runs uses {', '.join(unused)}", err=True)
    for warning in dict.fromkeys(filter(None, (setup.warning for setup in setups))):
        click.echo(f"tdtui: {warning}", err=True)
    comparison.prepare()
    finished = follow(comparison.progress(), call_off=comparison.call_off)
    results = comparison.results()
    if as_json:
        click.echo(json.dumps(exports.as_json(results), allow_nan=False))
    elif results.known:
        click.echo(results_as_text(results))
    for write, path in files * bool(results.known):
        write(results, path)
    if not finished:
        click.echo(f"tdtui: stopped with {results.runs:,} runs of each finished", err=True)
        return INTERRUPTED
    return _DIVERGED * any(result.troubles["diverged"] for result in results.known)
