"""Off-policy Monte Carlo control: each return counts by how much likelier π was to earn it than b.

An action's ratio π/b is that of the moment when it is taken. The book's box reads π just after the
pair's update, so a lucky return makes its own actions greedy and weighs exponentially much. Such a
weight is never outgrown: on the slippery lake the policy then stays far from the best.
"""

from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import index, kernel, rule
from tdtui.core.kinds import Choice
from tdtui.core.numbers import precise
from tdtui.core.policies import expected_value, probability
from tdtui.core.settings import Setting, parse_values
from tdtui.core.types import Agent, Floats, Ints, OwnParams, Params, Records, Step, within
from tdtui.methods.display import Display
from tdtui.methods.method import Method, larger
from tdtui.methods.monte_carlo import needs_episodes

_SAMPLING = Setting(
    "sampling",
    "sampling",
    Choice(("weighted", "ordinary")),
    default="weighted",
    help="Importance sampling: whether weighted returns are divided by their weights or counted.",
)
_WEIGHTED = 0
"""A rule is given the number of a setting's word."""

MOST_STEPS = 4096
"""An episode counts as cut off after each so many steps."""
HEAVIEST = 1e100
"""Weights stop growing here, so that their sums cannot overflow."""
_STEP = np.dtype([("s", "u4"), ("a", "u4"), ("r", "f8"), ("rho", "f8")])


class Returns(NamedTuple):
    """The episode so far, and how much each pair has learnt from earlier ones."""

    steps: Records
    held: Ints
    C: Floats
    """The sum of the weights of a pair's returns, or with ordinary sampling their number."""


@rule
def off_policy_monte_carlo(agent: Agent[Returns], t: Step, p: OwnParams) -> float:
    Q, (steps, held, _) = agent.Q, agent.memory
    remember(agent, t, p)
    if not t.done and held[0] < MOST_STEPS:
        return 0.0
    # An episode that was cut off has no return of its own, so it bootstraps.
    G = t.r + t.discount * expected_value(Q, t.s2, p.pi)
    W = 1.0
    error = learn_from_return(agent, t.s, t.a, G, W, p)
    for i in range(held[0] - 2, -1, -1):
        s, a, r = index(steps[i]["s"]), index(steps[i]["a"]), steps[i]["r"]
        rho = steps[i + 1]["rho"]
        G = r + p.gamma * G
        W = min(W * rho, HEAVIEST)
        if W == 0 and p.sampling == _WEIGHTED:
            break
        error = larger(error, learn_from_return(agent, s, a, G, W, p))
    held[0] = 0
    return error


@rule
def learn_from_return(
    agent: Agent[Returns], s: int, a: int, G: float, W: float, p: OwnParams
) -> float:
    Q, C = agent.Q, agent.memory.C
    if p.sampling == _WEIGHTED:
        C[s, a] += W
        delta = G - Q[s, a]
        Q[s, a] += W / C[s, a] * delta
    else:
        C[s, a] += 1
        delta = W * G - Q[s, a]
        Q[s, a] += delta / C[s, a]
    return float(delta)


@kernel
def remember(agent: Agent[Returns], t: Step, p: Params) -> None:
    step = agent.memory.steps[agent.memory.held[0]]
    step["s"], step["a"], step["r"] = t.s, t.a, t.r
    step["rho"] = probability(agent.Q, t.s, t.a, p.pi) / probability(agent.Q, t.s, t.a, p.b)
    agent.memory.held[0] += 1


@kernel
def forget_episode(agent: Agent[Returns], p: Params) -> bool:
    """Only an episode that was broken off leaves any steps."""
    agent.memory.held[0] = 0
    return False


def new_returns(Q: Floats, *_: Any) -> Returns:
    return Returns(np.zeros(MOST_STEPS, _STEP), np.zeros(1, np.int64), np.zeros_like(Q))


def returns_are_sound(returns: Returns, n_states: int, n_actions: int) -> bool:
    steps, held, C = returns
    inside = within(steps["s"], n_states) and within(steps["a"], n_actions)
    weights = np.append(C, steps["rho"])
    return inside and within(held, MOST_STEPS) and bool(((weights >= 0) & (weights < np.inf)).all())


def _status(returns: Returns, p: Params) -> str:
    return f"{returns.held[0]:,} waiting for the episode's end" if returns.held[0] else ""


def _remark(before: Agent[Returns], after: Agent[Returns], t: Step, p: OwnParams) -> list[str]:
    count = int(before.memory.held[0]) + 1
    ratios = after.memory.steps["rho"][1:count]
    if count == 1:
        return ["C sums what the pair's returns weigh, so Q is their mean.", "Q is a mean return."]
    back = "Going back, each action's π/b multiplies W"
    if ratios.all():
        with np.errstate(over="ignore"):
            first = f"W = {precise(min(float(ratios.prod()), HEAVIEST), 3)}"
        return [
            f"{back}. All {count:,} moves learn, the first with {first}.",
            f"All {count:,} moves learn, the first with {first}.",
            f"All {count:,} moves learn.",
        ]
    cut = f"tep {np.flatnonzero(ratios == 0)[-1] + 2:,} of {count:,} was not greedy"
    effect = "learn nothing" if p.sampling == _WEIGHTED else "count a return of 0"
    return [
        f"{back}. S{cut}, so the moves before it have W = 0 and {effect}.",
        f"S{cut}, so the moves before it {effect}.",
        f"S{cut}: W = 0.",
    ]


METHODS = (
    Method(
        "off-policy-monte-carlo",
        "Off-policy Monte Carlo",
        "Whole returns, weighted by importance sampling",
        "Sutton & Barto §5.7",
        off_policy_monte_carlo,
        family="monte-carlo",
        off_policy=True,
        uses_ratios=True,
        needs_a_table="it sums the weights of the returns pair by pair",
        settings=("target",),
        own_settings=(_SAMPLING,),
        defaults=parse_values({"epsilon": 0.2}),
        refusal=needs_episodes,
        effort=lambda settings: 2,
        new_memory=new_returns,
        is_sound=returns_are_sound,
        finish_episode=forget_episode,
        display=Display(
            status=_status,
            remark=_remark,
            on_arrival="a pair's first return will replace its value",
            on_leaving="this episode's steps and the sums of the weights are dropped",
        ),
    ),
)
