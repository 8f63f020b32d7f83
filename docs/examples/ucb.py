import numpy as np

import tdtui


def most_promising(agent, s, p, bits):
    tries = agent.visits[s]
    bonus = p.c * np.sqrt(np.log(1 + tries.sum()) / (tries + 1e-9))
    return np.argmax(agent.Q[s] + bonus)


@tdtui.method(settings={"c": 1.0}, choose=most_promising)
def ucb_q(agent, t, p):
    """Q-learning that explores by upper confidence bounds (Sutton & Barto §2.7)."""
    Q = agent.Q
    target = t.r + t.discount * Q[t.s2].max()
    delta = target - Q[t.s, t.a]
    Q[t.s, t.a] += p.alpha * delta
    return delta
