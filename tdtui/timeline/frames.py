"""Frozen pictures of a run, for whoever shows it. Looking at one cannot disturb the run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.core.feature_choice import VECTORS
from tdtui.core.types import Agent, Floats, Params, Records
from tdtui.engine.history import Curve
from tdtui.engine.progress import Progress
from tdtui.engine.run import Run
from tdtui.engine.setup import Setup
from tdtui.explain.update import Update
from tdtui.values.weights import true_weights

_MOST_WEIGHTS = 12


class Sample(NamedTuple):
    """The tables of values at some earlier step, by name."""

    step: int
    points: int
    """How many points the curve had then."""
    tables: Mapping[str, NDArray[np.float32]]
    weights: Floats | None
    """Those of a world's own feature vectors, if they are in use."""


def sample_of(run: Run) -> Sample:
    tables = run.setup.tables_of(run.agent).items()
    with np.errstate(over="ignore"):
        kept = {name: values.astype(np.float32) for name, values in tables if name in ("Q", "V")}
    return Sample(run.step, run.points, kept, weights_of(run.setup, run.agent))


def weights_of(setup: Setup, agent: Agent[Any]) -> Floats | None:
    """Return a copy of the weights that predict V, if they are few enough to follow one by one."""
    if not (setup.predicts and setup.settings.features == VECTORS):
        return None
    values: Any = setup.method.values.table(agent)
    return true_weights(values)[:, 0].copy() if len(values.w) <= _MOST_WEIGHTS else None


def observation_of(run: Run) -> Floats:
    return np.array(run.simulation.data.report[1:] if run.setup.world.raw_size else [])


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """One pane as it stood at one step."""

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
    observation: Floats
    """The scaled numbers behind `state`, where the world has any."""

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

    @property
    def shown_observation(self) -> Floats:
        """The scaled numbers behind `shown_state`."""
        return self.trail[-1]["next_seen"] if len(self.trail) else self.observation


def played_frame(frame: Frame, steps: Records, shown: int) -> Frame:
    """Return a frame in which the agent has taken so many of these steps, and learnt nothing."""
    first = steps[0]
    observation = first["seen"] if frame.setup.world.raw_size else frame.observation
    return replace(
        frame, state=int(first["state"]), trail=steps[:shown], update=None, observation=observation
    )
