"""Prediction: learning V for a fixed policy.

V is Q in a world with one action. So TD(λ) is SARSA(λ) on a table of one column, n-step TD is
n-step SARSA, and likewise Monte Carlo: each of those rules is written once and serves both.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import Part, kernel, rule, written_as
from tdtui.core.schedules import one_over_visits, step_size
from tdtui.core.settings import Settings, parse_values
from tdtui.core.types import (
    Agent,
    Floats,
    Memory,
    Params,
    PerVisit,
    Records,
    Step,
    with_alpha,
    with_varying,
    within,
)
from tdtui.methods import monte_carlo as mc
from tdtui.methods import n_step, traces
from tdtui.methods.display import Credit, Display, Holds
from tdtui.methods.method import Method, Task, larger
from tdtui.values.state_values import StateValues, chance_of
from tdtui.values.stores import OfStates
from tdtui.values.traces import (
    Traces,
    clear_traces,
    has_eligible,
    make_eligible,
    new_traces,
    traces_are_sound,
    update_eligible,
)
from tdtui.worlds.world import World

_MOST_BATCH_STATES = 1024
_MOST_BATCH_BACKUPS = 100_000
_BATCH_TOLERANCE = 1e-6
_ONE_OVER_N = one_over_visits().program
_SEEN = np.dtype([("s2", "i8"), ("times", "f8")])


class Forms(NamedTuple):
    """What the two forms of TD remember."""

    traces: Traces
    pending: n_step.Pending


class Batch(NamedTuple):
    """All experience, summed by state: its rewards, and how often each next state followed."""

    rewards: Floats
    steps: Floats
    followers: Records


@rule
def td(agent: Agent[Forms], t: Step, p: Params) -> float:
    rho = importance_ratio(agent, t, p) if p.off_policy else 1.0
    t, p = without_actions(agent.state_values, t, p)
    traced, waiting = on_states(agent, agent.memory.traces), on_states(agent, agent.memory.pending)
    if p.lam > 0:
        error = _td_lambda(traced, t, p, rho)
        n_step.drop_pending(waiting, p)
    else:
        form = n_step.WEIGHTED_STATES if p.off_policy else n_step.SAMPLED
        error = n_step.learn(waiting, t, p, rho, form)
        if has_eligible(traced):
            clear_traces(traced, p)
    return error


@rule
def _td_lambda(agent: Agent[Traces], t: Step, p: Params, rho: float) -> float:
    """Off-policy, the book's z ← ρ·(γλ·z + x) scales both the update and the traces' decay."""
    Q = agent.Q
    target = t.r + t.discount * Q[t.s2, t.a2]
    delta = target - Q[t.s, t.a]
    make_eligible(agent, t, p, False)
    update_eligible(agent, rho * delta, rho * p.gamma * p.lam, p)
    return float(delta)


@rule
def importance_ratio(agent: Agent[Any], t: Step, p: Params) -> float:
    values = agent.state_values
    pi = chance_of(values.pi, agent.Q, t.s, t.a, p.pi)
    b = chance_of(values.b, agent.Q, t.s, t.a, p.b)
    if (
        b == 0
    ):  # A person has chosen what the given policy never does. It counts as a random choice.
        b = 1 / agent.Q.shape[1]
    rho = pi / b
    return float(rho)


@rule
def monte_carlo_prediction(agent: Agent[mc.Episode], t: Step, p: Params) -> float:
    t, p = without_actions(agent.state_values, t, p)
    return mc.monte_carlo(on_states(agent, agent.memory), t, p)


@rule
def batch_monte_carlo(agent: Agent[mc.Episode], t: Step, p: Params) -> float:
    # Replayed until it settles, Monte Carlo ends at the mean return: one pass with α = 1/N.
    averaging = with_varying(p, p.alpha, p.b, p.pi, PerVisit(True, _ONE_OVER_N, 0, 0))
    return monte_carlo_prediction(agent, t, averaging)


@rule
def batch_td(agent: Agent[Batch], t: Step, p: Params) -> float:
    """After each episode, replay all experience so far until V settles."""
    V, visits = agent.state_values.V, agent.state_values.visits
    batch = agent.memory
    visits[t.s, 0] += 1
    _add_to_batch(batch, t)
    error, backups, settled = 0.0, 0, not t.done
    while not settled and backups < _MOST_BATCH_BACKUPS:
        settled = True
        for s in range(len(V)):
            if batch.steps[s] > 0:
                target = _mean_target(batch, V, s, p.gamma)
                delta = target - V[s, 0]
                V[s, 0] += delta
                settled &= abs(delta) <= _BATCH_TOLERANCE * abs(target)
                error, backups = larger(error, delta), backups + 1
    return error


@kernel
def _add_to_batch(batch: Batch, t: Step) -> None:
    batch.rewards[t.s] += t.r
    batch.steps[t.s] += 1
    if t.discount > 0 or not t.done:
        for i in range(batch.followers.shape[1]):
            follower = batch.followers[t.s, i]
            if follower["times"] == 0 or follower["s2"] == t.s2:
                follower["s2"] = t.s2
                follower["times"] += 1
                return


def _followers(batch: Batch, V: Floats, s: int, gamma: float) -> list[Part]:
    seen = [(s2, times / batch.steps[s]) for s2, times in batch.followers[s].tolist() if times]
    return [
        Part(batch.rewards[s] / batch.steps[s], 1.0),
        *(Part(gamma * V[s2, 0], share, state=s2) for s2, share in seen),
    ]


@written_as("mean of R + γ·{1}(S′)", _followers)
@kernel
def _mean_target(batch: Batch, V: Floats, s: int, gamma: float) -> float:
    onward = 0.0
    for i in range(batch.followers.shape[1]):
        follower = batch.followers[s, i]
        if follower["times"] == 0:
            break
        onward += follower["times"] * V[follower["s2"], 0]
    return float((batch.rewards[s] + gamma * onward) / batch.steps[s])


@kernel
def without_actions(values: StateValues, t: Step, p: Params) -> tuple[Step, Params]:
    """Count a visit to S, and return the step and its step size as one of a state."""
    values.visits[t.s, 0] += 1
    alpha = step_size(values.visits, t.s, 0, p.alpha, p.per_visit)
    return Step(t.s, 0, t.r, t.s2, 0, t.discount, t.done, t.luck), with_alpha(p, alpha)


@kernel
def on_states(agent: Agent[Any], memory: Memory) -> Agent[Memory]:
    """Return an agent whose Q is this one's V."""
    return Agent(agent.state_values.V, agent.state_values.visits, memory, None)


@kernel
def _finish_td(agent: Agent[Forms], p: Params) -> bool:
    n_step.drop_pending(on_states(agent, agent.memory.pending), p)
    return clear_traces(on_states(agent, agent.memory.traces), p)


@kernel
def _finish_monte_carlo(agent: Agent[mc.Episode], p: Params) -> bool:
    return mc.forget_episode(on_states(agent, agent.memory), p)


def _new_batch(V: Floats, world: World, settings: Settings) -> Batch:
    most = world.most_next_states if settings.features.is_a_table else len(V)
    followers = np.zeros((len(V), most), _SEEN)
    return Batch(np.zeros(len(V)), np.zeros(len(V)), followers)


def _td_credits(before: Agent[Forms], t: Step, p: Params) -> list[Credit]:
    if p.lam == 0:
        return []
    return traces.eligible_pairs(on_states(before, before.memory.traces), t._replace(a=0), p)


def _td_refusal(world: World, settings: Settings) -> str | None:
    if settings.lam > 0 and settings.n > 1:
        return "it has an n-step form and a λ form, not both at once; set n to 1 or lambda to 0"
    return n_step.needs_a_step(world, settings)


def _batch_td_refusal(world: World, settings: Settings) -> str | None:
    is_grouped = settings.features.kind == "groups"
    if (settings.features.number if is_grouped else world.n_states) > _MOST_BATCH_STATES:
        return (
            f"it replays every state after each episode, so it takes {_MOST_BATCH_STATES:,} at most"
        )
    return mc.needs_episodes(world, settings)


prediction_display = partial(
    Display,
    on_arrival="it now only fixes the policy, whose V is learnt afresh",
    on_leaving="V is dropped",
)
predicting = partial(
    Method,
    task=Task.PREDICTION,
    family="prediction",
    values=OfStates(),
)
_from_returns = partial(
    predicting,
    refusal=mc.needs_episodes,
    new_memory=mc.new_episode,
    is_sound=lambda memory, n_states, _: mc.episode_is_sound(memory, n_states, 1),
    finish_episode=_finish_monte_carlo,
    display=prediction_display(holds=Holds.EPISODE, status=mc.episode_status),
)

METHODS = (
    predicting(
        "td",
        "TD prediction",
        "V for a fixed policy: TD(0), n-step or TD(λ)",
        "Sutton & Barto §6.1, §7.1 and §12.2",
        td,
        off_policy=True,
        settings=("alpha", "n", "lambda", "trace", "trace-cutoff", "target"),
        defaults=parse_values({"alpha": 0.05, "n": 1, "lambda": 0, "target": "behaviour"}),
        has_traces=True,
        refusal=_td_refusal,
        new_memory=lambda V, *_: Forms(new_traces(V), n_step.new_pending()),
        is_sound=lambda memory, n_states, _: (
            traces_are_sound(memory.traces) and n_step.pending_is_sound(memory.pending, n_states, 1)
        ),
        finish_episode=_finish_td,
        traces=lambda memory: memory.traces.z,
        display=prediction_display(
            holds=Holds.N_STEPS,
            credits=_td_credits,
            status=lambda memory, p: n_step.pending_status(memory.pending, p),
        ),
    ),
    _from_returns(
        "monte-carlo-prediction",
        "Monte Carlo prediction",
        "Learns V for a fixed policy from whole returns",
        "Sutton & Barto §5.1",
        monte_carlo_prediction,
        settings=("alpha", "visit"),
        defaults=parse_values({"alpha": "visits:1", "visit": "every"}),
    ),
    predicting(
        "batch-td",
        "Batch TD",
        "Replays all steps with TD(0) until V settles",
        "Sutton & Barto §6.3",
        batch_td,
        settings=(),
        refusal=_batch_td_refusal,
        needs_a_table="it sums its experience state by state",
        effort=lambda settings: 20,
        new_memory=_new_batch,
        is_sound=lambda memory, n_states, _: within(memory.followers["s2"], n_states),
        display=prediction_display(
            status=lambda memory, p: f"replays {memory.steps.sum():,.0f} steps at each end"
        ),
    ),
    _from_returns(
        "batch-monte-carlo",
        "Batch Monte Carlo",
        "Replays all returns: V settles at their mean",
        "Sutton & Barto §6.3",
        batch_monte_carlo,
        settings=("visit",),
        needs_a_table="it averages the returns state by state",
        defaults={"visit": "every"},
    ),
)
