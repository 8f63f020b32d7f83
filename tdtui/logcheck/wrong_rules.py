"""Rules as people get them wrong, where no setting of a right one does the same."""

from typing import Any

from tdtui.core.kernels import kernel
from tdtui.core.policies import max_value
from tdtui.core.types import Agent, Params, Step
from tdtui.logcheck.late_rules import first_best
from tdtui.logcheck.right_rules import Rule
from tdtui.methods.one_step import expected_sarsa, q_learning, sarsa
from tdtui.methods.traces import q_lambda, sarsa_lambda
from tdtui.values.traces import Traces, make_eligible, update_eligible


@kernel
def _own_errors(agent: Agent[Traces], t: Step, p: Params) -> float:
    Q, traces = agent.Q, agent.memory
    target = t.r + t.discount * Q[t.s2, t.a2]
    make_eligible(agent, t, p, False)
    for i in range(traces.size[0]):
        s, a = divmod(int(traces.live[i]), Q.shape[1])
        Q[s, a] += p.alpha * (target - Q[s, a]) * traces.z[s, a]
    update_eligible(agent, 0.0, p.gamma * p.lam, p)
    return 0.0


@kernel
def _watkins(agent: Agent[Traces], t: Step, p: Params, keeps: bool) -> float:
    delta = t.r + t.discount * max_value(agent.Q, t.s2) - agent.Q[t.s, t.a]
    make_eligible(agent, t, p, False)
    update_eligible(agent, delta, p.gamma * p.lam if keeps else 0.0, p)
    return 0.0


@kernel
def _never_cuts(agent: Agent[Traces], t: Step, p: Params) -> float:
    return _watkins(agent, t, p, True)


@kernel
def _cuts_on_a(agent: Agent[Traces], t: Step, p: Params) -> float:
    return _watkins(agent, t, p, agent.Q[t.s, t.a] == max_value(agent.Q, t.s))


@kernel
def _cuts_unless_first_best(agent: Agent[Traces], t: Step, p: Params) -> float:
    return _watkins(agent, t, p, t.a2 == first_best(agent.Q, t.s2))


@kernel
def _max_over_s(agent: Agent[Any], t: Step, p: Params) -> float:
    return q_learning(agent, Step(t.s, t.a, t.r, t.s, t.a2, t.discount, t.done, t.luck), p)


@kernel
def _argmax_for_max(agent: Agent[Any], t: Step, p: Params) -> float:
    agent.Q[t.s, t.a] += p.alpha * (
        t.r + t.discount * first_best(agent.Q, t.s2) - agent.Q[t.s, t.a]
    )
    return 0.0


@kernel
def _target_for_error(agent: Agent[Any], t: Step, p: Params) -> float:
    agent.Q[t.s, t.a] += p.alpha * (t.r + t.discount * max_value(agent.Q, t.s2))
    return 0.0


@kernel
def _assigns_the_change(agent: Agent[Any], t: Step, p: Params) -> float:
    agent.Q[t.s, t.a] = p.alpha * q_learning(agent, t, p)
    return 0.0


@kernel
def _bracketed_q_learning(agent: Agent[Any], t: Step, p: Params) -> float:
    old = agent.Q[t.s, t.a]
    q_learning(agent, t, p)
    return _discount_the_old_value(agent, t, p, old)


@kernel
def _bracketed_sarsa(agent: Agent[Any], t: Step, p: Params) -> float:
    old = agent.Q[t.s, t.a]
    sarsa(agent, t, p)
    return _discount_the_old_value(agent, t, p, old)


@kernel
def _bracketed_expected_sarsa(agent: Agent[Any], t: Step, p: Params) -> float:
    old = agent.Q[t.s, t.a]
    expected_sarsa(agent, t, p)
    return _discount_the_old_value(agent, t, p, old)


@kernel
def _discount_the_old_value(agent: Agent[Any], t: Step, p: Params, old: float) -> float:
    """Turn a right update into one that subtracts only γ times the old value."""
    agent.Q[t.s, t.a] += p.alpha * (1 - p.gamma) * old
    return 0.0


_MISPLACED_BRACKET = "a bracket is misplaced, so γ multiplies Q(S,A) too: R + γ·(… − Q(S,A))"

WRONG_RULES: dict[Rule, dict[Rule, str]] = {
    q_learning: {
        _max_over_s: "the maximum is taken in S, not in S′",
        _argmax_for_max: "argmax is used for max: an action's number for its value",
        _target_for_error: "Q(S,A) is not subtracted from the target",
        _assigns_the_change: "the change replaces Q(S,A): = is used for +=",
        _bracketed_q_learning: _MISPLACED_BRACKET,
    },
    sarsa: {_bracketed_sarsa: _MISPLACED_BRACKET},
    expected_sarsa: {_bracketed_expected_sarsa: _MISPLACED_BRACKET},
    sarsa_lambda: {_own_errors: "each trace uses its own error, not this step's δ"},
    q_lambda: {
        _never_cuts: "traces are never cut after an exploratory action",
        _cuts_on_a: "traces are cut on the wrong action: on A, not on A′",
        _cuts_unless_first_best: "traces are cut on an A′ that ties for the best",
    },
}
"""For each right rule, its wrong forms and what is wrong with them."""
