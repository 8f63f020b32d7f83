"""Rules as people get them wrong, where no setting of a right one does the same."""

from tdtui.core.kernels import kernel
from tdtui.core.policies import max_value
from tdtui.core.types import Agent, Params, Step
from tdtui.methods.monte_carlo import Episode, monte_carlo
from tdtui.methods.traces import Traces, make_eligible, update_eligible


@kernel
def _own_errors(agent: Agent[Traces], t: Step, p: Params) -> float:
    Q, traces = agent.Q, agent.memory
    target = t.r + t.discount * Q[t.s2, t.a2]
    make_eligible(traces, t, p, False)
    for i in range(traces.size[0]):
        s, a = divmod(int(traces.live[i]), Q.shape[1])
        Q[s, a] += p.alpha * (target - Q[s, a]) * traces.z[s, a]
    update_eligible(agent, 0.0, p.gamma * p.lam, p)
    return 0.0


@kernel
def _watkins(agent: Agent[Traces], t: Step, p: Params, keeps: bool) -> float:
    delta = t.r + t.discount * max_value(agent.Q, t.s2) - agent.Q[t.s, t.a]
    make_eligible(agent.memory, t, p, False)
    update_eligible(agent, delta, p.gamma * p.lam * keeps, p)
    return 0.0


@kernel
def _never_cuts(agent: Agent[Traces], t: Step, p: Params) -> float:
    return _watkins(agent, t, p, True)


@kernel
def _cuts_on_a(agent: Agent[Traces], t: Step, p: Params) -> float:
    return _watkins(agent, t, p, agent.Q[t.s, t.a] == max_value(agent.Q, t.s))


@kernel
def _cuts_unless_first_best(agent: Agent[Traces], t: Step, p: Params) -> float:
    first, best = 0, max_value(agent.Q, t.s2)
    while first + 1 < agent.Q.shape[1] and agent.Q[t.s2, first] != best:
        first += 1
    return _watkins(agent, t, p, t.a2 == first)


@kernel
def _first_visit_to_the_state(agent: Agent[Episode], t: Step, p: Params) -> float:
    seen, error = agent.memory.last_seen, monte_carlo(agent, t, p)
    for a in range(seen.shape[1]):
        seen[t.s, a] = seen[t.s, t.a]
    return error


WRONG_RULES = (
    ("sarsa-lambda", _own_errors, "each trace uses its own error, not this step's δ"),
    ("q-lambda", _never_cuts, "traces are never cut after an exploratory action"),
    ("q-lambda", _cuts_on_a, "traces are cut on the wrong action: on A, not on A′"),
    ("q-lambda", _cuts_unless_first_best, "traces are cut on an A′ that ties for the best"),
    ("monte-carlo", _first_visit_to_the_state, "first visit ignores the action"),
)
