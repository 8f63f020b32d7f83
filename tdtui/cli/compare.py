"""`tdtui compare`: methods against each other over many seeds, without the screen."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from tdtui.cli import options as shared
from tdtui.cli.output import BAD_INPUT, INTERRUPTED, WRONG, echo_json, others_print_aside

if TYPE_CHECKING:
    from tdtui.api.arguments import Listener
    from tdtui.api.compared import Compared

output_options = shared.together(
    click.option("--jobs", metavar="N", help="Threads to use. By default, one for each core."),
    click.option("--csv", metavar="FILE.csv", help="Write the curves to this file."),
    click.option("--plot", metavar="FILE.png", help="Draw the curves in a PNG, SVG or PDF file."),
    shared.overwrite_option,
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
    as_json: bool,
    plot: str | None,
    csv: str | None,
    overwrite: bool,
    **options: Any,
) -> int:
    """Run each -a METHOD on WORLD from many seeds, and say which differences are real."""
    from tdtui.api import comparing

    def run(listener: "Listener") -> "Compared":
        return comparing.compare(methods=methods, listener=listener, **options)

    return run_and_report(run, as_json, plot, csv, overwrite)


def run_and_report(
    run: Callable[["Listener"], "Compared"],
    as_json: bool,
    plot: str | None,
    csv: str | None,
    overwrite: bool,
    introduce: Callable[["Compared"], dict[str, Any]] = lambda compared: {},
) -> int:
    """Run a comparison, print it, write its files, and return the exit status.

    `introduce` prints what goes before finished results, or returns it as more keys for the JSON.
    """
    from tdtui.api.comparing import ResultFiles
    from tdtui.cli.progress import Progress
    from tdtui.cli.standings import results_as_text

    files = ResultFiles(csv, plot, overwrite)
    with others_print_aside():
        compared = run(Progress())
    results = compared.details
    introduction = introduce(compared) if compared.finished else {}
    if as_json:
        echo_json(compared.as_json() | introduction)
    elif results.known:
        click.echo(results_as_text(results))
    unwritten = files.write(results)
    for failure in unwritten:
        click.echo(f"tdtui: {failure}", err=True)

    if not compared.finished:
        click.echo(f"tdtui: stopped with {results.runs:,} runs of each finished", err=True)
        return INTERRUPTED
    if results.fault or unwritten:
        return BAD_INPUT
    return WRONG if any(entry.troubles["diverged"] for entry in compared.results) else 0
