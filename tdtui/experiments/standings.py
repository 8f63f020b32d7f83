"""The results as a table: who is ahead by what measure, and whether that is more than noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tdtui.experiments import metrics
from tdtui.experiments.experiment import Arm, Experiment, Mark
from tdtui.experiments.metrics import METRICS, Place
from tdtui.experiments.results import Estimate, Result, Results, estimate_of
from tdtui.experiments.tally import FINAL, OUT_OF_RANGE, OVERALL

_OF_CONTROL = (metrics.RETURN, metrics.GREEDY, metrics.FINISHES, metrics.ERROR, metrics.LENGTH)
_COLUMNS = {
    metrics.RETURN: "training",
    metrics.GREEDY: "greedy",
    metrics.FINISHES: "finishes",
    metrics.ERROR: "error",
    metrics.LENGTH: "steps",
    metrics.EPISODES: "episodes",
    metrics.WRONG_START: "chance",
}
_FEWEST_TO_COUNT, _NEARLY_ALL = 20, 0.9
_DUST = 1e-9
"""A difference that is this small a part of the scores comes from rounding."""
_COUNTED = ", and count from there with their worst episode"
_TROUBLES = {
    "diverged": f"diverged{_COUNTED}",
    "stuck": f"got stuck in an episode{_COUNTED}",
    "broken": f"met an error in the environment{_COUNTED}",
    "out of range": f"stopped where a formula left its range{_COUNTED}",
    "looping": "ended with a greedy policy that cannot finish within the horizon",
}
_IN_BRIEF = {
    "diverged": "runs diverged",
    "stuck": "runs got stuck",
    "broken": "runs met an error",
    "looping": "greedy policies cannot finish",
}


class Lead(NamedTuple):
    """How much better one arm did than another, seed by seed."""

    gap: Estimate
    share: float
    """The share of the seeds from which it did better."""
    runs: int

    @property
    def is_real(self) -> bool:
        """A few runs that blow up can widen an interval until it hides that nearly all runs won."""
        mostly = self.runs >= _FEWEST_TO_COUNT and self.share >= _NEARLY_ALL
        return self.gap.clear_of_zero or mostly

    @property
    def is_none(self) -> bool:
        """Whether the two did exactly alike from every seed."""
        return self.gap.mean == 0 and self.share == 0


class Standing(NamedTuple):
    mark: Mark
    title: str
    score: Estimate
    place: Place
    remark: str


class Ranking(NamedTuple):
    """One score, for all that were compared."""

    heading: str
    column: str
    """One word for it, at the head of a column."""
    rows: list[Standing]
    tied: bool
    """Whether the score tells none of them apart."""


def rankings(results: Results, brief: bool = False) -> list[Ranking]:
    """Return the metric that was asked for, and then the other scores that are not all ties.

    A sweep has the mean and the final score of that metric. If `brief`, of each line's best only.
    """
    experiment = results.experiment
    if experiment.design.sweep:
        entrants = best_first(results, experiment.metric, OVERALL)
        if brief:
            entrants = list({result.arm.line: result for result in reversed(entrants)}.values())
        return [_ranking(results, experiment.metric, span, entrants) for span in (OVERALL, FINAL)]
    first, *others = _all_rankings(results, brief)
    return [first, *(ranking for ranking in others if not ranking.tied)]


def _all_rankings(results: Results, brief: bool) -> list[Ranking]:
    experiment, asked = results.experiment, results.experiment.metric
    # Where none has a greedy policy, all follow a given one, and only the error is their own.
    predict = metrics.ERROR in experiment.metrics and metrics.GREEDY not in experiment.metrics
    shown = [metrics.ERROR] if predict else _OF_CONTROL
    others = [(m, FINAL) for m in shown if m in experiment.metrics and m != asked]
    wanted = [(asked, FINAL), *others]
    wanted.insert(2 if brief and asked == metrics.RETURN else 1, (asked, OVERALL))
    return [_ranking(results, metric, span, results.known) for metric, span in wanted]


def title_of(experiment: Experiment, arm: Arm) -> str:
    """Name an arm. In a sweep that is its line, and the place on it."""
    along = next(iter(experiment.design.sweep), "")
    return f"{arm.line} at {arm.setup.label(along)}" if along in arm.setup.in_use else arm.title


def best_first(results: Results, metric: int, span: int) -> list[Result]:
    """Return the arms that have a score, in the order of their means."""
    sign = METRICS[metric].sign
    entrants = [result for result in results.known if (metric, span) in result.scores]
    return sorted(entrants, key=lambda result: -sign * float(result.scores[metric, span].mean()))


def lead_of(result: Result, other: Result, metric: int, span: int) -> Lead:
    gaps = METRICS[metric].sign * result.lead_over(other, metric, span)
    gaps[np.abs(gaps) <= _DUST * np.abs(result.scores[metric, span][: len(gaps)])] = 0
    return Lead(estimate_of(gaps), float((gaps > 0).mean()), len(gaps))


def aims_differ(entrants: Sequence[Result], metric: int) -> bool:
    """Say whether this is an error from different exact values, which cannot be ranked."""
    return metric == metrics.ERROR and len({result.aim.digest for result in entrants}) > 1


def troubles(results: Results) -> list[str]:
    """Say how many runs went wrong. None of them is left out of any mean."""
    groups: dict[str, list[Result]] = {}
    for result in results.known:
        groups.setdefault(result.arm.line, []).append(result)
    return [
        f"{title}: {count:,} of {sum(result.runs for result in group):,} runs {words}."
        for title, group in groups.items()
        for kind, words in _TROUBLES.items()
        if (count := sum(_by_cause(result)[kind] for result in group))
    ]


def _by_cause(result: Result) -> dict[str, int]:
    """Return a result's troubles, with the errors of formulas apart from the environment's."""
    counts, by_formula = result.troubles, int(np.sum(result.fates == OUT_OF_RANGE))
    return counts | {"broken": counts["broken"] - by_formula, "out of range": by_formula}


def troubles_in_brief(results: Results) -> str:
    """Name the commonest thing that went wrong, which can explain a poor mean."""
    counts = [
        (result.troubles[kind] / result.runs, result.arm.line, words)
        for result in results.known
        for kind, words in _IN_BRIEF.items()
    ]
    share, line, words = max(counts, default=(0, "", ""))
    return f"{share:.0%} of {line}'s {words}" if share >= 0.01 else ""


def basis(results: Results) -> str:
    """Say what the means rest on."""
    runs = "1 run" if results.runs == 1 else f"{results.runs:,} runs"
    if results.runs < results.planned_runs:
        runs = f"{results.runs:,} of {results.planned_runs:,} runs"
    if results.runs == 1:
        return runs
    return f"{runs}, rough 95% bands" if results.rough else f"{runs}, 95% bands"


def heading(experiment: Experiment, metric: int, span: int) -> str:
    label, last = experiment.label(metric), f"{experiment.length:,}"
    if span == OVERALL:
        return f"{label}, mean of all {last} {experiment.unit}"
    if metric in metrics.OF_EPISODES:
        return f"{label}, {experiment.unit} {experiment.late + 1:,}–{last}"
    return f"{label}, after {last} {experiment.unit}"


def _ranking(results: Results, metric: int, span: int, entrants: Sequence[Result]) -> Ranking:
    experiment = results.experiment
    ranked = [result for result in best_first(results, metric, span) if result in entrants]
    leads = {other: lead_of(ranked[0], other, metric, span) for other in ranked[1:]}
    remarks: dict[Result, tuple[Place, str]] = {}
    tied = all(lead.is_none for lead in leads.values())
    if aims_differ(ranked, metric):
        remarks = {result: (Place.INCOMPARABLE, f"from {result.aim.name}") for result in ranked}
    elif experiment.direction(metric) and leads and min(r.runs for r in ranked) > 1:
        real = [lead.is_real for lead in leads.values()]
        remarks = {result: _remark(lead) for result, lead in leads.items()}
        remarks[ranked[0]] = (
            (Place.BEST, "best") if all(real) else (Place.BEST_OR_TIED, "best, or tied")
        )
        tied = not any(real)
    in_order = [result for result in results.known if result in ranked]
    if experiment.design.sweep:
        in_order.sort(key=lambda result: experiment.lines.index(result.arm.line))
    rows = [
        Standing(
            experiment.mark_of(r.arm),
            title_of(experiment, r.arm),
            r.score(metric, span),
            *remarks.get(r, (Place.UNRANKED, "")),
        )
        for r in in_order
    ]
    column = _COLUMNS[metric]
    if metric == experiment.metric:
        # The return keeps its name, which sets it against the greedy policy's.
        final = column if metric == metrics.RETURN and not experiment.design.sweep else "at end"
        column = "overall" if span == OVERALL else final
    return Ranking(heading(experiment, metric, span), column, rows, tied and len(rows) != 1)


def _remark(lead: Lead) -> tuple[Place, str]:
    if lead.gap.clear_of_zero:
        return Place.BEHIND, f"behind by {lead.gap}"
    if lead.is_real:
        return Place.BEHIND, f"behind in {lead.share:.0%} of runs"
    return Place.LEVEL, "the same" if lead.is_none else "within the noise of the best"
