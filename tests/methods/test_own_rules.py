"""Rules that users write."""

import re
from pathlib import Path

import numpy as np
import pytest

import tdtui
from tdtui.cli.main import main
from tdtui.core.errors import BadInput
from tdtui.experiments.study import new_study
from tdtui.explain.main_update import main_update_of
from tdtui.explain.rows import main_rows
from tdtui.methods.own import load_rule
from tdtui.methods.registry import METHODS
from tdtui.storage.studies import open_study
from tdtui.timeline import searches
from tdtui.timeline.timeline import Timeline
from tests.support import follow, save, setup_for, trained
from tests.terminal import Terminal

EXAMPLE = str(Path(__file__).parents[2] / "docs/examples/cautious.py")
BONUS = 0.0
TERSE = """
def onward(Q, t):
    return t.discount * Q[t.s2, t.a2]

def sarsa(agent, t, p):
    agent.Q[t.s, t.a] += p.alpha * (t.r + onward(agent.Q, t) - agent.Q[t.s, t.a])
"""


def with_rule(path):
    """Return the name of a file's rule, and a registry that has it."""
    method = load_rule(path)
    return method.name, METHODS.including([method])


def written(folder, text):
    (path := folder / "mine.py").write_text(text)
    return str(path)


def rows_of(update):
    rows = main_rows(update, main_update_of(update))
    return ["".join(words.text for words in [row.name, *row.symbols]) for row in rows]


def test_the_example_is_raced_explained_rewound_and_saved(tmp_path):
    name, methods = with_rule(EXAMPLE)
    study = new_study(
        [setup_for("cliff", each, methods) for each in (f"{name}:beta=0", "q-learning")]
    )
    study.timeline.advance(5000)
    follow(searches.go_to_step(study.timeline, 3000))
    own, built_in = study.timeline.group.runs
    np.testing.assert_array_equal(own.agent.Q, built_in.agent.Q)
    assert rows_of(study.timeline.update) == [
        "targetR + γ·onward",
        "δtarget − Q(S,A)",
        "Q(S,A)Q(S,A) + α·δ",
    ]
    assert study.timeline.update.explanation.lines[0].formula[-1].symbol == "min Q(S′,·)"
    save(study, tmp_path / "run")
    assert open_study(tmp_path / "run", methods=methods).missing == ""
    assert name not in METHODS
    viewed = open_study(tmp_path / "run")
    assert "--rule" in viewed.missing
    np.testing.assert_array_equal(viewed.timeline.run.agent.Q, own.agent.Q)


def test_a_rule_needs_no_names_and_no_return_and_may_have_helpers(tmp_path):
    method = load_rule(written(tmp_path, TERSE))
    assert (method.name, method.looks_ahead) == ("my-sarsa", True)
    (timeline := Timeline.of(setup_for("cliff", "my-sarsa", METHODS.including([method])))).advance(
        2000
    )
    np.testing.assert_array_equal(timeline.run.agent.Q, trained("cliff", "sarsa", 2000).agent.Q)
    assert rows_of(timeline.update) == ["Q(S,A)Q(S,A) + α·(R + onward(Q, t) − Q(S,A))"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return 1 +", "line 3: invalid syntax"),
        ("return Q[t.s]", r"NameError: .*\(mine.py, line 3\)"),
        ("agent.Q[t.s, t.a] = t.reward", r"AttributeError: .*\(mine.py, line 3\); it has s, a, r"),
        ("agent.Q[t.s, t.a] = np.random.random()", r"line 3\) draws .*t.luck"),
        ("if t.done: agent.Q[t.s, t.a] = np.random.normal()", r"line 3\) draws"),
        ("if t.done: agent.Q[t.s, t.a] = rewrad", r"line 3\) uses rewrad, which is not defined"),
        ("if t.done: print(f'{t.r:.2f}')", r"line 3\) .*print takes only plain values"),
        ("agent.memory.seen[t.s] = 1", "agent.memory has no attribute 'seen'.*declare it"),
        ("agent.memory['seen'][t.s] = 1", r"line 3\); write agent.memory.NAME"),
        ("p.alpha *= 0.99", r"line 3\); p and t are fixed"),
        ("return agent.Q[t.s]", "its TD error or nothing"),
        (
            "return np.fromiter([1.0], float)[0]",
            r"line 3\) works as Python, .*it has no .*fromiter",
        ),
    ],
)
def test_a_mistake_gets_a_short_error_at_its_own_line(tmp_path, body, words):
    path = written(tmp_path, f"import numpy as np\ndef rule(agent, t, p):\n    {body}\n")
    with pytest.raises(BadInput, match=words) as raised:
        setup_for("cliff", *with_rule(path))
    assert len(str(raised.value)) < len(str(tmp_path)) + 200


def test_an_index_out_of_bounds_stops_the_run_and_names_the_line(tmp_path, capsys):
    path = written(tmp_path, "def rule(agent, t, p):\n    agent.Q[t.s2 + 9, t.a] -= 1\n")
    assert main(["train", "cliff", "--rule", path]) == 2
    assert re.search(r"at step [\d,]+: IndexError: .*\(mine.py, line 2\)", capsys.readouterr().err)


def test_from_python_a_rule_is_a_function():
    def my_q(agent, t, p):
        Q = agent.Q
        Q[t.s, t.a] += p.alpha * (t.r + t.discount * max(Q[t.s2]) - Q[t.s, t.a])

    own, built_in = tdtui.compare("cliff", [my_q, "q-learning"], runs=5, episodes=50).results
    np.testing.assert_array_equal(own.mean, built_in.mean)


def test_a_rule_sees_its_globals_as_they_are_at_each_use(monkeypatch):
    def paid(agent, t, p):
        agent.Q[t.s, t.a] = bonus()

    for value in (1.0, 2.0):
        monkeypatch.setitem(globals(), "BONUS", value)
        assert tdtui.train("cliff", paid, steps=1).q.sum() == value


def bonus():
    return BONUS


def test_a_rule_that_never_returns_does_not_hold_the_command(tmp_path):
    path = written(
        tmp_path, "def rule(agent, t, p):\n    while t.r < -1:\n        agent.Q[0, 0] += 1"
    )
    with Terminal("train", "cliff", "--rule", path) as terminal:
        terminal.wait_for(r"\] +0%")
        terminal.listen(0.3)
        terminal.process.sendintr()
        assert terminal.exit_status() == 130
