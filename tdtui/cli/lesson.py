"""`tdtui lesson`: the course, and teachers' own lessons."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from tdtui.cli import completion
from tdtui.cli.compare import output_options, run_and_report
from tdtui.cli.listing import lesson_list, write_sections
from tdtui.cli.output import WRONG, echo_json
from tdtui.cli.screen import open_app, screen_options
from tdtui.core.errors import BadInput

if TYPE_CHECKING:
    from tdtui.api.compared import Compared
    from tdtui.course.lesson import Lesson
    from tdtui.course.proofs import Proof
    from tdtui.engine.setup import Setup
    from tdtui.experiments.experiment import Design
    from tdtui.experiments.results import Results


@click.command()
@click.argument("name", required=False, shell_complete=completion.lessons)
@click.option("--page", metavar="N", help="Open at this page, or print it alone.")
@click.option("--check", is_flag=True, help="Print the pages, and test their claims.")
@click.option("--runs", metavar="N", help="Another number of seeds than the lesson's.")
@output_options
@screen_options
def lesson(
    name: str | None, page: str | None, check: bool, runs: str | None, **options: Any
) -> int:
    """Open the lesson NAME, or one from a file. With no NAME, list the course.

    With --json, --csv or --plot, or with no terminal, it prints its pages and its results instead.
    """
    if name is None:
        _list_the_course(options["as_json"])
        return 0
    from tdtui.core.kinds import Number
    from tdtui.course.lesson import study_of
    from tdtui.course.loading import load_lesson
    from tdtui.experiments.experiment import RUNS
    from tdtui.ui.terminal.requirements import has_terminal

    found = load_lesson(name, None if runs is None else int(RUNS.parse("runs", runs)))
    index = None
    if page is not None:
        index = int(Number(1, len(found.pages), whole=True).parse("page", page)) - 1
    as_json, plot, csv, jobs = (options.pop(key) for key in ("as_json", "plot", "csv", "jobs"))
    overwrite = options.pop("overwrite")
    if has_terminal() and not (as_json or plot or csv or check):
        return open_app(study_of(found, index or 0), options | {"paused": True})
    if check and (plot or csv):
        raise BadInput("--check writes no file; leave out --plot and --csv")

    from tdtui.api.comparing import run_experiment

    printer = _Printer(found, index, jobs, as_json, check)
    script = None if index is None else found.pages[index].script
    setups, design = (script.setups, script.design) if script else (found.setups, found.design)
    if check or (any(setup.plans for setup in setups) and not (plot or csv)):
        return printer.print_the_pages_alone()
    run = partial(run_experiment, setups, design, jobs)
    status = run_and_report(run, as_json, plot, csv, overwrite, printer.introduce)
    return 0 if status == WRONG else status  # Some lessons are about values that diverge.


def _list_the_course(as_json: bool) -> None:
    from tdtui.course.catalogue import built_in_lessons, finished_lessons, first_unfinished

    if as_json:
        echo_json({"lessons": built_in_lessons(), "finished": finished_lessons()})
        return
    write_sections(lesson_list())
    if following := first_unfinished():
        click.echo(f"\nNext: tdtui lesson {following}")


class _Printer:
    """Prints a lesson's pages with their numbers: all of them, or the one at `index`."""

    def __init__(
        self, lesson: "Lesson", index: int | None, jobs: str | None, as_json: bool, checking: bool
    ) -> None:
        from tdtui.course.proofs import Proofreader

        self._lesson = lesson
        self._indices = range(len(lesson.pages)) if index is None else [index]
        self._jobs = jobs
        self._as_json = as_json
        self._checking = checking
        self._proofreader: Proofreader = Proofreader(self._run_experiment)

    def introduce(self, compared: "Compared") -> dict[str, Any]:
        """Print the pages before these results, or return them as more keys for their JSON."""
        self._proofreader.remember(compared.details)
        return self._keys(self._proofs())

    def print_the_pages_alone(self) -> int:
        proofs = self._proofs()
        if self._as_json:
            echo_json(self._keys(proofs))
        faults = [fault for proof in proofs for fault in proof.faults] if self._checking else []
        for fault in faults:
            click.echo(f"tdtui: {fault}", err=True)
        return WRONG if faults else 0

    def _keys(self, proofs: Sequence["Proof"]) -> dict[str, Any]:
        return {"title": self._lesson.title, "pages": [proof.as_json() for proof in proofs]}

    def _proofs(self) -> list["Proof"]:
        """Unless they are for JSON, each is printed as soon as it is known."""
        proofs = []
        if not self._as_json:
            click.echo(f"{self._lesson.title}\n")
        for index in self._indices:
            proofs.append(self._proofreader.proof_of(self._lesson, index))
            if not self._as_json:
                click.echo(self._text_of(proofs[-1]))
        return proofs

    def _text_of(self, proof: "Proof") -> str:
        lines = [f"{proof.bookmark.position}, at step {proof.scene.timeline.group.step:,}"]
        lines += [f"  {line}" for line in proof.lines]
        for claim, numbers, holds in proof.claims if self._checking else ():
            lines.append(f"    {'true ' if holds else 'FALSE'}  {claim}   is   {numbers}")
        return "\n".join([*lines, ""])

    def _run_experiment(self, setups: Sequence["Setup"], design: "Design") -> "Results":
        from tdtui.api.comparing import run_experiment
        from tdtui.cli.progress import Progress

        compared = run_experiment(setups, design, self._jobs, Progress())
        if not compared.finished:
            raise click.Abort
        return compared.details
