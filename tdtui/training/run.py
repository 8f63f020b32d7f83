"""A run: one agent learning in one world. All of its state is in arrays."""

import sys
from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.policies import POLICY_NAMES
from tdtui.core.rng import key_for, low, word
from tdtui.core.schedules import VISITS
from tdtui.core.types import NO_ACTION, Agent, Params, Records
from tdtui.training.history import Curve, History, curve_of, new_history
from tdtui.training.loop import (
    DIVERGED,
    NEVER,
    POSITION,
    TAKEN,
    Plan,
    Stretch,
    Timed,
    compiled_loop,
    params_at,
    value_at,
)
from tdtui.training.setup import Setup
from tdtui.worlds.sampling import draw_start, sampler_for

TRAIL = 64
"""This many of the latest steps are always in the log."""

# No true value comes near this many times the largest reward, and floats go far beyond it.
_DIVERGENCE_FACTOR = 1e7


class Checkpoint(NamedTuple):
    agent: Agent[Any]
    position: Records
    history: History


class Run:
    def __init__(self, setup: Setup, log_size: int = TRAIL) -> None:
        table, settings = setup.world.table, setup.settings
        Q = np.full((table.n_states, table.n_actions), settings.initial_q)
        Q[table.terminal] = 0
        self.setup = setup
        self.agent = Agent(Q, np.zeros(Q.shape, np.int64), setup.method.new_memory(Q))
        self.history = new_history()
        self.diverged = False
        self._scale = max(table.largest_reward, abs(settings.initial_q), 1.0)
        self._log = np.full(log_size, -1).astype(TAKEN)
        self._sampler = sampler_for(table)
        self._position = np.zeros(1, POSITION)
        self.at = self._position[0]
        self.at["key"], self.at["action"] = key_for(settings.seed), NO_ACTION
        with np.errstate(over="ignore"):
            first_draw = low(word(self.at["key"], 2**64 - 1))
        self.at["state"] = draw_start(self._sampler.starts, first_draw)
        self.plan = self._make_plan(Timed(settings.alpha, 0, 0), Timed(settings.epsilon, 0, 0))
        self._loop: Callable[..., int] | None = None

    @property
    def step(self) -> int:
        """The number of steps taken."""
        return int(self.at["step"])

    @property
    def episode(self) -> int:
        """The number of episodes finished."""
        return int(self.at["episode"])

    @property
    def params(self) -> Params:
        """The settings that the next step will use."""
        return params_at(self.plan, self.step, self.episode)

    @property
    def scheduled(self) -> dict[str, float]:
        timed = {"alpha": self.plan.alpha, "epsilon": self.plan.epsilon}
        return {name: value_at(timed[name], self.step, self.episode) for name in timed}

    def prepare(self, on_compile: Callable[[], None] = lambda: None) -> Callable[..., int]:
        """Load or compile the loop, so that `advance` does nothing but learn."""
        if self._loop is None:
            arguments = self._arguments(Stretch(0, 0, 0))
            self._loop = compiled_loop(self.setup.method, arguments, on_compile)
        return self._loop

    def advance(self, steps: int, until_episode: int = NEVER, logged: int = 0) -> None:
        """Take `steps` steps, the last `logged` of them into the log.

        It stops sooner if `until_episode` episodes are finished, or if a value diverges.
        """
        until_step = min(self.step + steps, NEVER)
        stretch = Stretch(until_step, until_episode, until_step - logged)
        self.diverged = self.prepare()(*self._arguments(stretch)) == DIVERGED

    def change(self, setup: Setup) -> None:
        """Go on with other settings or another method. Q and the agent's place are kept."""
        old, self.setup = self.setup, setup
        if setup.method is not old.method:
            self.agent = self.agent._replace(memory=setup.method.new_memory(self.agent.Q))
            if not setup.method.looks_ahead:
                self.at["action"] = NO_ACTION
        if setup.world is not old.world:
            self._sampler = sampler_for(setup.world.table)
        alpha, epsilon = (
            timed if timed.schedule == schedule else Timed(schedule, self.step, self.episode)
            for timed, schedule in (
                (self.plan.alpha, setup.settings.alpha),
                (self.plan.epsilon, setup.settings.epsilon),
            )
        )
        self.plan = self._make_plan(alpha, epsilon)
        self._loop = None

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(*deepcopy((self.agent, self._position, self.history)))

    def restore(self, checkpoint: Checkpoint) -> None:
        """Go back to a checkpoint made with the present set-up, and use it up."""
        self.agent, self._position[:], self.history = checkpoint

    def logged(self, count: int) -> Records:
        """Return a copy of the last `count` steps, or of as many as are in the log, in order."""
        steps = np.arange(max(0, self.step - count), self.step)
        rows = self._log[steps % len(self._log)]
        missing = np.flatnonzero(rows["step"] != steps)
        return rows[missing[-1] + 1 :] if missing.size else rows

    def curve(self) -> Curve:
        return curve_of(self.history, self.episode)

    def _arguments(self, stretch: Stretch) -> tuple[Any, ...]:
        return (
            self.agent,
            self._sampler,
            self._position,
            self.plan,
            self.history,
            self._log,
            stretch,
        )

    def _make_plan(self, alpha: Timed, epsilon: Timed) -> Plan:
        settings = self.setup.settings
        target = settings.policy if settings.target == "behaviour" else settings.target
        fixed = (
            settings.alpha.start if settings.alpha.kind == VISITS else 0.0,
            settings.gamma,
            settings.lam,
            settings.trace == "replacing",
            # A trace that has faded to exactly 0 must go even when nothing else is cut off.
            max(settings.trace_cutoff, sys.float_info.min),
        )
        return Plan(
            alpha,
            epsilon,
            POLICY_NAMES.index(settings.policy),
            POLICY_NAMES.index(target),
            settings.temperature,
            settings.max_steps or NEVER,
            _DIVERGENCE_FACTOR * self._scale,
            fixed,
        )
