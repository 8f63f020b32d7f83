"""The charts of runs as they stand: how learning has gone, and the estimates along a walk."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tdtui.core.numbers import HUGE, precise, usual_range
from tdtui.core.types import Floats, Ints
from tdtui.engine.history import Curve
from tdtui.engine.setup import titles_of
from tdtui.experiments.chart import Chart, Line, Reference, capitalised
from tdtui.experiments.experiment import Mark, pane_mark
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing.axes import round_range
from tdtui.ui.presentation import shows_error
from tdtui.worlds.layout import Drawing, Layout
from tdtui.worlds.world import World

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation
    from tdtui.exact.mountain_car import NearOptimum

Points = tuple[Floats, Floats]

ERROR_LABEL = "RMS error"
_SHORTEST_AXIS = 10
_AXIS_ENDS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)
_LONGEST_EVEN_AXIS_OF_ERRORS = 1000


def errors_of(frame: Frame, evaluation: "Evaluation | None") -> Points:
    """Return the root mean square error of the tables that were sampled, and of the present one.

    All are held against the true values as they are now.
    """
    if evaluation is None or not (counted := np.isfinite(evaluation.exact)).any():
        return np.zeros(0), np.zeros(0)
    tables = {frame.curve.count: _estimates(frame)}
    earliest = frame.curve.count
    for _, points, sampled, _ in reversed(frame.samples):
        if "V" not in sampled or points > earliest:  # Another kind of method ran until then.
            break
        earliest = points
        if points < frame.curve.count:
            tables[points] = sampled["V"].astype(float)
    counts = sorted(tables)
    errors = np.array([tables[count][counted] for count in counts]) - evaluation.exact[counted]
    sizes = np.nan_to_num(errors, nan=HUGE).clip(-HUGE, HUGE)
    return np.array(counts, float), np.sqrt(np.mean(sizes**2, axis=1))


def legible_range(values: Floats, ceiling: float | None = None) -> tuple[float, float]:
    """Return the range to show of a curve. Huge early values are cut off, to leave the rest."""
    low, high = usual_range(values)[0], float(values.max())
    if values.min() >= 0:
        low = 0.0
        if values.min() > 1:
            high = min(high, 8 * values.min())
    elif high < 0:
        low = max(float(values.min()), min(low, 3 * high))
    return round_range(low, high if ceiling is None else max(high, ceiling))


def returns_chart(
    curves: Sequence[Curve], titles: Sequence[str], ceiling: float | None, resolution: int
) -> Chart:
    """Chart what the curves measure, in about `resolution` points. Some curve must have one."""
    longest = max(curves, key=lambda curve: curve.count)
    last, lines = axis_end(longest.count), []
    for pane, (curve, title) in enumerate(zip(curves, titles, strict=True)):
        if curve.count and curve.measure is longest.measure:
            share = 1 if curve.logarithmic else curve.count / last
            counts, means = curve.smoothed(max(1, math.ceil(resolution * share)))
            x, y = counts * curve.measure.units_a_point, np.nan_to_num(means).clip(-HUGE, HUGE)
            lines.append(Line(pane_mark(pane), title, x, y))
    size = longest.measure.units_a_point
    first = _SHORTEST_AXIS * size if longest.logarithmic else 0
    reference = None
    if ceiling is not None:
        ends = np.array([first, last * size], float)
        reference = Reference(
            f"best while exploring {precise(ceiling, 3)}", ends, np.full(2, ceiling)
        )
    return Chart(
        capitalised(longest.measure.label),
        longest.measure.unit,
        first,
        last * size,
        *legible_range(np.concatenate([line.y for line in lines]), ceiling),
        lines,
        logarithmic=longest.logarithmic,
        reference=reference,
    )


def learning_chart(
    frames: Sequence[Frame],
    evaluations: Sequence["Evaluation | None"],
    resolution: int,
    near: "NearOptimum | None" = None,
) -> Chart | None:
    """Chart how each pane's own run has gone, unless there is nothing to show yet."""
    titles = titles_of([frame.setup for frame in frames])
    if not any(frame.curve.count for frame in frames):
        return None
    if all(map(shows_error, frames)):
        return _errors_chart(frames, evaluations, titles)
    ceilings = {evaluation.ceiling if evaluation else None for evaluation in evaluations}
    ceiling = ceilings.pop() if len(ceilings) == 1 else None
    curves = [frame.curve for frame in frames]
    chart = returns_chart(curves, titles, near.best_return if near else ceiling, resolution)
    if near and chart.reference:
        chart = replace(chart, reference=chart.reference._replace(title=best_of(near)))
    return chart


def best_of(near: "NearOptimum") -> str:
    return f"best ≈ {precise(near.best_return, 3)}"


def _errors_chart(
    frames: Sequence[Frame], evaluations: Sequence["Evaluation | None"], titles: Sequence[str]
) -> Chart | None:
    measure, most = frames[0].curve.measure, max(frame.curve.count for frame in frames)
    size, logarithmic = measure.units_a_point, most > _LONGEST_EVEN_AXIS_OF_ERRORS
    lines = []
    for pane, (frame, evaluation) in enumerate(zip(frames, evaluations, strict=True)):
        counts, errors = errors_of(frame, evaluation)
        shown = counts >= (1 if logarithmic else 0)
        if shown.any():
            lines.append(Line(pane_mark(pane), titles[pane], counts[shown] * size, errors[shown]))
    if not lines:
        return None
    # A pane that has blown up would flatten the others.
    highest = [float(line.y.max()) for line in lines]
    low, high = round_range(0, min(max(highest), 5 * min(highest)))
    first, last = size if logarithmic else 0, axis_end(most) * size
    return Chart(ERROR_LABEL, measure.unit, first, last, low, high, lines, logarithmic=logarithmic)


def axis_end(count: int) -> float:
    """Return a round count that is not yet passed, so that the axis seldom moves."""
    count = max(count, _SHORTEST_AXIS)
    power = 10.0 ** math.floor(math.log10(count))
    return next(end * power for end in _AXIS_ENDS if end * power >= count)


def is_a_line(layout: Layout) -> bool:
    """Whether the states lie in one row, as those of a random walk do."""
    return layout.spatial and layout.shape[0] == 1 and layout.shape[1] > 2 and not layout.slices


def is_a_long_walk(layout: Layout) -> bool:
    """Whether there are many states and nothing to choose, so that a plot is the best map."""
    return layout.drawing is Drawing.GRAPH and len(layout.actions) == 1 and layout.shape[1] > 1


def fixed_point_line(world: World, evaluation: "Evaluation | None", colour: int) -> Line | None:
    """Return the values at which learning with shared features comes to rest, along a walk."""
    if evaluation is None or evaluation.fixed_point is None:
        return None
    states, x = _along_the_walk(world)
    return Line(Mark(colour, "f"), "fixed point", x, evaluation.fixed_point.V[states])


def _along_the_walk(world: World) -> tuple[Ints, Floats]:
    """Return the states in which an agent acts, and the place of each."""
    states = world.layout.states.ravel()
    places = np.flatnonzero((states >= 0) & world.reachable[states])
    return states[places], places.astype(float)


def estimates_chart(frames: Sequence[Frame], evaluation: "Evaluation | None") -> Chart:
    """Chart each pane's values along a world that is a line, against the true ones."""
    world = frames[0].setup.world
    states, x = _along_the_walk(world)
    titles = titles_of([frame.setup for frame in frames])
    lines = [
        Line(pane_mark(pane), title, x, np.nan_to_num(_estimates(frame)[states, 0]))
        for pane, (frame, title) in enumerate(zip(frames, titles, strict=True))
    ]
    shown, reference = np.concatenate([line.y for line in lines]).clip(-HUGE, HUGE), None
    if evaluation and np.isfinite(truth := evaluation.exact[states].max(axis=1)).all():
        reference = Reference("true values", x, truth)
        # The truth sets the range, which then keeps still. Only estimates far from it widen it.
        low, high = round_range(float(truth.min()), float(truth.max()))
        strays = np.abs(shown - (low + high) / 2) > 0.75 * (high - low)
        shown = np.array([low, high, *shown[strays].clip(5 * low - 4 * high, 5 * high - 4 * low)])
    letters = world.layout.letters.ravel()[x.astype(int)].tolist()
    names = dict(zip(x.tolist(), letters, strict=True)) if len(set(letters)) == len(x) else {}
    first, last = (x[0], x[-1]) if len(x) > 1 else (x[0] - 1, x[0] + 1)
    low, high = round_range(float(shown.min()), float(shown.max()))
    return Chart(
        "Estimated value", "state", first, last, low, high, lines, names, reference=reference
    )


def _estimates(frame: Frame) -> Floats:
    """Return the value of each state, as a column."""
    tables = frame.tables
    return tables["V"] if "V" in tables else tables["Q"].max(axis=1, keepdims=True)
