"""Dynamic programming. It has no experience: a step backs up one state from the world's table."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tdtui.core.kernels import Part, kernel, rule, written_as
from tdtui.core.policies import action_parts, max_value
from tdtui.core.settings import Settings
from tdtui.core.types import UNAVAILABLE, Agent, Floats, Params, Records, Step
from tdtui.methods.display import Display
from tdtui.methods.method import Method, Task
from tdtui.worlds.table import Dynamics
from tdtui.worlds.world import World

_SETTLED = 1e-12
"""A value has settled when a backup changes it by no more than this share of itself."""
_TIED = 1e-9
_PROGRESS = np.dtype([("moving", "i8"), ("sweeps", "i8"), ("improvements", "i8")])


class Planner(NamedTuple):
    world: Dynamics
    V: Floats
    V_read: Floats
    """What backups read: V itself or, when they are synchronous, V as of the last sweep."""
    pi: Floats
    progress: Records


@rule
def value_iteration(agent: Agent[Planner], t: Step, p: Params) -> float:
    Q, V = agent.Q, agent.memory.V
    back_up_actions(agent, t.s, p)
    target = max_value(Q, t.s)
    delta = target - V[t.s, 0]
    V[t.s, 0] = target
    _note_backup(agent.memory, t.s, delta, p)
    return float(delta)


@rule
def policy_iteration(agent: Agent[Planner], t: Step, p: Params) -> float:
    Q, V, pi = agent.Q, agent.memory.V, agent.memory.pi
    back_up_actions(agent, t.s, p)
    target = _mean_under(Q, t.s, pi)
    delta = target - V[t.s, 0]
    V[t.s, 0] = target
    _note_backup(agent.memory, t.s, delta, p)
    return float(delta)


@rule
def back_up_actions(agent: Agent[Planner], s: int, p: Params) -> None:
    Q = agent.Q
    for a in range(Q.shape[1]):
        if Q[s, a] != UNAVAILABLE:
            Q[s, a] = _expected_target(agent.memory, s, a, p.gamma)


def _outcomes(planner: Planner, s: int, a: int, gamma: float) -> list[Part]:
    chance, s2, r, ends = (column[s, a] for column in planner.world)
    targets = r + gamma * planner.V_read[s2, 0] * ~ends
    return [Part(targets[k], chance[k], state=s2[k]) for k in np.flatnonzero(chance)]


@written_as("Σ p·(R + γ·V(S′))", _outcomes)
@kernel
def _expected_target(planner: Planner, s: int, a: int, gamma: float) -> float:
    world, total = planner.world, 0.0
    for k in range(world.chance.shape[2]):
        onward = 0.0 if world.ends[s, a, k] else planner.V_read[world.next[s, a, k], 0]
        total += world.chance[s, a, k] * (world.reward[s, a, k] + gamma * onward)
    return total


@written_as("Σ {2}·{0}({1},·)", lambda Q, s, pi: action_parts(Q, s, pi[s]))
@kernel
def _mean_under(Q: Floats, s: int, pi: Floats) -> float:
    total = 0.0
    for a in range(Q.shape[1]):
        if pi[s, a] > 0:
            total += pi[s, a] * Q[s, a]
    return total


@kernel
def _note_backup(planner: Planner, s: int, delta: float, p: Params) -> None:
    planner.progress[0]["moving"] += abs(delta) > _SETTLED * abs(planner.V[s, 0])
    if not p.synchronous:
        planner.V_read[s, 0] = planner.V[s, 0]


@kernel
def finish_sweep(agent: Agent[Planner], p: Params) -> bool:
    """Return whether the sweep changed no value."""
    planner, progress = agent.memory, agent.memory.progress[0]
    for s in range(len(planner.V)):
        planner.V_read[s, 0] = planner.V[s, 0]
    settled = progress["moving"] == 0
    progress["moving"] = 0
    progress["sweeps"] += 1
    return bool(settled)


@kernel
def improve_when_evaluated(agent: Agent[Planner], p: Params) -> bool:
    """Make the policy greedy once it is evaluated. Return whether that left it as it was."""
    Q, pi, progress = agent.Q, agent.memory.pi, agent.memory.progress[0]
    settled = finish_sweep(agent, p)
    if not (settled or 0 < p.sweeps <= progress["sweeps"]):
        return False
    stable = True
    for s in range(len(Q)):
        best = max_value(Q, s)
        # Only a clear gain changes the policy, or rounding could flip it between ties for ever.
        if _mean_under(Q, s, pi) < best - _TIED * abs(best):
            stable = False
            _make_greedy(Q, s, pi)
    progress["sweeps"] = 0
    progress["improvements"] += not stable
    return settled and stable


@kernel
def _make_greedy(Q: Floats, s: int, pi: Floats) -> None:
    best, ties = max_value(Q, s), 0
    for a in range(Q.shape[1]):
        ties += Q[s, a] == best
    for a in range(Q.shape[1]):
        pi[s, a] = 1 / ties if Q[s, a] == best else 0.0


def new_planner(Q: Floats, world: World, settings: Settings) -> Planner:
    V = Q.max(axis=1, keepdims=True)
    pi = (Q == V) / (Q == V).sum(axis=1, keepdims=True)
    return Planner(_dynamics_of(world), V, V.copy(), pi, np.zeros(1, _PROGRESS))


def _dynamics_of(world: World) -> Dynamics:
    return world.need_a_model("planning").dynamics


def _evaluation_status(planner: Planner, p: Params) -> str:
    _, sweeps, improvements = planner.progress[0].item()
    return f"evaluating policy {improvements + 1}, sweep {sweeps + 1}"


_DISPLAY = Display(
    why_settled=lambda sweeps, p: f"Solved: sweep {sweeps:,} changed nothing.",
    on_arrival="V starts as its maximum",
)
_planning = partial(
    Method,
    task=Task.PLANNING,
    family="planning",
    off_policy=True,
    local=True,
    needs_a_table="it backs up each state by itself",
    new_memory=new_planner,
    in_world=lambda planner, world: planner._replace(world=_dynamics_of(world)),
    tables=lambda planner: {"V": planner.V},
    display=_DISPLAY,
)

METHODS = (
    _planning(
        "value-iteration",
        "Value iteration",
        "Backs up the best action, knowing the world",
        "Sutton & Barto §4.4",
        value_iteration,
        settings=("backups",),
        finish_episode=finish_sweep,
    ),
    _planning(
        "policy-iteration",
        "Policy iteration",
        "Evaluates and improves, knowing the world",
        "Sutton & Barto §4.3",
        policy_iteration,
        settings=("backups", "sweeps"),
        defaults={"backups": "synchronous"},
        finish_episode=improve_when_evaluated,
        display=replace(_DISPLAY, status=_evaluation_status),
    ),
)
