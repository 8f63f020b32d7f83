"""A loop gives the same bits as Python and as machine code.

Most other tests are too short to be compiled, so these are what covers the machine code. Each case
costs a compilation. The quick ones use, where they can, the variants that long tests need anyway.
"""

import math
from itertools import product

import numpy as np
import pytest

from tdtui.cli.main import main
from tdtui.core import loops
from tdtui.core.errors import BadInput
from tdtui.engine.breakpoints import NO_BREAKPOINT, StopOn
from tdtui.engine.group import Goal, Steering, new_group
from tdtui.engine.run import Run
from tdtui.experiments.blocks import Runner
from tdtui.experiments.experiment import Experiment, design_from
from tdtui.logcheck.replay import Replay
from tdtui.methods.method import Task
from tdtui.methods.registry import METHODS
from tests.support import setup_for, world_for

STEPS = 400
LIVE = "tests.envs:Hallway-v0"
FORMULAS = {"alpha": "1/visits^0.7", "policy": "softmax", "temperature": "0.1 + exp(-step/90)"}
KINDS = {
    "table": ("cliff", {}),
    "noisy table": ("max-bias", FORMULAS),
    "endless table": ("access-control", {}),
    "groups": ("walk19", {"features": "groups:5"}),
    "tiles on a table": ("cliff", {"features": "tiles:4x4"}),
    "live": (LIVE, {}),
    "MountainCar": ("MountainCar-v0", {"features": "tiles:8x8"}),
    "CartPole": ("CartPole-v1", {"features": "tiles:8x8"}),
    "Acrobot": ("Acrobot-v1", {"features": "tiles:8x8"}),
    "bins": ("CartPole-v1", {"features": "bins"}),
}
QUICK = [
    ("noisy table", "expected-sarsa"),
    ("groups", "td"),
    ("tiles on a table", "true-online-sarsa"),
    ("live", "q-learning"),
    ("MountainCar", "sarsa-lambda"),
    ("CartPole", "sarsa-lambda"),
    ("Acrobot", "sarsa-lambda"),
]
SLOW = [
    pytest.param(*case, marks=pytest.mark.slow)
    for case in product(KINDS, METHODS)
    if case not in QUICK
]


@pytest.fixture
def both_ways(monkeypatch):
    """Return what a job gives with no loop compiled, having checked it against every loop so."""

    def result_with(patience, job):
        monkeypatch.setattr(loops, "PATIENCE", patience)
        monkeypatch.setattr(loops, "_loops", {})
        result = job()
        assert {loop.is_compiled for loop in loops._loops.values()} == {patience < 0}
        return result

    def compare(job):
        as_python, as_machine_code = result_with(math.inf, job), result_with(-1, job)
        assert list(bits_of(as_python)) == list(bits_of(as_machine_code))
        return as_python

    return compare


def bits_of(value):
    if isinstance(value, Run):
        yield from bits_of((value.arrays, value.status, tuple(value.simulation.saved().values())))
    elif isinstance(value, tuple | list):
        for part in value:
            yield from bits_of(part)
    elif isinstance(value, np.ndarray) and value.dtype.names:  # Their padding means nothing.
        yield from bits_of([value[name] for name in value.dtype.names])
    else:
        yield value.tobytes() if isinstance(value, np.ndarray) else value


def trained(setup, steps=STEPS):
    run = Run(setup, log_size=steps)
    run.advance(steps, logged=steps // 2)
    run.close()
    return run


@pytest.mark.parametrize("method", METHODS)
def test_each_method(both_ways, method):
    if METHODS[method].task is Task.PREDICTION:
        setup = setup_for("walk5", method, gamma=0.9)
    elif "initial-q" in setup_for(world_for(method), method).in_use:
        # The lake pays so seldom that a table of zeros would stay one.
        setup = setup_for(world_for(method), method, initial_q=0.3)
    else:
        setup = setup_for(world_for(method), method)
    run = both_ways(lambda: trained(setup, 3000 if method == "neural-sarsa" else STEPS))
    tables = setup.tables_of(run.agent).values()
    assert max(len(np.unique(table)) for table in tables) > 5


@pytest.mark.parametrize(("kind", "method"), QUICK + SLOW)
def test_each_kind_of_world_and_of_features(both_ways, kind, method):
    world, settings = KINDS[kind]
    try:
        setup = setup_for(world, method, **settings)
    except BadInput:
        if (kind, method) in QUICK:
            raise
        pytest.skip("the method refuses this world or these settings")
    assert both_ways(lambda: trained(setup)).step > 0


def test_values_that_overflow(both_ways):
    def diverging():
        run = Run(setup_for("frozenlake", "expected-sarsa", initial_q=1))
        run.agent.Q[:, ::2], run.agent.Q[:, 1::2] = 1.7e308, -1.7e308
        run.advance(STEPS)
        return run

    run = both_ways(diverging)
    assert run.diverged
    assert not np.isfinite(run.agent.Q).all()


def test_a_person_a_leader_and_a_breakpoint(both_ways):
    def led():
        group = new_group([setup_for("cliff", "sarsa"), setup_for("cliff")], yoked=True)
        group.advance(1, steering=Steering((0,), 0, 1))
        falls = NO_BREAKPOINT._replace(kind=StopOn.FALL)
        group.advance(STEPS, Goal(stops=[falls, NO_BREAKPOINT]))
        return group.runs

    assert both_ways(led)[1].logged(1)["reward"] == -100


@pytest.mark.parametrize(
    "world", ["cliff", *(pytest.param(w, marks=pytest.mark.slow) for w in ("max-bias", LIVE))]
)
def test_many_runs_with_their_measurements(both_ways, world):
    experiment = Experiment([setup_for(world)], design_from({"episodes": 6}, None, {}))

    def block():
        return Runner(experiment, experiment.arms[0]).run(0, 2, np.zeros(1, np.int64))

    assert both_ways(block).steps[0] >= 12


def test_the_replay_of_a_log(both_ways, tmp_path, monkeypatch):
    log, replays, run = str(tmp_path / "log.csv"), [], Replay.run
    assert main(["train", "cliff", "--steps", str(STEPS), "--log", log]) == 0

    def noting(replay, *arguments):
        replays.append((replay.agent, replay._work.progress))
        return run(replay, *arguments)

    def checked():
        replays.clear()
        assert main(["check", log, "-a", "q-learning", "--world", "cliff"]) == 0
        return list(replays)

    monkeypatch.setattr(Replay, "run", noting)
    assert any(progress["row"] == STEPS for _, progress in both_ways(checked))
