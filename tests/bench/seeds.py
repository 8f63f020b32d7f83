"""Many seeds, and the lessons."""

import statistics
import time

from tdtui.course.catalogue import built_in_lessons
from tdtui.course.loading import load_lesson
from tdtui.engine.run import Run
from tests.bench.measuring import WORLDS, heading, row, whole_process
from tests.bench.peers import jax_loop
from tests.support import compared, setup_for
from tests.terminal import Terminal

CLIFF = ["compare", "cliff", "-a", "sarsa", "-a", "q-learning"]
FIGURE = [*CLIFF, "-a", "expected-sarsa", "--sweep", "alpha=.1,.2,.3,.4,.5,.6,.7,.8,.9,1"]
SHORT_RUNS = {"cliff": 500, "frozenlake8x8": 500, "taxi": 500, "max-bias": 300}


def process_seconds(*arguments):
    return whole_process(*arguments)[0]


def speed_alone(world, seeds, steps=10**9, episodes=10**15):
    """Return the steps a second of single runs, counting only the time in the loop."""
    seconds = taken = 0
    for seed in range(seeds):
        run = Run(setup_for(world, "q-learning", seed=seed))
        run.prepare().compile()
        began = time.perf_counter()
        run.advance(steps, episodes)
        seconds, taken = seconds + time.perf_counter() - began, taken + run.step
    return taken / seconds


def speed_together(world, jobs, **budget):
    results = compared(world, ["q-learning"], jobs, **budget)
    return results.known[0].steps / results.seconds


def short_runs():
    print(f"{'Q-learning, million steps a second':<42}", *(f"{w:>14}" for w in SHORT_RUNS))
    worlds = SHORT_RUNS
    loaded = {world: setup_for(world).world for world in worlds}
    row("one long run", [speed_alone(loaded[w], 1, steps=30_000_000) / 1e6 for w in worlds])
    row(
        "short runs, one at a time",
        [speed_alone(loaded[w], 300, episodes=n) / 1e6 for w, n in worlds.items()],
    )
    for jobs in (1, 2):
        speeds = [
            speed_together(w, jobs, episodes=n, runs=100_000 if w == "max-bias" else 5000)
            for w, n in worlds.items()
        ]
        row(f"short runs together, --jobs {jobs}", [speed / 1e6 for speed in speeds])


def against_jax():
    heading("Q-learning on all cores, million steps/s", WORLDS)
    settings, steps = {"alpha": 0.1, "gamma": 0.99}, 100_000
    ours = [speed_together(w, None, settings=settings, steps=steps, runs=1024) for w in WORLDS]
    theirs = [jax_loop(setup_for(world).world, 25_000_000) for world in WORLDS]
    row("1,024 runs of 100,000 steps", [speed / 1e6 for speed in ours])
    row("JAX with rlax", [speed / 1e6 for speed in theirs])
    row("  ratio", [a / b for a, b in zip(ours, theirs, strict=True)], 2)


def lessons():
    seconds = {}
    for name in built_in_lessons():
        pages = enumerate(load_lesson(name).pages, 1)
        number = next((number for number, page in pages if page.look.shows_seeds), None)
        if number is None:
            continue
        for _ in ("cold", "warm"):
            with Terminal("lesson", name, "--page", str(number)) as terminal:
                terminal.wait_for("95% bands")
                seconds[name] = time.monotonic() - terminal.started
    slowest = max(seconds, key=seconds.get)
    median = statistics.median(seconds.values())
    print(f"a lesson's first curves: median {median:.1f} s, {slowest} {seconds[slowest]:.1f} s")


def main():
    process_seconds(*FIGURE, "--runs", "1")  # This fills numba's cache.
    median = statistics.median(process_seconds(*CLIFF) for _ in range(5))
    print(f"1,000 runs of SARSA and Q-learning on the cliff, whole process: {median:.2f} s")
    short_runs()
    against_jax()
    interim = process_seconds(*FIGURE, "--runs", "50000", "--episodes", "100")
    asymptotic = process_seconds(*FIGURE, "--runs", "10", "--episodes", "100000")
    print(f"Figure 6.3 at full size: {interim:.0f} s and {asymptotic:.0f} s")
    lessons()
