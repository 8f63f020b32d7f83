"""Frozen pictures of a run, for whoever shows it. Looking at one cannot disturb the run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.core.types import Agent, Floats, Params, Records
from tdtui.engine.history import Curve
from tdtui.engine.progress import Progress
from tdtui.engine.setup import Setup
from tdtui.explain.update import Update


class Sample(NamedTuple):
    """The tables of values at some earlier step, by name."""

    points: int
    """How many points the curve had then."""
    tables: Mapping[str, NDArray[np.float32]]


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    setup: Setup
    step: int
    episode: int
    state: int
    agent: Agent[Any]
    params: Params
    scheduled: dict[str, float]
    """Where the schedules of α and ε stand."""
    trail: Records
    """The latest steps, oldest first."""
    curve: Curve
    steps_unchanged: int
    """The steps since the last edit."""
    edits: Sequence[int]
    """The points of the curve at which a setting or the method was changed."""
    samples: Sequence[Sample]
    """Oldest first, and ever further apart."""
    update: Update | None
    diverged: bool

    @cached_property
    def by_state(self) -> Agent[Any]:
        """The agent with its values and visits as tables over the world's states."""
        return self.setup.by_state(self.agent)

    @cached_property
    def tables(self) -> dict[str, Floats]:
        """All of the agent's values by name, as such tables."""
        return self.setup.tables_of(self.agent)

    @property
    def progress(self) -> Progress:
        return Progress(
            self.setup, self.agent, self.params, self.curve, self.step, self.steps_unchanged
        )

    @property
    def shown_state(self) -> int:
        """Where to draw the agent: after an episode's last step, still where that step led."""
        return int(self.trail[-1]["next_state"]) if len(self.trail) else self.state
