"""How a world behaves: the interface that each kind of world fills in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.types import Flags, Floats
from tdtui.worlds.numbering import Numbering
from tdtui.worlds.simulator import Simulation
from tdtui.worlds.table import MAX_REWARD, Table


class Benchmark(NamedTuple):
    """What is known to work in a well-known environment."""

    poor_return: float
    """A mean return below this is far from what the defaults reach."""
    bins: Sequence[int]


class Workload(NamedTuple):
    """How the runs of an experiment are to be shared out. None stands for no limit."""

    effort: float = 0.0
    """About how many one-step updates a step of the simulator costs."""
    most_threads: int | None = None
    most_runs_in_a_block: int | None = None
    """The runs of a block use one simulation, one after another."""
    most_steps_between_looks: int | None = None
    """A call to stop is heard only at a look."""
    notice: str = ""
    """What to tell the user about it."""


class Environment(ABC):
    """A world's states and actions, and the source of its steps.

    A new kind gives `numbering`, `n_actions` and `new_simulation`. The rest is written for an
    environment of which nothing is known but what stepping it shows. If it is a dataclass of
    numbers and strings, it is saved with a run by the name of its class.
    """

    numbering: Numbering
    """How its observations become states."""
    n_actions: int

    benchmark: Benchmark | None = None
    is_live = False
    """Whether its steps are taken by an object of Gymnasium's, and not by compiled code."""
    shows_observations = False
    """Whether its simulator's `data.report` holds the latest reward, and then any raw numbers."""
    may_show_masks = False
    shows_masks = False
    """Whether it has been seen to rule out actions by a mask."""
    may_be_endless = False
    """Whether no episode of it has been seen to reach a terminal state."""
    seems_endless = False
    """Whether, besides, it pays as it goes and has no step limit."""

    @abstractmethod
    def new_simulation(self) -> Simulation:
        """Return what gives one run its steps."""

    @property
    def model(self) -> Table | None:
        """Its dynamics, unless they can only be sampled."""
        return None

    @property
    def reachable(self) -> Flags:
        """The states in which an agent can ever have to act."""
        return np.ones(self.numbering.n_states, bool)

    @property
    def terminal(self) -> Flags:
        """The states that an agent enters only to end its episode. Their value is 0."""
        return ~self.reachable

    @property
    def offered(self) -> Flags:
        """The actions of each state, before any mask is seen."""
        return np.ones((self.numbering.n_states, self.n_actions), bool)

    @property
    def starts(self) -> Floats:
        """The chance of starting in each state. Where that is unknown, it is spread evenly."""
        return self.reachable / np.count_nonzero(self.reachable)

    @property
    def can_end(self) -> bool:
        """Whether some episode may reach a terminal state."""
        return True

    @property
    def largest_reward(self) -> float:
        """A size that no reward exceeds."""
        return MAX_REWARD

    @property
    def workload(self) -> Workload:
        return Workload()

    @property
    def missing(self) -> str:
        """What a saved run has to be opened with before it can go on, if anything."""
        return ""

    @property
    def stepped_by(self) -> str:
        """Who is to blame if the same seed does not lead to the same steps."""
        return "This tdtui"

    def state_of(self, observation: Any, info: Mapping[str, Any] | None) -> int:
        """Return the state of an observation, and change nothing."""
        return self.numbering.read(self.numbers_of(observation, info), may_be_new=False)[0]

    def numbers_of(self, observation: Any, info: Mapping[str, Any] | None) -> Sequence[float]:
        """Return the numbers of an observation, one for each axis of the numbering."""
        numbers: list[float] = np.ravel(observation).tolist()
        return numbers
