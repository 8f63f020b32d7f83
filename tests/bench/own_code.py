"""Live environments, and a user's rule."""

import time
import timeit
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import NamedTuple

import gymnasium as gym
import numpy as np

import tdtui
from tdtui.core import policies
from tdtui.core.kernels import kernel
from tdtui.engine.run import Run
from tdtui.methods.own import method_of
from tdtui.methods.registry import METHODS
from tdtui.rules import max_value
from tests.bench.measuring import WORLDS, row
from tests.bench.peers import usual_loop
from tests.blackjack import BEST, greedy_return
from tests.support import setup_for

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


def averaged_q(agent, t, p):
    """Q-learning that bootstraps from a slow copy of Q."""
    Q, slow = agent.Q, agent.memory.slow
    delta = t.r + t.discount * max_value(slow, t.s2) - Q[t.s, t.a]
    Q[t.s, t.a] += p.alpha * delta
    slow[t.s, t.a] += p.beta * (Q[t.s, t.a] - slow[t.s, t.a])
    return delta


class Slow(NamedTuple):
    slow: np.ndarray


def with_and_without_guards():
    """Return that rule as a user's method, and as one of ours would be."""
    declare = tdtui.method(memory=lambda states, actions: {"slow": np.zeros((states, actions))})
    # Ours call the policies' kernels as they are, with no check of the state.
    names = globals() | {"max_value": policies.max_value}
    built_in = replace(
        METHODS["q-learning"],
        rule=kernel(FunctionType(averaged_q.__code__, names)),
        new_memory=lambda Q, *_: Slow(np.zeros_like(Q)),
    )
    return method_of(declare(averaged_q)), built_in


def speed_of_a_method(world, method, steps=20_000_000):
    """Return the median over three seeds."""

    def of_seed(seed):
        run = Run(setup_for(world, **SETTINGS).with_method(method), seed=seed)
        run.prepare().compile()
        began = time.perf_counter()
        run.advance(steps)
        return steps / (time.perf_counter() - began)

    return np.median([of_seed(seed) for seed in range(3)])


def a_rule_with_memory():
    methods = with_and_without_guards()
    own, built_in = ([speed_of_a_method(world, method) for world in WORLDS] for method in methods)
    row("a rule with memory, against it built in", np.divide(own, built_in), 2)


def speed(world, method, steps):
    trained = tdtui.train(world, method, steps=steps, **SETTINGS)
    return trained.steps / trained.seconds


def speeds():
    print(f"{'':<42}", *(f"{world:>14}" for world in WORLDS))
    usual = [usual_loop(env_id, 200_000) for env_id in WORLDS.values()]
    live = [speed(with_no_table(env_id), "q-learning", 200_000) for env_id in WORLDS.values()]
    row("the usual loop, thousand steps a second", np.divide(usual, 1000))
    row("live, against that", np.divide(live, usual), 2)
    built_in = [speed(world, "q-learning", 20_000_000) for world in WORLDS]
    for rule in (scalar_q, sliced_q):
        own = [speed(world, rule, 20_000_000) for world in WORLDS]
        row(f"{rule.__name__}, against the built-in rule", np.divide(own, built_in), 2)
    a_rule_with_memory()


def acting():
    for world, method in (
        ("Taxi-v4", None),
        ("CartPole-v1", None),
        ("CartPole-v1", "neural-sarsa"),
    ):
        agent, (observation, _) = tdtui.train(world, method, steps=50_000), gym.make(world).reset()
        seconds = min(timeit.repeat(partial(agent.act, observation), number=20_000, repeat=3))
        print(f"act, {world} with {agent.method}: {seconds / 20_000 * 1e6:.1f} µs")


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
    acting()
    learning()
