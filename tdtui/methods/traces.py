"""Methods with eligibility traces: each TD error also reaches the pairs that led up to it."""

from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np

from tdtui.core.kernels import rule
from tdtui.core.policies import max_value
from tdtui.core.settings import parse_values
from tdtui.core.types import Agent, Params, Step
from tdtui.methods.display import Credit, Display
from tdtui.methods.method import Method
from tdtui.values.traces import (
    Traces,
    clear_traces,
    has_eligible,
    make_eligible,
    new_traces,
    traces_are_sound,
    update_eligible,
)
from tdtui.values.weights import Weights

_MOST_CREDITS = 64


@rule
def sarsa_lambda(agent: Agent[Traces], t: Step, p: Params) -> float:
    Q = agent.Q
    target = t.r + t.discount * Q[t.s2, t.a2]
    delta = target - Q[t.s, t.a]
    make_eligible(agent, t, p, False)
    update_eligible(agent, delta, p.gamma * p.lam, p)
    return float(delta)


@rule
def q_lambda(agent: Agent[Traces], t: Step, p: Params) -> float:
    Q = agent.Q
    greedy = Q[t.s2, t.a2] == max_value(Q, t.s2)
    target = t.r + t.discount * max_value(Q, t.s2)
    delta = target - Q[t.s, t.a]
    make_eligible(agent, t, p, False)
    # What follows an exploratory action says nothing about the greedy policy: cut the traces.
    update_eligible(agent, delta, p.gamma * p.lam if greedy else 0.0, p)
    return float(delta)


@rule
def true_online_sarsa(agent: Agent[Traces], t: Step, p: Params) -> float:
    Q, Q_old = agent.Q, agent.memory.Q_old
    # With no earlier pair to share in it the drift cancels, so it may as well be 0.
    drift = 0.0
    if has_eligible(agent):
        drift = Q[t.s, t.a] - Q_old[0]
    target = t.r + t.discount * Q[t.s2, t.a2]
    delta = target - Q[t.s, t.a] + drift
    Q_old[0] = Q[t.s2, t.a2]
    make_eligible(agent, t, p, True)
    Q[t.s, t.a] -= p.alpha * drift
    update_eligible(agent, delta, p.gamma * p.lam, p)
    return float(delta)


def eligible_pairs(before: Agent[Traces], t: Step, p: Params, dutch: bool = False) -> list[Credit]:
    """Return the traces as the update used them, the strongest first."""
    if isinstance(before.Q, Weights):  # Features have traces then, and pairs have none.
        return []
    traces = deepcopy(before.memory)
    make_eligible(before._replace(memory=traces), t, p, dutch)
    live = traces.live[: traces.size[0]]
    strongest = live[np.argsort(-traces.z.flat[live])[:_MOST_CREDITS]].tolist()
    pairs = (divmod(i, traces.z.shape[1]) for i in strongest)
    return [Credit(s, a, float(traces.z[s, a])) for s, a in pairs]


_DISPLAY = Display(credits=eligible_pairs, on_leaving="the traces are cleared")
_with_traces = partial(
    Method,
    family="traces",
    looks_ahead=True,
    has_traces=True,
    predictable=False,
    settings=("alpha", "lambda", "trace", "trace-cutoff"),
    defaults=parse_values({"alpha": 0.05}),
    effort=lambda settings: 3,
    new_memory=new_traces,
    is_sound=traces_are_sound,
    finish_episode=clear_traces,
    traces=lambda memory: memory.z,
    display=_DISPLAY,
)

METHODS = (
    _with_traces(
        "sarsa-lambda",
        "SARSA(λ)",
        "SARSA whose errors also reach the steps before",
        "Sutton & Barto §12.7",
        sarsa_lambda,
    ),
    _with_traces(
        "q-lambda",
        "Watkins's Q(λ)",
        "Q-learning with traces, cut when it explores",
        "Sutton & Barto §12.10",
        q_lambda,
        off_policy=True,
    ),
    _with_traces(
        "true-online-sarsa",
        "True online SARSA(λ)",
        "Dutch traces that match the online λ-return",
        "Sutton & Barto §12.7",
        true_online_sarsa,
        settings=("alpha", "lambda", "trace-cutoff"),
        display=replace(
            _DISPLAY, credits=partial(eligible_pairs, dutch=True), has_dutch_traces=True
        ),
    ),
)
