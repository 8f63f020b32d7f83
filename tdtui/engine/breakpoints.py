"""Conditions on which a run stops. They are compiled into the loop, so none is ever overshot."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import kernel, rare_kernel
from tdtui.core.policies import max_value
from tdtui.core.types import NO_ACTION, Agent, Floats, Ints
from tdtui.worlds.sampling import NO_SAMPLER, Sampler
from tdtui.worlds.simulator import Transition


class StopOn(IntEnum):
    """The kinds of breakpoint."""

    NOTHING = auto()
    REWARD = auto()
    FALL = auto()
    EXPLORING = auto()
    TD_ERROR = auto()
    NEW_POLICY = auto()
    UPDATE = auto()
    OPTIMAL = auto()
    LAST_CHANGE = auto()
    """It never stops the run: it notes the last step at which a state's values changed."""


MOST_ACTIONS = 62
"""A set of actions is kept as the bits of one integer."""


EXPLORED, CHANGED_AT, SEARCHES = range(3)
"""The notes of a watch. The first says whether the action chosen but not yet taken explores."""


class BreakpointState(NamedTuple):
    """What a condition is about, and what it remembers from step to step."""

    size: float
    state: int
    notes: Ints
    values: Floats
    """Those of `state`."""
    greedy: Ints
    """For each state, its set of greedy actions. It is empty for one that is not watched."""
    runner_up: Floats
    """For each state, the highest value of an action that is not greedy."""
    best: Ints
    searched: Ints
    stack: Ints
    sampler: Sampler
    """The table in which to follow the greedy policy."""


class Breakpoint(NamedTuple):
    kind: StopOn
    watch: BreakpointState


def new_breakpoint_state(
    n_states: int = 0, n_actions: int = 0, size: float = 0.0, state: int = 0
) -> BreakpointState:
    greedy, best, searched, stack = np.zeros((4, n_states), np.int64)
    notes, values, unknown = np.zeros(3, np.int64), np.zeros(n_actions), np.full(n_states, np.inf)
    return BreakpointState(
        size, state, notes, values, greedy, unknown, best, searched, stack, NO_SAMPLER
    )


NO_BREAKPOINT = Breakpoint(StopOn.NOTHING, new_breakpoint_state())


@kernel
def note_choice(watch: BreakpointState, Q: Floats, s: int, a: int) -> None:
    """Note whether an action explores, as it is chosen: Q may change before it is taken."""
    watch.notes[EXPLORED] = Q[s, a] < max_value(Q, s)


@kernel
def step_stops(kind: StopOn, transition: Transition, explored: bool) -> bool:
    """Return whether the step just taken is one to stop on."""
    if kind == StopOn.REWARD:
        return transition.r > 0
    if kind == StopOn.FALL:
        return transition.fell
    return kind == StopOn.EXPLORING and explored


@kernel
def update_stops(
    kind: StopOn,
    local: bool,
    watch: BreakpointState,
    agent: Agent[Any],
    estimate: Callable[[Agent[Any], int, int], float],
    s: int,
    a: int,
    delta: float,
    step: int,
) -> bool:
    """Return whether the update just made is one to stop on.

    A `local` rule changes only the value of `a` in `s` or, with NO_ACTION, only those of `s`.
    """
    Q = agent.Q
    if kind == StopOn.TD_ERROR:
        return abs(delta) > watch.size
    if kind in (StopOn.UPDATE, StopOn.LAST_CHANGE):
        if local and s != watch.state:
            return False
        changed = False
        for action in range(Q.shape[1]):
            value = estimate(agent, watch.state, action)
            changed |= value != watch.values[action]
            watch.values[action] = value
        if changed:
            watch.notes[CHANGED_AT] = step
        return kind == StopOn.UPDATE and (changed or local)
    if kind in (StopOn.NEW_POLICY, StopOn.OPTIMAL):
        changed = False
        if local:
            if a != NO_ACTION and watch.greedy[s] == 1 << a and Q[s, a] > watch.runner_up[s]:
                return False
            changed = _note_greedy(watch, Q, s)
        elif delta != 0:
            for state in range(len(watch.greedy)):
                if watch.greedy[state]:
                    changed |= _note_greedy(watch, Q, state)
        return changed and (kind == StopOn.NEW_POLICY or meets_only_best(watch))
    return False


@kernel
def _note_greedy(watch: BreakpointState, Q: Floats, s: int) -> bool:
    """Return whether the greedy actions of a state have changed."""
    best, greedy, runner_up = max_value(Q, s), 0, -np.inf
    for a in range(Q.shape[1]):
        greedy |= int(Q[s, a] >= best) << a
        runner_up = max(runner_up, Q[s, a] if Q[s, a] < best else -np.inf)
    watch.runner_up[s] = runner_up
    if greedy == watch.greedy[s]:
        return False
    watch.greedy[s] = greedy
    return True


@rare_kernel
def meets_only_best(watch: BreakpointState) -> bool:
    """Return whether every greedy action is a best one, wherever the greedy policy can lead."""
    outcomes, starts = watch.sampler.outcomes, watch.sampler.starts
    watch.notes[SEARCHES] += 1
    search, waiting = watch.notes[SEARCHES], 0
    for start in starts:
        watch.searched[start["state"]], watch.stack[waiting] = search, start["state"]
        waiting += 1
    while waiting:
        waiting -= 1
        s = watch.stack[waiting]
        if watch.greedy[s] & ~watch.best[s]:
            return False
        for a in range(outcomes.shape[1]):
            for outcome in outcomes[s, a]:
                s2, goes_on = outcome["next"], (watch.greedy[s] >> a & 1) > outcome["ends"]
                if goes_on and watch.searched[s2] != search:
                    watch.searched[s2], watch.stack[waiting] = search, s2
                    waiting += 1
                if outcome["upto"] == 2**32 - 1:  # The rest of the row is padding.
                    break
    return True
