"""Users' methods with settings, memory, traces and their own way of choosing."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import tdtui
from tdtui.core.errors import BadInput
from tdtui.core.fingerprint import fingerprint
from tdtui.experiments.experiment import design_from
from tdtui.experiments.study import new_study
from tdtui.methods.own import load_rule, method_of
from tdtui.methods.registry import METHODS
from tdtui.rules import max_value
from tdtui.storage.studies import open_study
from tdtui.timeline import searches
from tests.support import follow, save, setup_for, trained

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
HEAD = "import numpy as np\nimport tdtui\nSEEN = {}\nTABLE = np.ones(3)\n"


def example(name):
    method = load_rule(str(EXAMPLES / f"{name}.py"))
    return method.name, METHODS.including([method])


def run_of(name, steps, **settings):
    method, methods = example(name)
    return trained("frozenlake", method, steps, methods=methods, **settings)


@pytest.mark.slow
def test_speedy_q_learning_is_far_nearer_the_answer_than_q_learning_with_the_same_step_sizes():
    options = {"steps": 200_000, "gamma": 0.95, "policy": "random"}
    speedy = tdtui.train("frozenlake", rules=[EXAMPLES / "speedy_q.py"], **options)
    plain = tdtui.train("frozenlake", "q-learning", alpha="visits:1", **options)
    assert speedy.error < plain.error / 2


def test_ucb_takes_the_action_with_the_highest_bound():
    run = run_of("ucb", 3000, c=0.5)
    Q, N = np.zeros((2, 16, 4))
    for row in run.logged(3000):
        s, a, r, s2 = row[["state", "action", "reward", "next_state"]].item()
        bounds = Q[s] + 0.5 * np.sqrt(np.log(1 + N[s].sum()) / np.maximum(N[s], 1e-9))
        assert bounds[a] == pytest.approx(bounds.max())
        N[s, a] += 1
        Q[s, a] += 0.1 * (r + 0.99 * Q[s2].max() - Q[s, a])
    np.testing.assert_allclose(run.agent.Q, Q)
    assert Q.any()
    assert {"c", "epsilon"} & set(run.setup.in_use) == {"c"}


def test_pengs_rule_does_what_the_paper_writes():
    run = run_of("peng", 6000, trace_cutoff=0, epsilon=0.5)
    Q, z = np.zeros((2, 16, 4))
    for row in run.logged(6000):
        s, a, r, s2 = row[["state", "action", "reward", "next_state"]].item()
        target = r + 0.99 * Q[s2].max()
        own_error, shared_error = target - Q[s, a], target - Q[s].max()
        z *= 0.99 * 0.7
        Q += 0.05 * z * shared_error
        Q[s, a] += 0.05 * own_error
        z[s, a] += 1
        z *= not (row["terminated"] or row["truncated"])
    np.testing.assert_allclose(run.agent.Q, Q, atol=1e-12)
    assert Q.any()


@pytest.mark.parametrize("name", ["speedy_q", "ucb", "peng"])
def test_it_is_explained_rewound_and_kept_whole_even_by_one_who_lacks_its_code(name, tmp_path):
    method, methods = example(name)
    settings, sweep = ({"c": 0.5}, {"c": [1, 2]}) if name == "ucb" else ({}, {})
    design = design_from({}, None, sweep, methods.settings)
    study = new_study([setup_for("frozenlake", method, methods, **settings)], design)
    study.timeline.advance(3000)
    follow(searches.go_to_step(study.timeline, 2000))
    update = study.timeline.update
    np.testing.assert_allclose(update.explanation.after.Q, update.after.Q, rtol=1e-12)

    save(study, tmp_path / "first")
    viewed = open_study(tmp_path / "first")
    assert "--rule" in viewed.missing
    save(viewed, tmp_path / "second")
    again = open_study(tmp_path / "second", methods=methods)
    again.timeline.advance(3000)
    assert again.timeline.run.equals(run_of(name, 5000, **settings))
    assert again.design.sweep == design.sweep


def test_its_settings_are_keywords_and_can_be_swept():
    @tdtui.method(settings={"pay": 1.0, "Times": 2, "doubled": False})
    def paid(agent, t, p):
        agent.Q[t.s, t.a] = p.pay * p.Times * (2 if p.doubled else 1)

    agent = tdtui.train("cliff", paid, steps=1, pay=0.25, Times=3, doubled=True)
    assert (agent.q.sum(), agent.settings["pay"]) == (1.5, "0.25")
    with pytest.raises(BadInput, match="Times must be a whole number"):
        tdtui.train("cliff", paid, Times=0.5)
    design = design_from({}, None, {"pay": [1, 2]}, METHODS.including([method_of(paid)]).settings)
    assert design.sweep == {"pay": [1.0, 2.0]}


def test_it_is_the_same_to_the_compiler_until_its_source_or_a_global_changes(tmp_path):
    def digest(scale="2", table="np.ones(2000)", comment=""):
        (tmp_path / "mine.py").write_text(
            f"import numpy as np\n{comment}\nTABLE = {table}\ndef scale(): return {scale}\n"
            "def rule(agent, t, p): agent.Q[t.s, t.a] = scale() * TABLE[t.s]\n"
        )
        return fingerprint(load_rule(str(tmp_path / "mine.py")).rule)

    assert digest() == digest(comment="# A remark.\n")
    in_the_middle = "np.where(np.arange(2000) == 1000, 2.0, 1.0)"
    assert len({digest(), digest(scale="3"), digest(table=in_the_middle)}) == 3


@pytest.mark.parametrize(
    ("declared", "body", "words"),
    [
        ("settings={'steps': 1}", "pass", "cannot be called steps"),
        ("settings={'k': 'x'}", "pass", "default of k must be a number"),
        ("settings={'gamma': 7}", "pass", "gamma must be a number from 0 to 1"),
        ("settings={'k': 1}", "p.kk", r"no attribute 'kk' \(mine.py, line 7\); it has alpha.*, k$"),
        ("memory=lambda s, a: {'k': 0}", "pass", r"give np.zeros\(1\)"),
        ("memory=lambda s, a: np.zeros(s)", "pass", "must return a dict"),
        ("memory=lambda s: {}", "pass", r"memory\(states, actions\) failed"),
        ("memory=lambda s, a: {'k': np.zeros(s)}", "agent.memory.j", "line 7.*it has k$"),
        ("choose=lambda agent, s: 0", "pass", r"must take \(agent, s, p, bits\)"),
        ("choose=lambda agent, s, p, bits: 4", "pass", "returned 4, and the actions are 0 to 3"),
        ("choose=lambda agent, s, p, bits: 0.5", "pass", "the number of an action, not a float"),
        ("choose=lambda agent, s, p, bits: None", "pass", "returned nothing"),
        ("", "SEEN[t.s] = 1", r"'SEEN\[t.s\] = 1' \(mine.py, line 7\).*cannot use SEEN"),
        ("", "TABLE[0] = t.r", "line 7.*cannot write to a global array"),
    ],
)
def test_a_mistake_is_put_in_the_users_terms(tmp_path, declared, body, words):
    source = f"{HEAD}@tdtui.method({declared})\ndef rule(agent, t, p):\n    {body}\n"
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(BadInput, match=words) as raised:
        tdtui.train("cliff", rules=[tmp_path / "mine.py"], steps=1)
    message = str(raised.value).replace(str(tmp_path), "")
    assert not re.search("numba|nopython|With_|tdtui|Untyped", message)


def test_a_choice_that_goes_wrong_later_stops_the_run_and_names_the_line():
    def wanders_off(agent, s, p, bits):
        return agent.memory.plan[agent.visits.sum() // 100]

    @tdtui.method(memory=lambda states, actions: {"plan": np.zeros(2, int)}, choose=wanders_off)
    def idle(agent, t, p):
        pass

    agent = tdtui.train("cliff", idle, steps=1000)
    assert re.search(r"at step 201: IndexError: .*test_declared_methods.py, line", agent.stopped)


def test_memory_by_state_is_refused_where_no_state_comes_twice():
    @tdtui.method(memory=lambda states, actions: {"last": np.zeros((states, actions))})
    def remembers(agent, t, p):
        agent.memory.last[t.s, t.a] = t.r

    with pytest.raises(BadInput, match="entry for each state"):
        tdtui.train("MountainCar-v0", remembers, steps=1)


@pytest.mark.parametrize("features", ["table", "tiles:2x2"])
def test_a_wild_index_is_an_error_with_any_values_and_the_saved_run_still_says_so(
    features, tmp_path
):
    def wild(agent, t, p):
        if agent.visits.sum() > 500:
            agent.Q[t.s + 10**9, t.a] += 1

    def wild_in_a_call(agent, t, p):
        agent.Q[t.s, t.a] = max_value(agent.Q, 10**9 if agent.visits.sum() > 500 else 0)

    rule = wild_in_a_call if features == "table" else wild
    agent = tdtui.train(
        "frozenlake", rule, features=features, steps=1000, save=tmp_path / "a.tdtui"
    )
    assert re.search(r"at step 501: IndexError.*test_declared_methods.py, line", agent.stopped)
    assert tdtui.load(tmp_path / "a.tdtui").stopped.startswith("The rule failed at step 501")


def test_compiled_code_of_the_users_own_is_never_taken_from_the_cache():
    import numba

    def rule_with(helper):
        def rule(agent, t, p):
            agent.Q[t.s, t.a] = helper(t.r)

        return fingerprint(method_of(rule).rule)

    once, twice = numba.vectorize(lambda x: x), numba.vectorize(lambda x: 2 * x)
    assert rule_with(once) != rule_with(twice)
    assert rule_with(np.sqrt) == rule_with(np.sqrt)


def test_no_setting_can_have_the_name_of_a_keyword():
    for function in (tdtui.train, tdtui.compare, tdtui.watch, tdtui.load):
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind is parameter.KEYWORD_ONLY:
                with pytest.raises(BadInput, match="which is taken"):
                    tdtui.method(settings={name: 1})
