"""The n-step methods. A pair waits n steps for its update, or until its episode ends.

They share one recursion (Sutton & Barto, equation 7.17), from the newest step back to the oldest:

    G ← R + γ·(V(S′) + c·(G − Q(S′,A′)))      where V(S′) = Σ π(a|S′)·Q(S′,a)

and differ in c, which says how far what happened after A′ counts as evidence about π.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import index, kernel, rule
from tdtui.core.policies import expected_value, probability
from tdtui.core.settings import MOST_STEPS_HELD, Settings, parse_values
from tdtui.core.types import Agent, Floats, Ints, Params, Records, Step, within
from tdtui.methods.display import Coefficient, Display, Holds
from tdtui.methods.method import Method, larger
from tdtui.worlds.world import World

_RING = 1 << MOST_STEPS_HELD.bit_length()
_HELD = np.dtype([("s", "u4"), ("a", "u4"), ("r", "f8"), ("c", "f8"), ("alpha", "f8")])

# How a return is built: from samples alone, from samples and then an expectation with the whole
# error weighted by the product of the c's, or by the full recursion. The last form is for the
# values of states: from samples, with the error weighted by the c of each step's own action.
SAMPLED, WEIGHTED, CORRECTED, WEIGHTED_STATES = range(4)


class Pending(NamedTuple):
    """The steps that await their update, in a ring. Each holds the c of the action after it."""

    steps: Records
    span: Ints
    """The numbers, within the episode, of the oldest step and of the one after the newest."""
    chances: Floats
    """π and b of the action after each step, as they were when it was chosen.

    Only explanations read them. Where b is 0, they are not known.
    """


class HeldStep(NamedTuple):
    """A step that awaits its update. The last three fields are those of the action after it."""

    s: int
    a: int
    r: float
    c: float
    pi: float
    b: float


@rule
def n_step_sarsa(agent: Agent[Pending], t: Step, p: Params) -> float:
    return learn(agent, t, p, 1.0, SAMPLED)


@rule
def n_step_off_policy(agent: Agent[Pending], t: Step, p: Params) -> float:
    pi, b = note_chances(agent, t, p)
    rho = pi / b
    return learn(agent, t, p, rho, WEIGHTED)


@rule
def n_step_control_variates(agent: Agent[Pending], t: Step, p: Params) -> float:
    pi, b = note_chances(agent, t, p)
    c = pi / b
    return learn(agent, t, p, c, CORRECTED)


@rule
def tree_backup(agent: Agent[Pending], t: Step, p: Params) -> float:
    pi, _ = note_chances(agent, t, p)
    c = pi
    return learn(agent, t, p, c, CORRECTED)


@rule
def q_sigma(agent: Agent[Pending], t: Step, p: Params) -> float:
    pi, b = note_chances(agent, t, p)
    c = p.sigma * (pi / b) + (1 - p.sigma) * pi
    return learn(agent, t, p, c, CORRECTED)


@rule
def retrace(agent: Agent[Pending], t: Step, p: Params) -> float:
    pi, b = note_chances(agent, t, p)
    c = p.lam * min(1.0, pi / b)
    return learn(agent, t, p, c, CORRECTED)


@kernel
def note_chances(agent: Agent[Pending], t: Step, p: Params) -> tuple[float, float]:
    """Return π(A′|S′) and b(A′|S′), and keep them beside the step that is about to be held."""
    pi, b = probability(agent.Q, t.s2, t.a2, p.pi), probability(agent.Q, t.s2, t.a2, p.b)
    chances, place = agent.memory.chances, agent.memory.span[1] & (_RING - 1)
    chances[place, 0], chances[place, 1] = pi, b
    return pi, b


@kernel
def learn(agent: Agent[Pending], t: Step, p: Params, c: float, form: int) -> float:
    """Add a step, and update each pair that has waited long enough, the oldest first."""
    pending = agent.memory
    oldest, newest = pending.span[0], pending.span[1]
    step = held(pending, newest)
    step["s"], step["a"], step["r"], step["c"], step["alpha"] = t.s, t.a, t.r, c, p.alpha
    error = 0.0
    while oldest <= newest and (t.done or newest - oldest + 1 >= p.n):
        error = larger(error, update_oldest(agent.Q, pending, oldest, newest, t, p, form))
        oldest += 1
    pending.span[0], pending.span[1] = (0, 0) if t.done else (oldest, newest + 1)
    return error


@rule
def update_oldest(
    Q: Floats, pending: Pending, oldest: int, newest: int, t: Step, p: Params, form: int
) -> float:
    is_of_states = form == WEIGHTED_STATES
    is_weighted = form == WEIGHTED or is_of_states
    if form == SAMPLED or is_of_states:
        G = t.r + t.discount * Q[t.s2, t.a2]
    else:
        G = t.r + t.discount * expected_value(Q, t.s2, p.pi)
    s, a, rho = t.s, t.a, 1.0
    if is_of_states:
        rho = held(pending, newest)["c"]
    for i in range(newest - 1, oldest - 1, -1):
        step, s2, a2 = held(pending, i), s, a
        s, a, r, c = index(step["s"]), index(step["a"]), step["r"], step["c"]
        if form == CORRECTED:
            G = r + p.gamma * (expected_value(Q, s2, p.pi) + c * (G - Q[s2, a2]))
        else:
            G = r + p.gamma * G
        if is_weighted:
            rho *= c
    alpha = held(pending, oldest)["alpha"]
    delta = G - Q[s, a]
    if is_weighted:
        Q[s, a] += alpha * rho * delta
    else:
        Q[s, a] += alpha * delta
    return float(delta)


@kernel
def held(pending: Pending, i: int) -> Any:
    return pending.steps[i & (_RING - 1)]


@kernel
def drop_pending(agent: Agent[Pending], p: Params) -> bool:
    """Only an episode that was broken off leaves any."""
    agent.memory.span[0] = agent.memory.span[1] = 0
    return False


def new_pending(*_: Any) -> Pending:
    return Pending(np.zeros(_RING, _HELD), np.zeros(2, np.int64), np.zeros((_RING, 2)))


def pending_is_sound(pending: Pending, n_states: int, n_actions: int) -> bool:
    (oldest, end), steps = pending.span.tolist(), pending.steps
    inside = within(steps["s"], n_states) and within(steps["a"], n_actions)
    return bool(inside and 0 <= oldest <= end < min(oldest + _RING, 2**60))


def held_steps(before: Pending, after: Pending) -> list[HeldStep]:
    """Return the steps that were held once the latest was added, oldest first."""
    oldest, newest = before.span.tolist()
    places = np.arange(oldest, newest + 1) & (_RING - 1)
    steps, chances = after.steps[places].tolist(), after.chances[places].tolist()
    return [HeldStep(*step[:4], *pair) for step, pair in zip(steps, chances, strict=True)]


def coefficients(pi: float, b: float, p: Params) -> dict[str, float]:
    """Return the c that each method with the full recursion would give an action, by its title."""
    return {
        "Tree Backup": pi,
        "Retrace(λ)": p.lam * min(1.0, pi / b),
        "Q(σ)": p.sigma * (pi / b) + (1 - p.sigma) * pi,
        "Control variates": pi / b,
    }


def pending_status(pending: Pending, p: Params) -> str:
    waiting = pending.span[1] - pending.span[0]
    return f"{waiting} pending, n = {p.n}" if waiting else ""


def needs_a_step(world: World, settings: Settings) -> str | None:
    return None if settings.n else "n must be at least 1"


def _display(coefficient: Coefficient | None) -> Display:
    return Display(
        holds=Holds.N_STEPS,
        coefficient=coefficient,
        status=pending_status,
        on_leaving="the pending steps are dropped",
    )


_multi_step = partial(
    Method,
    family="n-step",
    looks_ahead=True,
    off_policy=True,
    settings=("alpha", "n", "target"),
    defaults=parse_values({"alpha": 0.05}),
    refusal=needs_a_step,
    uses_ratios=True,
    effort=lambda settings: 1 + settings.n / 4,
    new_memory=new_pending,
    finish_episode=drop_pending,
    is_sound=pending_is_sound,
)

METHODS = (
    _multi_step(
        "n-step-sarsa",
        "n-step SARSA",
        "SARSA that sees n rewards before it bootstraps",
        "Sutton & Barto §7.2",
        n_step_sarsa,
        display=_display(None),
        off_policy=False,
        uses_ratios=False,
        settings=("alpha", "n"),
    ),
    _multi_step(
        "n-step-off-policy",
        "n-step off-policy",
        "n steps, weighted by importance sampling",
        "Sutton & Barto §7.3",
        n_step_off_policy,
        display=_display(Coefficient.RATIO),
    ),
    _multi_step(
        "n-step-control-variates",
        "Control variates",
        "Importance sampling with less variance",
        "Sutton & Barto §7.4",
        n_step_control_variates,
        display=_display(Coefficient.RATIO),
    ),
    _multi_step(
        "tree-backup",
        "Tree Backup",
        "n steps off-policy, with no importance sampling",
        "Sutton & Barto §7.5",
        tree_backup,
        display=_display(Coefficient.CHANCE),
        uses_ratios=False,
    ),
    _multi_step(
        "q-sigma",
        "Q(σ)",
        "Between Tree Backup and control variates",
        "Sutton & Barto §7.6",
        q_sigma,
        display=_display(Coefficient.MIXTURE),
        settings=("alpha", "n", "sigma", "target"),
    ),
    _multi_step(
        "retrace",
        "Retrace(λ)",
        "Importance sampling with each ratio capped at 1",
        "Munos, Stepleton, Harutyunyan & Bellemare, 2016",
        retrace,
        display=_display(Coefficient.CAPPED_RATIO),
        settings=("alpha", "n", "lambda", "target"),
    ),
)
