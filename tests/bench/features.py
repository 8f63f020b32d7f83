"""Steps a second with tiles, beside a C loop; and the book's Figure 10.2."""

import time

import numpy as np

import tdtui
from tests.bench.engine import speed
from tests.bench.measuring import heading, row
from tests.bench.peers import c_tiles

TASKS = ("MountainCar-v0", "CartPole-v1", "Acrobot-v1")
STEPS = 10_000_000


def network_speed(task):
    trained = tdtui.train(task, "neural-sarsa", steps=1_000_000)
    return trained.steps / trained.seconds


def figure_10_2():
    """Return the seconds that its three curves of 100 runs take."""
    began = time.perf_counter()
    sweep = {"alpha": [0.1, 0.2, 0.5]}
    tdtui.compare("MountainCar-v0", "sarsa", runs=100, episodes=500, max_steps=0, sweep=sweep)
    return time.perf_counter() - began


def main():
    heading("million steps a second", TASKS)
    for method, has_traces in (("sarsa", False), ("sarsa-lambda", True)):
        ours = [speed(task, method, STEPS) for task in TASKS]
        theirs = c_tiles(has_traces, STEPS)
        row(method, np.divide(ours, 1e6), 1)
        row(f"  the C loop (ratio {ours[0] / theirs:.2f})", [theirs / 1e6], 1)
    for method in ("q-learning", "true-online-sarsa", "n-step-sarsa", "q-learning:features=bins"):
        row(method, [speed(task, method, STEPS // 3) / 1e6 for task in TASKS], 1)
    row("neural-sarsa", [network_speed(task) / 1e6 for task in TASKS], 2)
    figure_10_2()
    print(f"Figure 10.2 with 100 runs: {figure_10_2():.2f} s")
