"""Ways to build what tests need."""

from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from tdtui.core.outputs import Output
from tdtui.core.settings import Settings, parse_values
from tdtui.core.types import Agent, Params, Policy
from tdtui.engine.run import Run
from tdtui.engine.setup import set_up
from tdtui.experiments.comparison import Comparison
from tdtui.experiments.experiment import Experiment, design_from
from tdtui.methods.registry import METHODS
from tdtui.storage.studies import snapshot_of
from tdtui.worlds.catalogue import load_world

OLD_LESSONS = Path(__file__).parent / "course" / "without-pages"
"""Lessons in the form that has one text and no pages."""


def setup_for(world="frozenlake", method="q-learning", methods=METHODS, **settings):
    world = load_world(world) if isinstance(world, str) else world
    methods.check_names_in(world)
    method, own = methods.parse(method) if method else (None, {})
    return set_up(world, method, parse_values(settings, methods.settings) | own)


def trained(world, method, steps, **settings):
    """Return a run after `steps` steps, all of them in its log if they are few."""
    logged = steps if steps <= 100_000 else 0
    run = Run(setup_for(world, method, **settings), log_size=max(logged, 64))
    run.advance(steps, logged=logged)
    return run


def params(**values):
    usual = Run(setup_for(method="sarsa-lambda", trace_cutoff=0)).params._asdict()
    return Params(**usual | {"pi": Policy(0.0)} | values)


def agent_for(method, Q, world=None):
    Q = np.array(Q, float)
    blank = Agent(Q, np.ones(Q.shape, np.int64), None)
    return METHODS.parse(method)[0].take_over(blank, world, Settings())


@cache
def world_for(method):
    """Return a small world that this method can run in."""
    return load_world("access-control" if method == "differential-sarsa" else "frozenlake")


def finished(setups, design, jobs=None):
    comparison = Comparison(Experiment(setups, design), jobs)
    for _ in comparison.progress():
        pass
    return comparison.results()


def compared(world, methods, jobs=None, settings=None, metric=None, sweep=None, **counts):
    setups = [setup_for(world, method, **settings or {}) for method in methods]
    return finished(setups, design_from(counts, metric, sweep or {}), jobs)


def save(study, path):
    snapshot_of(study).write(Output(path, overwrite=True))


def follow(search):
    """Run a search to its end, and return its message."""
    try:
        while True:
            next(search)
    except StopIteration as end:
        return end.value


def outcomes(table, s, a):
    chances = Counter()
    for k in np.flatnonzero(table.chance[s, a]):
        chances[table.next[s, a, k], table.reward[s, a, k], table.ends[s, a, k]] += table.chance[
            s, a, k
        ]
    return chances


def straight(setup, edits, steps):
    run = Run(setup)
    for at, edited in [*[edit for edit in edits if edit[0] <= steps], (steps, None)]:
        while run.step < at:
            run.advance(at - run.step)
        if edited:
            run.change(edited)
    return run


def slow_for(cases, *slow):
    """Return these cases of a test, with some of them left to the slow run."""
    return [pytest.param(c, marks=pytest.mark.slow) if c in slow else c for c in cases]
