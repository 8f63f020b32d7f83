"""`tdtui.compare`."""

from collections.abc import Callable, Mapping, Sequence

from tdtui.api.arguments import (
    Listener,
    MethodLike,
    Name,
    Options,
    WorldLike,
    give_notice,
    print_json,
    setups_for,
)
from tdtui.api.compared import Compared, Entry
from tdtui.core.errors import BadInput
from tdtui.core.kinds import Number
from tdtui.core.outputs import Output, check_distinct, output_named
from tdtui.engine.setup import Setup
from tdtui.experiments.comparison import Comparison
from tdtui.experiments.experiment import Design, Experiment, design_from
from tdtui.experiments.exports import write_csv
from tdtui.experiments.results import Results
from tdtui.figures.curves import write_results
from tdtui.figures.files import format_of

_JOBS = Number(1, 1024, whole=True)


class Unwritten(BadInput):
    """A file could not be written. `compared` has the results all the same."""

    def __init__(self, message: str, compared: Compared) -> None:
        super().__init__(message)
        self.compared = compared

    def __reduce__(self) -> tuple[type["Unwritten"], tuple[str, Compared]]:
        return Unwritten, (str(self), self.compared)


class ResultFiles:
    """The files that a comparison is to write. Their names are checked before the work."""

    def __init__(self, csv: Name | None, plot: Name | None, overwrite: bool) -> None:
        self._writers: list[tuple[Output, Callable[[Results, Output], None]]] = []
        if csv is not None:
            self._writers.append((output_named(csv, overwrite), write_csv))
        if plot is not None:
            picture = output_named(plot, overwrite)
            format_of(picture)
            self._writers.append((picture, write_results))
        check_distinct(output for output, _ in self._writers)

    def write(self, results: Results) -> list[str]:
        """Write each that can be written, and return what went wrong with the others."""
        failures = []
        for output, write in self._writers if results.known else ():
            try:
                write(results, output)
            except BadInput as error:
                failures.append(str(error))
        return failures


def compare(
    world: WorldLike = None,
    methods: MethodLike | Sequence[MethodLike] = (),
    *,
    runs: int | str | None = None,
    episodes: int | str | None = None,
    steps: int | str | None = None,
    metric: str | None = None,
    sweep: Mapping[str, Sequence[object]] | None = None,
    jobs: int | str | None = None,
    csv: Name | None = None,
    plot: Name | None = None,
    overwrite: bool = False,
    json: bool = False,
    listener: Listener | None = None,
    **options: Options,
) -> Compared:
    """Run each method from many seeds."""
    setups, registry = setups_for(world, methods, options)
    counts = {"runs": runs, "episodes": episodes, "steps": steps}
    design = design_from(counts, metric, sweep or {}, registry.settings)
    files = ResultFiles(csv, plot, overwrite)
    compared = run_experiment(setups, design, jobs, listener or Listener())
    if json:
        print_json(compared.as_json())
    if failures := files.write(compared.details):
        raise Unwritten("; ".join(failures), compared)
    return compared


def run_experiment(
    setups: Sequence[Setup], design: Design, jobs: int | str | None, listener: Listener
) -> Compared:
    experiment = Experiment(setups, design)
    comparison = Comparison(
        experiment, None if jobs is None else int(_JOBS.parse("jobs", str(jobs)))
    )
    give_notice(setups, [arm.setup for arm in experiment.arms], listener)
    if notice := experiment.world.environment.workload.notice:
        listener.notice(notice)
    comparison.prepare()
    try:
        finished = listener.follow(comparison.progress(), comparison.call_off)
    finally:
        comparison.call_off()
    results = comparison.results()
    if results.fault:
        listener.notice(results.fault)
    entries = list(map(Entry.of, results.known))
    return Compared(entries, results.seconds, finished, experiment.points, results)
