"""Each hint is tested by following its advice."""

import gymnasium as gym
import pytest
from gymnasium import spaces

import tdtui
from tdtui.exact.evaluation import Evaluation
from tdtui.hints import Hint, hint_for
from tdtui.worlds.catalogue import built_in_worlds
from tests.support import slow_for, trained

NEAR_AND_FAR = """
map = "HHHHHHH\\nAS....B\\nHHHHHHH"
[tiles]
A = { reward = 2, ends = true }
B = { reward = 30, ends = true }
H = { reward = -9, ends = true }
"""
FOUNTAIN = """
map = "S.W\\n..G"
tiles = { W = { reward = 0.4 } }
"""


@pytest.fixture
def map_file(tmp_path):
    def write(text):
        (path := tmp_path / "map.toml").write_text(text)
        return path

    return write


def following(hint, world, **options):
    """Train as the hint says, reading it as a user would."""
    parts = hint.partition(": try ")[2].removesuffix(".").split(" and ")
    advice = {name.replace("-", "_"): value for name, value in map(str.split, parts)}
    if "steps" in advice:
        options.pop("episodes", None)
    return tdtui.train(world, **options | advice)


@pytest.mark.parametrize(
    ("world", "options", "words"),
    [
        (NEAR_AND_FAR, {}, "stuck at 2, and the best is 28.8: try initial-q"),
        (NEAR_AND_FAR, {"episodes": 1500}, "stuck at 2"),
        ("random:16", {"initial_q": 0}, "No episode has paid anything: try initial-q 1"),
        ("random:16", {"initial_q": 0, "steps": 20_000}, "try initial-q 1 and steps"),
        ("random:16", {"slip": 0.2, "initial_q": 0.1}, "It is stuck"),
        ("random:12", {"method": "monte-carlo"}, "try"),
        pytest.param(
            "frozenlake-noslip",
            {"features": "groups:2"},
            "try features table",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "dyna-maze",
            {"method": "sarsa", "features": "tiles:1x2"},
            "try features",
            marks=pytest.mark.slow,
        ),
        ("frozenlake", {"method": "prioritized-sweeping"}, "latest outcome: try method q-learning"),
        ("frozenlake", {"alpha": 0}, "try alpha 0.1"),
        ("frozenlake", {"alpha": 1}, "try alpha 0.2"),
        ("frozenlake", {"method": "sarsa", "policy": "random"}, "random policy's values"),
        ("frozenlake", {"method": "sarsa", "epsilon": 1}, "random policy's values"),
        ("frozenlake", {"gamma": 0}, "reaches G 0% of the time: try gamma"),
        ("frozenlake8x8-noslip", {"max_steps": 10, "initial_q": 1}, "out of reach within 10 steps"),
        ("frozenlake8x8", {"max_steps": 20}, "chance at best within 20 steps"),
    ],
    ids=lambda value: str(value)[:30].strip(),
)
def test_following_a_hint_gets_near_the_best(world, options, words, map_file):
    world = map_file(world) if "map" in world else world
    hint = tdtui.train(world, **options).hint
    assert words in hint
    better = following(hint, world, **options)
    assert better.greedy_value >= 0.6 * better.best_value > 0
    assert better.hint is None


def test_values_that_diverge():
    options = {"lam": 1, "alpha": 0.5, "gamma": 0.999}
    hint = tdtui.train("cliff", "sarsa-lambda", **options).hint
    assert hint.startswith("Values are diverging")
    assert following(hint, "cliff", method="sarsa-lambda", **options).greedy_value > -20


def test_a_slip_that_keeps_the_goal_out_of_reach(tmp_path):
    (path := tmp_path / "ridge.txt").write_text("HHHHHHH\nS.....G\nHHHHHHH")
    hint = tdtui.train(path, slip=0.5).hint
    assert hint.endswith("chance at best: try slip 0.")
    assert following(hint, path).greedy_value == pytest.approx(0.99**5)


def test_rewards_that_pay_for_looping(map_file):
    looping = tdtui.train(map_file(FOUNTAIN))
    assert looping.greedy_value == pytest.approx(looping.best_value)
    assert looping.hint == "The rewards pay for looping, not finishing: try gamma 0.5."
    assert following(looping.hint, map_file(FOUNTAIN)).exact.greedy_trouble is None
    nearer = FOUNTAIN.replace("S.W", "SW.")
    assert tdtui.train(map_file(nearer)).hint.endswith("not finishing: pay more at the goal.")
    richer = nearer.replace("} }", "}, G = { reward = 50, ends = true } }")
    assert tdtui.train(map_file(richer), initial_q=50).hint is None


def test_rewards_that_make_it_best_to_give_up():
    arguments = {"reward_schedule": (20, -10, -1)}
    hint = tdtui.train("frozenlake", env_args=arguments).hint
    assert "the best policy reaches G 8% of the time: try gamma 0.9" in hint

    def share_at_the_goal(gamma):
        policy = tdtui.solve("frozenlake", env_args=arguments, gamma=gamma).policy
        env, arrivals = gym.make("FrozenLake-v1", **arguments), 0
        for seed in range(2000):
            state, ended = env.reset(seed=seed)[0], False
            while not ended:
                state, _, terminated, truncated, _ = env.step(policy[state])
                ended = terminated or truncated
            arrivals += state == 15
        return arrivals / 2000

    assert share_at_the_goal(0.99) == pytest.approx(0.08, abs=0.02)  # Three standard errors.
    assert share_at_the_goal(0.9) > 0.33


def test_a_walled_off_goal(tmp_path):
    (path := tmp_path / "shut.txt").write_text("SH\nHG")
    with pytest.warns(UserWarning, match="no way"):
        assert "No goal can be reached" in tdtui.train(path, steps=5).hint


def test_a_run_that_is_held_back_by_what_it_learnt_before():
    run = trained("frozenlake-noslip", "q-learning", 200_000)
    run.agent.Q[0] = 0, -1, -1, -1
    progress = run.progress()._replace(step=400_000)
    assert (
        "so restart" in hint_for(progress, Evaluation(run.setup, run.agent, run.params)).as_typed()
    )


@pytest.mark.parametrize(
    ("world", "options", "poor", "good"),
    [
        ("MountainCar-v0", {"epsilon": 0.7, "steps": 150_000}, -200, -190),
        ("MountainCar-v0", {"features": "tiles:1x1", "steps": 150_000}, -198, -120),
        ("CartPole-v1", {"features": "groups:2", "steps": 100_000}, 60, 300),
        ("CartPole-v1", {"bins": 20, "steps": 100_000}, 60, 90),
    ],
)
@pytest.mark.slow
def test_poor_returns_in_one_of_gymnasiums_own_environments(world, options, poor, good):
    stuck = tdtui.train(world, **options)
    assert stuck.returns[-100:].mean() <= poor
    better = following(stuck.hint, world, **options)
    assert (better.returns[-100:].mean() > good, better.hint) == (True, None)


class Lock(gym.Env):
    """It opens after 20 right turns in a row. A wrong turn ends the episode, or only costs time."""

    observation_space, action_space = spaces.Discrete(21), spaces.Discrete(2)

    def __init__(self, cost):
        self.cost = cost

    def reset(self, *, seed=None, options=None):
        self.turns = 0
        return 0, {}

    def step(self, action):
        self.turns += int(action)
        opens = self.turns == 20
        return self.turns, opens - self.cost, opens or not (action or self.cost), False, {}


class Dial(gym.Env):
    """It shows four random numbers, and pays for naming the sign of the first."""

    observation_space, action_space = spaces.Box(-1, 1, (4,)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = self.np_random.uniform(-1, 1, 4)
        return self.shown, {}

    def step(self, action):
        reward, self.shown = float(action == (self.shown[0] > 0)), self.np_random.uniform(-1, 1, 4)
        return self.shown, reward, False, False, {}


@pytest.mark.parametrize(
    ("env", "options", "words", "good"),
    [
        (Lock(0), {}, "No episode has paid anything: try initial-q 1", 0.2),
        (Lock(1), {"max_steps": 15}, "step limit: try max-steps 150", -25),
        pytest.param(
            Dial(),
            {"bins": 24, "max_steps": 100, "gamma": 0},
            "bins are so fine",
            85,
            marks=pytest.mark.slow,
        ),
        pytest.param(
            Dial(),
            {"features": "tiles:2x24", "max_steps": 100, "gamma": 0},
            "tiles are so fine",
            85,
            marks=pytest.mark.slow,
        ),
    ],
)
def test_hints_in_peoples_own_environments(env, options, words, good):
    hint = tdtui.train(env, steps=100_000, **options).hint
    assert words in hint
    assert following(hint, env, steps=100_000, **options).returns[-100:].mean() > good


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"features": "tiles:8x8", "bins": 5, "epsilon": 0.9}, {"epsilon": "0"}),
        ({"features": "tiles:1x1"}, {"features": "tiles:8x8"}),
        ({"features": "groups:3"}, {"features": "tiles:8x8"}),
        ({"bins": 5}, {"bins": "18,11"}),
        ({"method": "monte-carlo"}, {"method": "sarsa-lambda"}),
        ({"method": "monte-carlo", "features": "bins"}, {"method": "q-learning"}),
    ],
)
@pytest.mark.filterwarnings("ignore:Monte Carlo hardly")
def test_advice_on_poor_returns_suits_the_features(options, advice):
    """No agent finds the flag in 2 steps, so short episodes can stand for a long, poor run."""
    run = tdtui.train("MountainCar-v0", episodes=50, max_steps=2, **options).run
    run.history.recent["reward"], progress = -200, run.progress()
    progress = progress._replace(curve=run.curve(), steps_unchanged=10**6)
    assert hint_for(progress, None).advice.items() >= advice.items()
    assert {"bins", "features"} & hint_for(progress, None).advice.keys() <= advice.keys()


@pytest.mark.parametrize("world", slow_for(built_in_worlds(), "baird", "windy-gusty", "windy-king"))
def test_ordinary_learning_gets_no_hint_early_or_late(world):
    assert [tdtui.train(world, steps=steps).hint for steps in (1500, 10_000, None)] == [None] * 3


@pytest.mark.parametrize(
    ("world", "method", "steps"),
    [("cliff", "sarsa", 3000), ("random:32", None, 50_000), ("MountainCar-v0", None, 20_000)],
)
def test_more_early_learning_gets_no_hint(world, method, steps):
    assert tdtui.train(world, method, steps=steps).hint is None


def test_on_the_screen_settings_go_by_their_symbols():
    hint = Hint("It is stuck", {"initial-q": "10", "alpha": "0.5", "steps": "9000"})
    assert hint.on_screen() == "It is stuck: try Q₀ 10 and α 0.5, then r."
