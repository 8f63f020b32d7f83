"""The compiled loop that does a log's updates again and compares the values.

A row may leave open how its episode ends, or which A′ its target reads. The loop then tries each
reading, undoes it, and goes on with the one that fits best.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.core.kernels import kernel, rare_kernel
from tdtui.core.policies import max_value, policy_of
from tdtui.core.schedules import alike_for_all
from tdtui.core.types import (
    NO_ACTION,
    UNAVAILABLE,
    Agent,
    Flags,
    Floats,
    Ints,
    Params,
    Records,
    Step,
    with_varying,
)
from tdtui.engine.arguments import LoopSettings, count_visit, params_at
from tdtui.logcheck.hypothesis import Timing
from tdtui.logcheck.log import Ending
from tdtui.methods.method import Method

NO_ROW = -1
Bytes = NDArray[np.uint8]

_CANCELLATION = 1e-14
"""What is left, as a share of the largest number so far, where float64 terms should add up to 0."""
_FIRST_SLACK = 0.05
_GROWTH = 8

PROGRESS = np.dtype(
    [
        ("row", "i8"),  # The next step to take.
        ("episode", "i8"),
        ("episode_start", "i8"),
        ("compared", "i8"),  # The rows before this one have been compared.
        ("wrong", "i8"),  # The first row that differs, or NO_ROW.
        ("wrong_at", "i8"),  # The step after which it was compared.
        ("ending", "i8"),  # The reading of the latest step.
        ("next_action", "i8"),
        ("terminals", "i8"),  # How many `done` rows fit only as a terminal state.
        ("met_tie", "i8"),  # Whether rounding may have decided which action is greedy.
        ("drift", "f8"),  # How far apart two readings that both fitted have left a value.
        ("slack_taken", "f8"),  # The largest error of arithmetic so far, as a share.
        ("largest", "f8"),  # The size of the largest numbers in any update.
    ]
)
"""Where a replay stands."""

UNDO = np.dtype([("value", "f8"), ("visits", "i8"), ("low", "f8"), ("high", "f8")])
"""What a step's pair had before a reading was tried, and its range over the readings that fit."""


class Inputs(NamedTuple):
    """What the loop reads."""

    steps: Records
    loop_settings: LoopSettings
    alphas: Floats
    """α for each row. Where it is NaN, or the array is empty, the plan's holds."""
    epsilons: Floats
    rounding: Floats
    slack: float
    is_coarse: bool
    timing: int
    delay: int
    """How many steps after its own a row is compared, unless the episode ends first."""
    reads_next_action: bool
    may_end_unflagged: bool
    """Whether it would show if the last row were a time-out that the log does not flag."""
    adopts_values: bool
    keeps_traces: bool


class Workspace(NamedTuple):
    """What the loop writes, besides the agent."""

    progress: Records
    table: Floats
    """The agent's table whose values are logged."""
    table_to_restore: Floats
    """The first values, if each episode starts from them again, and otherwise empty."""
    own_values: Floats
    """The value that each step of the episode had after its own update."""
    traces_to_clear: Floats
    """The traces, if a visit to a state clears those of its other actions, and otherwise empty."""
    expected: Floats
    """The right q_after for each row."""
    allowed: Floats
    """How far each row may be from that."""
    time_outs: Flags
    """The `done` rows that fit only as a time-out."""
    undo: Records
    memory: tuple[Bytes, ...]
    """What else a step can change, as bytes."""
    saved_memory: tuple[Bytes, ...]


def build_loop(learner: Method) -> Callable[..., int]:
    rule, finish_episode = learner.rule, learner.finish_episode

    def replay(agent: Agent[Any], inputs: Inputs, work: Workspace, until: int, stops: bool) -> int:
        at, n_actions = work.progress[0], agent.Q.shape[1]
        while at["row"] < until and not (stops and at["wrong"] != NO_ROW):
            step = inputs.steps[at["row"]]
            p = params_of(inputs, at["row"], at["episode"])
            at["ending"], at["next_action"] = step["ending"], max(0, step["next_action"])
            readings = 0
            if _is_open(inputs, at["row"]):
                readings = Ending.EITHER * n_actions
                _save(agent.visits, inputs, work)
            best_rank, fitting_endings = (np.inf, 0, 0.0), 0
            # One call of the rule serves the trials and the real step, since each call compiles.
            for reading in range(readings + 1):
                is_trial = reading < readings
                ending, a2 = divmod(reading, n_actions)
                if not is_trial:
                    ending, a2 = at["ending"], at["next_action"]
                elif not _is_possible(agent.Q, inputs, at["row"], ending, a2):
                    continue
                t = step_of(step, ending, a2, p)
                old = work.table[t.s, t.a]
                size = abs(old) + p.alpha * (abs(t.r) + abs(work.table[t.s2, t.a2]))
                at["met_tie"] |= _has_near_tie(agent.Q, inputs, at, t.s2)
                _clear_other_actions(work.traces_to_clear, t)
                rule(agent, t, count_visit(agent, t.s, t.a, p))
                due, wrong, distance = _compare(inputs, work, t.done, old, size)
                if not is_trial:
                    _advance(inputs, work, due, wrong, fitting_endings)
                    break
                rank = (1.0, due, distance)
                if wrong == NO_ROW:
                    rank = (0.0, -due, distance)
                    fitting_endings |= 1 << ending
                if rank < best_rank:
                    best_rank, at["ending"], at["next_action"] = rank, ending, a2
                _undo(agent.visits, inputs, work, wrong == NO_ROW)
            if at["ending"] != Ending.NONE and not inputs.keeps_traces:
                finish_episode(agent, p)
        return 0

    return replay


@kernel
def params_of(inputs: Inputs, row: int, episode: int) -> Params:
    """Return the settings at a row."""
    loop_settings = inputs.loop_settings
    p = params_at(loop_settings, row, episode)
    alpha, b, pi, per_visit = p.alpha, p.b, p.pi, p.per_visit
    if len(inputs.alphas) and not np.isnan(inputs.alphas[row]):
        alpha, per_visit = inputs.alphas[row], alike_for_all(per_visit)
    if len(inputs.epsilons) and not np.isnan(inputs.epsilons[row]):
        b = policy_of(loop_settings.behaviour, inputs.epsilons[row], b.temperature)
        pi = policy_of(loop_settings.target, inputs.epsilons[row], b.temperature)
    return with_varying(p, alpha, b, pi, per_visit)


@kernel
def step_of(step: Any, ending: int, a2: int, p: Params) -> Step:
    """Return a row as the rules take it, in one reading."""
    s, a, s2 = np.int64(step["state"]), np.int64(step["action"]), np.int64(step["next_state"])
    discount = 0.0 if ending == Ending.TERMINAL else p.gamma
    done = ending != Ending.NONE
    return Step(int(s), int(a), step["reward"], int(s2), a2, discount, done, np.uint64(0))


@kernel
def _is_open(inputs: Inputs, row: int) -> bool:
    """Whether a row has more than one reading."""
    step = inputs.steps[row]
    if step["ending"] == Ending.TERMINAL:
        return False
    lacks_action = inputs.reads_next_action and step["next_action"] == NO_ACTION
    return bool(lacks_action or step["ending"] == Ending.EITHER or _may_time_out(inputs, row))


@kernel
def _may_time_out(inputs: Inputs, row: int) -> bool:
    return inputs.may_end_unflagged and row == len(inputs.steps) - 1


@kernel
def _is_possible(Q: Floats, inputs: Inputs, row: int, ending: int, a2: int) -> bool:
    step = inputs.steps[row]
    if step["ending"] == Ending.EITHER:
        ends_so = ending != Ending.NONE
    else:
        times_out = ending == Ending.TIME_OUT and _may_time_out(inputs, row)
        ends_so = ending == step["ending"] or times_out
    if step["next_action"] != NO_ACTION:
        return bool(ends_so and a2 == step["next_action"])
    if not inputs.reads_next_action:
        return ends_so and a2 == 0
    return bool(ends_so and Q[step["next_state"], a2] > UNAVAILABLE)


@kernel
def _clear_other_actions(z: Floats, t: Step) -> None:
    """A trace of 0 leaves the list of live ones at the next update, which follows at once."""
    for a in range(z.shape[1]):
        if a != t.a:
            z[t.s, a] = 0


@kernel
def _has_near_tie(Q: Floats, inputs: Inputs, at: Any, s: int) -> bool:
    best = max_value(Q, s)
    rounding = inputs.rounding[at["row"]]
    margin = inputs.slack * abs(best) + at["drift"] + (2 * rounding if rounding < np.inf else 0.0)
    near = equal = 0
    for a in range(Q.shape[1]):
        near += best - Q[s, a] <= margin
        equal += Q[s, a] == best
    # In full precision, values that are equal here are equal in the program as well.
    return near > equal or (inputs.is_coarse and near > 1 and best != 0)


@kernel
def _compare(
    inputs: Inputs, work: Workspace, done: bool, old: float, size: float
) -> tuple[int, int, float]:
    """Compare the rows that are due after a step.

    Return the row after them, the first that differs, and the sum of their differences.
    """
    at = work.progress[0]
    due = max(at["compared"], at["row"] + 1 - (0 if done else inputs.delay))
    wrong, distance = NO_ROW, 0.0
    at["largest"] = max(at["largest"], size)
    for row in range(at["compared"], due):
        step, rounding = inputs.steps[row], inputs.rounding[row]
        value = work.table[step["state"], step["action"]]
        if inputs.timing == Timing.AFTER_OWN_UPDATE:
            value = work.own_values[row - at["episode_start"]]
        elif inputs.timing == Timing.BEFORE_STEP:
            value = old
        # A reading that was chosen by a rounded value can leave the table a digit out.
        by_rounding = rounding + min(at["drift"], 2 * rounding) + _CANCELLATION * at["largest"]
        # Errors of arithmetic build up slowly, so a row's slack follows what earlier rows took.
        slack = min(inputs.slack, _FIRST_SLACK * inputs.slack + _GROWTH * at["slack_taken"])
        allowed = by_rounding + slack * (size + abs(value))
        work.expected[row], work.allowed[row] = value, allowed
        if rounding < np.inf:
            difference = abs(step["q_after"] - value)
            distance += difference
            fits = difference <= allowed < np.inf
            if not fits and wrong == NO_ROW:
                wrong = row
            if fits and difference > by_rounding:
                taken = (difference - by_rounding) / (size + abs(value))
                at["slack_taken"] = max(at["slack_taken"], taken)
    return due, wrong, distance


@kernel
def _advance(inputs: Inputs, work: Workspace, due: int, wrong: int, fitting_endings: int) -> None:
    """Take note of a step that stands. `fitting_endings` has a bit for each that fitted."""
    at = work.progress[0]
    step = inputs.steps[at["row"]]
    if at["wrong"] == NO_ROW and wrong != NO_ROW:
        at["wrong"], at["wrong_at"] = wrong, at["row"]
    if inputs.adopts_values and np.isfinite(step["q_after"]):
        work.table[step["state"], step["action"]] = step["q_after"]
    if fitting_endings:
        for i in range(at["row"] + 1 - at["episode_start"]):
            at["drift"] = max(at["drift"], work.undo[i]["high"] - work.undo[i]["low"])
    if step["ending"] == Ending.EITHER:
        at["terminals"] += fitting_endings == 1 << Ending.TERMINAL.value
        work.time_outs[at["row"]] = fitting_endings == 1 << Ending.TIME_OUT.value
    at["compared"] = due
    at["row"] += 1
    if at["ending"] != Ending.NONE:
        if len(work.table_to_restore):
            _restore_table(inputs, work)
        at["episode"] += 1
        at["episode_start"] = at["row"]


@rare_kernel
def _restore_table(inputs: Inputs, work: Workspace) -> None:
    """Give the pairs of the episode that has just ended their first values."""
    at = work.progress[0]
    for row in range(at["episode_start"], at["row"]):
        s, a = inputs.steps[row]["state"], inputs.steps[row]["action"]
        work.table[s, a] = work.table_to_restore[s, a]


@rare_kernel
def _save(visits: Ints, inputs: Inputs, work: Workspace) -> None:
    """Keep what a step can change. Of the tables, that is only this episode's pairs."""
    at = work.progress[0]
    for row in range(at["episode_start"], at["row"] + 1):
        s, a = inputs.steps[row]["state"], inputs.steps[row]["action"]
        kept = work.undo[row - at["episode_start"]]
        kept["value"], kept["visits"] = work.table[s, a], visits[s, a]
        kept["low"], kept["high"] = np.inf, -np.inf
    for i in range(len(work.memory)):
        _copy(work.memory[i], work.saved_memory[i])


@rare_kernel
def _undo(visits: Ints, inputs: Inputs, work: Workspace, fitted: bool) -> None:
    at = work.progress[0]
    for row in range(at["episode_start"], at["row"] + 1):
        s, a = inputs.steps[row]["state"], inputs.steps[row]["action"]
        kept = work.undo[row - at["episode_start"]]
        if fitted:
            kept["low"] = min(kept["low"], work.table[s, a])
            kept["high"] = max(kept["high"], work.table[s, a])
    for row in range(at["episode_start"], at["row"] + 1):
        s, a = inputs.steps[row]["state"], inputs.steps[row]["action"]
        kept = work.undo[row - at["episode_start"]]
        work.table[s, a], visits[s, a] = kept["value"], kept["visits"]
    for i in range(len(work.memory)):
        _copy(work.saved_memory[i], work.memory[i])


@rare_kernel
def _copy(source: Bytes, target: Bytes) -> None:
    for i in range(len(source)):
        target[i] = source[i]
