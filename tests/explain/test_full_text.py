"""The full explanation, read as a student would."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from tdtui.core.kernels import Part
from tdtui.explain.assignments import Entry
from tdtui.explain.full_text import Transcript
from tdtui.explain.words import entry_name, length, wrapped
from tdtui.explain.working import listed
from tdtui.methods.registry import METHODS
from tdtui.timeline.timeline import Timeline
from tests.explain.watching import worked_updates
from tests.support import setup_for, world_for


def texts(world, method, steps, **settings):
    for worked in worked_updates(world, method, steps, **settings):
        yield worked.update, Transcript(worked.world).text_of(worked.update)


@pytest.mark.parametrize("method", METHODS)
def test_the_arithmetic_shown_is_right_and_every_change_is_named(method):
    sums, world = 0, world_for(method)
    for update, text in texts(world, method, 25, initial_q=0.5, batch=5, epsilon=0.5):
        for numbers, result in re.findall(r"[=←] ([-−+×/()\d.e ]+) = ([-−\d.e]*\d)", text):
            written, claimed = (
                part.replace("−", "-").replace("×", "*") for part in (numbers, result)
            )
            size = max(map(float, re.findall(r"[\d.]+(?:e-?\d+)?", written)))
            assert eval(written) == pytest.approx(float(claimed), abs=2e-3 * size, rel=2e-3), text
            sums += 1
        tables = update.method.all_tables(update.before)
        # Double Q's mean is worked as Q(S,A), beneath the title that names the pair.
        for table in tables.keys() - ({"Q"} if len(tables) > 2 else set()):
            for s, a in np.argwhere(np.not_equal(*update.old_and_new(table))).tolist():
                assert entry_name(Entry(table, s, a), world.layout) in text
        assert not re.search(r"G = r|γ·G|\de-1[3-9]", text)
    assert sums


def test_the_reason_for_an_action_and_the_rival_targets():
    timeline = Timeline.of(setup_for("cliff", "q-learning", gamma=0.5, epsilon=0.2))
    timeline.run.agent.Q[36], timeline.run.agent.Q[24] = [9, 0, 0, 0], [4, 2, 0, -2]
    timeline.advance(1)
    text = " ".join(Transcript(timeline.run.setup.world).text_of(timeline.update).split())
    assert "A = ↑ (up): greedy, with probability 0.85" in text
    assert "● ↑ ● → ● ↓ ● ← 4 2 0 −2 max Q(S′,·) = 4" in text
    assert "Q-learning R + γ·max Q(S′,·) = −1 + 0.5 × 4 = 1 " in text
    assert "Expected SARSA R + γ·Σ π·Q(S′,·) = −1 + 0.5 × 3.4 = 0.7" in text


def test_a_network_on_raw_inputs_is_said_to_change_exactly_when_it_is_fitted():
    for update, text in texts("CartPole-v1", "neural-sarsa:batch=5", 60):
        fitted = update.number % 5 == 0
        assert ("No value changes" in text, "is fitted" in text) == (not fitted, fitted)


def test_prediction_on_a_walk_explains_only_what_plays_a_part():
    pages = [text for _, text in texts("walk5", "td", 200)]
    assert any("G is terminal" in text for text in pages)
    for text in pages:
        assert "The return" not in text
        assert "among" not in text
        assert "= 1/2, as for every action" in text
        assert "is a move left" in text


def test_a_transcript_defines_each_thing_once():
    first, second = worked_updates("cliff", "q-learning", 2)
    transcript = Transcript(first.world)
    text = transcript.text_of(first.update) + transcript.text_of(second.update)
    assert (text.count("The TD error"), text.count("Sutton & Barto")) == (1, 1)


def test_a_small_difference_has_operands_that_differ():
    timeline = Timeline.of(setup_for("cliff", "q-learning", gamma=1, epsilon=0))
    timeline.run.agent.Q[36], timeline.run.agent.Q[24] = [0.77376, 0, 0, 0], 1.773782
    timeline.advance(1)
    text = Transcript(timeline.run.setup.world).text_of(timeline.update)
    assert re.search(r"0\.773782 − 0\.77376 += 2\.2e-5", text)


def test_wide_names_are_measured_in_columns():
    names = SimpleNamespace(name=lambda s: "東京駅前")
    parts = [Part(1.0, state=s) for s in range(6)]
    for lines in (wrapped("東京駅前 is terminal, " * 4, 24), listed("over", parts, names, 24)):
        assert max(map(length, lines)) <= 24
