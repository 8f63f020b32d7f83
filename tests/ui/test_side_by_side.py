"""The keys and the screen with several panes."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdtui.course.lesson import PANELS
from tdtui.ui.panels.arrangement import SMALLEST, SideBySide, arrange_side_by_side
from tdtui.worlds.catalogue import built_in_worlds
from tests.support import trained
from tests.ui.driving import driving
from tests.ui.pictures import frame_after

PAIR = ["sarsa", "q-learning"]


def alphas(ui):
    return [frame.params.alpha for frame in ui.trainer.frames]


@pytest.mark.parametrize(("methods", "size"), [(PAIR, (80, 24)), (PAIR * 2, (160, 48))])
async def test_every_pane_shows_its_agent_policy_and_update_above_the_bands(methods, size):
    async with driving("cliff", methods, size) as ui:
        await ui.press("g")
        await ui.type("20000")
        await ui.seeds()
        text = ui.text()
        assert text.count("@") == text.count("target = R") == len(methods)
        assert text.count("17 steps") == text.count("13 steps") == len(methods) // 2
        assert text.count("cliff −100") == len(methods)
        assert "1,000 runs, 95% bands" in text
        assert re.search(r"SARSA.* −26\.\d", text)


async def test_c_adds_a_pane_that_catches_up_and_capital_c_closes_it():
    async with driving("cliff", "sarsa", alpha=0.3) as ui:
        await ui.press("s", "s", "s", "c")
        await ui.type("q-learning")
        alone = trained("cliff", "q-learning", 3, alpha=0.3)
        np.testing.assert_array_equal(ui.trainer.frames[1].agent.Q, alone.agent.Q)
        await ui.press("1", "C")
        assert [frame.setup.method.name for frame in ui.trainer.frames] == ["q-learning"]
        assert "Q heatmap" in ui.text()


async def test_a_setting_changes_in_one_pane_or_in_all_and_the_bands_follow():
    async with driving("cliff", PAIR) as ui:
        await ui.seeds()
        await ui.press("]", "2", "]")
        assert alphas(ui) == [0.6, 0.7]
        await ui.seeds()
        arms = [result.arm.title for result in ui.context.experiments.report.results.known]
        assert arms == ["SARSA α 0.6", "Q-learning α 0.7"]
        await ui.press("0", "[")
        assert (alphas(ui), "[α varies]" in ui.text()) == ([0.5, 0.6], True)


async def test_a_fork_differs_only_once_it_is_changed():
    async with driving("cliff") as ui:
        await ui.press("e", "f", "s", "d", "escape")
        one, two = ui.trainer.frames
        np.testing.assert_array_equal(one.agent.Q, two.agent.Q)
        await ui.press("]", "e")
        assert alphas(ui) == [0.5, 0.6]
        assert "minus pane 2" in ui.text()


async def test_yoking_says_what_it_does_to_an_on_policy_method():
    async with driving("cliff", PAIR[::-1]) as ui:
        await ui.press("e", "y")
        assert "on-policy, SARSA" in ui.context.view.message
        one, two = ui.trainer.frames
        np.testing.assert_array_equal(one.agent.visits, two.agent.visits)
        await ui.press("2", "a")
        await ui.type("retrace")
        assert "policy random" in " ".join(ui.text().split())


async def test_below_yoked_panes_the_result_says_that_its_runs_were_not_yoked():
    async with driving("cliff", PAIR) as ui:
        await ui.press("s", "y", "s")
        await ui.seeds()
        assert re.search(r"Not yoked: .*SARSA earns [^…]*\.\n", ui.text())


async def test_a_method_that_can_only_lead_moves_to_the_front_when_the_panes_are_yoked():
    async with driving("cliff", ["tree-backup", "retrace"]) as ui:
        await ui.press("s", "y")
        names = [frame.setup.method.name for frame in ui.trainer.frames]
        assert (names, ui.trainer.yoked) == (["retrace", "tree-backup"], True)


async def test_the_table_changes_its_metric_and_its_length():
    async with driving("cliff") as ui:
        await ui.press("t", "k", "n")
        await ui.type("40 episodes, 50 runs")
        await ui.seeds()
        assert "Greedy return in 100 steps · 50 runs, rough 95% bands" in ui.text()
        assert "after 40 episodes" in ui.text()


@given(
    st.sampled_from(list(built_in_worlds())),
    st.integers(1, 4),
    st.integers(SMALLEST[0], 250),
    st.integers(SMALLEST[1], 70),
    st.builds(
        SideBySide, st.booleans(), st.booleans(), st.just(False), st.sampled_from(["", *PANELS])
    ),
)
def test_panels_never_overlap_or_leave_the_screen(world, panes, width, height, shown):
    covered, frames = np.zeros((height, width), int), [frame_after(0, world, None)] * panes
    for x, y, wide, high in arrange_side_by_side(frames, width, height, shown).values():
        assert min(wide, high) >= 1
        assert (x + wide <= width, y + high <= height) == (True, True)
        covered[y : y + high, x : x + wide] += 1
    assert covered.max() == 1
