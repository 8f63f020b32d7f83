import tdtui
from tdtui.rules import make_eligible, max_value, update_eligible


@tdtui.method(settings={"alpha": 0.05, "lambda": 0.7})
def peng_q(agent, t, p):
    """Peng's Q(λ), which does not cut its traces when it explores (Peng & Williams, 1996)."""
    Q = agent.Q
    target = t.r + t.discount * max_value(Q, t.s2)
    delta = target - Q[t.s, t.a]
    shared = target - max_value(Q, t.s)
    make_eligible(agent, t, p)
    # Every eligible pair takes the error in max Q(S,·). This one also takes the rest of its own.
    Q[t.s, t.a] += p.alpha * (delta - shared)
    update_eligible(agent, shared, p.gamma * p.lam, p)
    return delta
