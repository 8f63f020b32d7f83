"""The update, its diagram and its page, as they are painted."""

import re

import pytest

from tdtui.core.ascii import ASSIGNMENT, spelt_out
from tdtui.experiments.study import new_study
from tdtui.explain.diagram import backup_diagram
from tdtui.explain.step_in_words import fall_of
from tdtui.explain.words import length, number
from tdtui.explain.worked_update import WorkedUpdate
from tdtui.methods.registry import METHODS
from tdtui.timeline.timeline import Timeline
from tdtui.ui.drawing.canvas import CHAR, Canvas
from tdtui.ui.panels.backup import backup_size
from tdtui.ui.panels.explanation import explanation_page
from tdtui.ui.panels.update import draw_update, draw_updates, rows_for_update
from tdtui.ui.terminal.adapting import adapted
from tdtui.ui.terminal.look import Look
from tests.explain.watching import text_of, worked_updates
from tests.support import setup_for, world_for


def frames_when(methods, happens, after, yoked=True):
    timeline = new_study([setup_for("cliff", method) for method in methods]).timeline
    timeline.group.yoked = yoked and len(methods) > 1
    timeline.advance(after)
    while not happens(WorkedUpdate(timeline.update_of(0), timeline.run.setup.world)):
        timeline.advance(1)
    return [timeline.frame(pane) for pane in range(len(methods))]


def columns_of(frames, width, height):
    draw_updates(canvas := Canvas(width, height), frames, True)
    heading, *lines = canvas.plain_lines()
    halves = (slice(width // 2), slice(width // 2, None))
    return heading, *(" ".join(" ".join(line[half] for line in lines).split()) for half in halves)


@pytest.mark.parametrize("method", METHODS)
def test_the_update_and_its_diagram_keep_within_any_room(method):
    for worked in worked_updates(
        world_for(method), method, 12, after=40, initial_q=0.5, batch=5, n=6
    ):
        for width, height in [(37, 3), (37, 5), (58, 3), (58, 6), (78, 4), (78, 7), (118, 12)]:
            lines = worked.lines(width, height)
            assert 0 < len(lines) <= height, text_of(lines)
            assert max(map(length, lines)) <= width, text_of(lines)
        for width, height in [(34, 8), (44, 11), (56, 20)]:
            lines = backup_diagram(worked, width, height).lines
            assert 0 < len(lines) <= height, text_of(lines)
            assert max(map(length, lines)) <= width, text_of(lines)


@pytest.mark.parametrize("method", ["tree-backup", "n-step-sarsa", "n-step-off-policy"])
def test_the_ideal_room_has_a_row_for_every_step(method):
    setup = setup_for("frozenlake", method)
    _, rows = rows_for_update(setup, 80)
    width, height = backup_size(setup)
    for worked in worked_updates("frozenlake", method, 30):
        lines = worked.lines(78, rows - 1) + backup_diagram(worked, width - 2, height - 1).lines
        assert not re.search(r"┊ +\d+ (more )?steps", text_of(lines))


@pytest.mark.parametrize("height", [4, 5, 6])
def test_yoked_on_the_cliff_the_columns_say_why_sarsa_avoids_the_edge(height):
    def falls_next(worked):
        t = worked.update.t
        return not t.done and fall_of(worked.world, t.s2, t.a2)

    frames = frames_when(["sarsa", "q-learning"], falls_next, 10_000)
    heading, sarsa, q_learning = columns_of(frames, 80, height)
    assert re.search("The same step in both .* and then . off the cliff, exploring", heading)
    assert re.search("1 SARSA counts .*(fall|off the cliff)", sarsa)
    assert re.search("2 Q-learning .*ignores the fall", q_learning)
    page = "\n".join(explanation_page(frames, 80).plain_lines())
    assert re.findall(r"\d \S+(?=  Update of)", page) == ["1 SARSA", "2 Q-learning"]


def is_cut_at_3(worked):
    return (
        worked.main and worked.backup.cut and worked.backup.cut.number == 3 and worked.backup.capped
    )


def test_retrace_beside_tree_backup_says_where_it_is_cut_and_what_it_caps():
    frames = frames_when(["retrace", "tree-backup"], is_cut_at_3, 6000, yoked=False)
    _, retrace, _ = columns_of(frames, 80, 6)
    assert re.search(r"ut at step 3: . was not greedy\. Step 2.* capped: c = λ", retrace)
    page = " ".join(" ".join(explanation_page(frames[:1], 80).plain_lines()).split())
    assert re.search(r"Tree Backup 1 0 \S+ \S+ Retrace\(λ\) 0\.9 0 ", page)


@pytest.mark.parametrize("method", METHODS)
def test_every_letter_that_is_a_symbol_is_defined_on_the_page(method):
    timeline = new_study([setup_for(world_for(method), method, batch=5)]).timeline
    timeline.advance(200)
    page = "\n".join(explanation_page([timeline.frame()], 80).plain_lines())
    working, _, glossary = page.partition("\n Symbols ")
    defined = " ".join(line[1:].partition("  ")[0] for line in glossary.split("\n")[1:])
    used = set(re.findall(r"[α-ωΣ■]|\b[GQRVbcz]\b(?![-+]\w)", working))
    assert used
    assert {symbol for symbol in used if symbol not in defined} == set()


def test_an_assignment_is_an_arrow_or_in_ascii_an_equals_sign():
    (frame,) = frames_when(["sarsa"], lambda worked: True, 1)
    draw_update(canvas := Canvas(80, 5), frame)
    for look, sign in [(Look("256"), "←"), (Look("256", ascii=True), "=")]:
        row = "".join(map(chr, adapted(canvas.cells, look)[3, :, CHAR].tolist()))
        assert row.startswith(f" Q(S,A) {sign} Q(S,A) + ")
        assert ASSIGNMENT not in row
    text = "Q(2,3 ←) ← 1"
    spelt = [spelt_out(UnicodeEncodeError("ascii", text, i, i + 1, ""))[0] for i in (6, 9)]
    assert spelt == ["<", "="]


@pytest.mark.parametrize("size", [(23, 3), (23, 4), (23, 6), (37, 3), (37, 5)])
@pytest.mark.parametrize("method", ["sarsa-lambda", "tree-backup", "n-step-off-policy"])
def test_a_narrow_pane_has_whole_lines_and_the_new_value(method, size):
    width, height = size
    for worked in worked_updates("frozenlake", method, 30, after=300, initial_q=0.5):
        lines = worked.lines(width, height, labels=["1"])
        assert max(map(length, lines)) <= width, text_of(lines)
        if worked.main:
            assert number(worked.main.new) in text_of(lines)


@pytest.mark.parametrize("height", [3, 4, 5, 6, 7, 8])
def test_a_narrow_pane_shows_the_ratio_that_undoes_the_error(height):
    watched = worked_updates("frozenlake", "n-step-off-policy", 60, after=300, initial_q=0.5)
    worked = next(each for each in watched if each.main and each.backup.cut)
    assert "ρ = 0" in text_of(worked.lines(23, height, labels=["1"]))


def test_a_panes_number_is_set_apart_from_its_sentence():
    worked = next(w for w in worked_updates("frozenlake", "sarsa", 200) if w.update.terminated)
    assert re.search(r"^2: \d,\d is terminal", text_of(worked.lines(37, 5, labels=["2"])), re.M)


def test_before_any_step_a_pane_has_whole_sentences():
    frames = frames_of(Timeline.of(*(setup_for("cliff", m) for m in ("q-learning", "sarsa"))))
    _, *columns = columns_of(frames, 52, 4)
    assert all(column.endswith(".") for column in columns)


def frames_of(timeline):
    return [timeline.frame(pane) for pane in range(len(timeline.group.runs))]


def test_different_steps_are_not_headed_as_the_same():
    timeline = Timeline.of(setup_for("cliff", "sarsa"), setup_for("cliff", "q-learning"))
    timeline.advance(500)
    first, second = frames = frames_of(timeline)
    assert first.update.t[:2] != second.update.t[:2]
    assert "The same step" not in columns_of(frames, 80, 6)[0]


def test_a_table_and_tiles_that_are_yoked_show_the_same_step():
    setups = [setup_for("MountainCar-v0", "sarsa", features=each) for each in ("tiles:8x8", "bins")]
    timeline = Timeline.of(*setups, yoked=True)
    timeline.advance(5)
    timeline.advance(1)
    frames = [timeline.frame(pane) for pane in range(2)]
    draw_updates(canvas := Canvas(160, 9), frames, True)
    heading, titles, *working = canvas.plain_lines()
    assert "The same step in both" in heading
    assert "Q(≈" in titles[80:]
    assert [("α/8·δ·x" in line[:80], "α/8" in line[80:]) for line in working].count(
        (True, False)
    ) == 1


def test_the_traces_of_observations_stand_beside_a_wide_update():
    timeline = Timeline.of(setup_for("MountainCar-v0", "sarsa-lambda", trace="replacing"))
    timeline.advance(1)
    draw_update(canvas := Canvas(160, 9), timeline.frame())
    beside = " ".join(" ".join(line[122:] for line in canvas.plain_lines()).split())
    assert "now" in beside
    assert "━ 1 z·x/8, from 8 weights" in beside
