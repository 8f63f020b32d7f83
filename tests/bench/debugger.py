"""Going back and running until, after a long run."""

import random
import resource
import statistics
import time
from copy import deepcopy

from tdtui.core.settings import parse_values
from tdtui.engine.breakpoints import NO_BREAKPOINT, StopOn
from tdtui.timeline import searches
from tdtui.timeline.timeline import Timeline
from tests.bench.measuring import WORLDS, row
from tests.support import setup_for

STEPS = 10**9


def milliseconds(search):
    began = time.perf_counter()
    for _ in search:
        pass
    return 1000 * (time.perf_counter() - began)


def travel(world):
    timeline, pick = Timeline.of(setup_for(world, "q-learning")), random.Random(0)
    timeline.advance(STEPS)
    backs, jumps = [], []
    for _ in range(20):
        backs += [milliseconds(searches.go_to_step(timeline, timeline.run.step - 1)) for _ in "123"]
        jumps.append(milliseconds(searches.go_to_step(timeline, pick.randrange(STEPS))))
    return max(backs), max(jumps)


def speed(world, kind):
    """Return the loop's speed while it tests for a condition that is kept from being met."""
    timeline = Timeline.of(setup_for(world, "q-learning", alpha=0.1, gamma=0.99))
    timeline.advance(2_000_000)
    if kind == StopOn.NEW_POLICY:
        timeline.change(timeline.run.setup.with_values(parse_values({"alpha": 0})))
    run, terminal = timeline.run, int(timeline.run.setup.world.model.terminal.argmax())
    stop = searches.arm(timeline, kind, 1e6, terminal)
    stop.watch.best[:], run.simulation.data.outcomes["falls"] = 0, 0
    rates = {}
    for _ in range(5):
        for tested in (NO_BREAKPOINT, stop):
            twin = run.copy()
            twin.prepare(tested.kind).compile()
            began = time.perf_counter()
            twin.advance(10_000_000, stop=deepcopy(tested))
            rates.setdefault(tested.kind, []).append(
                (twin.step - run.step) / (time.perf_counter() - began)
            )
    return statistics.median(rates[kind]) / statistics.median(rates[StopOn.NOTHING])


def main():
    print(f"{'after a billion steps, at worst':<42}", *(f"{world:>14}" for world in WORLDS))
    backs, jumps = zip(*map(travel, WORLDS), strict=True)
    row("one step back, ms", backs)
    row("a jump, ms", jumps)
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB\n")
    print("share of the speed with no stop set")
    # A reward and an exploratory action come within a few steps, so they have no speed to speak of.
    for name in ("fall", "error", "policy", "cell", "optimal"):
        row(f"until {name}", [speed(world, searches.CONDITIONS[name].kind) for world in WORLDS], 2)
