"""`tdtui check`, on the logs of a program that shares no code with it."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdtui
from tests.logcheck.student import HEADER, as_csv, log_of
from tests.support import slow_for

METHODS = ["q-learning", "sarsa", "expected-sarsa", "sarsa-lambda", "q-lambda"]
clean = cache(lambda: log_of("sarsa", steps=300))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "env_id", slow_for(["CliffWalking-v1", "FrozenLake-v1"], "CliffWalking-v1")
)
def test_correct_logs_pass_however_they_are_rounded(check, method, env_id):
    rows = log_of(method, env_id=env_id, steps=3000)
    assert check(as_csv(rows), method)[1].startswith("All 3,000 updates are right")
    for number in ("{:.4f}", "{:.2f}", "{:.3g}", "{:.6e}"):
        assert check(as_csv(rows, number.format), method)[1].startswith("All 3,000"), number
    single = log_of(method, env_id=env_id, steps=3000, dtype=np.float32)
    for number in (str, lambda q: str(float(q))):
        assert check(as_csv(single, number), method)[0] == 0


def test_a_program_that_rounds_its_table_passes(check):
    assert check(as_csv(log_of("sarsa", stored=lambda Q: Q.round(3))), "sarsa")[0] == 0


@pytest.mark.parametrize("number", [str, "{:.4f}".format])
@pytest.mark.parametrize(
    ("method", "mistake", "words"),
    [
        ("q-learning", "as sarsa", "SARSA's target is used for Q-learning"),
        ("sarsa", "as q-learning", "Q-learning's target is used for SARSA"),
        ("q-learning", "no gamma", "γ is dropped"),
        ("sarsa", "gamma", "a different γ: 0.95"),
        ("sarsa-lambda", "alpha", "a different α: 0.25"),
        ("q-learning", "alpha, no gamma", "a different α: 0.25, not 0.3. γ is dropped"),
        ("q-learning", "time-out ends", "a time-out is taken as terminal"),
        ("sarsa", "redraw", "A′ is not the action taken"),
        ("sarsa", "hidden redraw", "A′ is not the action taken"),
        ("expected-sarsa", "spread", "ε is not spread over all actions"),
        ("q-learning", "max from 0", "the maximum starts from 0"),
        ("sarsa-lambda", "traces kept", "traces are kept across episodes"),
        ("sarsa-lambda", "no credit", "earlier steps get no credit"),
        ("sarsa-lambda", "own errors", "each trace uses its own error"),
        ("q-lambda", "never cut", "never cut"),
        ("q-lambda", "cut on A", "cut on the wrong action"),
        ("q-learning", "fall ends", "a cliff fall ends the episode"),
        ("q-learning", "bracket", "a bracket is misplaced"),
        ("sarsa", "bracket", "a bracket is misplaced"),
        ("expected-sarsa", "bracket", "a bracket is misplaced"),
        ("q-learning", "reset", "the table is reset at each episode"),
        ("sarsa-lambda", "reset", "the table is reset at each episode"),
        ("q-learning", "before", "logged before the update"),
    ],
)
def test_each_planted_mistake_is_named(check, method, mistake, words, number):
    status, found = check(as_csv(log_of(method, mistake), number), method, "--json")
    assert status == 1
    assert words in ". ".join(found["mistakes"])
    assert len(found["mistakes"]) == 1 + (", " in mistake)


def test_bootstrapping_from_a_terminal_state_shows_where_its_values_are_not_0(check):
    text = as_csv(log_of("q-learning", "through the end", "FrozenLake-v1", start=1.0))
    assert "a terminal state is bootstrapped from." in check(text, "q-learning", "--initial-q=1")[1]


def test_first_visit_that_ignores_the_action(check):
    def episodes(value_of_b):
        steps = ["0,0,1,0,0,0", "0,1,2,0,0,0", "0,0,4,1,1,7", f"0,1,0,0,0,{value_of_b}"]
        steps += ["0,0,0,0,0,7"]
        return "\n".join(["state,action,reward,next_state,terminated,q_after", *steps])

    method = "monte-carlo:alpha=1,gamma=1"
    assert check(episodes(6), method)[0] == 0
    assert "first visit ignores the action" in check(episodes(0), method)[1]


def test_ties_that_go_to_the_first_action_are_noted_but_no_wrong_update(check):
    status, text = check(as_csv(log_of("sarsa", "first tie")), "sarsa")
    assert (status, "Ties go to the first action" in text) == (0, True)
    assert "Ties" not in check(as_csv(log_of("sarsa")), "sarsa")[1]


def test_the_right_arithmetic_stands_beside_the_wrong_value(check):
    text = f"{HEADER}\n0,0,1,0,4,2,,1,0,2\n1,1,0,0,1,1,,0,1,0.5\n"
    status, told = check(text, "q-learning:alpha=0.5")
    assert status == 1
    for words in ("Line 3 is wrong", "= 1 + 0.9 × 2 = 2.8", "right: 1.4", "yours: 0.5", "time-out"):
        assert words in told


def test_one_wrong_value_is_found_and_no_mistake_is_made_up(check):
    rows = [list(row) for row in clean()]
    rows[200][-1] += 0.0371
    found = check(as_csv(rows), "sarsa", "--json")[1]
    assert (found["wrong_line"], found["mistakes"]) == (202, [])


@pytest.mark.parametrize(
    ("world", "method"),
    [
        ("cliff", "true-online-sarsa"),
        ("frozenlake", "retrace:initial-q=1"),
        pytest.param("frozenlake", "monte-carlo:alpha=visits:1", marks=pytest.mark.slow),
        ("walk5", "td:lambda=0.5"),
        ("max-bias", "q-learning"),
        ("access-control", "differential-sarsa"),
    ],
)
def test_tdtuis_own_logs_pass(check, world, method, tmp_path):
    trained = tdtui.train(world, method, steps=3000, log=tmp_path / "own.csv")
    given = [f"--{name}={value}" for name, value in trained.settings.items() if "cut" not in name]
    for arguments in (["--world", world], given):
        assert check((tmp_path / "own.csv").read_text(), method, *arguments, settings=[])[0] == 0


def test_a_log_too_short_to_show_every_action_passes(check):
    rows = "0,0,5,0,-1,5,,0,0,-0.3\n0,1,5,0,-1,5,,0,0,-0.51"
    assert check(f"{HEADER}\n{rows}", "q-learning")[0] == 0


FORMS = {
    "pandas": lambda lines: [f",{lines[0]}", *(f"{i},{line}" for i, line in enumerate(lines[1:]))],
    "capitals": lambda lines: [lines[0].title().replace("_", " "), *map(str.upper, lines[1:])],
    "reversed": lambda lines: [",".join(line.split(",")[::-1]) for line in lines],
    "european": lambda lines: [line.replace(",", ";").replace(".", ",") for line in lines],
    "tabs": lambda lines: [line.replace(",", "\t") for line in lines],
    "spaced": lambda lines: [line.replace(",", ", ") for line in lines],
    "titled": lambda lines: ["\ufeffMy log, state by state", "", *lines, ",,,,,,,,,"],
    "doubled line ends": lambda lines: [f"{line}\r\r" for line in lines],
    "header again": lambda lines: [*lines[:50], lines[0], *lines[50:]],
    "numpy": lambda lines: [
        lines[0],
        *("{},np.float64({})".format(*x.rsplit(",", 1)) for x in lines[1:]),
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_a_log_reads_the_same_in_every_form(check, form):
    text = "\n".join(FORMS[form](as_csv(clean()).splitlines()))
    assert check(text, "sarsa") == check(as_csv(clean()), "sarsa")
    assert check(text, "q-learning")[0] == 1


def test_states_can_be_tuples(check):
    rows = [
        [*r[:2], f'"({r[2]}, 1, False)"', *r[3:5], f'"({r[5]}, 1, False)"', *r[6:]] for r in clean()
    ]
    assert check(as_csv(rows), "sarsa")[0] == 0


@pytest.mark.parametrize(
    ("text", "method", "words"),
    [
        (HEADER, "double-q", "does not determine"),
        (HEADER, "value-iteration", "no log"),
        (HEADER, "sarsa", "no rows"),
        (HEADER.replace("terminated", "over") + "\n1", "sarsa", "line 1 lacks terminated"),
        (f"{HEADER}\n0,0,1,0,high,2,,0,0,0", "sarsa", "line 2: reward must be a number"),
        (f"{HEADER}\n0,0,1,1,0,2,,0,0,0\n0,1,2", "sarsa", "line 3 has 3 fields"),
        (f"{HEADER}\n0,0,1,1,0,2,,0,0,0,5", "sarsa", "line 2 has 11 fields"),
        (b"PK\3\4\0\0", "sarsa", "it is not text"),
    ],
)
def test_what_cannot_be_checked_gets_a_message(check, text, method, words):
    status, told = check(text, method)
    assert (status, words in told) == (2, True), told


cells = st.sampled_from(
    ["0", "1", "2", "1", "0", "", "-1", "0.5", "nan", "inf", "1e308", "True", "x", '"']
)


@settings(max_examples=80)
@given(st.lists(st.lists(cells, min_size=9, max_size=11), max_size=4) | st.binary(max_size=60))
def test_no_log_gives_a_traceback(check, rows):
    body = rows if isinstance(rows, bytes) else "\n".join(map(",".join, rows)).encode()
    assert check(f"{HEADER}\n".encode() + body, "sarsa")[0] in (0, 1, 2)


@given(st.integers(0, 29), st.integers(0, 9), cells)
def test_no_one_cell_gives_a_traceback(check, row, column, cell):
    rows = [list(each) for each in clean()[:30]]
    rows[row][column] = cell
    assert check(as_csv(rows), "sarsa")[0] in (0, 1, 2)


@pytest.mark.parametrize("backwards", [False, True])
def test_monte_carlo_may_log_each_pairs_own_update_and_end_at_a_time_out(check, backwards):
    Q, rows = np.zeros((48, 4)), [list(row) for row in log_of("sarsa", steps=600)]
    for episode in range(rows[-1][0]):
        own, G, returns = [row for row in rows if row[0] == episode], 0, []
        for row in own[::-1]:
            returns.append((row, G := row[4] + 0.9 * G))
        for row, G in returns if backwards else returns[::-1]:
            Q[row[2], row[3]] += 0.3 * (G - Q[row[2], row[3]])
            row[-1] = Q[row[2], row[3]]
    rows = [row for row in rows if row[0] < rows[-1][0]]
    assert check(as_csv(rows), "monte-carlo:visit=every")[0] == 0
    assert check(as_csv(rows), "monte-carlo:visit=every,gamma=0.8")[0] == 1


def test_a_log_in_which_nothing_is_learnt_is_said_to_prove_little(check):
    assert "proves little" in check(f"{HEADER}\n0,0,0,0,0,1,,1,0,0", "sarsa")[1]
