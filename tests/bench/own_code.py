"""Live environments, a user's rule, and checking a log: python -m tests.bench.own_code"""

import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

import tdtui
from tests.bench.engine import WORLDS, row
from tests.bench.seeds import process_seconds
from tests.blackjack import BEST, greedy_return

SETTINGS = {"alpha": 0.1, "gamma": 0.99}


def usual_loop(env_id, steps):
    """Return the steps a second of Q-learning as it is commonly written, in NumPy."""
    env, rng = gym.make(env_id), np.random.default_rng(0)
    Q = np.zeros((env.observation_space.n, env.action_space.n))
    (s, _), began = env.reset(seed=0), time.perf_counter()
    for _ in range(steps):
        choices = (
            np.arange(Q.shape[1]) if rng.random() < 0.1 else np.flatnonzero(Q[s] == Q[s].max())
        )
        a = int(choices[0] if len(choices) == 1 else choices[rng.integers(len(choices))])
        s2, r, ended, cut, _ = env.step(a)
        Q[s, a] += 0.1 * (r + (0 if ended else 0.99 * Q[s2].max()) - Q[s, a])
        s = env.reset()[0] if ended or cut else s2
    return steps / (time.perf_counter() - began)


def with_no_table(env_id):
    env = gym.make(env_id, disable_env_checker=True)
    env.unwrapped.reset = env.unwrapped.reset  # Any patch makes it run live.
    return env


def scalar_q(agent, t, p):
    Q = agent.Q
    best = Q[t.s2, 0]
    for a in range(1, Q.shape[1]):
        best = max(best, Q[t.s2, a])
    delta = t.r + t.discount * best - Q[t.s, t.a]
    Q[t.s, t.a] += p.alpha * delta
    return delta


def sliced_q(agent, t, p):
    Q = agent.Q
    Q[t.s, t.a] += p.alpha * (t.r + t.discount * Q[t.s2].max() - Q[t.s, t.a])


def speed(world, method, steps):
    trained = tdtui.train(world, method, steps=steps, **SETTINGS)
    return trained.steps / trained.seconds


def speeds():
    print(f"{'':<42}", *(f"{world:>14}" for world in WORLDS))
    usual = [usual_loop(env_id, 200_000) for env_id in WORLDS.values()]
    live = [speed(with_no_table(env_id), "q-learning", 200_000) for env_id in WORLDS.values()]
    row("the usual loop, thousand steps a second", np.divide(usual, 1000))
    row("live, against that", np.divide(live, usual), 2)
    built_in = [speed(world, "q-learning", 30_000_000) for world in WORLDS]
    for rule in (scalar_q, sliced_q):
        own = [speed(world, rule, 30_000_000) for world in WORLDS]
        row(f"{rule.__name__}, against the built-in rule", np.divide(own, built_in), 2)


def checking():
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100_000, 100_000, 1_000_000):
            tdtui.train("taxi", steps=rows, log=(log := Path(folder, "log.csv")))
            print(f"checking {rows:,} rows: {process_seconds('check', log, '-aq-learning'):.1f} s")


def learning():
    for method in ("q-learning", "sarsa", "monte-carlo"):
        gap = BEST - greedy_return(tdtui.train("Blackjack-v1", method))
        flag = np.mean(tdtui.train("MountainCar-v0", method).returns[-100:] > -200)
        print(f"{method}: Blackjack {gap:.4f} below the best; MountainCar's flag {flag:.0%}")
    runs = [tdtui.train("CartPole-v1", "neural-sarsa", seed=seed).returns for seed in range(10)]
    best = [np.convolve(returns, np.full(100, 0.01), "valid").max() for returns in runs]
    print("neural-sarsa on CartPole, best mean of 100 episodes:", *np.round(best).astype(int))


def main():
    speeds()
    checking()
    learning()


if __name__ == "__main__":
    main()
