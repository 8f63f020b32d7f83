"""A sentence on what sets a method apart is there exactly when that happens."""

from dataclasses import replace

import numpy as np
import pytest

from tdtui.explain.diagram import backup_diagram
from tdtui.explain.full_text import Transcript
from tests.explain.watching import text_of, worked_updates


def said(worked):
    return " ".join(text_of(worked.lines(78, 8 if worked.backup else 4)).split())


def told_exactly_when(words, happens, watched):
    assert {(words in said(worked), bool(happens(worked))) for worked in watched} == {
        (True, True),
        (False, False),
    }


def latest_choices(watched):
    """Yield each update that was made from four steps, with the choices of the last three."""
    choices = []
    for worked in watched:
        choices.append(worked.update.choice)
        if worked.main and len(worked.backup.steps) == 4 <= len(choices):
            yield worked, choices[-3:]


@pytest.mark.parametrize("method", ["tree-backup", "retrace", "q-sigma", "n-step-off-policy"])
def test_a_backup_is_said_to_be_cut_at_the_first_action_that_was_not_greedy(method):
    places = set()
    for worked, choices in latest_choices(
        worked_updates("frozenlake", method, 150, 200, epsilon=0.5, initial_q=1)
    ):
        place = next((i + 2 for i, choice in enumerate(choices) if not choice.is_greedy), None)
        places.add(place)
        if place is None:
            assert "ut at step" not in said(worked)
        else:
            glyph = worked.world.layout.actions[choices[place - 2].action].glyph
            assert f"ut at step {place}: {glyph} was not greedy" in said(worked)
    assert places == {None, 2, 3, 4}


def test_retrace_says_that_it_caps_a_ratio_and_control_variates_never_do():
    settings = {"after": 200, "epsilon": 0.5, "initial_q": 1}
    seen = set()
    for worked, choices in latest_choices(worked_updates("frozenlake", "retrace", 100, **settings)):
        tied = (choices[0].values == choices[0].values.max()).all()
        if not tied:  # Then a greedy action is likelier under π than under b.
            seen.add(("is capped" in said(worked), choices[0].is_greedy))
    assert seen == {(True, True), (False, False)}
    uncapped = worked_updates("frozenlake", "n-step-control-variates", 50, **settings)
    assert not any("capped" in said(worked) for worked in uncapped)


def test_traces_are_said_to_be_cut_when_none_is_left():
    watched = [
        b for b in worked_updates("cliff", "q-lambda", 200, epsilon=0.5) if not b.update.t.done
    ]
    told_exactly_when("traces are cut", lambda b: not b.update.after.memory.z.any(), watched)


def test_a_dutch_trace_is_worked_out_at_a_revisit():
    watched = list(worked_updates("frozenlake", "true-online-sarsa", 60, initial_q=1))
    told_exactly_when(
        "adds 1 − α·z to a dutch trace",
        lambda b: b.update.before.memory.z[b.update.t[:2]] > 0,
        watched,
    )
    for worked in watched:
        assert worked.main.change.terms[0].value == worked.update.before.Q[worked.update.t[:2]]
        assert worked.main.new == worked.update.after.Q[worked.update.t[:2]]


def test_double_q_names_the_table_that_the_coin_chose_and_the_action_that_it_picks():
    learners = set()
    for worked in worked_updates("cliff", "double-q", 40, after=300):
        before, t = worked.update.before.memory, worked.update.t
        first = (before.Q1 != worked.update.after.memory.Q1).any()
        learner, values = ("Q₁", before.Q1[t.s2]) if first else ("Q₂", before.Q2[t.s2])
        learners.add(learner)
        assert f"The coin chose {learner}" in said(worked)
        if np.count_nonzero(values == values.max()) == 1 and not t.done:
            assert f"picks {worked.world.layout.actions[values.argmax()].glyph}" in said(worked)
    assert learners == {"Q₁", "Q₂"}


@pytest.mark.parametrize("method", ["sarsa", "q-learning", "expected-sarsa"])
def test_one_step_methods_say_what_they_make_of_an_exploring_next_action(method):
    def explores(worked):
        return not worked.update.t.done and not worked.update.next_choice.is_greedy

    watched = worked_updates("frozenlake", method, 80, 100, epsilon=0.5, initial_q=1)
    assert {
        (
            "exploring" in said(worked) or "the fall" in said(worked) or "a hole" in said(worked),
            explores(worked),
        )
        for worked in watched
    } == {(True, True), (False, False)}


@pytest.mark.parametrize("method", ["q-learning", "expected-sarsa", "double-q", "q-lambda"])
def test_a_terminal_state_is_worth_0_with_no_maximum_over_its_actions(method):
    endings = [
        b for b in worked_updates("frozenlake", method, 60, initial_q=1) if b.update.terminated
    ]
    assert endings
    for worked in endings:
        text = text_of(worked.lines(118, 5) + backup_diagram(worked, 56, 12).lines)
        assert "is terminal" in text
        assert "max" not in text
        assert "Σ" not in text


@pytest.mark.parametrize("method", ["n-step-sarsa", "tree-backup"])
def test_a_multi_step_method_with_one_step_has_its_sentence(method):
    assert all(worked.remarks for worked in worked_updates("frozenlake", method, 20, n=1))


def test_the_diagram_counts_the_pairs_with_traces_and_draws_no_path_through_them():
    *_, worked = worked_updates("cliff", "q-lambda", 4)
    diagram = text_of(backup_diagram(worked, 56, 14).lines)
    above = diagram.partition("●  Q(")[0]
    assert worked.update.others_with_traces > 1
    assert f"{worked.update.others_with_traces} earlier pairs share δ" in above
    assert "●" not in above


def test_an_action_that_cut_the_backup_and_is_greedy_now_is_told_of_then_and_now():
    (worked,) = worked_updates("cliff", "tree-backup", 1, after=3001)
    cut = worked.backup.cut
    assert worked.update.before.Q[cut.s].argmax() == cut.a
    diagram = text_of(backup_diagram(worked, 58, 20).lines)
    assert "now → is greedy: the leaf" in diagram
    assert "→ was not greedy then" in diagram
    assert "though it is now" in said(worked)


@pytest.mark.parametrize("method", ["q-learning", "monte-carlo"])
def test_a_state_in_which_other_episodes_go_on_is_not_called_terminal(method):
    ending = next(w for w in worked_updates("frozenlake", method, 200) if w.update.terminated)
    # As in Blackjack, where the last observation is the one that the agent acted on.
    t = ending.update.t
    update = replace(ending.update, t=t._replace(s2=t.s), states=(t.s, t.s))
    text = Transcript(ending.world).text_of(update)
    assert "terminal" not in text
    assert "The episode ends" in text
    assert "■  the episode ends" in text
    assert "to the episode's end" in text


def test_retrace_names_lambda_where_no_ratio_is_capped():
    watched = worked_updates("frozenlake", "retrace", 30, target="behaviour")
    usual = [w for w in watched if w.main and not w.update.t.done]
    assert usual
    assert all("counts by λ" in said(worked) for worked in usual)


def test_one_earlier_pair_is_spoken_of_in_the_singular():
    watched = worked_updates("cliff", "q-lambda", 20)
    worked = next(w for w in watched if w.update.others_with_traces == 1)
    wordings = " ".join(wording for remark in worked.remarks for wording in remark.wordings)
    assert "1 earlier pair by its trace" in wordings
    assert "their" not in wordings


def test_policy_iteration_says_which_policy_it_is_evaluating():
    *_, worked = worked_updates("frozenlake", "policy-iteration", 3)
    assert "evaluating policy 1, sweep 1" in said(worked)


def test_the_heading_counts_the_updates_that_follow_at_an_episodes_end():
    watched = [w for w in worked_updates("frozenlake", "tree-backup", 60) if w.main]
    full = [worked for worked in watched if len(worked.backup.steps) == 4]
    told = {("3 more follow" in worked.notes, worked.update.t.done) for worked in full}
    assert told == {(True, True), (False, False)}
