"""What is known of Gymnasium's environments that have no `P`: their names, rules and defaults."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tdtui.core.settings import Values, parse_values
from tdtui.core.types import Flags
from tdtui.worlds import blackjack
from tdtui.worlds.classic.acrobot import TOP_SPINS
from tdtui.worlds.classic.environment import TaskName
from tdtui.worlds.environment import Benchmark, Environment
from tdtui.worlds.gym.charts import blackjack_layout
from tdtui.worlds.gym.tables import Env, is_altered
from tdtui.worlds.gym.unchanged import has_its_own_code, moves_like
from tdtui.worlds.layout import Layout
from tdtui.worlds.numbering import Axis

_AVERAGING = parse_values({"alpha": "visits:1"})
# Values that start above the truth make the agent try what is new without any ε.
_WITH_TILES = parse_values({"alpha": 0.2, "epsilon": 0, "trace": "replacing"})
_CONSTANT_TYPES = int, float, str, list, np.number
_INCIDENTAL = "__", "np_random", "_np_random", "render", "screen", "isopen", "state", "steps_beyond"


@dataclass(frozen=True)
class Familiar:
    """What is known of an environment. By default, nothing is."""

    rules: Callable[[Any], str] = lambda env: ""
    """Says in a few words what the unwrapped environment pays, with its arguments."""
    actions: Sequence[str] = ()
    axes: Sequence[Mapping[str, Any]] = ()
    """For each number that is observed, the fields of its `Axis` that are known."""
    layout: Callable[[Sequence[Axis]], tuple[Layout, Flags]] | None = None
    defaults: Values = field(default_factory=dict)
    defaults_by_method: Mapping[str, Values] = field(default_factory=dict)
    episodes: int = 500
    steps: int = 200_000
    caveats: Mapping[str, str] = field(default_factory=dict)
    benchmark: Benchmark | None = None
    task: TaskName | None = None
    """The compiled task that is the same as this very environment."""
    modelled: Callable[[Any], Environment] | None = None
    """Returns an environment with a table that is the same as the unwrapped one."""
    with_tiles: Values = field(default_factory=dict)
    """If it is learnt with tiles unless bins are asked for: the defaults that go with tiles."""
    traces_with_tiles: Values = field(default_factory=dict)
    """More of those, which are only for the methods with traces."""
    axes_for_tiles: Sequence[Axis] = ()
    """Those of the compiled task, if tiles do better on them than on what is observed."""


def _blackjack_rules(env: Any) -> str:
    if env.natural and not env.sab:
        return "a win +1, with a natural +1.5 · a loss −1"
    return "a win +1 · a loss −1"


def _mountain_car_rules(env: Any) -> str:
    speed = f", at a speed of {env.goal_velocity:g}," if env.goal_velocity else ""
    return f"a step −1 · the flag at {env.goal_position:g}{speed} ends the episode"


def _cart_pole_rules(env: Any) -> str:
    if env._sutton_barto_reward:
        return "a step 0 · it ends with −1 when the pole falls"
    return "a step +1 · it ends when the pole falls"


_BY_CLASS = {
    "BlackjackEnv": Familiar(
        rules=_blackjack_rules,
        actions=("stick", "Hit"),
        axes=[{"name": axis.name, "words": axis.words} for axis in blackjack.AXES],
        modelled=lambda env: blackjack.Blackjack(bool(env.natural), bool(env.sab)),
        layout=blackjack_layout,
        defaults=_AVERAGING | parse_values({"gamma": 1, "epsilon": 0.3}),
        defaults_by_method={
            **dict.fromkeys(("traces", "n-step", "monte-carlo", "prediction"), _AVERAGING),
            "dyna-q": parse_values({"n": 0}),  # A model that keeps one outcome is no use at cards.
        },
        episodes=5000,
        steps=400_000,
    ),
    "MountainCarEnv": Familiar(
        rules=_mountain_car_rules,
        actions=("left", "none", "right"),
        axes=[{"name": "position", "size": 18}, {"name": "velocity", "size": 11}],
        # Every step costs, which makes it try what is new without any ε.
        defaults=parse_values({"alpha": 0.2, "gamma": 1, "epsilon": 0}),
        episodes=1000,
        steps=400_000,
        caveats={
            "monte-carlo": "Monte Carlo hardly finds the flag: until it does, every episode pays "
            "the same. SARSA finds it within a few hundred."
        },
        benchmark=Benchmark(poor_return=-198, bins=(18, 11)),
        task="MountainCar",
        # With α 0.2 and λ 0.9, one greedy policy in 15 misses Gymnasium's threshold.
        with_tiles=_WITH_TILES | parse_values({"alpha": 0.1}),
        traces_with_tiles=parse_values({"lambda": 0.93}),
    ),
    "CartPoleEnv": Familiar(
        rules=_cart_pole_rules,
        actions=("left", "right"),
        axes=[
            {"name": "position", "size": 3, "low": -2.4, "high": 2.4},
            {"name": "velocity", "size": 3, "low": -2.0, "high": 2.0},
            {"name": "angle", "size": 12, "low": -0.21, "high": 0.21},
            {"name": "spin", "size": 10, "low": -2.0, "high": 2.0},
        ],
        benchmark=Benchmark(poor_return=60, bins=(3, 3, 12, 10)),
        task="CartPole",
        with_tiles=_WITH_TILES | parse_values({"initial-q": 100}),
    ),
    "AcrobotEnv": Familiar(
        rules=lambda env: "a step −1 · it ends when the tip swings above the line",
        actions=("left", "none", "right"),
        axes=[{"name": name} for name in ("cos 1", "sin 1", "cos 2", "sin 2", "spin 1", "spin 2")],
        task="Acrobot",
        with_tiles=_WITH_TILES | parse_values({"gamma": 1}),
        axes_for_tiles=[
            Axis("angle 1", 9, -math.pi, math.pi, binned=True),
            Axis("angle 2", 9, -math.pi, math.pi, binned=True),
            Axis("spin 1", 8, -TOP_SPINS[0], TOP_SPINS[0], binned=True),
            Axis("spin 2", 8, -TOP_SPINS[1], TOP_SPINS[1], binned=True),
        ],
    ),
}


def familiar(env: Env) -> Familiar:
    """Return what is known of an environment, less what its wrappers or arguments make untrue."""
    inner = env.unwrapped
    base = next(kind for kind in type(inner).__mro__ if kind.__module__.startswith("gymnasium"))
    spaces = env.observation_space, env.action_space
    if base.__name__ not in _BY_CLASS or spaces != (inner.observation_space, inner.action_space):
        return Familiar()
    known = _BY_CLASS[base.__name__]
    if type(inner) is not base or is_altered(env) or not has_its_own_code(inner):
        return replace(
            known, rules=Familiar().rules, caveats={}, benchmark=None, task=None, modelled=None
        )
    if inner.render_mode == "human":  # Only Gymnasium's own steps draw in its window.
        known = replace(known, task=None, modelled=None)
    usual = base()
    if known.task and not (
        _constants_of(inner) == _constants_of(usual) and moves_like(usual, known.task)
    ):
        same_rules = known.rules(inner) == known.rules(usual)
        return replace(known, benchmark=known.benchmark if same_rules else None, task=None)
    return known


def _constants_of(env: Any) -> dict[str, Any]:
    """Return whatever an argument or an assignment may have changed about its steps."""
    names = (name for name in dir(env) if not name.startswith(_INCIDENTAL))
    values = {name: getattr(env, name) for name in names}
    return {name: v for name, v in values.items() if isinstance(v, _CONSTANT_TYPES)}
