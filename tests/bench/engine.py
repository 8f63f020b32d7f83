"""Steps a second of the compiled loop: python -m tests.bench.engine [--peer SCRIPT]

A peer is a Python script that takes a Gymnasium id and q, sarsa or sarsa_lambda, and prints its
own steps a second as its last line. It is timed in the same run.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tdtui.exact.optimal import solve
from tdtui.methods.method import Task
from tdtui.methods.registry import METHODS
from tdtui.training.headless import Training
from tests.support import setup_for

WORLDS = {"frozenlake8x8": "FrozenLake8x8-v1", "cliff": "CliffWalking-v1", "taxi": "Taxi-v4"}
AGAINST_THE_PEER = {
    "q-learning": ("q", 40_000_000),
    "sarsa": ("sarsa", 40_000_000),
    "sarsa-lambda:lambda=0.9,trace=replacing": ("sarsa_lambda", 15_000_000),
}


def speed(world, method, steps):
    """Return the median over three seeds, each learning from a zero table."""
    rates = []
    for seed in range(3):
        training = Training(setup_for(world, method, alpha=0.1, gamma=0.99, seed=seed), steps)
        for _ in training.progress():
            pass
        rates.append(training.run.step / training.seconds)
    return statistics.median(rates)


def peer_speed(script, env_id, name):
    output = subprocess.check_output([sys.executable, script, env_id, name], text=True)
    return float(output.split()[-1])


def row(name, values, digits=0):
    print(f"{name:<42}", *(f"{value:>14.{digits}f}" for value in values), flush=True)


def random_map(folder, side, obstacle, share):
    tiles = np.random.default_rng(side).choice(["F", obstacle], (side, side), p=[1 - share, share])
    tiles[:8, :8], tiles[-8:, -8:], tiles[0, 0], tiles[-1, -1] = "F", "F", "S", "G"
    path = Path(folder, f"{side}x{side}.txt")
    path.write_text("\n".join(map("".join, tiles)))
    return str(path)


def compare_methods():
    with tempfile.TemporaryDirectory() as folder:
        large = setup_for(random_map(folder, 256, "H", 0.1), slip="2/3").world
    worlds = [*WORLDS, large]
    print(
        f"\n{'share of the speed of Q-learning':<42}", *(f"{w:>14}" for w in [*WORLDS, large.name])
    )
    base = [speed(world, "q-learning", 20_000_000) for world in worlds]
    row("(q-learning, million steps a second)", np.divide(base, 1e6))
    for name, method in METHODS.items():
        if method.task is Task.CONTROL and name not in ("q-learning", "neural-sarsa"):
            asked = f"{name}:n=8" if "n" in method.settings else name
            row(
                asked,
                [speed(w, asked, 10_000_000) / b for w, b in zip(worlds, base, strict=True)],
                2,
            )
    row(
        "(neural-sarsa, million steps a second)",
        [speed(w, "neural-sarsa:alpha=0.001", 500_000) / 1e6 for w in WORLDS],
        1,
    )
    for gamma in (0.99, 1):
        began = time.perf_counter()
        _ = solve(large.table, gamma).policy
        print(f"solving {large.name} with gamma {gamma}: {time.perf_counter() - began:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer")
    peer = parser.parse_args().peer
    print(f"{'million steps a second':<42}", *(f"{world:>14}" for world in WORLDS))
    for method, (name, steps) in AGAINST_THE_PEER.items():
        ours = [speed(world, method, steps) / 1e6 for world in WORLDS]
        row(method, ours)
        if peer:
            theirs = [peer_speed(peer, env_id, name) / 1e6 for env_id in WORLDS.values()]
            ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
            row("  the peer", theirs)
            row(f"  ratio (geometric mean {statistics.geometric_mean(ratios):.2f})", ratios, 2)
    compare_methods()


if __name__ == "__main__":
    main()
