import pytest

from tdtui.training.diagnosis import why_not_learning
from tdtui.training.verdict import Verdict
from tests.support import trained


def hint_after(steps, world, method, **settings):
    run = trained(world, method, steps, **settings)
    return why_not_learning(Verdict(run.setup, run.agent, run.params), run.step, run.rewarded)


@pytest.mark.parametrize(
    ("steps", "world", "method", "hint"),
    [
        (1000, "frozenlake8x8", "q-learning", "No reward has been seen yet: a Q₀"),
        (1000, "frozenlake8x8", "q-learning:epsilon=0", "No reward has been seen yet"),
        (20_000, "frozenlake-noslip", "q-learning:epsilon=0", "untried: raise ε"),
        (10, "frozenlake8x8", "q-learning:max-steps=10", "out of reach within 10 steps: raise"),
        (10, "frozenlake8x8", "q-learning:max-steps=20", "chance at best within 20 steps"),
        (10, "frozenlake", "sarsa:policy=random", "random policy's values: try policy"),
        (
            20_000,
            "cliff",
            "sarsa-lambda:lambda=1,alpha=0.5,gamma=0.999",
            "diverging: try a smaller α",
        ),
        (3000, "taxi", "q-learning", "goes round in a loop"),
    ],
)
def test_a_cause_is_named_with_a_setting_to_try(steps, world, method, hint):
    assert hint in hint_after(steps, world, method)


def test_a_walled_off_goal(tmp_path):
    (path := tmp_path / "shut.txt").write_text("SH\nHG")
    assert "No goal can be reached" in hint_after(5, str(path), "sarsa")


@pytest.mark.parametrize(
    ("world", "method"),
    [
        ("frozenlake", "q-learning"),
        ("frozenlake", "q-learning:policy=random"),
        ("cliff", "q-learning:epsilon=0"),
        ("walk5", "td"),
        ("access-control", "differential-sarsa"),
    ],
)
def test_a_run_that_learns_gets_no_hint(world, method):
    assert hint_after(300_000, world, method) is None
