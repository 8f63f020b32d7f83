"""Blackjack's table, held against Gymnasium's own steps and against exact numbers."""

from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import blackjack as theirs

import tdtui
from tdtui.exact import policy_values
from tdtui.experiments.study import new_study
from tdtui.storage.studies import open_study
from tdtui.worlds.blackjack import NATURAL, hand_in
from tdtui.worlds.catalogue import load_world
from tests.blackjack import BEST, expected_return, greedy_return
from tests.support import outcomes, save, setup_for


def state(total, shown, ace):
    return (total * 11 + shown) * 2 + ace


def test_the_best_play_is_the_books():
    solved = tdtui.solve("Blackjack-v1")
    assert solved.q.shape == (704, 2)
    assert solved.start_value == pytest.approx(BEST, abs=1e-5)
    hits = solved.policy.reshape(32, 11, 2)[12:22, 1:]
    assert (12 + hits[..., 0].sum(axis=0)).tolist() == [17, 13, 13, 12, 12, 12, 17, 17, 17, 17]
    assert (12 + hits[..., 1].sum(axis=0)).tolist() == [19, *[18] * 7, 19, 19]
    plain = tdtui.solve("Blackjack-v1", env_args={"sab": False})
    assert plain.start_value == pytest.approx(-0.04656, abs=1e-5)


def test_sticking_on_20_has_the_books_values():
    table, hits = load_world("Blackjack-v1").model, np.arange(704) < state(20, 0, 0)
    values = policy_values.state_values(table, np.eye(2)[hits.astype(int)], 1)
    assert values[state(13, 2, 1)] == pytest.approx(-0.27720, abs=1e-5)
    assert table.starts @ values == pytest.approx(expected_return(lambda total, *_: total < 20))
    assert table.starts @ values == pytest.approx(-0.35011, abs=1e-5)


@pytest.mark.parametrize("rules", [{}, {"sab": False}, {"sab": False, "natural": True}])
def test_gymnasiums_games_go_as_the_table_says(rules):
    world, env = load_world("Blackjack-v1", rules), gym.make("Blackjack-v1", **rules).unwrapped
    table, rng = world.model, np.random.default_rng(0)
    surplus, variance, dealt = Counter(), Counter(), np.zeros(704)
    env.reset(seed=0)
    for _ in range(2500):
        observation, ended = env.reset()[0], False
        is_natural = theirs.is_natural(env.player) and (env.sab or env.natural)
        s = state(22, observation[1], 1) if is_natural else state(*observation)
        assert (hand_in(s)[0] == NATURAL) == is_natural
        dealt[s] += 1
        while not ended:
            a = int(rng.integers(2))
            observation, reward, ended, *_ = env.step(a)
            s2, listed = world.environment.state_of(observation, None), outcomes(table, s, a)
            assert s2 == state(*observation)
            assert listed[s2, reward, ended] > 0
            surplus[is_natural, a, reward] += 1
            for paid in (-1, 0, 1, 1.5):
                chance = sum(listed[outcome] for outcome in listed if outcome[1] == paid)
                surplus[is_natural, a, paid] -= chance
                variance[is_natural, a, paid] += chance * (1 - chance)
            s, is_natural = s2, False
    assert all(abs(surplus[kind]) <= 4 * abs(variance[kind]) ** 0.5 + 1e-6 for kind in surplus)
    seen, expected = (each.reshape(32, 11, 2).sum(axis=1) for each in (dealt, 2500 * table.starts))
    assert (np.abs(seen - expected) <= 4 * np.sqrt(expected)).all()


def test_a_game_that_is_altered_runs_live(monkeypatch):
    doubled = gym.wrappers.TransformReward(gym.make("Blackjack-v1"), lambda reward: 2 * reward)
    assert load_world(doubled).model is None
    assert load_world(gym.make("Blackjack-v1")).model is not None
    monkeypatch.setattr(theirs, "deck", list(range(1, 11)))
    assert load_world("Blackjack-v1").model is None


def test_a_saved_run_goes_on_and_knows_its_observations(tmp_path):
    study = new_study([setup_for(load_world("Blackjack-v1", {"sab": False, "natural": True}))])
    study.timeline.advance(200)
    save(study, tmp_path / "run")
    again = open_study(tmp_path / "run").timeline
    for timeline in (study.timeline, again):
        timeline.advance(200)
    assert again.run.equals(study.timeline.run)
    assert again.run.setup.world.environment.state_of((13, 2, 1), None) == state(13, 2, 1)


def test_a_run_that_was_saved_live_goes_on_live():
    timeline = open_study(Path(__file__).with_name("version1-blackjack.tdtui")).timeline
    timeline.advance(100)
    assert timeline.run.setup.world.environment.is_live
    assert (timeline.run.agent.visits.sum(), timeline.run.failed) == (400, False)


@pytest.mark.slow
def test_it_is_learnt_at_its_defaults():
    assert greedy_return(tdtui.train("Blackjack-v1")) == pytest.approx(BEST, abs=0.01)
