"""A run: one agent learning in one world. All of its state is in arrays."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.rng import key_for, low, word
from tdtui.core.types import NO_ACTION, UNAVAILABLE, Agent, Params, Records
from tdtui.methods.planning import dynamics_of
from tdtui.training.history import LAP, Curve, History, Measure, curve_of, new_history
from tdtui.training.loop import compiled_loop
from tdtui.training.plan import (
    DIVERGED,
    NEVER,
    POSITION,
    SETTLED,
    TAKEN,
    Stretch,
    Timed,
    params_at,
    plan_for,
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
        world, settings, table = setup.world, setup.settings, setup.world.table
        Q = np.where(table.offered, settings.initial_q, UNAVAILABLE)
        Q[table.terminal] = 0
        self.setup = setup
        memory = setup.method.new_memory(Q, world, settings)
        self.agent = Agent(Q, np.zeros(Q.shape, np.int64), memory)
        self.history = new_history()
        self.diverged = self.settled = False
        bound = _DIVERGENCE_FACTOR * max(table.largest_reward, abs(settings.initial_q), 1.0)
        schedules = Timed(settings.alpha, 0, 0), Timed(settings.epsilon, 0, 0)
        self.plan = plan_for(settings, *schedules, bound)
        self._log = np.full(log_size, -1).astype(TAKEN)
        self._sampler = sampler_for(table)
        self._position = np.zeros(1, POSITION)
        self._loop: Callable[..., int] | None = None
        self.at = self._position[0]
        self.at["key"] = key_for(settings.seed)
        self._begin_episode()

    @property
    def step(self) -> int:
        """The number of steps taken."""
        return int(self.at["step"])

    @property
    def episode(self) -> int:
        """The number of episodes finished."""
        return int(self.at["episode"])

    @property
    def stopped(self) -> bool:
        """Whether the last step gave a reason not to go on."""
        return self.diverged or self.settled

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
            self._loop = compiled_loop(self.setup, self._arguments(Stretch(0, 0, 0)), on_compile)
        return self._loop

    def advance(self, steps: int, until_episode: int = NEVER, logged: int = 0) -> None:
        """Take `steps` steps, the last `logged` of them into the log.

        It stops sooner if `until_episode` episodes are finished, or values diverge or settle.
        """
        until_step = min(self.step + steps, NEVER)
        stretch = Stretch(until_step, until_episode, until_step - logged)
        status = self.prepare()(*self._arguments(stretch))
        self.diverged, self.settled = status == DIVERGED, status == SETTLED

    def change(self, setup: Setup) -> None:
        """Go on with other settings or another method, keeping Q."""
        old, self.setup = self.setup, setup
        if setup.world is not old.world:
            self._sampler = sampler_for(setup.world.table)
        if setup.method is not old.method:
            self._swap_memory(old)
        elif setup.world is not old.world and setup.plans:
            memory = self.agent.memory._replace(world=dynamics_of(setup.world))
            self.agent = self.agent._replace(memory=memory)
        if setup.plans != old.plans:
            # Sweeps and episodes have nothing in common, so the curve and its count start again.
            self.history, self._log["step"] = new_history(), -1
            self.at["episode"], self.at["curve_start"] = 0, self.step
        if setup.plans != old.plans or (setup.plans and setup.world is not old.world):
            self._begin_episode()
        alpha, epsilon = (
            timed
            if timed.schedule == schedule and setup.plans == old.plans
            else Timed(schedule, self.step, self.episode)
            for timed, schedule in (
                (self.plan.alpha, setup.settings.alpha),
                (self.plan.epsilon, setup.settings.epsilon),
            )
        )
        self.plan = plan_for(setup.settings, alpha, epsilon, self.plan.bound)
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
        first, measure = int(self.at["curve_start"]), self.setup.measure
        points = self.step // LAP - first // LAP if measure is Measure.REWARD_RATE else self.episode
        return curve_of(self.history, points, measure, first)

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

    def _begin_episode(self) -> None:
        with np.errstate(over="ignore"):
            draw = low(word(self.at["key"], 2**64 - 1 - self.step))
        first = (
            self._sampler.states[0] if self.setup.plans else draw_start(self._sampler.starts, draw)
        )
        self.at["episode_start"], self.at["reward"] = self.step, 0
        self.at["state"], self.at["action"] = first, NO_ACTION

    def _swap_memory(self, old: Setup) -> None:
        setup, method = self.setup, self.setup.method
        memory = method.new_memory(self.agent.Q, setup.world, setup.settings)
        if setup.predicts and old.predicts:
            memory = memory._replace(V=self.agent.memory.V, visits=self.agent.memory.visits)
        self.agent = self.agent._replace(memory=memory)
        if not method.looks_ahead:
            self.at["action"] = NO_ACTION
        if setup.plans and old.plans:
            self._begin_episode()
