"""Many seeds, held against single runs, matrix arithmetic and SciPy's statistics."""

import numpy as np
import pytest
from scipy import stats

import tdtui
from tdtui.core.errors import BadInput
from tdtui.engine.run import Run
from tdtui.exact.evaluation import Evaluation
from tdtui.exact.policy_values import GREEDY, chances_under
from tdtui.experiments import blocks, metrics, standings
from tdtui.experiments.charting import chart_of
from tdtui.experiments.comparison import Comparison
from tdtui.experiments.experiment import Design, Experiment
from tdtui.experiments.exports import as_json
from tdtui.experiments.results import Estimate
from tdtui.experiments.standings import rankings
from tdtui.experiments.tally import FINAL, OVERALL
from tdtui.worlds.catalogue import load_world
from tests.support import compared, setup_for

PAIR = ["sarsa", "q-learning"]


def alone(world, method, seed, episodes):
    run = Run(setup_for(world, method, seed=seed), log_size=100_000)
    run.advance(100_000, episodes, logged=100_000)
    assert run.episode == episodes
    return run


def over_the_horizon(run, horizon):
    """Return the greedy policy's return and its chance of finishing, by dense backups."""
    table = run.setup.world.model
    weight = chances_under(GREEDY, run.agent.Q)[:, :, None] * table.chance
    value, ended = np.zeros((2, table.n_states))
    for _ in range(horizon):
        value = (weight * (table.reward + value[table.next] * ~table.ends)).sum(axis=(1, 2))
        ended = (weight * np.where(table.ends, 1, ended[table.next])).sum(axis=(1, 2))
    return table.starts @ value, table.starts @ ended


@pytest.mark.parametrize(
    ("world", "method"),
    [
        ("cliff", "sarsa"),
        ("frozenlake", "q-learning"),
        pytest.param("cliff", "neural-sarsa:max-steps=50", marks=pytest.mark.slow),
    ],
)
def test_each_run_is_the_run_of_its_seed(world, method):
    results = compared(world, [method], settings={"seed": 5}, episodes=150, runs=20)
    result, runs = results.known[0], [alone(world, method, 5 + i, 150) for i in range(20)]
    returns = np.array([run.curve().latest for run in runs])
    low, high = stats.t.interval(0.95, 19, returns.mean(0), stats.sem(returns) + 1e-300)
    np.testing.assert_allclose(result.returns, [returns.mean(0), low, high], atol=1e-6)
    greedy, finishes = np.transpose([over_the_horizon(r, results.experiment.horizon) for r in runs])
    expected = {
        (metrics.RETURN, OVERALL): returns.mean(1),
        (metrics.RETURN, FINAL): returns[:, 120:].mean(1),
        (metrics.LENGTH, OVERALL): [run.step / 150 for run in runs],
        (metrics.GREEDY, FINAL): greedy,
        (metrics.FINISHES, FINAL): finishes,
    }
    if "neural" not in method:
        expected[metrics.ERROR, FINAL] = [
            Evaluation(r.setup, r.agent, r.params).error for r in runs
        ]
    for key, values in expected.items():
        np.testing.assert_allclose(result.scores[key], values, atol=1e-9)


def test_a_budget_of_steps_counts_episodes_and_keeps_those_that_all_finished():
    result = compared("cliff", ["sarsa"], steps=3000, runs=4).known[0]
    runs = [Run(setup_for("cliff", "sarsa", seed=seed)) for seed in range(4)]
    for run in runs:
        run.advance(3000)
    assert result.scores[metrics.EPISODES, FINAL].tolist() == [run.episode for run in runs]
    common = min(run.episode for run in runs)
    np.testing.assert_allclose(
        result.returns.mean, np.mean([run.curve().latest[:common] for run in runs], axis=0)
    )


def test_a_world_with_no_end_is_measured_in_reward_per_step():
    result = compared("access-control", ["differential-sarsa"], steps=12_345, runs=1).known[0]
    run = Run(setup_for("access-control", None), log_size=12_345)
    run.advance(12_345, logged=12_345)
    rate = run.logged(12_345)["reward"].mean()
    assert result.score(metrics.RETURN, OVERALL).mean == pytest.approx(rate)


def test_results_do_not_depend_on_the_threads():
    one, three = (as_json(compared("frozenlake", PAIR, jobs, episodes=200)) for jobs in (1, 3))
    assert one | {"seconds": 0} == three | {"seconds": 0}
    assert one["results"][0]["runs"] == 1000


def test_the_default_is_fewer_runs_where_a_thousand_would_be_slow():
    comparison = Comparison(Experiment([setup_for("cliff")], Design(steps=8_000_000)))
    for _ in comparison.progress():
        if comparison.runs < 1000 and comparison.results().runs > 1:
            break
    assert comparison.runs == 100
    assert "rough" in standings.basis(comparison.results())


def test_what_is_finished_is_kept_when_it_is_called_off():
    comparison = Comparison(Experiment([setup_for("cliff")], Design(runs=1_000_000)))
    for share in comparison.progress():
        if share > 0.0005:
            comparison.call_off()
    kept = comparison.results().known[0]
    again = compared("cliff", ["q-learning"], runs=kept.runs).known[0]
    assert 500 < kept.runs < 1_000_000
    np.testing.assert_allclose(kept.returns, again.returns)


@pytest.mark.slow
def test_the_intervals_cover_the_cliffs_heavy_tail_only_with_many_runs():
    def late_bands(runs, groups):
        """Return SARSA's bands for episodes 401 to 500, from groups of seeds that share none."""
        seeds = {"seed": range(runs * groups, 2 * runs * groups, runs)}
        known = compared("cliff", ["sarsa"], sweep=seeds, runs=runs).known
        return np.array([result.returns for result in known])[..., 400:].swapaxes(0, 1)

    many = late_bands(1000, 30)
    truth = many[0].mean()
    few, some, all_ = (
        np.mean((low <= truth) & (truth <= high))
        for _, low, high in (late_bands(10, 60), late_bands(100, 30), many)
    )
    assert (few, some, all_) == pytest.approx((0.50, 0.88, 0.93), abs=0.05)


def test_runs_that_diverge_are_counted_and_stay_in_the_mean():
    results = compared("cliff", ["sarsa-lambda:lambda=1,alpha=0.5", "sarsa"], runs=30)
    blown = results.known[0]
    assert blown.troubles["diverged"] > 20
    assert len(blown.returns.mean) == 500
    assert blown.score(metrics.RETURN, FINAL).mean < -100
    assert f"{blown.troubles['diverged']} of 30 runs diverged" in standings.troubles(results)[0]
    assert -200 < chart_of(results).low < chart_of(results).high <= 0


def test_runs_that_never_finish_an_episode_are_counted(monkeypatch):
    monkeypatch.setattr(blocks, "LONGEST_EPISODE", 1000)
    stuck = {"alpha": 1, "epsilon": 0, "initial-q": -1000, "gamma": 0.5}
    result = compared("cliff", ["q-learning"], settings=stuck, runs=10).known[0]
    assert result.troubles["stuck"] == result.troubles["looping"] == 10
    assert result.returns.mean.max() < -1000


def test_on_the_cliff_training_and_greedy_returns_rank_the_other_way_round():
    ranked = {
        r.heading: [row.remark for row in r.rows]
        for r in standings.rankings(compared("cliff", PAIR))
    }
    training = ranked["return while training, episodes 401–500"]
    greedy = ranked["greedy return in 100 steps, after 500 episodes"]
    assert (training[0], greedy[1]) == ("best", "best")
    assert training[1].startswith("behind by 23.")


def test_a_difference_between_seeds_alone_is_within_the_noise():
    remarks = []
    for seed in range(100, 2100, 100):
        results = compared("cliff", ["q-learning", f"q-learning:seed={seed}"], runs=100)
        remarks += [row.remark for row in standings.rankings(results)[0].rows]
    assert remarks.count("within the noise of the best") >= 15


def test_a_sweep_runs_every_value_of_every_method_in_order():
    sweep = {"alpha": [0.5, 0.1], "ε": ["0.2", "0.05"]}
    results = compared("cliff", PAIR, sweep=sweep, runs=3, episodes=20)
    told = [
        (r["method"], r["settings"]["alpha"], r["settings"]["epsilon"])
        for r in as_json(results)["results"]
    ]
    assert told == [(m, a, e) for m in PAIR for a in (0.5, 0.1) for e in (0.2, 0.05)]
    single = compared("cliff", ["q-learning:alpha=0.1,epsilon=0.2"], runs=3, episodes=20)
    np.testing.assert_array_equal(results.known[6].returns, single.known[0].returns)
    assert [line.x.tolist() for line in chart_of(results).lines] == [[0.1, 0.5]] * 4


@pytest.mark.parametrize(
    ("world", "method", "design", "words"),
    [
        ("grid4x3", "value-iteration", {}, "no random steps"),
        ("access-control", "differential-sarsa", {"episodes": 5}, "number of steps"),
        ("cliff", "sarsa", {"sweep": {"lambda": [0, 1]}}, "none of these methods uses lambda"),
        ("walk5", "td", {"metric": "greedy"}, "cannot be measured"),
        ("cliff", "sarsa", {"sweep": {"seed": range(9)}, "runs": 10**6}, "at most"),
    ],
)
def test_what_cannot_be_compared_is_refused(world, method, design, words):
    with pytest.raises(BadInput, match=words):
        compared(world, [method], **design)


def test_an_estimate_is_written_to_the_digits_of_its_margin():
    written = [
        Estimate(-26.7412, 0.391),
        Estimate(868.7, 31.2),
        Estimate(-13, 0),
        Estimate(1, np.nan),
    ]
    assert list(map(str, written)) == ["−26.74 ± 0.39", "869 ± 31", "−13", "1"]


def remarks_by_heading(results):
    return {each.heading: [row.remark for row in each.rows] for each in rankings(results)}


@pytest.mark.parametrize(
    ("world", "episodes"),
    [("frozenlake", 3000), pytest.param("CartPole-v1", 100, marks=pytest.mark.slow)],
)
def test_ending_soon_is_no_merit_where_an_episode_can_end_badly(world, episodes):
    results = compared(world, ["sarsa", "sarsa:alpha=0"], runs=10, episodes=episodes)
    for heading, remarks in remarks_by_heading(results).items():
        if "length" in heading or "finishing" in heading:
            assert remarks == ["", ""]
        assert remarks[1] != "best"


def test_ending_soon_is_a_merit_where_only_the_goal_ends_an_episode():
    results = compared("dyna-maze", ["q-learning", "q-learning:alpha=0"], runs=10)
    assert remarks_by_heading(results)["episode length, episodes 41–50"][0] == "best"


def test_bands_keep_their_width_around_large_returns(tmp_path):
    # With as many actions as that world has, this one needs no loop of its own.
    bets = list(range(load_world("max-bias").n_actions))
    (path := tmp_path / "rich.toml").write_text(
        'start = "a"\nterminal = "b"\n'
        f'transitions = [{{ from = "a", action = {bets}, to = "b", reward = 1e9, noise = 1 }}]'
    )
    result = compared(str(path), ["q-learning"], runs=100, episodes=3).known[0]
    runs = [
        tdtui.train(path, "q-learning", episodes=3, seed=seed).returns - 1e9 for seed in range(100)
    ]
    widths = 2 * stats.t.ppf(0.975, 99) * stats.sem(runs)
    for band in (result.returns, result.curves[0]):
        np.testing.assert_allclose(band.high - band.low, widths, rtol=1e-5)
