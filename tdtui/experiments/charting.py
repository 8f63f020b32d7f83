"""The chart of a comparison's results."""

from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.core.schedules import Schedule
from tdtui.core.types import Floats
from tdtui.experiments import metrics
from tdtui.experiments.chart import Chart, Line
from tdtui.experiments.results import Result, Results
from tdtui.experiments.standings import heading
from tdtui.experiments.tally import OVERALL
from tdtui.methods.registry import METHODS

_REACH, _REACH_OF_A_SWEEP = 1.5, 0.1
"""How far the range stretches beyond the later values, in their span, to take in the first ones."""
_FEW_POINTS, _MOST_NAMED_PLACES = 12, 6


def chart_of(results: Results, span: int = OVERALL) -> Chart:
    """`span` says which of its scores a sweep shows."""
    experiment, metric = results.experiment, results.experiment.metric
    known = [result for result in results.known if metric in result.curves]
    if experiment.design.sweep:
        return _sweep(results, known, span)
    ends = experiment.points.astype(float)
    # A mean over several episodes stands in their middle.
    x = (ends + np.append(0, ends[:-1]) + 1) / 2 if metric in metrics.OF_EPISODES else ends
    lines = []
    for result in known:
        mean, lows, highs = result.curves[metric]
        mark = experiment.mark_of(result.arm)
        lines.append(Line(mark, result.arm.title, x, mean, (lows, highs)))
    sound = [result for result in known if not result.fates.any()] or known
    later = [result.curves[metric].mean[len(x) // 5 :] for result in sound]
    low, high = _range(later, lines, _REACH)
    lines = _with_bands_within(lines, low, high)
    title, last = experiment.label(metric), experiment.length
    chart = Chart(title, experiment.unit, 0, last, low, high, lines)
    return replace(chart, changes=experiment.changes, change_title="the world changes")


def plain_number(value: Any) -> float | None:
    """Return a setting's value if it is a number, and not a word or a schedule."""
    if isinstance(value, Schedule):
        return value.start if value.is_constant else None
    return value if isinstance(value, int | float) else None


def _sweep(results: Results, known: list[Result], span: int) -> Chart:
    experiment = results.experiment
    name, values = next(iter(experiment.design.sweep.items()))
    places = dict(zip(values, _places([plain_number(value) for value in values]), strict=True))
    setting = METHODS.including(arm.setup.method for arm in experiment.arms).settings[name]
    ticks = {
        places[value]: setting.kind.show(value) for value in sorted(values, key=places.__getitem__)
    }
    first, last = (min(ticks), max(ticks)) if len(ticks) > 1 else (min(ticks) - 1, min(ticks) + 1)
    to_scale = all(place == plain_number(value) for value, place in places.items())
    if to_scale and len(ticks) > _MOST_NAMED_PLACES:
        ticks = {}
        first = 0 if 0 < first <= last / 10 else first
    lines = []
    for title in experiment.lines:
        on_it = [result for result in known if result.arm.line == title]
        if not on_it:
            continue
        # A method that lacks the setting was run once, and its score holds all along the axis.
        is_level = name not in on_it[0].arm.setup.settings.declarations
        if is_level:
            placed = [(first, on_it[0]), (last, on_it[0])]
        else:
            placed = [(places[result.arm.setup.settings[name]], result) for result in on_it]
        points = sorted((x, *result.score(experiment.metric, span)) for x, result in placed)
        x, mean, margin = np.transpose(points)
        mark = experiment.mark_of(on_it[0].arm)
        lines.append(Line(mark, title, x, mean, (mean - margin, mean + margin), is_level))
    merits = np.concatenate([[], *(line.y for line in lines)])
    # Among many errors a few have blown up, and would flatten the rest.
    many = len(merits) > _FEW_POINTS and experiment.metric == metrics.ERROR
    usual = (1.6 if many else 10) * np.median(np.abs(merits)) if merits.size else 0
    low, high = _range(
        [merits[np.abs(merits) <= usual] if usual else merits], lines, _REACH_OF_A_SWEEP
    )
    lines = _with_bands_within(lines, low, high)
    title = heading(experiment, experiment.metric, span)
    counted = all(place.is_integer() for place in places.values())
    return Chart(title, setting.symbol, first, last, low, high, lines, ticks, counted)


def _with_bands_within(lines: list[Line], low: float, high: float) -> list[Line]:
    """Leave out a band where its mean is off the chart, for alone it would only puzzle."""
    trimmed = []
    for line in lines:
        lows, highs = np.where((low <= line.y) & (line.y <= high), line.band or np.nan, np.nan)
        trimmed.append(line._replace(band=(lows, highs)))
    return trimmed


def _places(numbers: list[float | None]) -> list[float]:
    """Numbers stand where they belong, unless they would crowd: then they stand evenly."""
    known = [number for number in numbers if number is not None]
    if len(known) < len(numbers):
        return [float(place) for place in range(len(numbers))]
    gaps = np.diff(sorted(known))
    if gaps.size and gaps.max() > 6 * gaps.min():
        return [float(sorted(known).index(number)) for number in known]
    return [float(number) for number in known]


def _range(wanted: list[Floats], lines: list[Line], reach: float) -> tuple[float, float]:
    """Return round ends for an axis that has all of `wanted`, and what is near of the rest."""
    core = np.concatenate([[], *wanted])
    core = core[np.isfinite(core)]
    if not core.size:
        return 0.0, 1.0
    everything = np.concatenate(
        [values for line in lines for values in (line.y, *(line.band or ()))]
    )
    reach *= max(np.ptp(core), 0.3 * np.abs(core).max())
    low = max(float(np.nanmin(everything)), core.min() - reach)
    high = min(float(np.nanmax(everything)), core.max() + reach)
    if core.max() <= 1 + 1e-9 < high < 1.1:  # The band of a share can reach past 1.
        high = 1.0
    if core.min() >= 0 and low < 0.3 * high:
        low = 0.0
    if high - low <= 1e-9 * abs(high):
        low, high = (low, 0.0) if low < 0 else (0.0, high or 1.0)
    unit = 10.0 ** np.floor(np.log10(high - low) - 1)
    return float(np.floor(low / unit + 1e-9) * unit), float(np.ceil(high / unit - 1e-9) * unit)
