import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdtui.engine.arguments import NEVER
from tdtui.engine.group import Goal
from tdtui.explain.tracing import explain
from tdtui.methods.registry import METHODS
from tdtui.timeline.timeline import Timeline
from tests.support import setup_for, slow_for, trained, world_for


@pytest.mark.parametrize("method", slow_for(METHODS, "batch-td"))
@settings(max_examples=4)
@given(
    seed=st.integers(0, 999),
    policy=st.sampled_from(["epsilon-greedy", "softmax"]),
    alpha=st.sampled_from(["0.01", "visits:0.8"]),
)
def test_the_explained_update_has_the_bits_of_the_compiled_one(method, seed, policy, alpha):
    chosen = {"seed": seed, "policy": policy, "alpha": alpha, "initial_q": 0.3, "batch": 7}
    timeline = Timeline.of(setup_for(world_for(method), method, **chosen))
    for _ in range(30):
        timeline.advance(2)
        update = timeline.frame().update
        again = explain(update.method, update.before, update.t, update.p, patience=math.inf).after
        tables = (update.method.all_tables(agent) for agent in (again, update.after))
        np.testing.assert_equal(*tables)


def test_watching_does_not_change_a_run():
    timeline = Timeline.of(setup_for("cliff", "sarsa-lambda"))
    timeline.advance(500)
    timeline.advance(NEVER, Goal(episode=timeline.run.episode + 1))
    frame = timeline.frame()
    assert frame.update.terminated
    straight = trained("cliff", "sarsa-lambda", frame.step)
    np.testing.assert_equal(timeline.run.arrays[:3], straight.arrays[:3])
