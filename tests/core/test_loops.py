"""When a loop is compiled, and by whom."""

import os
import subprocess
import sys
import time
from concurrent.futures import Future
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from tdtui.core import compilers, loops
from tdtui.engine.arguments import NEVER
from tdtui.engine.group import new_group
from tdtui.engine.run import Run
from tdtui.experiments import blocks
from tdtui.experiments.comparison import Comparison
from tdtui.experiments.experiment import Experiment, design_from
from tdtui.methods.registry import METHODS
from tdtui.timeline.timeline import Timeline
from tests.support import compared, setup_for, trained, world_for

SHORT_JOBS = """
import sys
from tdtui.cli.main import main
from tdtui.core import loops
loops.PATIENCE = 10  # However slow this machine is.
for line in sys.argv[1:]:
    assert main(line.split()) == 0
assert "numba" not in sys.modules
"""
WITH_NO_MAIN_GUARD = """
import os
from tdtui.core import compilers, loops
from tdtui.core.compiling import ON_COMPILE
from tdtui.core.rng import below

print("started", flush=True)
ON_COMPILE.set(lambda: print("compiled here"))
loop = loops.shared_loop(below, "below", (1, 1))
with loops.compiling_in_background():
    loop.compile()
    print(loop.is_compiled, loop(2**31, 10), compilers._helpers[0]._process.pid, flush=True)
    os._exit(0)  # Nothing gets the chance to tidy up.
"""


@pytest.fixture(autouse=True)
def nothing_compiled_yet(monkeypatch):
    """Each look at the clock finds that a hundredth of a second has passed."""
    ticks = count()
    monkeypatch.setattr("time.thread_time", lambda: next(ticks) / 100)
    monkeypatch.setattr(loops, "_loops", {})
    monkeypatch.setattr(loops, "PATIENCE", 0.3)


@pytest.fixture
def held_order(monkeypatch):
    """On the side, no helper answers until the test does so for it."""
    future = Future()
    monkeypatch.setattr(loops, "order", lambda *arguments: future)
    with loops.compiling_in_background():
        yield future


def test_short_jobs_never_import_numba(tmp_path):
    lines = [
        f"train cliff --steps 1000 --log {tmp_path / 'log.csv'}",
        f"check {tmp_path / 'log.csv'} -a q-learning --world cliff",
        "compare cliff --runs 2 --episodes 3",
    ]
    subprocess.run([sys.executable, "-c", SHORT_JOBS, *lines], check=True, capture_output=True)


def test_a_long_job_is_compiled_before_its_first_step():
    run = Run(setup_for())
    assert not run.prepare(steps=1000).is_compiled
    assert run.prepare(steps=10**6).is_compiled


def test_short_jobs_of_different_runs_add_up():
    is_compiled = [trained("frozenlake", "q-learning", 5).prepare().is_compiled for _ in range(40)]
    assert not any(is_compiled[:25])
    assert all(is_compiled[35:])


def test_a_job_of_unknown_length_changes_to_machine_code_on_the_way():
    run = Run(setup_for())
    run.advance(NEVER, until_episode=3)
    assert not run.prepare().is_compiled
    run.advance(NEVER, until_episode=5000)
    assert run.prepare().is_compiled
    assert run.episode == 5000
    assert run.equals(trained("frozenlake", "q-learning", run.step))


def test_a_block_that_is_too_long_for_python_starts_again(monkeypatch):
    def returns():
        return compared("cliff", ["q-learning"], runs=3, episodes=20).known[0].returns

    monkeypatch.setattr(blocks, "_SHORT_EPISODE", 0)  # So that it sets out as Python.
    changing_over = returns()
    assert any(loop.is_compiled for loop in loops._loops.values())
    np.testing.assert_array_equal(changing_over, returns())


def test_on_the_side_learning_goes_on_until_the_machine_code_comes(held_order):
    timeline = Timeline(new_group([setup_for()]))
    timeline.advance(2000)
    assert timeline.run.prepare().is_on_its_way
    held_order.set_result(None)  # As when the helper has failed.
    timeline.advance(2000)
    assert timeline.run.prepare().is_compiled
    assert timeline.run.equals(trained("frozenlake", "q-learning", 4000))


def test_on_the_side_a_comparison_shows_its_first_runs_and_can_be_called_off(held_order):
    design = design_from({"runs": 1000, "episodes": 3}, None, {})
    comparison = Comparison(Experiment([setup_for("cliff", "sarsa"), setup_for("cliff")], design))
    for share in comparison.progress():
        if share >= 2 / 2000:
            comparison.call_off()
    assert [result.runs for result in comparison.results().known] == [1, 1]


@pytest.mark.parametrize("method", METHODS)
def test_a_loop_is_the_same_after_its_journey_to_a_helper(method):
    source = Run(setup_for(world_for(method), method)).prepare()._source
    arrived = compilers._unpacked(compilers._packed(source))
    assert arrived.python is not source.python
    assert arrived.label == source.label


def test_a_helper_needs_no_cache_and_no_main_guard_and_ends_with_the_program(tmp_path):
    (script := tmp_path / "script.py").write_text(WITH_NO_MAIN_GUARD)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(script / "no folder can be here")}
    output = subprocess.check_output([sys.executable, script], env=environment, text=True)
    *words, helper = output.split()
    assert words == ["started", "True", "5"]
    while is_running(helper):  # The time limit of every test ends this.
        time.sleep(0.01)


def is_running(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False
