"""The chart of a few weights, as they have moved since learning began."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from tdtui.core.numbers import HUGE
from tdtui.core.types import Floats
from tdtui.engine.setup import titles_of
from tdtui.experiments.chart import Chart, Line
from tdtui.experiments.experiment import Mark
from tdtui.timeline.frames import Frame, weights_of
from tdtui.ui.drawing.axes import round_range
from tdtui.ui.drawing.run_charts import axis_end


def weights_chart(frames: Sequence[Frame]) -> Chart:
    """In one pane each kind of weight has a colour of its own. With several, each pane has."""
    titles, lines = titles_of([frame.setup for frame in frames]), []
    for pane, frame in enumerate(frames):
        steps, weights = _history_of(frame)
        for place, (first, *others) in enumerate(_alike(frame)):
            name = f"w{first + 1}–w{others[-1] + 1}" if others else f"w{first + 1}"
            mark = Mark(place if len(frames) == 1 else pane, name)
            title = name if len(frames) == 1 else f"{titles[pane]} {name}"
            lines.append(Line(mark, title, steps, weights[:, first]))
            lines += [Line(mark, "", steps, weights[:, other]) for other in others]
    shown = np.concatenate([line.y for line in lines])
    low, high = round_range(min(0.0, float(shown.min())), max(0.0, float(shown.max())))
    last = axis_end(max(frame.step for frame in frames))
    return Chart("Weights", "steps", 0, last, low, high, lines)


def _alike(frame: Frame) -> list[list[int]]:
    """Group neighbouring weights that play the same part, each for other states."""
    vectors = frame.setup.world.vectors
    assert vectors

    def part_of(weight: int) -> list[float]:
        return [vectors.first_weights[weight], *sorted(vectors.x[:, weight])]

    return [list(group) for _, group in groupby(range(vectors.x.shape[1]), part_of)]


def _history_of(frame: Frame) -> tuple[Floats, Floats]:
    """Return the steps that were sampled while these features were in use, and the weights then."""
    by_step = {frame.step: weights_of(frame.setup, frame.agent)}
    for sample in reversed(frame.samples):
        if sample.weights is None:
            break
        by_step[sample.step] = sample.weights
    steps = sorted(by_step)
    weights = np.array([by_step[step] for step in steps])
    return np.array(steps, float), np.nan_to_num(weights).clip(-HUGE, HUGE)
