import numpy as np

import tdtui
from tdtui.rules import max_value


def tables(states, actions):
    return {name: np.zeros((states, actions)) for name in ("now", "before", "samples", "rounds")}


@tdtui.method(settings={"policy": "random"}, memory=tables)
def speedy_q(agent, t, p):
    """Speedy Q-learning (Azar, Munos, Ghavamzadeh & Kappen, 2011).

    It goes in rounds. `now` is Q as this round began, and `before` as the last one did.
    """
    Q, memory = agent.Q, agent.memory
    now, before, samples = memory.now, memory.before, memory.samples
    alpha = 1 / (1 + memory.rounds[t.s, t.a])
    old_backup = t.r + t.discount * max_value(before, t.s2)
    backup = t.r + t.discount * max_value(now, t.s2)
    target = (1 - alpha) * (now[t.s, t.a] + backup - old_backup) + alpha * old_backup
    samples[t.s, t.a] += 1
    delta = target - Q[t.s, t.a]
    Q[t.s, t.a] += delta / samples[t.s, t.a]

    # A round is over when it has a sample of every pair that has ever been tried.
    if samples[t.s, t.a] == 1 and np.count_nonzero(samples) == np.count_nonzero(agent.visits):
        before[:], now[:] = now, Q
        memory.rounds[:] += samples > 0
        samples[:] = 0
    return delta
