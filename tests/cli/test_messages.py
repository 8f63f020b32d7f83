"""What a new user is shown, or told, where something is too wide or amiss."""

import json

import pytest

import tdtui
from tdtui.cli.main import main
from tdtui.core.errors import BadInput
from tdtui.core.numbers import precise


def test_values_that_are_too_wide_are_printed_in_parts(capsys):
    assert main(["solve", "Blackjack-v1"]) == 0
    out = capsys.readouterr().out
    solved = tdtui.solve("Blackjack-v1")
    shown = solved.model.layout.states
    assert {precise(v) for v in solved.v[shown[shown >= 0]].tolist()} <= set(out.split())
    assert max(map(len, out.partition("V*")[2].splitlines())) < 170


def test_a_compiled_task_is_not_live(capsys):
    assert main(["train", "MountainCar-v0", "--steps", "5", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["live"] is False


def test_a_temperature_without_softmax_says_to_set_the_policy():
    with pytest.warns(UserWarning, match="set policy to softmax"):
        tdtui.train("cliff", temperature=2, steps=5)


def test_monte_carlo_whose_episodes_are_all_cut_off_gets_a_hint():
    hint = tdtui.train("cliff", "off-policy-monte-carlo", steps=20_000).hint
    assert hint.startswith("Hardly any episode ends within 1,000 steps")
    assert ": try " in hint


def test_a_ragged_list_names_its_row():
    with pytest.raises(BadInput, match=r"^row 2: short"):
        tdtui.solve(["SFF", "FG"])
