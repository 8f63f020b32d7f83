"""The results for other programs: JSON and CSV."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from tdtui.core.numbers import json_numbers
from tdtui.core.outputs import Output
from tdtui.engine.setup import Setup
from tdtui.experiments import metrics
from tdtui.experiments.charting import plain_number
from tdtui.experiments.metrics import METRICS
from tdtui.experiments.results import Band, Result, Results
from tdtui.experiments.tally import FINAL, OVERALL
from tdtui.experiments.typed_settings import typed_settings

_FIRST_COLUMNS = ("method", "settings", "metric", "runs")
_SPANS = {OVERALL: "overall", FINAL: "final"}


def as_json(results: Results) -> dict[str, Any]:
    experiment = results.experiment
    return {
        "world": experiment.world.name,
        experiment.unit: experiment.length,
        "metric": METRICS[experiment.metric].name,
        "horizon": experiment.horizon,
        "points": experiment.points.tolist(),
        "rough": results.rough,
        "seconds": results.seconds,
        "results": list(map(_result_as_json, results.known)),
    }


def _result_as_json(result: Result) -> dict[str, Any]:
    scores: dict[str, dict[str, Any]] = {}
    for metric, span in result.scores:
        band = _band_of_a_score(result, metric, span)
        scores.setdefault(METRICS[metric].name, {})[_SPANS[span]] = _band_as_json(band)
    return {
        "method": result.arm.setup.method.name,
        "settings": settings_of(result.arm.setup),
        "runs": result.runs,
        "steps": result.steps,
        **result.troubles,
        "error_from": result.aim.name,
        **_band_as_json(result.returns),
        "scores": scores,
        "curves": {METRICS[m].name: _band_as_json(band) for m, band in result.curves.items()},
    }


def _band_of_a_score(result: Result, metric: int, span: int) -> Band:
    mean, margin = result.score(metric, span)
    return Band(*np.array([mean, mean - margin, mean + margin]))


def _band_as_json(band: Band) -> dict[str, Any]:
    return {name: json_numbers(values) for name, values in band._asdict().items()}


def settings_of(setup: Setup) -> dict[str, Any]:
    """Return the same, but with a number wherever a setting is one."""
    settings: dict[str, Any] = typed_settings(setup)
    for name in setup.in_use:
        if settings[name] != "given" and (number := plain_number(setup.settings[name])) is not None:
            settings[name] = number
    return settings


def write_csv(results: Results, output: Output) -> None:
    """Write what the chart shows; but returns by episode, not by stretches of them."""
    experiment = results.experiment
    places = list(experiment.design.sweep) or [experiment.unit.removesuffix("s")]
    rows = (row for result in results.known for row in _rows(results, result))
    finals = [f"final_{name}" for name in Band._fields] if experiment.design.sweep else []
    output.write_rows(chain([[*_FIRST_COLUMNS, *places, *Band._fields, *finals]], rows))


def _rows(results: Results, result: Result) -> Iterator[list[Any]]:
    experiment, metric, setup = results.experiment, results.experiment.metric, result.arm.setup
    if metric not in result.curves:
        return
    settings = " ".join(map("=".join, typed_settings(setup).items()))
    places, band = [[point] for point in experiment.points.tolist()], list(result.curves[metric])
    if experiment.design.sweep:
        has = setup.settings.declarations
        places = [[setup.settings.show(n) if n in has else "" for n in experiment.design.sweep]]
        band = [np.array([x]) for span in _SPANS for x in _band_of_a_score(result, metric, span)]
    elif metric == metrics.RETURN and not experiment.by_steps:
        places, band = [[n + 1] for n in range(experiment.length)], list(result.returns)
    for place, *numbers in zip(places, *map(json_numbers, band), strict=True):
        yield [setup.method.name, settings, METRICS[metric].name, result.runs, *place, *numbers]
