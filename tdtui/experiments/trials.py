"""The greedy return of a run in a world with no model, where it has to be found by playing."""

from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import as_callback
from tdtui.core.types import Agent, Floats
from tdtui.engine.arguments import NEVER
from tdtui.engine.greedy import GreedyRun
from tdtui.engine.setup import Setup
from tdtui.worlds.simulator import Simulation

EPISODES_OF_A_TRIAL = 10
CALLED_OFF = -1
_WORK_OF_A_CALL = 20_000
"""Python's share of a trial takes as long as so many one-step updates."""


class TrialCall(NamedTuple):
    """How compiled code asks for a trial: it calls `ask` with a run's seed, and reads `mean`."""

    ask: int
    mean: Floats


NO_TRIALS = TrialCall(0, np.zeros(1))


def prepare_trials(setup: Setup, horizon: int, trials: int | None, simulation: Simulation) -> None:
    """Compile their loop before the runs are timed, if so many trials make that pay."""
    with closing(GreedyRun(setup, 1, horizon, simulation.forked())) as greedy:
        greedy.prepare(steps=NEVER if trials is None else trials * EPISODES_OF_A_TRIAL * horizon)


class Trials:
    """Plays the greedy policy of the agent in which a block's runs take their turns."""

    def __init__(
        self, setup: Setup, horizon: int, agent: Agent[Any], simulation: Simulation, called_off: Any
    ) -> None:
        self._setup, self._horizon, self._agent = setup, horizon, agent
        self._simulation, self._called_off = simulation, called_off
        self._greedy: GreedyRun | None = None
        self._callback, address = as_callback(self, Trials._ask)
        self.call = TrialCall(address, np.zeros(1))
        self._error: BaseException | None = None

    @property
    def fault(self) -> str:
        """What went wrong in the environment, if anything did."""
        return self._greedy.simulation.fault if self._greedy else ""

    def close(self) -> None:
        """Raise any error that could not pass through compiled code."""
        self._callback = None
        if self._greedy:
            self._greedy.close()
        if self._error:
            raise self._error

    def _ask(self, seed: int, unused: int) -> int:
        try:
            return self._play(seed)
        except BaseException as error:
            self._error = error
            return CALLED_OFF

    def _play(self, seed: int) -> int:
        """Return the work that it took, in one-step updates. With no episode, `mean` stays."""
        setup = self._setup
        greedy = self._greedy = self._greedy or GreedyRun(
            setup, EPISODES_OF_A_TRIAL, self._horizon, self._simulation.forked()
        )
        for _ in greedy.play(self._agent, seed):
            if self._called_off[0]:
                return CALLED_OFF
        if len(greedy.played):
            self.call.mean[0] = greedy.played["reward"].mean()
        return _WORK_OF_A_CALL + int(greedy.step * (1 + setup.world.environment.workload.effort))
