"""What a placeholder can say of the many seeds: a mean, the best swept value, or a share."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tdtui.core.errors import BadInput, quote, unknown
from tdtui.core.kinds import Number
from tdtui.core.settings import parse_values
from tdtui.course.quantities import Value
from tdtui.engine.setup import Setup
from tdtui.experiments import metrics
from tdtui.experiments.experiment import Experiment
from tdtui.methods.registry import METHODS

if TYPE_CHECKING:
    from tdtui.experiments.results import Result, Results

SCORES = ("seeds", "spread", "best", "share")

_TROUBLES = ("diverged", "stuck", "looping")
_POINT = Number(1, 10**10, whole=True)


def scorer_of(
    name: str, words: Sequence[str], experiment: Experiment, setups: Sequence[Setup], pane: int
) -> Callable[["Results"], Value]:
    """Return the function that reads one of the `SCORES`, or raise BadInput."""
    swept = dict(word.split("=", 1) for word in words if "=" in word)
    words = [word for word in words if "=" not in word]
    if name == "best":
        if not words:
            raise BadInput("expected {best SETTING METRIC}")
        setting, *words = words
        swept[setting] = "best"
    if not words:
        raise BadInput(
            f"expected one of {', '.join(_TROUBLES)}" if name == "share" else "it needs a metric"
        )
    arms = _arms(experiment, setups, pane, swept)

    if name == "share":
        trouble = " ".join(words)
        if trouble not in _TROUBLES:
            raise unknown("trouble", trouble, _TROUBLES)
        if len(arms) > 1:
            raise BadInput("a share has no best; give the setting a value")
        return lambda results: results.known[arms[0]].troubles[trouble] / results.runs

    metric = metrics.metric_named(words[0])
    mean_of, spread_of = _measure(experiment, arms[0], metric, words[1:])
    if name == "spread" and spread_of is None:
        raise BadInput("a spread is of the end, or overall")

    def read(results: "Results") -> Value:
        candidates = [results.known[arm] for arm in arms]
        result = max(candidates, key=lambda each: metrics.METRICS[metric].sign * mean_of(each))
        if name == "best":
            return _as_a_value(result.arm.setup.settings.show(setting))
        return spread_of(result) if name == "spread" and spread_of else mean_of(result)

    return read


_Measure = Callable[["Result"], float]


def _measure(
    experiment: Experiment, arm: int, metric: int, when: Sequence[str]
) -> tuple[_Measure, _Measure | None]:
    """Return how to take a metric's mean and, where single runs are kept, its spread."""
    from tdtui.experiments.tally import FINAL, OVERALL

    name = metrics.METRICS[metric].name
    if metric not in experiment.metrics_of(experiment.arms[arm]):
        raise BadInput(f"{name} cannot be measured here")
    if when and metric in metrics.OF_THE_TABLE and metric != experiment.metric:
        raise BadInput(f'{name} is measured only at the end, unless the page has metric = "{name}"')
    match when:
        case [] | ["overall"]:
            key = metric, OVERALL if when else FINAL
            return lambda r: float(r.scores[key].mean()), lambda r: float(r.scores[key].std())
        case ["at", count]:
            distances = np.abs(experiment.points - _POINT.parse("at", count.replace(",", "")))
            place = int(distances.argmin())
            if distances[place]:
                nearest = f"{experiment.points[place]} {experiment.unit}"
                raise BadInput(f"nothing is measured there; the nearest is at {nearest}")
            return lambda result: float(result.curves[metric].mean[place]), None
    raise BadInput(f"expected 'overall' or 'at N' after the metric, not {quote(' '.join(when))}")


def _arms(
    experiment: Experiment, setups: Sequence[Setup], pane: int, swept: dict[str, str]
) -> list[int]:
    """Return a pane's arm with these swept values. A value of `best` leaves that setting open."""
    sweep = experiment.design.sweep
    for name in swept:
        if name not in sweep:
            raise BadInput(f"{quote(name)} is not swept")
    if not sweep:
        return [pane]
    given: dict[str, Any] = parse_values(
        {name: text for name, text in swept.items() if text != "best"}, METHODS.settings
    )
    wanted = setups[pane].with_values(given)
    free = {name: sweep[name][0] for name, text in swept.items() if text == "best"}
    arms = [
        number
        for number, arm in enumerate(experiment.arms)
        if arm.setup.method is wanted.method
        if arm.setup.settings.with_values(free) == wanted.settings.with_values(free)
    ]
    if not arms:
        values = " and ".join(wanted.label(name) for name in sweep if name not in free)
        raise BadInput(f"the sweep has no run with {values}")
    return arms


def _as_a_value(text: str) -> Value:
    try:
        return float(text)
    except ValueError:
        return text
