import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdtui
from tdtui.core.compiling import Source, compile_loop
from tdtui.core.errors import BadInput
from tdtui.core.formulas import parse_formula
from tdtui.core.schedules import evaluate
from tdtui.core.settings import SETTINGS
from tdtui.engine.run import Run
from tdtui.experiments.study import new_study
from tdtui.methods.registry import METHODS
from tdtui.storage.studies import open_study
from tests.support import save, setup_for, trained

leaves = st.sampled_from(["episode", "step", "visits", "0", "0.5", "2", "3", "1e-3"])
formulas = st.recursive(
    leaves,
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "/", "**"]), inner)
        | st.builds("{}({})".format, st.sampled_from(["exp", "log", "sqrt", "-"]), inner)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner)
    ),
    max_leaves=7,
)
counts = st.integers(0, 2000)


def once(program, steps, episodes, visits, result):
    result[0] = evaluate(program, steps, episodes, visits)
    return 0


@given(formulas, counts, counts, counts)
def test_a_formula_has_the_value_that_python_gives_it_compiled_or_not(text, step, episode, visits):
    schedule, result = parse_formula(text), np.zeros(1)
    arguments = schedule.program, step, episode, visits, result
    compile_loop(Source(once, "once", arguments))(*arguments)
    np.testing.assert_array_equal(schedule.value(step, episode, visits), result[0])
    assert parse_formula(schedule.text) == schedule

    names = {"step": float(step), "episode": float(episode), "visits": float(visits)}
    try:
        expected = eval(text, {"exp": math.exp, "log": math.log, "sqrt": math.sqrt}, names)
    except (ArithmeticError, ValueError, TypeError):
        return
    if not isinstance(expected, complex) and abs(expected) < 1e300:
        assert result[0] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("alpha", "max(0.1, 0.5", "brackets do not match"),
        ("alpha", "0.5 episode", "a product needs its"),
        ("alpha", "1/episodes", "did you mean 'episode'"),
        ("epsilon", "epsilon * 0.99", "to multiply by 0.99 after each episode"),
        ("epsilon", "e**-episode", "for a power of e write exp"),
        ("alpha", "1/visits(s, a)", "visits is a number"),
        ("alpha", "cos(step)", "unknown function 'cos'"),
        ("alpha", "exp(1, 2)", "takes one number"),
        ("alpha", "__import__('os').getpid()", "it cannot have"),
        ("alpha", "0.1 if step else 1", "it cannot have"),
        ("alpha", "1+(" * 9 + "step" + ")" * 9, "nested too deeply"),
        ("alpha", "0+" * 150 + "step", "longer than 200"),
        ("alpha", "0.001 * visits", "at visit 10,000 it is 10"),
        ("epsilon", "1/episode", "starts at infinity"),
        ("epsilon", "sqrt(step - 1)", "starts at undefined"),
        ("epsilon", "1/visits", "only alpha can follow visits"),
        ("temperature", "-1 + step", "starts at -1"),
    ],
)
def test_a_formula_that_cannot_be_used_is_refused_with_the_cause(name, text, message):
    with pytest.raises(BadInput, match=f"^{name} cannot be .*{message}"):
        SETTINGS[name].parse(text)


@pytest.mark.parametrize("given", [lambda episode: 0.1, np.ones(3)])
def test_a_function_or_an_array_is_told_what_a_schedule_may_be(given):
    with pytest.raises(BadInput, match="a formula of episode and step"):
        SETTINGS["epsilon"].parse(str(given))


@pytest.mark.parametrize(
    ("method", "name", "short", "formula"),
    [
        ("sarsa", "epsilon", "linear:1:0:16", "max(0, 1 - episode / 16)"),
        ("sarsa", "alpha", "linear:0.5:0.25:256steps", "max(0.25, 0.5 - step / 1024)"),
        ("sarsa-lambda", "alpha", "visits:0.5", "visits^-0.5"),
        ("monte-carlo", "alpha", "visits:1", "1 / (0 + visits)"),
    ],
)
def test_a_name_is_short_for_a_formula(method, name, short, formula):
    named, typed = (
        trained("cliff", method, 600, max_steps=20, **{name: x}) for x in (short, formula)
    )
    np.testing.assert_array_equal(named.agent.Q, typed.agent.Q)
    assert named.agent.Q.any()


def test_alpha_can_follow_visits_and_episodes_at_once():
    run = trained(
        "cliff", "q-learning", 300, alpha="0.9**episode / sqrt(visits)", gamma=0, max_steps=25
    )
    Q, visits = np.zeros((2, 48, 4))
    for row in run.logged(300):
        pair = row["state"], row["action"]
        visits[pair] += 1
        Q[pair] += 0.9 ** row["episode"] / math.sqrt(visits[pair]) * (row["reward"] - Q[pair])
    np.testing.assert_allclose(run.agent.Q, Q, rtol=1e-12)


def test_the_temperature_follows_its_formula_from_where_it_was_set_and_is_saved(tmp_path):
    study = new_study([setup_for("cliff", "sarsa", policy="softmax")])
    study.timeline.advance(10)
    study.timeline.change(
        study.timeline.run.setup.with_values(
            {"temperature": SETTINGS["temperature"].parse("1 / (1 + step)")}
        )
    )
    study.timeline.advance(3)
    save(study, tmp_path / "a.tdtui")
    assert open_study(tmp_path / "a.tdtui").timeline.run.params.b.temperature == 0.25


def test_a_run_stops_where_a_formula_leaves_its_range_and_keeps_what_it_learnt():
    options = {"epsilon": "1 - episode / 4", "max_steps": 10}
    assert tdtui.train("cliff", episodes=5, **options).stopped is None
    agent = tdtui.train("cliff", episodes=50, **options)
    assert agent.stopped == (
        "The formula for epsilon left its range, 0 to 1: at step 50, in episode 5, it is -0.25. "
        "Try max(0, 1 - episode / 4)."
    )
    assert (agent.steps, agent.q.min() < 0) == (51, True)
    with pytest.warns(UserWarning, match="formula for epsilon left its range"):
        tdtui.compare("cliff", ["sarsa"], episodes=10, runs=2, **options)


def test_commas_within_a_formula_do_not_end_a_setting():
    _, values = METHODS.parse("sarsa:alpha=max(0.1, min(1, 1/(1+step))),gamma=0.5")
    assert (values["alpha"].value(3, 0), values["gamma"]) == (0.25, 0.5)


def test_only_weights_take_an_alpha_above_1():
    with pytest.raises(BadInput, match="alpha must be from 0 to 1"):
        setup_for(alpha=1.4)
    assert Run(setup_for("MountainCar-v0", alpha=1.4)).params.alpha == 1.4


@pytest.mark.parametrize(
    "text", ["1 - 0.9", "0.001*" * 30 + "(1+episode)**-1", "1e-3*" * 38 + "step"]
)
def test_what_is_shown_and_saved_can_be_read_again(text):
    schedule = SETTINGS["epsilon"].parse(text)
    assert SETTINGS["epsilon"].parse(SETTINGS["epsilon"].kind.show(schedule)) == schedule
