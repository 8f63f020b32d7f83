"""Worlds that are given from Python as rows of tiles, or as a table like Gymnasium's."""

import gymnasium as gym
import numpy as np
import pytest

import tdtui
from tdtui.core.errors import BadInput
from tdtui.worlds.catalogue import load_world

LAKE = gym.make("FrozenLake-v1").unwrapped
ROWS = ["SFFF", "FHFH", "FFFH", "HFFG"]


@pytest.mark.parametrize("rows", [ROWS, tuple(map(list, ROWS)), np.array(ROWS), LAKE.desc])
def test_rows_are_a_plain_map(rows):
    assert tdtui.solve(rows, slip="2/3").start_value == pytest.approx(0.542026, abs=1e-6)


@pytest.mark.parametrize("P", [LAKE.P, [list(row.values()) for row in LAKE.P.values()]])
def test_a_table_starts_in_state_0(P):
    assert tdtui.solve(P).start_value == pytest.approx(0.542026, abs=1e-6)


def test_a_state_offers_the_actions_that_it_lists():
    P = {0: {0: [(1, 2, 1, True)], 1: [(1, 1, 0, False)]}, 1: {1: [(1, 2, 4, True)]}, 2: {}}
    assert tdtui.solve(P, gamma=0.5).q.tolist() == [[1, 2], [-np.inf, 4], [0, 0]]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ([], "at least one row"),
        (["SF", "G"], "row 2: short row"),
        ([1, 2], r"P\[0\] must be a list or a dictionary"),
        ({"a": {}}, "keys of P must be numbers"),
        ({1: {}}, "numbered from 0"),
        ({0: {10**9: []}}, "1 to 62"),
        ({0: {0: (1, 0, 0, True)}}, r"P\[0\]\[0\] must be a list of \(probability"),
        ({0: {0: [(1, 0.5, 0, True)]}}, "must be a list of"),
        ({0: {0: [(0.5, 0, 0, True)]}}, r"P\[0\]\[0\] has chances that do not add up"),
        ({0: {0: [(1, 7, 0, True)]}}, "next state that does not exist"),
        ({0: {0: [(1, 0, 10**400, True)]}}, "too large"),
    ],
)
def test_a_mistake_is_named(value, words):
    with pytest.raises(BadInput, match=words):
        load_world(value)
