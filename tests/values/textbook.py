"""Sutton & Barto's linear methods with dense vectors, which share no code with the package.

Each learner takes episodes of `Seen` steps and a matrix of weights with a column for each action,
and changes the weights in place. Prediction has one column, and the action 0 at every step.
"""

from typing import NamedTuple

import numpy as np


class Seen(NamedTuple):
    """A step, with the feature vectors of its states. That of a terminal state is 0."""

    x: np.ndarray
    a: int
    r: float
    x2: np.ndarray
    a2: int
    rho: float = 1.0
    ends: bool = False


class Numbers(NamedTuple):
    alpha: float
    gamma: float
    epsilon: float
    lam: float
    n: int
    beta: float


def tile_vector(shares, tilings, tiles):
    """Return the features of a point, given how far it is along each range, from 0 to 1.

    Tiling k is displaced by k, 3k, 5k, … times 1/tilings of a tile along the axes (§9.5.4).
    """
    x = np.zeros([tilings, *[tiles + 1] * len(shares)])
    for k in range(tilings):
        shifts = np.arange(1, 2 * len(shares), 2) * k % tilings / tilings
        tile = np.floor(np.clip(shares, 0, 1) * tiles + shifts).astype(int)
        x[k, *tile[::-1]] = 1
    return x.ravel()


def greedy_chances(values, epsilon=0.0):
    best = values == values.max()
    return epsilon / len(values) + (1 - epsilon) * best / best.sum()


def _one_step(onward):
    def learn(episodes, w, p):
        for t in (t for episode in episodes for t in episode):
            delta = t.r + p.gamma * onward(t.x2 @ w, t.a2, p) - t.x @ w[:, t.a]
            w[:, t.a] += p.alpha * t.rho * delta * t.x

    return learn


sarsa = _one_step(lambda q, a2, p: q[a2])
q_learning = _one_step(lambda q, a2, p: q.max())
expected_sarsa = _one_step(lambda q, a2, p: greedy_chances(q, p.epsilon) @ q)


def differential_sarsa(episodes, w, p):
    """§10.3."""
    average = 0.0
    for t in (t for episode in episodes for t in episode):
        delta = t.r - average + t.x2 @ w[:, t.a2] - t.x @ w[:, t.a]
        average += p.beta * delta
        w[:, t.a] += p.alpha * delta * t.x


def n_step(episodes, w, p):
    """§10.2, and with ratios §11.1."""
    for episode in episodes:
        for tau in range(len(episode) if episode[-1].ends else len(episode) - p.n + 1):
            steps = episode[tau : tau + p.n]
            first, last = steps[0], steps[-1]
            G = sum(p.gamma**i * t.r for i, t in enumerate(steps))
            G += p.gamma ** len(steps) * last.x2 @ w[:, last.a2]
            rho = np.prod([t.rho for t in steps])
            w[:, first.a] += p.alpha * rho * (G - first.x @ w[:, first.a]) * first.x


def tree_backup(episodes, w, p):
    """Equation 11.8, towards the greedy policy. An action's π is that of when it was chosen."""
    for episode in episodes:
        chances = []
        for now in range(len(episode) + (p.n - 1 if episode[-1].ends else 0)):
            if now < len(episode):
                chances.append(greedy_chances(episode[now].x2 @ w)[episode[now].a2])
            if (tau := now - p.n + 1) >= 0:
                error, weight = 0.0, 1.0
                for t, chance in zip(episode[tau : now + 1], chances[tau:], strict=True):
                    error += weight * (t.r + p.gamma * (t.x2 @ w).max() - t.x @ w[:, t.a])
                    weight *= p.gamma * chance
                w[:, episode[tau].a] += p.alpha * error * episode[tau].x


def monte_carlo(episodes, w, p):
    """§9.3, at every visit. An episode that was cut off ends in an estimate."""
    for episode in (episode for episode in episodes if episode[-1].ends):
        returns = [episode[-1].x2 @ w[:, episode[-1].a2]]
        for t in reversed(episode):
            returns.append(t.r + p.gamma * returns[-1])
        for t, G in zip(episode, returns[:0:-1], strict=True):
            w[:, t.a] += p.alpha * (G - t.x @ w[:, t.a]) * t.x


def _with_traces(replacing=False, watkins=False):
    def learn(episodes, w, p):
        for episode in episodes:
            z = np.zeros_like(w)
            for t in episode:
                q2 = t.x2 @ w
                delta = t.r + p.gamma * (q2.max() if watkins else q2[t.a2]) - t.x @ w[:, t.a]
                z[:, t.a] = np.where(t.x, 1, z[:, t.a]) if replacing else z[:, t.a] + t.x
                z *= t.rho
                w += p.alpha * delta * z
                z *= 0 if watkins and q2[t.a2] < q2.max() else p.gamma * p.lam

    return learn


accumulating, replacing = _with_traces(), _with_traces(replacing=True)
watkins = _with_traces(watkins=True)


def true_online_sarsa(episodes, w, p):
    """§12.7."""
    for episode in episodes:
        z, q_old = np.zeros_like(w), 0.0
        for t in episode:
            x = np.zeros_like(w)
            x[:, t.a] = t.x
            q, q2 = np.vdot(w, x), t.x2 @ w[:, t.a2]
            delta = t.r + p.gamma * q2 - q
            z = p.gamma * p.lam * z + (1 - p.alpha * p.gamma * p.lam * np.vdot(z, x)) * x
            w += p.alpha * (delta + q - q_old) * z - p.alpha * (q - q_old) * x
            q_old = q2


def tdc(episodes, weights, p):
    """§11.7."""
    w, v = weights[:, 0], np.zeros(len(weights))
    for t in (t for episode in episodes for t in episode):
        delta = t.r + p.gamma * t.x2 @ w - t.x @ w
        w += p.alpha * t.rho * (delta * t.x - p.gamma * t.x2 * (t.x @ v))
        v += p.beta * t.rho * (delta - v @ t.x) * t.x
