"""Live environments, and a user's rule."""

import gymnasium as gym
import numpy as np

import tdtui
from tests.bench.measuring import WORLDS, row
from tests.bench.peers import usual_loop
from tests.blackjack import BEST, greedy_return

SETTINGS = {"alpha": 0.1, "gamma": 0.99}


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
    learning()
