"""The one sentence that a comparison ends in: who is ahead, and by how much."""

import math
from collections.abc import Callable
from typing import NamedTuple

from tdtui.core.numbers import precise
from tdtui.experiments import metrics
from tdtui.experiments.experiment import Arm
from tdtui.experiments.results import Estimate, Result, Results
from tdtui.experiments.standings import Lead, aims_differ, best_first, lead_of, title_of
from tdtui.experiments.tally import FINAL, OVERALL

_IS_AHEAD = {
    metrics.RETURN: "earns {gap} more per {unit}",
    metrics.GREEDY: "earns {gap} more with its greedy policy",
    metrics.FINISHES: "is {gap} more likely to finish with its greedy policy",
    metrics.ERROR: "has {gap} less error",
    metrics.LENGTH: "takes {gap} fewer steps per episode",
    metrics.EPISODES: "has finished {gap} more episodes",
    metrics.WRONG_START: "makes {gap} fewer wrong first moves per episode",
}
_MISHAPS = {"diverged": "diverged", "stuck": "got stuck", "broken": "met an error"}


class Verdict(NamedTuple):
    """One sentence in three lengths. Each of them owns up to noise and to runs that went wrong."""

    full: str
    brief: str
    terse: str


class _Contest(NamedTuple):
    """The arm with the best mean, and the one that comes nearest to it."""

    leader: Result
    rival: Result
    lead: Lead
    entrants: int
    all_tied: bool


def verdict_on(results: Results) -> Verdict:
    forms = zip(_finding(results), _mishaps(results), strict=True)
    return Verdict(*(f"{finding}{mishaps}." for finding, mishaps in forms))


def _finding(results: Results) -> Verdict:
    experiment, metric = results.experiment, results.experiment.metric
    span = OVERALL if experiment.design.sweep else FINAL
    ranked, label = best_first(results, metric, span), experiment.label(metric)
    if not ranked:
        text = "No run with this score has ended yet"
    elif len(ranked) == 1:
        when = "On average" if span == OVERALL else "At the end"
        score = _rounded(ranked[0].score(metric, span))
        text = f"{when} the {label} of {title_of(experiment, ranked[0].arm)} is {score}"
    elif not experiment.direction(metric):
        text = "None can be called ahead by this score: here an episode may end well or badly"
    elif aims_differ(ranked, metric):
        text = "They aim at different values, so their errors cannot be ranked"
    else:
        return _ranked(results, span)
    return Verdict(text, text, text)


def _ranked(results: Results, span: int) -> Verdict:
    experiment, metric = results.experiment, results.experiment.metric
    contest = _contest(results, metric, span)
    full, brief, terse = _claim(results, contest)
    if contest.lead.runs == 1:
        luck = "In this one run, which may be luck,"
        return Verdict(f"{luck} {full}", f"{luck} {brief}", f"In this one run {terse}")
    if span == OVERALL:
        each = " and each at its best" if len(experiment.lines) > 1 else ""
        whole = f"Over all {experiment.length:,} {experiment.unit}{each}, {full}"
        return Verdict(whole + _another_at_the_end(results, contest), brief, terse)
    on_the_way = _contest(results, metric, OVERALL)
    if on_the_way.lead.is_real and not contest.lead.is_real:
        _, earlier, in_short = _claim(results, on_the_way)
        return Verdict(
            f"At the end {brief}, but over the whole run {earlier}",
            f"None is clearly best at the end, but over the whole run {earlier}",
            f"Over the whole run {in_short}",
        )
    return Verdict(f"At the end {full}{_contrast(results, contest)}", brief, terse)


def _contest(results: Results, metric: int, span: int) -> _Contest:
    leader, *others = best_first(results, metric, span)
    if results.experiment.design.sweep:
        # The rivals are the other methods, or else the other lines, or else the other values.
        others = (
            _best_of_other_groups(leader, others, lambda arm: arm.family)
            or _best_of_other_groups(leader, others, lambda arm: arm.line)
            or others
        )
    leads = {other: lead_of(leader, other, metric, span) for other in others}
    rival = next((other for other in others if not leads[other].is_real), others[0])
    all_tied = all(lead.is_none for lead in leads.values())
    return _Contest(leader, rival, leads[rival], 1 + len(others), all_tied)


def _best_of_other_groups(
    leader: Result, ranked: list[Result], group_of: Callable[[Arm], str]
) -> list[Result]:
    """Return the first result of each group but the leader's, in their order."""
    best: dict[str, Result] = {}
    for result in ranked:
        best.setdefault(group_of(result.arm), result)
    best.pop(group_of(leader.arm), None)
    return list(best.values())


def _claim(results: Results, contest: _Contest) -> Verdict:
    """Say how the leader stands to its rival. Each form starts with the leader's title."""
    experiment, lead, many = results.experiment, contest.lead, contest.entrants > 2
    leader, rival = (title_of(experiment, result.arm) for result in (contest.leader, contest.rival))
    gap, next_best = _rounded(lead.gap), f"the next best, {rival}" if many else rival
    if lead.is_none:
        same = f"{leader} and {'all the others' if many and contest.all_tied else rival}"
        alike = f"{same} score exactly the same"
        return Verdict(alike, alike, f"{same} tie")
    if lead.gap.clear_of_zero or lead.runs == 1:
        unit = "step" if experiment.world.continuing else "episode"
        ahead = f"{leader} {_IS_AHEAD[experiment.metric].format(gap=gap, unit=unit)}"
        return Verdict(
            f"{ahead} than {next_best}", f"{ahead} than {rival}", f"{leader} leads by {gap}"
        )
    if lead.is_real:
        mostly = f"in {lead.share:.0%} of runs"
        better = f"{leader} does better {mostly}"
        return Verdict(
            f"{better} than {next_best}", f"{better} than {rival}", f"{leader} leads {mostly}"
        )
    level = f"{leader} and {rival} {'share the lead' if many else 'are level'}"
    return Verdict(f"{level} within the noise (a gap of {gap})", f"{level} within the noise", level)


def _contrast(results: Results, contest: _Contest) -> str:
    """Say so if what earns most while it explores has not learnt the best policy."""
    ranked = best_first(results, metrics.GREEDY, FINAL)
    if results.experiment.metric != metrics.RETURN or contest.leader not in ranked[1:]:
        return ""
    if not lead_of(ranked[0], contest.leader, metrics.GREEDY, FINAL).is_real:
        return ""
    return f", but {ranked[0].arm.title} has learnt a better greedy policy"


def _another_at_the_end(results: Results, contest: _Contest) -> str:
    """Say so if the final score prefers another setting than the mean does."""
    metric = results.experiment.metric
    best = best_first(results, metric, FINAL)[0]
    if not lead_of(best, contest.leader, metric, FINAL).is_real:
        return ""
    return f"; at the end {title_of(results.experiment, best.arm)} does best"


def _mishaps(results: Results) -> Verdict:
    """Count the runs that did not reach their end, for they weigh on the means."""
    parts = []
    for kind, words in _MISHAPS.items():
        hit = [result for result in results.known if result.troubles[kind]]
        count = sum(result.troubles[kind] for result in hit)
        whose = of_all = f"{count:,} of {sum(result.runs for result in results.known):,} runs"
        if len(hit) == 1:
            whose = (
                f"{count:,} of {hit[0].runs:,} runs of {title_of(results.experiment, hit[0].arm)}"
            )
        if hit:
            parts.append([f"{runs} {words}" for runs in (whose, of_all, "some runs")])
    if not parts:
        return Verdict("", "", "")
    return Verdict(*(f"; {' and '.join(forms)}" for forms in zip(*parts, strict=True)))


def _rounded(estimate: Estimate) -> str:
    """Return an estimate with one digit of its margin, or else in whole numbers."""
    mean, margin = estimate
    if not 1e-9 * abs(mean) < margin < math.inf:
        return precise(mean, 3)
    places = -math.floor(math.log10(margin))
    if not -5 < places < 7:
        return str(estimate)
    places = max(0, places)  # Rounded to tens, it would seem to contradict the table.
    if round(abs(mean), places) == round(margin, places):  # That would hide which is larger.
        places += 1
    mean, margin = round(mean, places) + 0.0, round(margin, places)
    return "{:,.{n}f} ± {:,.{n}f}".format(mean, margin, n=places).replace("-", "−")
