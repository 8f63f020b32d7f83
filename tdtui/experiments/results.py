"""Means over runs, each with its 95% interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from tdtui.core.numbers import precise
from tdtui.core.types import Floats, Ints
from tdtui.experiments import metrics, tally
from tdtui.experiments.experiment import Arm, Experiment
from tdtui.experiments.measuring import Aim
from tdtui.experiments.tally import COUNT, FINAL, ORIGIN, OVERALL, SQUARES, SUM, Tally

ENOUGH_RUNS = 1000
"""With fewer, an interval is rough: on the cliff, SARSA's cover well under 95%."""


class Band(NamedTuple):
    """Means, and Student's t interval of each. With one run the interval is NaN."""

    mean: Floats
    low: Floats
    high: Floats


class Estimate(NamedTuple):
    mean: float
    margin: float
    """Half the width of the interval."""

    def __str__(self) -> str:
        if not self.margin > 1e-13 * abs(self.mean):
            return precise(self.mean)
        # The margin has two digits, and the mean ends at the same place.
        places = 1 - int(np.floor(np.log10(self.margin)))
        if not -4 < places < 7:
            return f"{precise(self.mean, 3)} ± {precise(self.margin, 2)}"
        return "{:.{n}f} ± {:.{n}f}".format(*self, n=max(0, places)).replace("-", "−")

    @property
    def clear_of_zero(self) -> bool:
        return abs(self.mean) > self.margin and self.mean != 0


def estimate_of(values: Floats) -> Estimate:
    n = len(values)
    margin = stdtrit(n - 1, 0.975) * values.std(ddof=1) / np.sqrt(n) if n > 1 else np.nan
    return Estimate(float(values.mean()), float(margin))


def band_of(sums: Floats, n: int) -> Band:
    """Return the band of running sums, indexed [place, part], that each have `n` values."""
    mean = sums[:, ORIGIN] + sums[:, SUM] / n
    variance = np.maximum(sums[:, SQUARES] - sums[:, SUM] ** 2 / n, 0) / max(n - 1, 1)
    margin = stdtrit(n - 1, 0.975) * np.sqrt(variance / n)
    return Band(mean, mean - margin, mean + margin)


@dataclass(frozen=True, eq=False)
class Result:
    """What the runs of one arm came to."""

    arm: Arm
    aim: Aim
    returns: Band
    """By episode, as far as every run got. In a world with no end, by laps of 100 steps."""
    curves: dict[int, Band]
    """By metric, at the experiment's points."""
    scores: dict[tuple[int, int], Floats]
    """Each run's, by metric and OVERALL or FINAL."""
    fates: Ints
    steps: int

    @property
    def runs(self) -> int:
        return len(self.fates)

    @property
    def troubles(self) -> dict[str, int]:
        """How many runs diverged, got stuck in an episode, or learnt a policy with no way out."""
        finishes = self.scores.get((metrics.FINISHES, FINAL), np.ones(0))
        return {
            "diverged": int(np.sum(self.fates == tally.DIVERGED)),
            "stuck": int(np.sum(self.fates == tally.STUCK)),
            "broken": int(np.isin(self.fates, (tally.BROKEN, tally.OUT_OF_RANGE)).sum()),
            "looping": int(np.sum(finishes == 0)),
        }

    def score(self, metric: int, span: int) -> Estimate:
        return estimate_of(self.scores[metric, span])

    def lead_over(self, other: "Result", metric: int, span: int) -> Floats:
        """Return how much higher its score is, seed by seed."""
        n = min(self.runs, other.runs)
        return self.scores[metric, span][:n] - other.scores[metric, span][:n]


@dataclass(frozen=True, eq=False)
class Results:
    experiment: Experiment
    known: Sequence[Result]
    """In the order of the arms, without those of which no run has ended yet."""
    planned_runs: int
    seconds: float
    fault: str
    """An error that somebody's environment or rule raised."""

    @property
    def runs(self) -> int:
        """The fewest that any arm has."""
        whole = len(self.known) == len(self.experiment.arms)
        return min(result.runs for result in self.known) if whole else 0

    @property
    def rough(self) -> bool:
        return self.runs < ENOUGH_RUNS


def result_of(experiment: Experiment, arm: Arm, aim: Aim, sums: Tally, runs: int) -> Result:
    episodes = sums.episodes[sums.episodes[:, COUNT] == runs]
    measured = experiment.metrics_of(arm)
    throughout = [m for m in measured if m not in metrics.OF_THE_TABLE or m == experiment.metric]
    spans = [(m, OVERALL) for m in throughout] + [(m, FINAL) for m in measured]
    return Result(
        arm,
        aim,
        band_of(episodes, runs),
        {m: band_of(sums.points[:, m], runs) for m in throughout},
        {(metric, span): sums.scores[:runs, span, metric] for metric, span in spans},
        sums.fates[:runs],
        int(sums.steps[0]),
    )
