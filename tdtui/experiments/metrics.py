"""What is measured of a run."""

from enum import Enum, auto
from typing import NamedTuple

from tdtui.core.errors import unknown


class Metric(NamedTuple):
    name: str
    label: str
    help: str
    sign: int
    """+1 if more is better, −1 if less is, wherever `Experiment.direction` says that it matters."""


class Place(Enum):
    """Where a score stands among the others."""

    UNRANKED = auto()
    INCOMPARABLE = auto()
    """It is an error from other exact values than the rest."""
    BEST = auto()
    BEST_OR_TIED = auto()
    LEVEL = auto()
    BEHIND = auto()


# fmt: off
METRICS = (
    Metric("return", "return while training",
           "the sum of an episode's rewards, exploring and all", +1),
    Metric("greedy", "greedy return",
           "the greedy policy's return: exact, or with no model the mean of ten episodes", +1),
    Metric("finishes", "greedy chance of finishing",
           "the greedy policy's chance of ending the episode", +1),
    Metric("error", "RMS error", "the root mean square distance from the exact values", -1),
    Metric("length", "episode length", "the steps in an episode", -1),
    Metric("episodes", "episodes finished", "how many episodes have ended so far", +1),
    Metric("wrong-start", "chance of a wrong first move",
           "the chance that an episode begins with an action that is not optimal", -1),
)
# fmt: on
RETURN, GREEDY, FINISHES, ERROR, LENGTH, EPISODES, WRONG_START = range(len(METRICS))
N_METRICS = len(METRICS)
OF_EPISODES = (RETURN, LENGTH)
"""These are means over the episodes since the last point. The others are taken at the point."""
OF_ENDING = (FINISHES, LENGTH, EPISODES)
"""These favour ending soon, which is no merit where an episode can end badly."""
OF_THE_TABLE = (GREEDY, FINISHES, ERROR, WRONG_START)
"""These cost time, so only the one that is asked for is taken at every point."""


def metric_named(name: str) -> int:
    names, wanted = [metric.name for metric in METRICS], name.strip().lower().replace("_", "-")
    if wanted not in names:
        raise unknown("metric", name, names)
    return names.index(wanted)
