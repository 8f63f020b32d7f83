"""What is kept of many runs: sums over them, and two numbers a metric for each."""

from typing import NamedTuple

import numpy as np

from tdtui.core.kernels import kernel
from tdtui.core.types import Floats, Ints
from tdtui.experiments.metrics import N_METRICS

SUM, SQUARES, COUNT = range(3)
OVERALL, FINAL = range(2)
"""A run's mean over all of it; and its mean over the last fifth, or its value at the end."""
WHOLE, DIVERGED, STUCK, BROKEN = range(4)
"""What became of a run. Stuck: an episode would not end. Broken: its environment raised."""


class Tally(NamedTuple):
    points: Floats
    """Indexed [SUM or SQUARES, point, metric]."""
    episodes: Floats
    """Of the returns, indexed [episode, SUM or SQUARES or COUNT]."""
    scores: Floats
    """Indexed [run, OVERALL or FINAL, metric]."""
    fates: Ints
    steps: Ints
    """The steps taken, and the ways followed to evaluate the greedy policy."""


def new_tally(points: int, episodes: int, runs: int) -> Tally:
    return Tally(
        np.zeros((2, points, N_METRICS)),
        np.zeros((episodes, 3)),
        np.zeros((runs, 2, N_METRICS)),
        np.zeros(runs, np.int64),
        np.zeros(2, np.int64),
    )


def add_block(whole: Tally, block: Tally, first_run: int) -> None:
    """Blocks must come in the order of their runs, for the sums' last bits depend on it."""
    runs = slice(first_run, first_run + len(block.fates))
    whole.scores[runs], whole.fates[runs] = block.scores, block.fates
    whole.points[:] += block.points
    whole.episodes[:] += block.episodes
    whole.steps[:] += block.steps


@kernel
def add_episode(tally: Tally, episode: int, reward: float) -> None:
    if episode < len(tally.episodes):
        tally.episodes[episode, SUM] += reward
        tally.episodes[episode, SQUARES] += reward * reward
        tally.episodes[episode, COUNT] += 1


@kernel
def add_point(tally: Tally, run: int, point: int, values: Floats, weights: Floats) -> None:
    """`weights` is indexed [point, OVERALL or FINAL, metric]."""
    for metric in range(N_METRICS):
        value = values[metric]
        tally.points[SUM, point, metric] += value
        tally.points[SQUARES, point, metric] += value * value
        tally.scores[run, OVERALL, metric] += weights[point, OVERALL, metric] * value
        tally.scores[run, FINAL, metric] += weights[point, FINAL, metric] * value
