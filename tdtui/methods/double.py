"""Double Q-learning: one table picks the best next action and the other says what it is worth."""

from typing import NamedTuple

from tdtui.core.kernels import kernel, rule, with_size, written_as
from tdtui.core.policies import action_parts, max_value
from tdtui.core.rng import high, word
from tdtui.core.types import UNAVAILABLE, Agent, Floats, Params, Step
from tdtui.methods.display import Display
from tdtui.methods.method import Method


class TwoTables(NamedTuple):
    Q1: Floats
    Q2: Floats


@rule
def double_q(agent: Agent[TwoTables], t: Step, p: Params) -> float:
    Q1 = with_size(agent.memory.Q1, 1, agent.Q.shape[1])
    Q2 = with_size(agent.memory.Q2, 1, agent.Q.shape[1])
    learner, judge = (Q1, Q2) if high(word(t.luck, 1)) & 1 else (Q2, Q1)
    target = t.r + t.discount * value_of_best(judge, t.s2, learner)
    delta = target - learner[t.s, t.a]
    learner[t.s, t.a] += p.alpha * delta
    # The agent acts on the mean, which ranks actions as the sum does.
    agent.Q[t.s, t.a] = (Q1[t.s, t.a] + Q2[t.s, t.a]) / 2
    return float(delta)


@written_as("{0}({1},argmax {2})", lambda judge, s, picker: action_parts(picker, s))
@kernel
def value_of_best(judge: Floats, s: int, picker: Floats) -> float:
    """Return what `judge` thinks of the action that `picker` likes best. Ties share equally."""
    best, total, ties = max_value(picker, s), 0.0, 0
    for a in range(picker.shape[1]):
        if picker[s, a] >= best:
            total += judge[s, a]
            ties += 1
    return total if ties == 1 else total / ties


@kernel
def forbid(agent: Agent[TwoTables], s: int, a: int) -> None:
    agent.Q[s, a] = agent.memory.Q1[s, a] = agent.memory.Q2[s, a] = UNAVAILABLE


METHODS = (
    Method(
        "double-q",
        "Double Q-learning",
        "Two tables, to be free of maximization bias",
        "Sutton & Barto §6.7",
        double_q,
        off_policy=True,
        local=True,
        needs_a_table="it keeps the mean of two tables, entry by entry",
        unlogged=lambda chosen: "a coin decides which of its tables learns",
        new_memory=lambda Q, world, settings: TwoTables(Q.copy(), Q.copy()),
        forbid=forbid,
        tables=lambda memory: {"Q₁": memory.Q1, "Q₂": memory.Q2},
        display=Display(
            tosses_a_coin=True,
            on_arrival="both of its tables start from it",
            on_leaving="the two tables become their mean",
        ),
    ),
)
