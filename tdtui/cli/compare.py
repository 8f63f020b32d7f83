"""`tdtui compare`: methods against each other over many seeds, without the screen."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from tdtui.cli import options as shared
from tdtui.cli.output import BAD_INPUT, INTERRUPTED, WRONG, echo_json, others_print_aside

if TYPE_CHECKING:
    from tdtui.api.arguments import Listener
    from tdtui.api.comparing import Compared

output_options = shared.together(
    click.option("--jobs", metavar="N", help="Threads to use. By default, one for each core."),
    click.option("--csv", metavar="FILE.csv", help="Write the curves to this file."),
    click.option("--plot", metavar="FILE.png", help="Draw the curves in a PNG or SVG file."),
    shared.json_option,
)


@click.command()
@shared.method_option
@shared.rule_option
@shared.design_options
@output_options
@shared.world_options
def compare(
    methods: list[str],
    rules: list[str],
    as_json: bool,
    plot: str | None,
    csv: str | None,
    **options: Any,
) -> int:
    """Run each -a METHOD on WORLD from many seeds, and say which differences are real."""
    from tdtui.api import comparing

    def run(listener: "Listener") -> "Compared":
        named = shared.with_rules(methods, rules)
        return comparing.compare(methods=named, listener=listener, **options)

    return run_and_report(run, as_json, plot, csv)


def run_and_report(
    run: Callable[["Listener"], "Compared"], as_json: bool, plot: str | None, csv: str | None
) -> int:
    from tdtui.cli.progress import Progress
    from tdtui.cli.standings import results_as_text
    from tdtui.experiments import exports

    files = [(exports.write_csv, exports.csv_target(csv))] if csv is not None else []
    files += [(exports.write_plot, exports.plot_target(plot))] if plot is not None else []
    with others_print_aside():
        compared = run(Progress())
    results = compared.details
    if as_json:
        echo_json(exports.as_json(results))
    elif results.known:
        click.echo(results_as_text(results))
    for write, path in files * bool(results.known):
        write(results, path)
    if not compared.finished:
        click.echo(f"tdtui: stopped with {results.runs:,} runs of each finished", err=True)
        return INTERRUPTED
    if results.fault:
        return BAD_INPUT
    return WRONG * any(entry.troubles["diverged"] for entry in compared.results)
