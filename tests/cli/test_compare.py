"""`tdtui compare` and `tdtui lesson`."""

import csv
import json
import re
import signal

import pytest
from PIL import Image

from tdtui.cli.main import main
from tdtui.core.loops import Loop
from tdtui.core.outputs import Output
from tdtui.experiments.blocks import Runner
from tdtui.experiments.chart import Chart
from tdtui.experiments.experiment import Design, Experiment
from tdtui.figures.curves import write_chart
from tests.support import setup_for
from tests.terminal import Terminal

CLIFF = ["compare", "cliff", "-a", "sarsa", "-a", "q-learning", "--runs", "20", "--episodes", "30"]


def test_the_json_and_the_csv_agree(capsys, tmp_path):
    assert main([*CLIFF, "--json", "--csv", str(tmp_path / "out.csv")]) == 0
    results = json.loads(capsys.readouterr().out)["results"]
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(r["method"], r["settings"]["alpha"]) for r in results] == [
        ("sarsa", 0.5),
        ("q-learning", 0.5),
    ]
    for key in ("mean", "low", "high"):
        assert [float(row[key]) for row in rows] == results[0][key] + results[1][key]
    assert [row["episode"] for row in rows[:31:30]] == ["1", "1"]


def test_people_get_a_plot_a_table_and_a_caution(capsys):
    assert main(CLIFF) == 0
    out = capsys.readouterr().out
    assert re.search("[⠁-⣿]{5}", out)
    assert "20 runs, rough 95% bands" in out
    assert "Return while training, episodes 25–30" in out
    assert "SARSA" in out.rpartition("\n\n")[2]


def test_one_run_has_no_interval(capsys):
    assert main(["compare", "cliff", "--runs", "1", "--episodes", "2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["results"][0]["low"] == [None, None]


def test_plots_are_png_or_svg(tmp_path):
    png, svg = tmp_path / "a.png", tmp_path / "a.svg"
    for path in (png, svg):
        assert main([*CLIFF, "--sweep", "alpha=0.1,0.5", "--plot", str(path)]) == 0
    with Image.open(png) as image:
        assert image.size == (1200, 675)
    assert "<svg" in svg.read_text()


def test_runs_that_diverge_give_status_1():
    assert main(["compare", "cliff", "-a", "sarsa-lambda:lambda=1,alpha=0.5", "--runs", "5"]) == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("compare cliff --sweep alpha", "NAME=X,Y"),
        ("compare cliff --sweep alpa=1", "did you mean 'alpha'"),
        ("compare cliff --sweep alpha=2", "alpha must be"),
        ("compare cliff --metric lenght", "did you mean 'length'"),
        ("compare cliff --steps 5 --episodes 5", "not both"),
        ("compare cliff --jobs 0", "jobs must be"),
        ("compare cliff --plot a.jpg", ".png, .svg or .pdf"),
        ("compare cliff --csv /no/such/a.csv", "no such folder"),
        ("lesson clif", "did you mean 'cliff'"),
        ("cliff" + " -a sarsa" * 5, "4 panes"),
    ],
)
def test_bad_input_gets_one_line(line, words, capsys):
    assert main(line.split()) == 2
    assert words in capsys.readouterr().err


def test_lessons_are_listed_and_give_their_numbers(capsys):
    assert main(["lesson"]) == 0
    assert "max-bias" in capsys.readouterr().out
    assert main(["lesson", "cliff", "--json", "--runs", "5"]) == 0
    assert [len(r["mean"]) for r in json.loads(capsys.readouterr().out)["results"]] == [500, 500]


def test_ctrl_c_keeps_what_is_finished(tmp_path):
    path = tmp_path / "out.csv"
    with Terminal("compare", "cliff", "--runs", "1000000", "--csv", str(path)) as terminal:
        terminal.wait_for(r"\] +1%")
        terminal.process.kill(signal.SIGINT)
        assert terminal.exit_status() == 130
    assert 10_000 <= int(path.read_text().splitlines()[1].split(",")[3]) < 1_000_000


def test_a_formula_that_leaves_its_range_is_not_blamed_on_the_environment(capsys):
    options = ["--epsilon", "1-episode/10", "--episodes", "30", "--runs", "2"]
    assert main(["compare", "frozenlake", "-a", "sarsa", *options]) != 0
    out = capsys.readouterr().out
    assert "2 of 2 runs stopped where a formula left its range" in out
    assert "environment" not in out


def test_long_episodes_are_foreseen_so_that_compiling_is_not_timed(monkeypatch):
    foreseen = []
    monkeypatch.setattr(Loop, "is_worth_compiling", lambda _, updates=0: foreseen.append(updates))
    experiment = Experiment([setup_for("MountainCar-v0", "q-learning")], Design(episodes=20))
    monkeypatch.setattr("tdtui.experiments.blocks.prepare_trials", lambda *_: None)
    Runner(experiment, experiment.arms[0]).is_worth_compiling(3)
    assert foreseen[-1] >= 3 * 20 * 200


def test_a_caption_of_wide_letters_stays_inside_the_figure(tmp_path):
    chart, path = Chart("title", "x", 0, 1, 0, 1, []), tmp_path / "a.png"
    write_chart(chart, Output(path), "", "momentum 0.300 ± 0.008 " * 12)
    with Image.open(path) as image:
        assert image.convert("L").crop((1192, 0, 1200, 675)).getextrema() == (255, 255)


def test_a_figure_says_what_its_dotted_line_is(tmp_path):
    path = tmp_path / "a.svg"
    short = ["-a", "q-learning", "--runs", "1", "--steps", "1100", "--plot", str(path)]
    assert main(["compare", "blocking-maze", *short]) == 0
    assert "the world changes" in path.read_text()
