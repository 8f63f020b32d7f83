"""Prioritized sweeping: planning that works backwards from wherever a value is most in error."""

from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import index, kernel, rule
from tdtui.core.kinds import Number
from tdtui.core.numbers import precise
from tdtui.core.policies import max_value
from tdtui.core.schedules import step_size
from tdtui.core.settings import Setting
from tdtui.core.types import (
    UNAVAILABLE,
    Agent,
    Floats,
    Ints,
    OwnParams,
    Params,
    Records,
    Step,
    with_alpha,
    within,
)
from tdtui.methods.display import Display
from tdtui.methods.method import Method, larger
from tdtui.methods.n_step import needs_a_step
from tdtui.methods.one_step import q_learning
from tdtui.methods.priority_queue import (
    NONE,
    PriorityQueue,
    insert,
    new_queue,
    queue_is_sound,
    take_first,
)

_OUTCOME = np.dtype([("r", "f8"), ("s2", "i4"), ("next", "i4"), ("previous", "i4")], align=True)


class Model(NamedTuple):
    """The latest outcome of each pair, and a queue of those that are due for an update.

    A pair goes by one number: state × number of actions + action.
    """

    outcomes: Records
    """`s2` is NONE for a pair that has not been tried, or that ended the episode. The pairs that
    lead to one state form a list, which `next` and `previous` link."""
    first_predecessor: Ints
    """For each state, the head of that list."""
    queue: PriorityQueue
    updates: Ints
    """How many there have been in all."""


@rule
def prioritized_sweeping(agent: Agent[Model], t: Step, p: OwnParams) -> float:
    model, n_actions = agent.memory, agent.Q.shape[1]
    remember(model, t, n_actions)
    error = prioritize(agent, t, p)
    for _ in range(p.n):
        if model.queue.size[0] == 0:
            break
        urgent = recall(model, take_first(model.queue), n_actions, p)
        alpha = step_size(agent.visits, urgent.s, urgent.a, p.alpha, p.per_visit)
        error = larger(error, q_learning(agent, urgent, with_alpha(p, alpha)))
        model.updates[0] += 1
        predecessor = model.first_predecessor[urgent.s]
        while predecessor != NONE:
            prioritize(agent, recall(model, predecessor, n_actions, p), p)
            predecessor = next_predecessor(model, predecessor)
    return error


@rule
def prioritize(agent: Agent[Model], t: Step, p: OwnParams) -> float:
    """Queue a step's pair by the size of its TD error, if that is above θ."""
    Q = agent.Q
    target = t.r + t.discount * max_value(Q, t.s2)
    delta = target - Q[t.s, t.a]
    if abs(delta) > p.theta and Q[t.s, t.a] != UNAVAILABLE:
        insert(agent.memory.queue, t.s * Q.shape[1] + t.a, abs(delta))
    return float(delta)


@kernel
def next_predecessor(model: Model, pair: int) -> int:
    return int(model.outcomes[pair]["next"])


@kernel
def remember(model: Model, t: Step, n_actions: int) -> None:
    """Keep a step's outcome, and move its pair to the predecessors of the state that it reached."""
    pair = t.s * n_actions + t.a
    outcomes, outcome = model.outcomes, model.outcomes[pair]
    if outcome["previous"] != NONE:
        outcomes[outcome["previous"]]["next"] = outcome["next"]
    elif outcome["s2"] != NONE:
        model.first_predecessor[outcome["s2"]] = outcome["next"]
    if outcome["next"] != NONE:
        outcomes[outcome["next"]]["previous"] = outcome["previous"]
    outcome["r"], outcome["s2"], outcome["next"], outcome["previous"] = t.r, NONE, NONE, NONE
    if not t.done or t.discount > 0:
        outcome["s2"], outcome["next"] = t.s2, model.first_predecessor[t.s2]
        model.first_predecessor[t.s2] = pair
        if outcome["next"] != NONE:
            outcomes[outcome["next"]]["previous"] = pair


@kernel
def recall(model: Model, pair: int, n_actions: int, p: Params) -> Step:
    s, a = divmod(int(pair), n_actions)
    outcome = model.outcomes[pair]
    s2, discount = (s, 0.0) if outcome["s2"] == NONE else (int(outcome["s2"]), p.gamma)
    return Step(index(s), index(a), outcome["r"], index(s2), 0, discount, False, np.uint64(0))


def new_model(Q: Floats, *_: Any) -> Model:
    outcomes = np.full(Q.size, np.array((0.0, NONE, NONE, NONE), _OUTCOME))
    return Model(outcomes, np.full(len(Q), NONE), new_queue(Q.size), np.zeros(1, np.int64))


def model_is_sound(model: Model, n_states: int, n_actions: int) -> bool:
    """Each link has to be answered by one back. A walk from a head then cannot go in a circle."""
    outcomes, firsts = model.outcomes, model.first_predecessor
    s2, later, earlier = (outcomes[name].astype(np.int64) for name in ("s2", "next", "previous"))
    links = np.concatenate([later, earlier, firsts])
    if not (within(s2 - NONE, n_states + 1) and within(links - NONE, len(outcomes) + 1)):
        return False
    followed, following, states = (np.flatnonzero(x != NONE) for x in (later, earlier, firsts))
    heads = np.flatnonzero((earlier == NONE) & (s2 != NONE))
    return (
        np.array_equal(earlier[later[followed]], followed)
        and np.array_equal(later[earlier[following]], following)
        and np.array_equal(s2[later[followed]], s2[followed])
        and np.array_equal(firsts[s2[heads]], heads)
        and len(heads) == len(states)
        and queue_is_sound(model.queue)
    )


def _remark(before: Agent[Model], after: Agent[Model], t: Step, p: OwnParams) -> list[str]:
    delta = t.r + t.discount * max_value(before.Q, t.s2) - before.Q[t.s, t.a]
    count = int(after.memory.updates[0] - before.memory.updates[0])
    size, theta = f"|δ| = {precise(abs(delta), 3)}", f"θ = {precise(p.theta, 3)}"
    queued = f"{size} is not above {theta}, so this move is not queued."
    briefly = "|δ| is too small to queue."
    if abs(delta) > p.theta:
        queued, briefly = f"{size} is this move's priority in the queue.", "|δ| is its priority."
    if count == 0:
        return [f"{queued} Nothing waits, so no value changes.", queued, briefly]
    updates = "One update goes" if count == 1 else f"{count} updates go"
    planned = f"{updates} to whichever move is then the most urgent"
    return [
        f"{queued} {planned}, and the moves that lead to it are queued in turn.",
        f"{queued} {planned}.",
        f"{briefly} {updates} to the most urgent in the queue.",
        briefly,
    ]


_THETA = Setting(
    "theta",
    "θ",
    Number(0, 1e9, (0, 1e-10, 1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1)),
    default=1e-4,
    help="Threshold: a pair is queued only if the size of its TD error is above this.",
)
METHODS = (
    Method(
        "prioritized-sweeping",
        "Prioritized sweeping",
        "Plans backwards from the largest errors",
        "Sutton & Barto §8.4",
        prioritized_sweeping,
        family="prioritized-sweeping",
        off_policy=True,
        imagines_steps=True,
        needs_a_table="its model has an entry for each pair",
        unlogged=lambda chosen: "it may plan pairs of equal priority in any order",
        settings=("alpha", "n"),
        own_settings=(_THETA,),
        defaults={"n": 10},
        refusal=needs_a_step,
        predictable=False,
        effort=lambda settings: 2 + settings.n,
        new_memory=new_model,
        is_sound=model_is_sound,
        display=Display(
            status=lambda model, p: f"{model.queue.size[0]:,} queued, {model.updates[0]:,} updates",
            remark=_remark,
            on_arrival="its model starts empty",
            on_leaving="the model and the queue are dropped",
        ),
    ),
)
