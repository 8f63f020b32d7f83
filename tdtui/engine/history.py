"""The episodes of a run, in a fixed amount of memory however many there are."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from tdtui.core.kernels import kernel
from tdtui.core.numbers import abbreviated
from tdtui.core.types import Floats, Ints, Records

LAP = 100
"""A world that never ends has its reward per step recorded in laps of this many steps."""
RECENT = 1024
"""This many of the latest episodes are kept one by one."""

# Older episodes are summed into bins that widen with age, as floating-point numbers do: each
# doubling of the episode count gets the same number of bins.
_BINS_PER_DOUBLING = 512
_DOUBLINGS = 48
_WINDOWS = (2, 5, 10, 20, 50, 100, 200, 500, 1000)
_LONGEST_EVEN_AXIS = 50_000
_EPISODE = np.dtype([("reward", "f8"), ("end", "i8")])


class History(NamedTuple):
    """Each record has the reward collected and the step at which its last episode ended."""

    recent: Records
    bins: Records


def new_history() -> History:
    return History(np.zeros(RECENT, _EPISODE), np.zeros(_BINS_PER_DOUBLING * _DOUBLINGS, _EPISODE))


@kernel
def bin_of(episode: int) -> int:
    # A float has 52 bits below its exponent, which is offset by 1023. The top 9 count 512 bins.
    exponent_and_top_bits = np.float64(episode + _BINS_PER_DOUBLING).view(np.int64) >> 43
    return int(exponent_and_top_bits) - (1023 + 9) * _BINS_PER_DOUBLING


@kernel
def record_episode(history: History, episode: int, reward: float, end: int) -> None:
    """The length of `history.recent` is a power of 2."""
    latest = history.recent[episode & (len(history.recent) - 1)]
    summed = history.bins[bin_of(episode)]
    latest["reward"] = reward
    latest["end"] = end
    summed["reward"] += reward
    summed["end"] = end


class Measure(Enum):
    """What a curve shows: its name, what it is counted in, and how many of those make a point."""

    RETURN = "return", "episodes", 1
    LENGTH = "episode length", "episodes", 1
    REWARD_RATE = "reward per step", "steps", LAP
    START_VALUE = "V(start)", "sweeps", 1

    def __init__(self, label: str, unit: str, units_a_point: int) -> None:
        self.label, self.unit, self.units_a_point = label, unit, units_a_point


@dataclass(frozen=True)
class Curve:
    """Running totals of what is measured, at increasing counts of finished episodes from 0."""

    episodes: Ints
    totals: Floats
    latest: Floats
    """The values of the latest episodes, oldest first."""
    measure: Measure

    @property
    def count(self) -> int:
        return int(self.episodes[-1])

    @property
    def window(self) -> int:
        """How many episodes a smoothed value spans."""
        if self.measure is Measure.START_VALUE:
            return 1
        return max((n for n in _WINDOWS if n <= self.count / 5), default=1)

    @property
    def current(self) -> float | None:
        """The mean of the last `window` returns."""
        return float(self.latest[-self.window :].mean()) if self.count else None

    @property
    def span(self) -> str:
        """What `current` is the mean of."""
        if self.measure is Measure.REWARD_RATE:
            return f"last {abbreviated(self.window * LAP)} steps"
        return f"mean of {self.window:,}" if self.window > 1 else "latest"

    @property
    def logarithmic(self) -> bool:
        """Whether the run is so long that an even axis would hide the learning in its corner."""
        return self.count > _LONGEST_EVEN_AXIS

    def smoothed(self, points: int) -> tuple[Floats, Floats]:
        """Return up to `points` episode numbers that span the run, and the mean return at each."""
        if self.logarithmic:
            ends = np.geomspace(10, self.count, points).round()
            starts = np.minimum(np.append(0, ends[:-1]), np.floor(ends * 0.7))
        else:
            edges = np.linspace(0, self.count, min(points, self.count) + 1).round()
            ends = edges[1:]
            spans = np.minimum(self.window, np.ceil(ends / 2))
            starts = np.minimum(edges[:-1], ends - spans)
        gained = np.diff(np.interp([starts, ends], self.episodes, self.totals), axis=0)[0]
        return ends, gained / (ends - starts)


def curve_of(history: History, episodes: int, measure: Measure, first_step: int) -> Curve:
    """Return a copy of what is known of the first `episodes` episodes."""
    bins = history.bins[: bin_of(episodes - 1) + 1 if episodes else 0]
    doubling, offset = np.divmod(np.arange(len(bins) + 1), _BINS_PER_DOUBLING)
    edges = ((_BINS_PER_DOUBLING + offset) << doubling) - _BINS_PER_DOUBLING
    recent = history.recent[np.arange(max(0, episodes - RECENT), episodes) % RECENT]
    totals, latest = np.append(0.0, bins["reward"].cumsum()), recent["reward"]
    if measure is Measure.LENGTH:
        totals, latest = (
            np.append(first_step, bins["end"]),
            np.diff(recent["end"], prepend=first_step),
        )
        totals, latest = totals.astype(float), latest[episodes > RECENT :].astype(float)
    return Curve(edges.clip(max=episodes), totals, latest, measure)
