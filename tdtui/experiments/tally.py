"""What is kept of many runs: sums over them, and two numbers a metric for each."""

from typing import NamedTuple

import numpy as np

from tdtui.core.kernels import kernel
from tdtui.core.types import Floats, Ints
from tdtui.experiments.metrics import N_METRICS

COUNT, ORIGIN, SUM, SQUARES = range(4)
"""The parts of a running sum. Values are measured from the first of them, the origin, or else the
squares of large values would drown the small differences between them."""
OVERALL, FINAL = range(2)
"""A run's mean over all of it; and its mean over the last fifth, or its value at the end."""
WHOLE, DIVERGED, STUCK, BROKEN, OUT_OF_RANGE = range(5)
"""What became of a run. Stuck: an episode would not end. Broken: its environment raised.
Out of range: the formula for one of its settings left that setting's range."""


class Tally(NamedTuple):
    points: Floats
    """Running sums, indexed [point, metric, part]."""
    episodes: Floats
    """Running sums of the returns, indexed [episode, part]."""
    scores: Floats
    """Indexed [run, OVERALL or FINAL, metric]."""
    fates: Ints
    steps: Ints
    """The steps taken, and the work of evaluating the greedy policy, in halves of an update."""


def new_tally(points: int, episodes: int, runs: int) -> Tally:
    return Tally(
        np.zeros((points, N_METRICS, 4)),
        np.zeros((episodes, 4)),
        np.zeros((runs, 2, N_METRICS)),
        np.zeros(runs, np.int64),
        np.zeros(2, np.int64),
    )


def add_block(whole: Tally, block: Tally, first_run: int) -> None:
    """Blocks must come in the order of their runs, for the sums' last bits depend on it."""
    runs = slice(first_run, first_run + len(block.fates))
    whole.scores[runs], whole.fates[runs] = block.scores, block.fates
    _merge(whole.points, block.points)
    _merge(whole.episodes, block.episodes)
    whole.steps[:] += block.steps


def _merge(sums: Floats, more: Floats) -> None:
    """Add running sums to others, measuring them from the others' origins."""
    count, origin, total, squares = np.moveaxis(sums, -1, 0)
    more_count, more_origin, more_total, more_squares = np.moveaxis(more, -1, 0)
    np.copyto(origin, more_origin, where=count == 0)
    shift = more_origin - origin
    count += more_count
    total += more_total + more_count * shift
    squares += more_squares + shift * (2 * more_total + more_count * shift)


@kernel
def _add_value(sums: Floats, value: float) -> None:
    if sums[COUNT] == 0:
        sums[ORIGIN] = value
    distance = value - sums[ORIGIN]
    sums[COUNT] += 1
    sums[SUM] += distance
    sums[SQUARES] += distance * distance


@kernel
def add_episode(tally: Tally, episode: int, reward: float) -> None:
    if episode < len(tally.episodes):
        _add_value(tally.episodes[episode], reward)


@kernel
def add_point(tally: Tally, run: int, point: int, values: Floats, weights: Floats) -> None:
    """`weights` is indexed [point, OVERALL or FINAL, metric]."""
    for metric in range(N_METRICS):
        value = values[metric]
        _add_value(tally.points[point, metric], value)
        tally.scores[run, OVERALL, metric] += weights[point, OVERALL, metric] * value
        tally.scores[run, FINAL, metric] += weights[point, FINAL, metric] * value
