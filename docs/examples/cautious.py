"""A rule of one's own: tdtui cliff -a q-learning --rule docs/examples/cautious.py"""


def cautious_q(agent, t, p):
    """Q-learning that expects the worst next action a share β of the time."""
    Q = agent.Q
    onward = (1 - p.beta) * Q[t.s2].max() + p.beta * Q[t.s2].min()
    target = t.r + t.discount * onward
    delta = target - Q[t.s, t.a]
    Q[t.s, t.a] += p.alpha * delta
    return delta
