"""`tdtui.compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tdtui.api.arguments import Listener, MethodLike, Options, WorldLike, give_notice, setups_for
from tdtui.core.kinds import Number
from tdtui.core.types import Floats, Ints
from tdtui.engine.setup import Setup
from tdtui.experiments.comparison import Comparison
from tdtui.experiments.experiment import Design, Experiment, design_from
from tdtui.experiments.exports import settings_of
from tdtui.experiments.metrics import METRICS
from tdtui.experiments.results import Band, Result, Results
from tdtui.experiments.tally import FINAL, OVERALL

_JOBS = Number(1, 1024, whole=True)


@dataclass(frozen=True, eq=False)
class Entry:
    """One method, with one value of any swept setting. The dictionaries are by metric."""

    method: str
    settings: dict[str, Any]
    runs: int
    troubles: dict[str, int]
    mean: Floats = field(repr=False)
    """The return of each episode, with `low` and `high` for its 95% interval."""
    low: Floats = field(repr=False)
    high: Floats = field(repr=False)
    curves: dict[str, Band] = field(repr=False)
    final: dict[str, Floats] = field(repr=False)
    """A number for each run."""
    overall: dict[str, Floats] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Compared:
    results: list[Entry]
    seconds: float
    finished: bool
    points: Ints = field(repr=False)
    """The episodes, or steps, at which `curves` are taken."""
    details: Results = field(repr=False)


def compare(
    world: WorldLike,
    methods: MethodLike | Sequence[MethodLike],
    *,
    runs: int | str | None = None,
    episodes: int | str | None = None,
    steps: int | str | None = None,
    metric: str | None = None,
    sweep: Mapping[str, Sequence[object]] | None = None,
    jobs: int | str | None = None,
    listener: Listener | None = None,
    **options: Options,
) -> Compared:
    """Run each method from many seeds."""
    setups, registry = setups_for(world, methods, options)
    counts = {"runs": runs, "episodes": episodes, "steps": steps}
    design = design_from(counts, metric, sweep or {}, registry.settings)
    return run_experiment(setups, design, jobs, listener or Listener())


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
    entries = list(map(_entry, results.known))
    return Compared(entries, results.seconds, finished, experiment.points, results)


def _entry(result: Result) -> Entry:
    final, overall = (
        {METRICS[metric].name: runs for (metric, of), runs in result.scores.items() if of == span}
        for span in (FINAL, OVERALL)
    )
    curves = {METRICS[metric].name: band for metric, band in result.curves.items()}
    about = result.arm.setup.method.name, settings_of(result.arm.setup), result.runs
    return Entry(*about, result.troubles, *result.returns, curves, final, overall)
