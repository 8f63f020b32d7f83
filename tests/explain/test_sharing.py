"""The page says what features are, and where they let an estimate go."""

import pytest

from tdtui.explain.full_text import Transcript
from tdtui.explain.sharing import how_values_are_shared
from tdtui.explain.words import plain
from tests.explain.watching import worked_updates
from tests.support import setup_for

TOPICS = {"A tile is", "of a group", "fixed point", "best fit", "deadly triad", "The correction"}


@pytest.mark.parametrize(
    ("world", "method", "settings", "topics"),
    [
        ("cliff", "sarsa", {}, set()),
        ("cliff", "sarsa", {"features": "tiles:4x3"}, {"A tile is"}),
        ("walk1000", "td", {}, {"of a group", "fixed point", "best fit"}),
        ("walk1000", "td", {"lambda": 1}, {"of a group", "fixed point"}),
        ("baird", "td", {}, {"deadly triad"}),
        ("baird", "td", {"target": "behaviour"}, {"fixed point", "best fit"}),
        ("baird", "tdc", {}, {"The correction"}),
    ],
)
def test_it_says_only_what_holds_for_the_run(world, method, settings, topics):
    section = how_values_are_shared(setup_for(world, method, **settings), 70)
    text = " ".join(map(plain, section.lines))
    assert {topic for topic in TOPICS if topic in text} == topics


def test_a_transcript_says_it_once():
    updates = list(worked_updates("baird", "td", 2))
    transcript = Transcript(updates[0].world)
    said = ["How states share values" in transcript.text_of(each.update) for each in updates]
    assert said == [True, False]


def test_vectors_have_no_initial_value_to_set():
    assert "initial-q" not in setup_for("baird", "td").in_use
    assert "initial-q" in setup_for("baird", "td", features="table").in_use
