"""Doing a log's updates again under a hypothesis, to find the rows that differ."""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdtui.core.loops import shared_loop
from tdtui.core.types import Agent, Floats, Ints, Params, Step
from tdtui.engine.arguments import count_visit, loop_settings_for
from tdtui.logcheck.hypothesis import Hypothesis, Timing
from tdtui.logcheck.late_rules import Episode
from tdtui.logcheck.log import Ending
from tdtui.logcheck.replay_loop import (
    NO_ROW,
    PROGRESS,
    UNDO,
    Inputs,
    Workspace,
    build_loop,
    params_of,
    step_of,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """How far a hypothesis fits a log."""

    hypothesis: Hypothesis
    reach: int
    """The first row that differs or that was not compared, or else the number of rows."""
    differs: bool
    """Whether that row was compared, and differs."""
    expected: float
    """The value that it should have had."""
    step: int
    """The step after which it should have had that."""
    drift: float
    """How far the table may be out, since several readings of a row fitted."""
    largest: float
    met_tie: bool
    terminals: int
    """How many `done` rows fit only as a terminal state."""
    time_outs: Ints
    """The `done` rows that fit only as a time-out."""
    ends_episode: bool
    """Whether the latest step was read as the end of its episode."""

    @property
    def is_complete(self) -> bool:
        return self.reach == len(self.hypothesis.steps)

    @property
    def may_be_unshown_rounding(self) -> bool:
        """Whether the row that differs may be rounded, though the log shows no rounding."""
        precision, row = self.hypothesis.precision, self.reach
        difference = abs(self.hypothesis.steps["q_after"][row] - self.expected)
        return bool(precision.rounding[row] == 0 and difference <= precision.conceivable[row])


class Replay:
    """An agent that goes through a log as a hypothesis says, and can stop at any row."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        self.hypothesis = hypothesis
        learner, Q = hypothesis.learner, hypothesis.first_values()
        blank = Agent(Q, np.zeros(Q.shape, np.int64), None)
        self.agent = learner.take_over(blank, hypothesis.setup.world, hypothesis.settings)
        self._inputs = _inputs_for(hypothesis)
        self._work = _workspace_for(hypothesis, self.agent)
        self._progress = self._work.progress[0]
        example = (self.agent, self._inputs, self._work, 0, True)
        name = f"{learner.rule.__name__}_replay"
        self._loop = shared_loop(build_loop(learner), name, example, own=bool(learner.own))

    def run(self, until: int | None = None) -> Outcome:
        """Take the steps before `until`, or all, but stop at the first row that differs."""
        self._run(until, stops=True)
        at = self._progress
        differs = bool(at["wrong"] != NO_ROW)
        return Outcome(
            hypothesis=self.hypothesis,
            reach=int(at["wrong"] if differs else at["compared"]),
            differs=differs,
            expected=float(self._work.expected[at["wrong"]]) if differs else math.nan,
            step=int(at["wrong_at"]),
            drift=float(at["drift"]),
            largest=float(at["largest"]),
            met_tie=bool(at["met_tie"]),
            terminals=int(at["terminals"]),
            time_outs=np.flatnonzero(self._work.time_outs),
            ends_episode=bool(at["ending"] != Ending.NONE),
        )

    def differences(self, until: int | None = None, first: int = 0) -> tuple[Floats, Floats]:
        """Take the steps before `until`, whatever differs.

        Return by how much each row from `first` on is too large, and by how much it may be.
        """
        self._run(until, stops=False)
        rows = slice(first, self._progress["compared"])
        with np.errstate(all="ignore"):
            differences = self.hypothesis.steps["q_after"][rows] - self._work.expected[rows]
        differences[np.isinf(self._inputs.rounding[rows])] = 0
        return differences, self._work.allowed[rows]

    def differing_rows(self, until: int | None = None) -> Ints:
        differences, allowed = self.differences(until)
        return np.flatnonzero(~(np.abs(differences) <= allowed))

    def take_step(self) -> tuple[Agent[Any], Step, Params]:
        """Take one step, and return what the rule was given."""
        row, episode = int(self._progress["row"]), int(self._progress["episode"])
        before = deepcopy(self.agent)
        self._run(row + 1, stops=False)
        p = params_of(self._inputs, row, episode)
        reading = int(self._progress["ending"]), int(self._progress["next_action"])
        t = step_of(self.hypothesis.steps[row], *reading, p)
        return before, t, count_visit(before, t.s, t.a, p)

    def checkpoint(self) -> Callable[[], None]:
        """Return a function that brings the replay back to where it is now."""
        arrays = [self._work.progress, self.agent.Q, self.agent.visits, *self._work.memory]
        copies = [array.copy() for array in arrays]

        def restore() -> None:
            for array, copy in zip(arrays, copies, strict=True):
                array[...] = copy

        return restore

    def _run(self, until: int | None, stops: bool) -> None:
        rows = len(self.hypothesis.steps)
        last = rows if until is None else min(until, rows)
        first = int(self._progress["row"])
        self._loop.expect(0 if stops else last - first)
        for row in self._loop.pieces(first, last):
            self._loop(self.agent, self._inputs, self._work, row, stops)
            if stops and self._progress["wrong"] != NO_ROW:
                break


def outcome_of(hypothesis: Hypothesis, until: int | None = None) -> Outcome:
    """Replay a log. If it is coarse, the program may also have computed with what it logged."""
    exact = Replay(hypothesis).run(until)
    may_adopt = hypothesis.precision.is_coarse and hypothesis.timing is Timing.AFTER_STEP
    if not exact.differs or not may_adopt or hypothesis.adopts_values:
        return exact
    adopting = Replay(replace(hypothesis, adopts_values=True)).run(until)
    if adopting.reach <= exact.reach:
        return exact
    return adopting


def _inputs_for(hypothesis: Hypothesis) -> Inputs:
    settings, precision = hypothesis.settings, hypothesis.precision
    delay = len(hypothesis.steps) if hypothesis.compares_late else 0
    if hypothesis.timing is Timing.AFTER_OWN_UPDATE and hypothesis.n_step_return is not None:
        delay = settings.n - 1
    return Inputs(
        steps=hypothesis.steps,
        loop_settings=loop_settings_for(settings, math.inf),
        alphas=hypothesis.schedules.get("alpha", np.zeros(0)),
        epsilons=hypothesis.schedules.get("epsilon", np.zeros(0)),
        rounding=precision.rounding,
        slack=precision.slack,
        is_coarse=precision.is_coarse,
        timing=int(hypothesis.timing),
        delay=delay,
        reads_next_action=hypothesis.method.looks_ahead,
        may_end_unflagged=hypothesis.shows_episode_end,
        adopts_values=hypothesis.adopts_values,
        keeps_traces=hypothesis.keeps_traces,
    )


def _workspace_for(hypothesis: Hypothesis, agent: Agent[Any]) -> Workspace:
    table = hypothesis.learner.values.table(agent)
    table[...] = agent.Q
    if isinstance(agent.memory, Episode):
        # The rest of it is written afresh when a step is taken again.
        own_values, changing = agent.memory.values, [agent.memory.span]
    else:
        own_values, changing = np.zeros(0), list(_arrays_in((agent.state_values, agent.memory)))
    # Traces that are kept reach the pairs of earlier episodes too.
    arrays = [agent.Q if hypothesis.keeps_traces else np.zeros(0), *changing]
    memory = tuple(array.reshape(-1).view(np.uint8) for array in arrays)
    traces = hypothesis.learner.traces(agent.memory) if hypothesis.clears_other_actions else None
    progress = np.zeros(1, PROGRESS)
    progress["wrong"] = NO_ROW
    return Workspace(
        progress=progress,
        table=table,
        table_to_restore=table.copy() if hypothesis.resets_table else np.zeros((0, 0)),
        own_values=own_values,
        traces_to_clear=np.zeros((0, 0)) if traces is None else traces,
        expected=np.empty(len(hypothesis.steps)),
        allowed=np.empty(len(hypothesis.steps)),
        time_outs=np.zeros(len(hypothesis.steps), bool),
        undo=np.empty(hypothesis.longest_episode, UNDO),
        memory=memory,
        saved_memory=tuple(map(np.empty_like, memory)),
    )


def _arrays_in(memory: object) -> Iterator[NDArray[Any]]:
    if isinstance(memory, np.ndarray):
        yield memory
    elif isinstance(memory, tuple):
        for part in memory:
            yield from _arrays_in(part)
