"""The sentence that a comparison ends in, and the scores that are worth showing."""

from dataclasses import replace

import numpy as np
import pytest

from tdtui.course.loading import load_lesson
from tdtui.experiments import metrics, tally
from tdtui.experiments.charting import chart_of
from tdtui.experiments.defaults import defaults_note
from tdtui.experiments.experiment import Experiment, design_from
from tdtui.experiments.measuring import Aim
from tdtui.experiments.results import Result, Results
from tdtui.experiments.standings import rankings
from tdtui.experiments.tally import FINAL, OVERALL
from tdtui.experiments.verdict import verdict_on
from tests.support import compared, setup_for

METHODS = ["sarsa", "q-learning", "expected-sarsa"]
NOISE = np.tile([-1.0, 1.0], 50)
"""A hundred values whose mean is 0 ± 0.2."""


def results_with(*finals, overall=None, world="cliff", metric=None, sweep=None, methods=None):
    """Return results in which each arm's runs have these scores."""
    setups = [setup_for(world, method) for method in methods or METHODS[: len(finals)]]
    experiment = Experiment(setups, design_from({}, metric, sweep or {}))
    known = []
    for arm, final, mean in zip(experiment.arms, finals, overall or finals, strict=True):
        scores = {(experiment.metric, FINAL): final, (experiment.metric, OVERALL): mean}
        known.append(Result(arm, Aim("", 0), None, {}, scores, np.zeros(len(final), int), 0))
    return Results(experiment, known, len(finals[0]), 0, "")


@pytest.mark.parametrize(
    ("finals", "sentence"),
    [
        (
            [0 * NOISE, 3 + NOISE],
            "At the end Q-learning earns 3.0 ± 0.2 more per episode than SARSA.",
        ),
        (
            [0.1 + NOISE, 0 * NOISE],
            "At the end SARSA and Q-learning are level within the noise (a gap of 0.1 ± 0.2).",
        ),
        ([NOISE, NOISE + 1e-14], "At the end Q-learning and SARSA score exactly the same."),
        ([NOISE] * 3, "At the end SARSA and all the others score exactly the same."),
        (
            [NOISE - 9, 2 + NOISE, 0 * NOISE],
            "At the end Q-learning earns 2.0 ± 0.2 more per episode than the next best, "
            "Expected SARSA.",
        ),
        (
            [0 * NOISE, np.append(-np.ones(99), -1e6)],
            "At the end SARSA does better in 100% of runs than Q-learning.",
        ),
        (
            [np.ones(1), np.zeros(1)],
            "In this one run, which may be luck, SARSA earns 1 more per episode than Q-learning.",
        ),
        ([NOISE - 20], "At the end the return while training of SARSA is −20.0 ± 0.2."),
    ],
)
def test_the_sentence_claims_what_the_runs_show(finals, sentence):
    assert verdict_on(results_with(*finals)).full == sentence


def test_a_lead_over_the_runner_up_is_not_enough_while_a_third_is_within_the_noise():
    results = results_with(0 * NOISE, 0 * NOISE - 0.5, 10 * NOISE - 1)
    assert "SARSA and Expected SARSA share the lead" in verdict_on(results).full


def test_where_they_end_level_the_one_that_learnt_sooner_is_named():
    results = results_with(NOISE, 0 * NOISE, overall=[NOISE + 9, 0 * NOISE], metric="length")
    assert verdict_on(results).full.endswith(
        "but over the whole run Q-learning takes 9.0 ± 0.2 fewer steps per episode than SARSA."
    )


def test_a_sweep_holds_each_line_at_its_best():
    finals = 5 + NOISE, 4.9 + 0 * NOISE, 0 * NOISE, 0 * NOISE - 3
    results = results_with(*finals, sweep={"alpha": [0.1, 0.5]}, methods=METHODS[:2])
    assert verdict_on(results).brief == (
        "SARSA at α 0.1 earns 5.0 ± 0.2 more per episode than Q-learning at α 0.1."
    )


def test_a_sweep_names_the_value_that_is_best_at_the_end_if_that_is_another():
    finals, overall = (0 * NOISE, 3 + NOISE), (5 + NOISE, 0 * NOISE)
    options = {"sweep": {"alpha": [0.9, 0.1]}, "methods": METHODS[:1]}
    differing = verdict_on(results_with(*finals, overall=overall, **options)).full
    assert differing.endswith("SARSA at α 0.1; at the end SARSA at α 0.1 does best.")
    assert "at the end" not in verdict_on(results_with(*finals, **options)).full


def test_no_one_is_called_ahead_by_a_score_that_does_not_rank():
    short = results_with(NOISE, NOISE + 9, world="frozenlake", metric="length")
    errors = results_with(NOISE, NOISE + 9, metric="error")
    errors = replace(errors, known=[errors.known[0], replace(errors.known[1], aim=Aim("", 1))])
    for results in (short, errors):
        assert "SARSA" not in verdict_on(results).full


def test_every_form_of_the_sentence_tells_of_runs_that_diverged():
    results = results_with(NOISE, NOISE + 9)
    results.known[0].fates[:7] = tally.DIVERGED
    verdict = verdict_on(results)
    assert verdict.full.endswith("; 7 of 100 runs of SARSA diverged.")
    assert all(form.endswith(" diverged.") for form in verdict)


def test_on_the_cliff_the_sentence_has_both_sides():
    sentence = verdict_on(compared("cliff", METHODS[:2])).full
    assert sentence.startswith("At the end SARSA earns 23.")
    assert sentence.endswith("but Q-learning has learnt a better greedy policy.")


def test_further_scores_are_left_out_if_they_are_all_ties():
    results = results_with(NOISE, NOISE + 9)
    for result, greedy, length in zip(results.known, (NOISE, -NOISE), (5, 7), strict=True):
        result.scores[metrics.GREEDY, FINAL] = greedy
        result.scores[metrics.LENGTH, FINAL] = length + NOISE
    assert [ranking.column for ranking in rankings(results)] == ["training", "overall", "steps"]


def test_a_band_is_left_out_where_its_mean_is_off_the_chart():
    chart = chart_of(compared("cliff", METHODS[:2], runs=20))
    for line in chart.lines:
        assert line.y[0] < chart.low
        np.testing.assert_array_equal(np.isnan(line.band[0]), line.y < chart.low)


@pytest.mark.parametrize(
    ("name", "lines"),
    [("best-n", ["n 1", "n 4", "n 32"]), ("best-lambda", ["λ 0.4", "λ 0.8", "λ 0.95"])],
)
def test_a_line_of_a_sweep_has_the_colour_of_its_pane(name, lines):
    lesson = load_lesson(name)
    experiment = Experiment(lesson.setups, lesson.design)
    colours = {arm.line: experiment.mark_of(arm).colour for arm in experiment.arms}
    assert [colours[line] for line in lines] == [0, 1, 2]
    assert len(set(colours.values())) == len(colours)


def test_only_differences_that_nobody_chose_get_a_note():
    def note(*methods, **settings):
        return defaults_note([setup_for("frozenlake", method, **settings) for method in methods])

    assert note("sarsa", "sarsa-lambda") == "α differs: each method has its own default here"
    assert not note("sarsa", "sarsa-lambda", alpha=0.2)
    assert not note("sarsa", "sarsa:alpha=0.3")
    assert not note("sarsa", "q-learning")


def test_a_sweep_of_two_settings_holds_the_best_method_against_the_other():
    finals = 5 + NOISE, 4 + 0 * NOISE, 0 * NOISE
    sweep = {"alpha": [0.5], "kappa": [0.1, 0.2]}
    results = results_with(*finals, sweep=sweep, methods=["dyna-q-plus", "dyna-q"])
    assert verdict_on(results).brief.endswith("5.0 ± 0.2 more per episode than Dyna-Q at α 0.5.")


def test_a_method_without_the_swept_setting_is_a_level_line_with_its_band():
    options = {"sweep": {"kappa": [0.1, 0.2]}, "methods": ["dyna-q-plus", "dyna-q"]}
    results = results_with(NOISE + 1, NOISE + 3, NOISE + 2, **options)
    for result in results.known:
        result.curves[metrics.RETURN] = None
    _, level = chart_of(results).lines
    assert (level.title, level.x.tolist(), level.y.tolist()) == ("Dyna-Q", [0.1, 0.2], [2, 2])
    np.testing.assert_allclose(level.band, [[1.8, 1.8], [2.2, 2.2]], atol=0.01)


def test_the_sentence_does_not_round_a_gap_to_tens():
    assert "earns 75 ± 12 more" in verdict_on(results_with(0 * NOISE, 75 + 60 * NOISE)).full
