"""Each lesson's results and claims, against independent simulations of the book's experiments."""

from functools import cache

import numpy as np
import pytest

from tdtui.core.errors import BadInput
from tdtui.course.catalogue import built_in_lessons
from tdtui.course.loading import load_lesson
from tdtui.course.placeholders import Source
from tdtui.course.proofs import Proofreader
from tdtui.experiments.metrics import ERROR, GREEDY, RETURN, WRONG_START
from tdtui.experiments.tally import FINAL, OVERALL
from tdtui.ui.presentation import views_of
from tests.support import compared, finished, slow_for
from tests.ui.pictures import panels_of_page

approx = pytest.approx

SMALLEST = 'title = "T"\nworld = "cliff"\nmethods = "sarsa"\n'


PROOFREADER = Proofreader(finished)
"""It keeps every experiment, so the pages' claims and the tests below share the work."""


@cache
def results_of(name):
    lesson = load_lesson(name)
    return PROOFREADER.results_of(lesson.setups, lesson.design)


@pytest.mark.parametrize("name", built_in_lessons())
@pytest.mark.parametrize("of_many_seeds", slow_for([False, True], True))
def test_every_claim_holds_and_every_page_fits_a_small_screen(name, of_many_seeds):
    """A page that cites the many seeds needs its experiment compiled and run, which is slow."""
    lesson = load_lesson(name)
    for index, page in enumerate(lesson.pages):
        if bool(page.placeholders_of(Source.SEEDS)) != of_many_seeds:
            continue
        proof = PROOFREADER.proof_of(lesson, index)
        assert not proof.faults
        look, panels = proof.bookmark.page.look, panels_of_page(proof, 80, 24)
        assert panels.pointed_at or not look.point, f"page {index + 1} has no {look.point} at 80×24"
        assert look.view in ("", *views_of(proof.scene.timeline.frame(look.pane or 0)))
    assert not lesson.pages[-1].asks, "its last question has no answer"


def scores(name, metric, span):
    return [result.score(metric, span).mean for result in results_of(name).known]


def at(name, metric, count):
    place = results_of(name).experiment.points.tolist().index(count)
    return [result.curves[metric].mean[place] for result in results_of(name).known]


def lowest(name, setting):
    """Return the least error over α, and that α, for each value of the other setting."""
    known = sorted(results_of(name).known, key=lambda r: -r.score(ERROR, OVERALL).mean)
    return {
        r.arm.setup.settings[setting]: (
            r.score(ERROR, OVERALL).mean,
            r.arm.setup.settings.alpha.start,
        )
        for r in known
    }


def test_the_cliff():
    assert scores("cliff", RETURN, FINAL) == approx([-26.9, -50.2], abs=3)
    assert scores("cliff", GREEDY, FINAL)[1] == -13
    assert results_of("cliff").known[0].troubles["looping"] / 1000 == approx(0.16, abs=0.047)


@pytest.mark.slow
def test_step_sizes_in_the_long_run():
    methods, sweep = ["sarsa", "q-learning", "expected-sarsa"], {"alpha": [0.1, 0.5, 0.9, 1]}
    known = compared("cliff", methods, sweep=sweep, episodes=100_000, runs=3).known
    sarsa, q, expected = np.reshape([r.score(RETURN, OVERALL).mean for r in known], (3, 4))
    assert sarsa[:3] == approx([-22.0, -26.9, -85.4], rel=0.05)
    assert sarsa[3] == approx(-1036, rel=0.1)
    assert (q, expected) == (approx([-50.9] * 4, abs=0.8), approx([-20.8] * 4, abs=0.3))


@pytest.mark.slow
def test_maximization_bias():
    assert results_of("max-bias").known[0].curves[WRONG_START].mean.max() == approx(0.94, abs=0.03)
    assert at("max-bias", WRONG_START, 21)[0] > 0.9
    assert at("max-bias", WRONG_START, 99) == approx([0.455, 0.10], abs=0.03)
    assert at("max-bias", WRONG_START, 300) == approx([0.12, 0.07], abs=0.03)


@pytest.mark.slow
def test_the_best_lambda():
    best = lowest("best-lambda", "lambda")
    errors = [best[lam][0] for lam in (0.4, 0.8, 0.9, 0.95)]
    assert errors == approx([0.272, 0.261, 0.289, 0.334], abs=0.025)
    assert (min(best, key=best.get), best[0.8][1]) == (0.8, 0.3)
    assert results_of("best-lambda").known[-1].troubles["diverged"] > 0
    replacing = compared("walk19", ["td:lambda=0.95,alpha=1,trace=replacing"], episodes=10)
    assert replacing.known[0].score(ERROR, OVERALL).mean < 1


@pytest.mark.slow
def test_importance_sampling():
    spreads = [r.scores[ERROR, FINAL].std() for r in results_of("importance-sampling").known]
    assert spreads[0] > 10 * max(spreads[1:])
    raised = compared("grid4x4", ["n-step-off-policy:alpha=0.05,policy=random"], episodes=1000)
    assert raised.known[0].troubles["diverged"] > 0


@pytest.mark.slow
def test_sarsa_acting_at_random():
    sarsa, q_learning = results_of("random-sarsa").known
    wins, success = 1000 * sarsa.scores[RETURN, OVERALL], sarsa.scores[GREEDY, FINAL]
    assert (wins.mean(), wins.std()) == approx((13.94, 3.6), abs=0.5)
    assert success.mean() == approx(0.13, abs=0.015)
    assert np.quantile(success, [0.05, 0.95]) == approx([0.04, 0.33], abs=0.04)
    assert q_learning.score(GREEDY, FINAL).mean == approx(2 * success.mean(), rel=0.15)


def test_a_teachers_lesson_finds_its_map_beside_it(tmp_path):
    (tmp_path / "pond.txt").write_text("SF\nHG")
    text = 'Title = "[b]Ponds\\u001b"\r\nWorld = "pond.txt"\r\nmethods = ["sarsa:alpha=0.3"]'
    (path := tmp_path / "ponds.toml").write_text("\ufeff" + text, "utf-8")
    lesson = load_lesson(str(path))
    assert (lesson.title, lesson.setups[0].world.model.n_states) == ("[b]Ponds\\x1b", 4)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SMALLEST.replace("cliff", "this:Env-v0"), "never runs code"),
        (SMALLEST + "alpha = 0.1", r"under \[settings\]"),
        (SMALLEST + "epsiodes = 5", "did you mean 'episodes'"),
        (SMALLEST + "runs = 0", "runs must be"),
        (SMALLEST + "[sweep]\nalpha = []", "no values"),
        (SMALLEST + 'steps = 9\nmove-start = { after = 5, to = "3,4" }', "nobody can start"),
        (SMALLEST + 'steps = 9\nmove-start = { after = 5, to = "9,9" }', "from 0,0 to 3,11"),
        ('title = "T"', "missing required field `world`"),
    ],
)
def test_a_faulty_lesson_is_refused_by_name(text, words, tmp_path):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(BadInput, match=f"mine.toml: .*{words}"):
        load_lesson(str(path))
