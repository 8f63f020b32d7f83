"""The compiled loop, held against plain restatements of the methods and against itself."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdtui.engine.run import Run
from tdtui.engine.stopping import why_it_stopped
from tdtui.methods.registry import METHODS
from tdtui.worlds.catalogue import load_world
from tests.support import setup_for, trained, world_for


def replayed(log, shape, method, alpha, gamma, lam=0.0, epsilon=0.1):
    """Learn from a log with whole tables, as the book's boxes do."""
    Q, z, visits = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    for _, _, s, a, r, s2, a2, terminated, truncated, _ in log.tolist():
        onward = {
            "q-learning": Q[s2].max(),
            "expected-sarsa": (1 - epsilon) * Q[s2].max() + epsilon * Q[s2].mean(),
        }.get(method, Q[s2, a2])
        visits[s, a] += 1
        z[s, a] += 1
        Q += alpha(visits.clip(min=1)) * (r + (0 if terminated else gamma * onward) - Q[s, a]) * z
        z *= 0 if terminated or truncated else gamma * lam
    return Q


@pytest.mark.parametrize("method", ["q-learning", "sarsa", "expected-sarsa", "sarsa-lambda"])
@pytest.mark.parametrize(
    ("alpha", "step_size"), [("0.2", lambda visits: 0.2), ("visits:0.7", lambda n: n**-0.7)]
)
def test_the_loop_learns_what_the_book_would(method, alpha, step_size):
    lake = load_world("frozenlake", {"reward_schedule": (1, -1, -0.1)})
    run = trained(lake, method, 4000, alpha=alpha, gamma=0.9, max_steps=20, trace_cutoff=0)
    log, lam = run.logged(4000), 0.9 * (method == "sarsa-lambda")
    assert log["terminated"].any()
    assert log["truncated"].any()
    assert (
        pytest.approx(replayed(log, (16, 4), method, step_size, 0.9, lam), rel=1e-9) == run.agent.Q
    )


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=5)
@given(chunks=st.lists(st.integers(1, 60), min_size=2, max_size=6), seed=st.integers(0, 99))
def test_a_run_does_not_depend_on_its_chunks(method, chunks, seed):
    check_chunks(method, chunks, seed)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
@given(chunks=st.lists(st.integers(1, 400), min_size=1, max_size=8), seed=st.integers(0, 99))
def test_nor_does_a_longer_one(method, chunks, seed):
    check_chunks(method, chunks, seed)


def check_chunks(method, chunks, seed):
    chosen = {"seed": seed, "epsilon": "linear:1:0.1:500steps", "initial_q": 0.5}
    whole = trained(world_for(method), method, sum(chunks), **chosen)
    pieces = Run(whole.setup)
    for steps in chunks:
        pieces.advance(min(steps, whole.step - pieces.step), logged=steps % 3)
    np.testing.assert_equal(pieces.arrays[:3], whole.arrays[:3])


def test_seeds_differ():
    first, second = (trained("frozenlake", "sarsa", 200, seed=s).logged(200) for s in (0, 1))
    assert (first["action"] != second["action"]).mean() > 0.5


def test_sarsa_takes_the_action_that_it_learnt_from():
    log = trained("frozenlake", "sarsa", 3000, epsilon=1).logged(3000)
    going_on = (log["terminated"] + log["truncated"] == 0)[:-1]
    assert (log["next_action"][:-1] == log["action"][1:])[going_on].all()


def test_q_learning_chooses_after_its_update():
    log = trained("cliff", "q-learning", 2000, epsilon=0).logged(2000)
    assert (log["next_action"] == -1).all()
    Q = np.zeros((48, 4))
    for row in log:
        assert Q[row["state"], row["action"]] == Q[row["state"]].max()
        Q[row["state"], row["action"]] = row["q_after"]


def test_lambda_zero_is_sarsa():
    traced = trained("cliff", "sarsa-lambda:lambda=0", 5000, alpha=0.5)
    assert (traced.agent.Q == trained("cliff", "sarsa", 5000).agent.Q).all()


def test_a_greedy_target_makes_expected_sarsa_q_learning():
    expected = trained("cliff", "expected-sarsa:target=greedy", 5000)
    assert (expected.agent.Q == trained("cliff", "q-learning", 5000).agent.Q).all()


def test_softmax_behaviour_follows_the_values():
    run = Run(setup_for("cliff", policy="softmax", temperature=2, alpha=0, max_steps=1), 20_000)
    run.agent.Q[36] = values = np.array([1.0, 0, -2, 3])
    run.advance(20_000, logged=20_000)
    counts = Counter(run.logged(20_000)["action"].tolist())
    expected = np.exp(values / 2) / np.exp(values / 2).sum()
    assert [counts[a] / 20_000 for a in range(4)] == pytest.approx(expected, abs=0.015)


def test_shared_ties_keep_exploring_after_epsilon_is_gone():
    lake, firsts = load_world("frozenlake"), []
    for seed in range(400):
        run = trained(lake, "q-learning", 5000, epsilon="linear:0.9:0:180steps", seed=seed)
        firsts.append(np.append(run.logged(5000)["reward"], 1).argmax())
    assert 300 < np.median(firsts) < 500


def test_initial_q_leaves_terminal_states_at_zero():
    Q = Run(setup_for(initial_q=5)).agent.Q
    assert np.flatnonzero(Q[:, 0] == 0).tolist() == [5, 7, 11, 12, 15]


def test_a_schedule_counts_from_when_it_was_set():
    run = trained("frozenlake", "sarsa", 1000)
    run.change(run.setup.with_values(setup_for(epsilon="linear:1:0:100steps").chosen))
    run.advance(25)
    assert run.params.b.epsilon == 0.75


def test_a_swap_keeps_q_and_clears_traces():
    run = trained("cliff", "sarsa-lambda", 50)
    Q = run.agent.Q.copy()
    assert run.agent.memory.z.any()
    for name in ("sarsa", "sarsa-lambda"):
        run.change(run.setup.with_method(METHODS[name]))
    assert (Q == run.agent.Q).all()
    assert not run.agent.memory.z.any()


def test_exploding_traces_stop_the_run_and_are_named():
    run = trained("cliff", "sarsa-lambda:lambda=1", 50_000, alpha=0.5)
    assert run.diverged
    assert run.step < 50_000
    assert np.isfinite(run.agent.Q).all()
    assert "accumulating traces" in why_it_stopped(run)


def test_the_history_adds_up_to_the_log():
    run = trained("frozenlake", "q-learning", 100_000)
    log, curve = run.logged(100_000), run.curve()
    returns = np.bincount(log["episode"], log["reward"])[: run.episode]
    assert run.episode > 2048
    assert curve.totals == pytest.approx(np.append(0, returns.cumsum())[curve.episodes])
    assert curve.current == pytest.approx(returns[-curve.window :].mean())
