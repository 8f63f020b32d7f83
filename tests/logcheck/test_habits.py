"""Habits that are no mistake, and what `tdtui check` asks for when it cannot tell."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from tests.logcheck.programs import Program, Run
from tests.logcheck.student import HEADER, as_csv, log_of
from tests.support import slow_for

HALVES = ["--alpha=0.5", "--gamma=1"]
FLAGS = "state,action,reward,next_state,terminated,truncated,q_after"


@pytest.fixture
def found(check):
    """Check a program's log, perhaps as that of another method, and return the JSON."""

    def run(program, method=None, *arguments):
        played = Run(program)
        status, finding = check(
            played.log(),
            method or program.method,
            *arguments,
            "--json",
            settings=program.settings,
            table=played.table(),
        )
        assert finding["verdict"] == ["right", "wrong", "cannot tell"][status]
        return finding | {"said": " ".join(finding["notes"] + finding["mistakes"])}

    return run


@pytest.mark.parametrize("method", ["n-step-sarsa:n=3", "td", "monte-carlo"])
def test_rows_of_an_unfinished_episode_are_not_counted(check, method):
    rows = [f"{s},1,2,{s + 1},0,0,{40 + 7 * s}" for s in range(5)]
    status, finding = check("\n".join([FLAGS, *rows]), method, "--json", settings=[])
    assert (status, finding["verdict"], finding["right"]) == (2, "cannot tell", 0)


def test_only_the_rows_whose_update_is_in_the_log_are_counted(check):
    run = Run(Program("n-step-sarsa", logs_value="after its update"))
    last = max(i for i, row in enumerate(run.rows) if row["s"] == 0 and row["s2"] == 0)
    run.rows = run.rows[: last + 1]
    finding = check(run.log(), "n-step-sarsa", "--json", settings=run.program.settings)[1]
    assert finding["verdict"] == "cannot tell"
    assert finding["right"] in (last - 1, last)
    assert "Log until an episode ends" in finding["notes"][-1]


@pytest.mark.parametrize("moment", ["after the step", "after its update"])
def test_a_return_that_drops_a_reward_is_not_right(found, moment):
    program = Program("n-step-sarsa", logs_value=moment, drops_a_reward=True)
    assert found(program)["verdict"] != "right"


@pytest.mark.parametrize("method", ["q-learning", "sarsa-lambda", "monte-carlo"])
@pytest.mark.parametrize("decay", ["by episode", "by step"])
def test_a_decaying_alpha_is_read_from_its_column_or_asked_for(found, method, decay):
    program = Program(method, alpha_decay=decay)
    assert found(program)["verdict"] == "right"
    finding = found(replace(program, logs_schedules=False))
    assert finding["verdict"] == "cannot tell"
    assert "α seems to change during the run. Add a column `alpha`" in finding["said"]


def test_a_decaying_epsilon_is_read_from_its_column_or_asked_for(found):
    program = Program("expected-sarsa", epsilon_decay="by episode")
    assert found(program)["verdict"] == "right"
    assert "Add a column `epsilon`" in found(replace(program, logs_schedules=False))["said"]


def test_a_column_may_be_written_after_the_decay(check):
    rows = ["0,0,8,1,1,0,4,0.25", "0,0,8,1,1,0,5,0.5", "0,0,1,1,1,0,3,0.125"]
    status, text = check("\n".join([f"{FLAGS},alpha", *rows]), "q-learning", settings=HALVES)
    assert (status, "the α of the next step" in text) == (0, True)


@pytest.mark.parametrize("method", ["q-learning", "n-step-sarsa", "td:lambda=0.8"])
def test_random_first_values_are_read_from_a_file_or_asked_for(found, method):
    program = Program(method, random_start=True)
    assert found(program)["verdict"] == "right"
    assert found(replace(program, names=True))["verdict"] == "right"
    finding = found(replace(program, gives_table=False))
    assert (finding["verdict"], "--initial-q" in finding["said"]) == ("cannot tell", True)


def test_tuples_index_a_table_of_more_dimensions(check):
    table = np.arange(12.0).reshape(2, 3, 2)
    text = f'{FLAGS}\n"(1, 2)",0,1,"(0, 1)",0,0,7'  # 10 + (1 + 3 − 10) / 2
    assert check(text, "q-learning", settings=HALVES, table=table)[0] == 0
    assert check(text, "q-learning", settings=HALVES, table=table + 1)[0] == 1


def test_a_table_in_another_order_than_the_names_is_no_mistake(check):
    run = Run(Program("q-learning", random_start=True, names=True))
    table = run.table()[::-1]
    status, text = check(run.log(), "q-learning", settings=run.program.settings, table=table)
    assert (status, "Log the row and column numbers" in text) == (2, True)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (np.zeros((2, 2)), "no row for the state '4'"),
        (np.zeros((9, 1)), "a column for each of the log's 2 actions"),
        (np.full((9, 2), np.nan), "not a number"),
        (np.array(["a"]), "a table of numbers"),
        (np.array([{}], object), "not an array of numbers"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(check, table, words):
    status, text = check(f"{FLAGS}\n4,1,0,0,0,0,0", "q-learning", table=table)
    assert (status, words in text) == (2, True), text


def test_a_pickle_is_never_loaded(check, tmp_path):
    class Touches:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    (tmp_path / "q.npy").write_bytes(pickle.dumps(Touches()))
    text = f"{FLAGS}\n0,0,0,0,0,0,0"
    assert check(text, "q-learning", f"--initial-q={tmp_path / 'q.npy'}")[0] == 2
    assert check(text, "q-learning", table=np.array([Touches()]))[0] == 2
    assert not (tmp_path / "touched").exists()


def test_done_is_a_terminal_state_or_a_time_out_and_nothing_else(check):
    rows = "state,action,reward,next_state,done,q_after\n0,0,4,0,0,2\n0,0,4,0,1,3\n0,0,4,0,1,"
    status, text = check(f"{rows}5", "q-learning", settings=HALVES)
    assert (status, "1 as a terminal state; 1 as a time-out" in text) == (0, True)
    assert check(f"{rows}4.5", "q-learning", settings=HALVES)[0] == 1


def test_named_actions_are_shown_by_their_names(check):
    rows = f"{FLAGS}\nhall,north,4,hall,0,0,2\nhall,\x1beast,2,hall,0,0,"
    assert check(f"{rows}2", "q-learning", settings=HALVES)[0] == 0
    status, text = check(f"{rows}7", "q-learning", settings=HALVES)
    assert (status, "A \\x1beast" in text, "north 2" in text) == (1, True, True)
    assert "\x1b" not in text


@pytest.mark.parametrize("method", ["q-learning", "sarsa-lambda"])
def test_a_step_cap_needs_the_episode_column(found, method):
    program = Program(method, cap=4, flags_cap=False)
    assert found(program)["verdict"] == "right"
    finding = found(replace(program, logs_episode=False))
    assert (finding["verdict"], "column `episode`" in finding["said"]) == ("cannot tell", True)


def test_a_program_that_never_moves_on_has_no_step_cap(check):
    rows = ["0,0,4,1,0,0,2", "0,0,4,1,0,0,3", "0,0,4,1,0,0,3.5"]
    status, text = check("\n".join([FLAGS, *rows]), "q-learning", settings=HALVES)
    assert (status, "does not start from S′" in text) == (1, True)


@pytest.mark.parametrize(
    ("method", "words"),
    [
        ("tree-backup", "π is read at the update"),
        ("q-sigma", "π is read at the update"),
        ("n-step-off-policy", "the return ends in Q(S,A)"),
        ("sarsa-lambda", "clear the traces of the state's other actions"),
    ],
)
def test_the_books_variants_are_right_and_named(found, method, words):
    program = Program(method, replacing=True, rows=400)
    assert words not in found(program)["said"]
    finding = found(replace(program, follows_the_box=True))
    assert (finding["verdict"], words in finding["said"]) == ("right", True)


@pytest.mark.parametrize(
    "habits",
    [
        {"alpha_decay": "by step"},
        {"alpha_decay": "by episode", "logs_schedules": False},
        {"random_start": True},
        {"random_start": True, "gives_table": False},
        {"done_flag": True, "cap": 6, "names": True},
        {"cap": 6, "flags_cap": False, "logs_episode": False},
    ],
    ids=str,
)
def test_a_mistake_is_named_whatever_the_habits(found, habits):
    program = Program("sarsa", rows=400, **habits)
    assert found(program, "q-learning")["mistakes"] == ["SARSA's target is used for Q-learning"]


@pytest.mark.parametrize(
    "method", slow_for(["q-learning", "sarsa-lambda", "n-step-sarsa"], "n-step-sarsa")
)
def test_an_unknown_mistake_is_not_put_down_to_a_habit(check, method):
    class TakesTheMean(Run):
        def onward(self, step):
            return self.Q[step["s2"]].mean()

    run = TakesTheMean(Program(method, logs_schedules=False))
    assert check(run.log(), method, settings=run.program.settings)[0] == 1


def test_each_visit_in_an_episode_is_held_to_its_own_value(check):
    rows = f"{FLAGS}\n0,0,0,0,0,0,{{}}\n0,0,0,0,0,0,6\n0,0,8,1,1,0,7"
    assert check(rows.format(4), "monte-carlo:visit=every", settings=HALVES)[0] == 0
    assert check(rows.format(7), "monte-carlo:visit=every", settings=HALVES)[0] == 1


def test_huge_values_are_compared_too(check):
    assert check(f"{FLAGS}\n0,0,4e40,1,1,0,2e40", "q-learning", settings=HALVES)[0] == 0
    assert check(f"{FLAGS}\n0,0,4e40,1,1,0,7", "q-learning", settings=HALVES)[0] == 1


@pytest.mark.parametrize(
    ("reward", "value", "status"),
    [(1.008, "0.5", 2), (1.008, "0.50", 0), (1.008, "0.5000", 1), (200.8, "100", 2)],
)
def test_only_the_rounding_that_a_log_shows_is_granted(check, reward, value, status):
    assert check(f"{FLAGS}\n0,0,{reward},1,1,0,{value}", "q-learning", settings=HALVES)[0] == status


def test_a_changed_value_with_more_digits_is_blamed_on_its_own_line(check):
    lines = as_csv(log_of("sarsa", steps=300), "{:.2f}".format).splitlines()
    lines[200] += "9371"
    assert check("\n".join(lines), "sarsa", "--json")[1]["wrong_line"] == 201


def test_an_empty_value_is_not_counted_and_nan_is_wrong(check):
    rows = f"{FLAGS}\n0,0,4,1,1,0,2\n0,0,4,1,1,0,{{}}\n0,0,4,1,1,0,3.5"
    status, finding = check(rows.format(""), "q-learning", "--json", settings=HALVES)
    assert (status, finding["right"]) == (2, 2)
    assert check(rows.format("nan"), "q-learning", settings=HALVES)[0] == 1


def test_a_tie_that_rounding_may_have_decided_leaves_the_log_undecided(check):
    rows = log_of("q-lambda", stored=lambda Q: Q.round(2), steps=600)
    assert check(as_csv(rows), "q-lambda")[0] == 2


def test_a_row_may_hold_the_word_reward(check):
    text = f"{FLAGS}\nhall,0,4,end,1,0,2\nEpisode 1: reward 4\nreward room,0,4,end,1,0,9"
    finding = check(text, "q-learning", "--json", settings=HALVES)[1]
    assert (finding["rows"], finding["wrong_line"]) == (2, 4)


@pytest.mark.parametrize(
    "names", [("1_10", "11_0"), ('"Pos(1, 2)"', '"Pos(1, 3)"'), (str(2**60), str(2**60 + 1))]
)
def test_states_that_look_alike_are_kept_apart(check, names):
    rows = [f"{name},0,4,None,1,0,2" for name in names]
    assert check("\n".join([FLAGS, *rows]), "q-learning", settings=HALVES)[0] == 0


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_log_may_be_in_the_encodings_of_windows(check, encoding):
    text = f"{HEADER}\r\n0,0,café,0,4,cafè,,1,0,2\r\n1,1,cafè,0,4,café,,1,0,9\r\n"
    status, told = check(text.encode(encoding), "q-learning", settings=HALVES)
    assert (status, "Line 3 is wrong" in told, "S cafè" in told) == (1, True, True)


def test_a_cut_that_leads_to_the_next_start_is_no_redrawn_action(check):
    header = "state,action,reward,next_state,next_action,terminated,truncated,q_after"
    rows = ["0,0,0,1,0,0,0,0", "1,0,0,0,1,0,0,0", "0,0,0,1,0,0,0,0", "1,0,0,2,0,0,0,0"]
    status, text = check("\n".join([header, *rows, "0,1,2,1,0,0,0,1"]), "sarsa", settings=HALVES)
    assert (status, "cut off after 2 steps" in text) == (2, True), text


def test_a_terminal_state_with_unknown_values_is_still_bootstrapped_from(check):
    class NeverEnds(Run):
        def onward(self, step):
            return 0.7 if step["terminated"] else super().onward(step)

    run = NeverEnds(Program("q-learning", random_start=True, gives_table=False, rows=400))
    status, text = check(run.log(), "q-learning", settings=run.program.settings)
    assert (status, "a terminal state is bootstrapped from" in text) == (1, True), text


def test_a_formula_for_alpha_that_does_not_fit_is_named(found):
    program = Program("q-learning", alpha_decay="by episode", logs_schedules=False)
    finding = found(program, None, "--alpha=0.3/(1+episode/1000)")
    assert finding["verdict"] == "cannot tell"
    assert "The formula for α, 0.3 / (1 + episode / 1000), does not fit" in finding["said"]
