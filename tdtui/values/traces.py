"""Eligibility traces, in one form for tables and in another for weights."""

from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import by_values, form_for, index, rare_kernel, rule, with_size
from tdtui.core.schedules import step_size
from tdtui.core.types import Agent, Floats, Indices, Params, Step
from tdtui.values.weights import FADE, OWED, LazyTraces, Weights, dot, feature_value, share_of

_FAINTEST = 1e-5
"""Lazy traces are settled when they have faded or grown by this factor, before digits are lost."""
_NEVER_ZERO = 1e-300


class Traces(NamedTuple):
    """A trace for every pair, and a list of those above 0, so that a step visits only these.

    Weights carry their own traces, so beside them this has room for no pair.
    """

    z: Floats
    live: Indices
    """Each is state × number of actions + action."""
    size: Indices
    Q_old: Floats
    """Q(S′,A′) as the last step saw it, for true online SARSA(λ)."""


def new_traces(Q: Floats | Weights, *_: Any) -> Traces:
    z = np.zeros((0, Q.shape[1]) if isinstance(Q, Weights) else Q.shape)
    return Traces(z, np.zeros(z.size + 1, np.uint32), np.zeros(1, np.uint32), np.zeros(1))


def traces_are_sound(traces: Traces | LazyTraces, *_: int) -> bool:
    if isinstance(traces, LazyTraces) and not _FAINTEST < traces.scales[FADE] < 1 / _FAINTEST:
        return False
    listed = np.sort(traces.live[: traces.size[0]])
    return len(listed) == traces.size[0] and np.array_equal(listed, np.flatnonzero(traces.z))


@by_values
@rule
def make_eligible(agent: Agent[Traces], t: Step, p: Params, dutch: bool) -> None:
    """Raise the trace of the pair that was just left."""
    traces = agent.memory
    z = traces.z
    # Writing the pair past the list's end and then deciding whether to count it needs no branch.
    traces.live[traces.size[0]] = t.s * z.shape[1] + t.a
    traces.size[0] += z[t.s, t.a] == 0
    if dutch:
        z[t.s, t.a] += 1 - p.alpha * z[t.s, t.a]
    elif p.replacing:
        z[t.s, t.a] = 1
    else:
        z[t.s, t.a] += 1


@by_values
@rule
def update_eligible(agent: Agent[Traces], delta: float, decay: float, p: Params) -> None:
    """Move every eligible pair by its share of the error, then let its trace fade."""
    Q, z = agent.Q, with_size(agent.memory.z, 1, agent.Q.shape[1])
    live, kept = agent.memory.live, 0
    for i in range(agent.memory.size[0]):
        s, a = divmod(int(live[i]), Q.shape[1])
        alpha = step_size(agent.visits, s, a, p.alpha, p.per_visit)
        Q[s, a] += alpha * delta * z[s, a]
        z[s, a] *= decay
        if z[s, a] < p.trace_cutoff:
            z[s, a] = 0
        else:
            live[kept] = live[i]
            kept += 1
    agent.memory.size[0] = kept


@by_values
def has_eligible(agent: Agent[Traces]) -> bool:
    """Return whether any trace is left from earlier steps."""
    return bool(agent.memory.size[0] > 0)


@by_values
def clear_traces(agent: Agent[Traces], p: Params) -> bool:
    traces = agent.memory
    for i in range(traces.size[0]):
        traces.z.flat[traces.live[i]] = 0
    traces.size[0] = 0
    return False


@form_for(Weights, make_eligible)
def _make_features_eligible(agent: Any, t: Step, p: Params, dutch: bool) -> None:
    """Raise the trace of each active feature, and leave the true weights as they are."""
    w, active, x, traces = agent.Q.w, agent.Q.active, agent.Q.x, agent.Q.traces
    z, size, owed, full = traces.z, traces.size[0], traces.scales[OWED], 1 / traces.scales[FADE]
    s, a, added, replaces = index(t.s), index(t.a), full, p.replacing and not dutch
    if dutch:
        added -= p.alpha * share_of(active, x) * dot(z, active, x, s, a)
    for k in range(active.shape[1]):
        if feature_value(x, s, k) != 0:
            feature = active[s, k]
            old = z[feature, a]
            # The last term keeps a trace that happens to cancel from being listed twice.
            new = full if replaces else old + added * feature_value(x, s, k) + _NEVER_ZERO
            traces.live[size] = feature * z.shape[1] + a
            size += old == 0
            z[feature, a] = new
            w[feature, a] -= owed * (new - old)
    traces.size[0] = size


@form_for(Weights, update_eligible)
def _update_eligible_weights(agent: Any, delta: float, decay: float, p: Params) -> None:
    scales = agent.Q.traces.scales
    scales[OWED] += p.alpha * share_of(agent.Q.active, agent.Q.x) * delta * scales[FADE]
    scales[FADE] *= decay
    if not _FAINTEST < scales[FADE] < 1 / _FAINTEST:
        _settle(agent.Q.w, agent.Q.traces, p.trace_cutoff)


@form_for(Weights, has_eligible)
def _has_eligible_weights(agent: Any) -> bool:
    return bool(agent.Q.traces.size[0] > 0)


@form_for(Weights, clear_traces)
def _clear_lazy_traces(agent: Any, p: Params) -> bool:
    agent.Q.traces.scales[FADE] = 0
    _settle(agent.Q.w, agent.Q.traces, p.trace_cutoff)
    return False


@rare_kernel
def _settle(w: Floats, traces: LazyTraces, cutoff: float) -> None:
    """Pay the weights what they are owed, fade the traces, and drop those that are too faint."""
    z, live, owed, fade = traces.z, traces.live, traces.scales[OWED], traces.scales[FADE]
    kept = 0
    for i in range(traces.size[0]):
        place = live[i]
        w.flat[place] += owed * z.flat[place]
        trace = z.flat[place] * fade
        stays = abs(trace) >= cutoff
        z.flat[place], live[kept] = trace if stays else 0.0, place
        kept += stays
    traces.size[0], traces.scales[OWED], traces.scales[FADE] = kept, 0.0, 1.0
