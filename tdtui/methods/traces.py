"""Methods with eligibility traces: each TD error also reaches the pairs that led up to it."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from tdtui.core.kernels import kernel, rule, with_size
from tdtui.core.schedules import step_size
from tdtui.core.settings import parse_values
from tdtui.core.types import Agent, Floats, Indices, Params, Step
from tdtui.methods.method import Credit, Method

_MOST_CREDITS = 64


class Traces(NamedTuple):
    """A trace for every pair, and a list of those above 0, so that a step visits only these."""

    z: Floats
    live: Indices
    """Each is state × number of actions + action."""
    size: Indices


@rule
def sarsa_lambda(agent: Agent[Traces], t: Step, p: Params) -> None:
    Q, z = agent.Q, with_size(agent.memory.z, 1, agent.Q.shape[1])
    traces = Traces(z, agent.memory.live, agent.memory.size)
    target = t.r + t.discount * Q[t.s2, t.a2]
    delta = target - Q[t.s, t.a]
    make_eligible(traces, t, p)
    kept = 0
    for i in range(traces.size[0]):
        s, a = live_pair(traces, i)
        alpha = step_size(agent.visits, s, a, p.alpha, p.visit_power)
        Q[s, a] += alpha * delta * z[s, a]
        z[s, a] *= p.gamma * p.lam
        kept = keep_unless_faded(traces, s, a, kept, p.trace_cutoff)
    traces.size[0] = kept


@kernel
def make_eligible(traces: Traces, t: Step, p: Params) -> None:
    z = traces.z
    # Writing the pair past the list's end and then deciding whether to count it needs no branch.
    traces.live[traces.size[0]] = t.s * z.shape[1] + t.a
    traces.size[0] += z[t.s, t.a] == 0
    z[t.s, t.a] = 1.0 if p.replacing else z[t.s, t.a] + 1


@kernel
def live_pair(traces: Traces, i: int) -> tuple[int, int]:
    return divmod(int(traces.live[i]), int(traces.z.shape[1]))


@kernel
def keep_unless_faded(traces: Traces, s: int, a: int, kept: int, cutoff: float) -> int:
    """Put a pair back in the list, behind the `kept` others, or drop it. Return the new count."""
    if traces.z[s, a] < cutoff:
        traces.z[s, a] = 0
        return kept
    traces.live[kept] = s * traces.z.shape[1] + a
    return kept + 1


@kernel
def clear_traces(agent: Agent[Traces], p: Params) -> None:
    traces = agent.memory
    for i in range(traces.size[0]):
        traces.z[live_pair(traces, i)] = 0
    traces.size[0] = 0


def new_traces(Q: Floats) -> Traces:
    return Traces(np.zeros_like(Q), np.zeros(Q.size + 1, np.uint32), np.zeros(1, np.uint32))


def eligible_pairs(agent: Agent[Traces], t: Step, p: Params) -> list[Credit]:
    traces = deepcopy(agent.memory)
    make_eligible(traces, t, p)
    strength = traces.z.ravel()[traces.live[: traces.size[0]]]
    pairs = [live_pair(traces, i) for i in np.argsort(-strength)[:_MOST_CREDITS]]
    return [Credit(s, a, float(traces.z[s, a])) for s, a in pairs]


METHODS = (
    Method(
        "sarsa-lambda",
        "SARSA(λ)",
        "SARSA whose errors also reach the steps before",
        "Sutton & Barto §12.7",
        sarsa_lambda,
        looks_ahead=True,
        settings=("lambda", "trace", "trace-cutoff"),
        defaults=parse_values({"alpha": 0.1}),
        new_memory=new_traces,
        finish_episode=clear_traces,
        credit=eligible_pairs,
    ),
)
