"""The n-step and Monte Carlo rules, in all the ways in which a right program may write them.

The rules that train follow one convention and keep only the outcome of an episode's last updates.
These follow any convention, and keep the value that each single update leaves.
"""

from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import kernel, rare_kernel, rule
from tdtui.core.policies import expected_value, max_value, probability
from tdtui.core.schedules import step_size
from tdtui.core.types import Agent, Floats, Ints, Params, Policy, Records, Step
from tdtui.methods.method import larger

_HELD = np.dtype([("s", "i8"), ("a", "i8"), *[(name, "f8") for name in ("r", "alpha", "pi", "b")]])


class Return(IntEnum):
    """How an n-step return treats the actions after the first."""

    SAMPLED = auto()
    WEIGHTED = auto()
    CONTROL_VARIATES = auto()
    TREE_BACKUP = auto()
    Q_SIGMA = auto()
    RETRACE = auto()


class ReadLate(IntEnum):
    """Which probabilities of an action are read at the update, and not when it is chosen."""

    NOTHING = auto()
    PI_OUTSIDE_RHO = auto()
    PI = auto()
    PI_AND_B = auto()


class Bootstrap(IntEnum):
    """What a return that is weighted by importance sampling ends in."""

    EXPECTATION = auto()
    WEIGHTED_ACTION = auto()
    UNWEIGHTED_ACTION = auto()


class CutOff(IntEnum):
    """What becomes of the updates that are still waiting at a time-out."""

    BOOTSTRAP = auto()
    REWARDS_ALONE = auto()
    DROP = auto()


class Convention(NamedTuple):
    """The choices that these methods leave open. The defaults are those of the rules that train."""

    form: int = Return.SAMPLED
    read_late: int = ReadLate.NOTHING
    bootstrap: int = Bootstrap.EXPECTATION
    cut_off: int = CutOff.BOOTSTRAP
    first_tie_is_greedy: int = False
    alpha_of_the_update: int = False
    backwards: int = False
    first_visit_ignores_action: int = False
    """This one is a mistake."""


class Episode(NamedTuple):
    """The steps of the episode so far."""

    steps: Records
    """Each holds π and b of the action after it."""
    values: Floats
    """The value of each step's pair after that step's own update."""
    span: Ints
    """How many steps have had their update, and how many there are."""
    first_visits: Ints
    convention: Convention


def new_episode(Q: Floats, longest: int, convention: Convention) -> Episode:
    return Episode(
        steps=np.zeros(longest, _HELD),
        values=np.zeros(longest),
        span=np.zeros(2, np.int64),
        first_visits=np.zeros(Q.shape, np.int64),
        convention=Convention(*map(int, convention)),  # Plain integers compile to one type.
    )


@kernel
def forget_episode(agent: Agent[Episode], p: Params) -> bool:
    agent.memory.span[0] = agent.memory.span[1] = 0
    return False


@kernel
def late_n_step(agent: Agent[Episode], t: Step, p: Params) -> float:
    episode = agent.memory
    newest = _hold(agent, t, p)
    episode.steps[newest]["pi"] = _probability(agent.Q, t.s2, t.a2, p.pi, episode.convention)
    episode.steps[newest]["b"] = _probability(agent.Q, t.s2, t.a2, p.b, episode.convention)
    waiting = 0 if _updates_all(episode, t) else p.n - 1
    error = 0.0
    while newest - episode.span[0] >= waiting:
        error = larger(error, _n_step_update(agent, episode.span[0], newest, t, p))
        episode.span[0] += 1
    return error


@rule
def _n_step_update(agent: Agent[Episode], oldest: int, newest: int, t: Step, p: Params) -> float:
    Q, steps, convention = agent.Q, agent.memory.steps, agent.memory.convention
    s, a = steps[oldest]["s"], steps[oldest]["a"]
    weighted = convention.form == Return.WEIGHTED
    ends_in_action = weighted and convention.bootstrap != Bootstrap.EXPECTATION
    if convention.form == Return.SAMPLED or ends_in_action:
        G = t.r + t.discount * Q[t.s2, t.a2]
    else:
        G = t.r + t.discount * expected_value(Q, t.s2, p.pi)
    rho = 1.0
    if weighted and convention.bootstrap == Bootstrap.WEIGHTED_ACTION and t.discount > 0:
        c = _coefficient(Q, convention, steps[newest], t.s2, t.a2, p)
        rho *= c
    for i in range(newest - 1, oldest - 1, -1):
        r, s2, a2 = steps[i]["r"], steps[i + 1]["s"], steps[i + 1]["a"]
        c = _coefficient(Q, convention, steps[i], s2, a2, p)
        if weighted:
            rho *= c
        if weighted or convention.form == Return.SAMPLED:
            G = r + p.gamma * G
        else:
            G = r + p.gamma * (expected_value(Q, s2, p.pi) + c * (G - Q[s2, a2]))
    alpha = _next_step_size(agent, oldest, p)
    delta = G - Q[s, a]
    if weighted:
        Q[s, a] += alpha * rho * delta
    else:
        Q[s, a] += alpha * delta
    agent.memory.values[oldest] = Q[s, a]
    return float(delta)


@rare_kernel
def _coefficient(
    Q: Floats, convention: Convention, step: Any, s2: int, a2: int, p: Params
) -> float:
    """Return the c of the action after a step."""
    form, read_late = convention.form, convention.read_late
    pi: float = step["pi"]
    b: float = step["b"]
    rho = pi / b
    if read_late != ReadLate.NOTHING:
        pi = _probability(Q, s2, a2, p.pi, convention)
    if read_late == ReadLate.PI:
        rho = pi / b
    if read_late == ReadLate.PI_AND_B:
        rho = pi / _probability(Q, s2, a2, p.b, convention)
    if form == Return.TREE_BACKUP:
        return pi
    if form == Return.Q_SIGMA:
        return p.sigma * rho + (1 - p.sigma) * pi
    if form == Return.RETRACE:
        return p.lam * min(1.0, rho)
    return rho


@rule
def late_monte_carlo(agent: Agent[Episode], t: Step, p: Params) -> float:
    Q, episode, convention = agent.Q, agent.memory, agent.memory.convention
    length = _hold(agent, t, p) + 1
    error = 0.0
    if not _updates_all(episode, t):
        return error
    _prepare_returns(agent, length, t, p)
    for turn in range(length):
        i = length - 1 - turn if convention.backwards else turn
        s, a = episode.steps[i]["s"], episode.steps[i]["a"]
        if not p.first_visit or episode.first_visits[s, _visited(convention, a)] == i:
            r, later_return = episode.steps[i]["r"], episode.values[i]
            alpha = _next_step_size(agent, i, p)
            G = r + p.gamma * later_return
            delta = G - Q[s, a]
            Q[s, a] += alpha * delta
            error = larger(error, delta)
        episode.values[i] = Q[s, a]
    return error


@kernel
def _prepare_returns(agent: Agent[Episode], length: int, t: Step, p: Params) -> None:
    """Find the first visits, and put the return after each step where its value will be."""
    episode = agent.memory
    bootstraps = t.discount > 0 and episode.convention.cut_off == CutOff.BOOTSTRAP
    G = agent.Q[t.s2, t.a2] if bootstraps else 0.0
    for i in range(length - 1, -1, -1):
        step = episode.steps[i]
        episode.first_visits[step["s"], _visited(episode.convention, step["a"])] = i
        episode.values[i] = G
        G = step["r"] + p.gamma * G


@kernel
def _visited(convention: Convention, a: int) -> int:
    """Return the column in which a visit with this action is marked."""
    return 0 if convention.first_visit_ignores_action else a


@kernel
def _hold(agent: Agent[Episode], t: Step, p: Params) -> int:
    """Add a step to the episode, and return its number."""
    episode = agent.memory
    newest: int = episode.span[1]
    step = episode.steps[newest]
    step["s"], step["a"], step["r"], step["alpha"] = t.s, t.a, t.r, p.alpha
    episode.values[newest] = agent.Q[t.s, t.a]
    episode.span[1] += 1
    agent.visits[t.s, t.a] -= 1  # The N of 1/N counts updates, so this visit counts at its own.
    return newest


@kernel
def _updates_all(episode: Episode, t: Step) -> bool:
    dropped = t.discount > 0 and episode.convention.cut_off == CutOff.DROP
    return t.done and not dropped


@kernel
def _next_step_size(agent: Agent[Episode], i: int, p: Params) -> float:
    """Count the update of a step, and return its α."""
    step = agent.memory.steps[i]
    agent.visits[step["s"], step["a"]] += 1
    alpha = p.alpha if agent.memory.convention.alpha_of_the_update else step["alpha"]
    return step_size(agent.visits, step["s"], step["a"], alpha, p.per_visit)


@rare_kernel
def _probability(Q: Floats, s: int, a: int, policy: Policy, convention: Convention) -> float:
    if not convention.first_tie_is_greedy or policy.temperature > 0:
        return probability(Q, s, a, policy)
    exploring = policy.epsilon * probability(Q, s, a, Policy(1.0, 0.0))
    return exploring + (1 - policy.epsilon if a == first_best(Q, s) else 0.0)


@kernel
def first_best(Q: Floats, s: int) -> int:
    """Return the first of the best actions, as argmax does."""
    first, best = 0, max_value(Q, s)
    while first + 1 < Q.shape[1] and Q[s, first] != best:
        first += 1
    return first
