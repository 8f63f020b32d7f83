"""Steps a second of the compiled loop: python -m tests.bench.engine [--peer SCRIPT]

A peer is a Python script that takes a Gymnasium id and q, sarsa or sarsa_lambda, and prints its
own steps a second as its last line. It is timed in the same run.
"""

import argparse
import statistics
import subprocess
import sys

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


if __name__ == "__main__":
    main()
