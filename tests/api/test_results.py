"""Results for a notebook or a paper, and the command line's options as keywords."""

import csv
import inspect
import json
import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

import tdtui
from tdtui.api.arguments import world_and_settings
from tdtui.cli import compare, live, solve, train
from tdtui.experiments.trials import EPISODES_OF_A_TRIAL
from tests.envs import Hallway


@pytest.fixture(scope="module")
def swept():
    methods, sweep = ["q-learning", "sarsa-lambda"], {"alpha": [0.1, 0.5]}
    return tdtui.compare("max-bias", methods, runs=3, episodes=10, seed=7, sweep=sweep)


def test_the_table_has_a_row_for_each_run(swept):
    rows = swept.table()
    assert len(rows) == 12
    assert len({tuple(row) for row in rows}) == 1
    assert {type(cell) for row in rows for cell in row.values()} <= {str, int, float, type(None)}
    row = rows[5]
    assert [row[name] for name in ("method", "alpha", "lam", "seed", "fate")] == [
        "q-learning", 0.5, None, 9, "whole",
    ]  # fmt: skip
    alone = tdtui.train("max-bias", "q-learning", alpha=0.5, seed=9, episodes=10)
    assert row["overall_return"] == pytest.approx(alone.returns.mean())
    assert row["final_return"] == pytest.approx(alone.returns[-2:].mean())


@pytest.mark.parametrize("score", ["overall", "final"])
def test_it_draws_on_given_axes_with_labels_even_after_a_pickle(swept, score):
    twin, axes = pickle.loads(pickle.dumps(swept)), Figure().subplots()
    assert twin.plot(axes, score=score) is axes
    means = [getattr(entry, score)["return"].mean() for entry in swept.results]
    np.testing.assert_allclose([line.get_ydata() for line in axes.lines], np.reshape(means, (2, 2)))
    assert [text.get_text() for text in axes.get_legend().texts] == ["Q-learning", "SARSA(λ)"]
    assert (axes.get_xlabel(), axes.get_ylabel()[:6]) == ("α", "return")
    assert (twin.table(), twin._repr_html_()) == (swept.table(), swept._repr_html_())


def test_a_sweep_shows_the_final_score_beside_the_mean(swept, tmp_path, capsys):
    assert "mean of all 10 episodes" in swept._repr_html_()
    assert "episodes 9–10" in swept._repr_html_()
    file, sweep = tmp_path / "sweep.csv", {"alpha": [0.1]}
    tdtui.compare("max-bias", runs=3, episodes=10, sweep=sweep, csv=file, json=True)
    (row,) = csv.DictReader(file.read_text().splitlines())
    scores = json.loads(capsys.readouterr().out)["results"][0]["scores"]["return"]
    assert float(row["mean"]) == scores["overall"]["mean"]
    assert float(row["final_high"]) == scores["final"]["high"]


@pytest.mark.parametrize("world", [Hallway, "CartPole-v1"])
def test_without_a_model_the_greedy_metric_is_what_evaluate_gives(world):
    def made():
        return world() if callable(world) else world

    options = {"episodes": 2, "max_steps": 12}
    (entry,) = tdtui.compare(made(), "sarsa", runs=2, metric="greedy", **options).results
    alone = [tdtui.train(made(), "sarsa", seed=seed, **options) for seed in range(2)]
    scores = [agent.evaluate(EPISODES_OF_A_TRIAL).mean for agent in alone]
    assert entry.final["greedy"].tolist() == scores
    assert entry.overall["return"].tolist() == [agent.returns.mean() for agent in alone]


def test_a_notebook_shows_results_and_users_text_stays_text(tmp_path):
    (path := tmp_path / "<b>&.txt").write_text("SFG")
    shown = tdtui.train(path, episodes=3, eval=2), tdtui.solve(path)
    for result in (*shown, tdtui.compare(path, runs=2, episodes=2)):
        assert "&lt;b&gt;&amp;" in result._repr_html_()
    assert str(shown[0].evaluation) in shown[0]._repr_html_()


@pytest.mark.parametrize(
    ("command", "function"),
    [
        (train.train, "train"),
        (compare.compare, "compare"),
        (solve.solve, "solve"),
        (live.live, "watch"),
    ],
)
def test_every_option_of_a_command_is_a_keyword(command, function, monkeypatch):
    class Understood(Exception):
        pass

    def load_world(*arguments):
        raise Understood

    monkeypatch.setitem(world_and_settings.__globals__, "load_world", load_world)
    plural = {"method": "methods", "rule": "rules", "env_arg": "env_args", "lambda": "lam"}
    keywords = inspect.signature(getattr(tdtui, function)).parameters
    for option in command.params:
        name = max(option.opts, key=len).lstrip("-").replace("-", "_")
        if name == "version" or name in keywords or plural.get(name) in keywords:
            continue
        # Any other has to get past the check for unknown settings, whatever becomes of its value.
        with pytest.raises((Understood, tdtui.BadInput)) as raised:
            getattr(tdtui, function)("cliff", **{plural.get(name, name): "?"})
        assert "unknown setting" not in str(raised.value), name
