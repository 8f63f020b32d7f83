"""Dyna-Q: Q-learning that also rehearses steps from a model of what it has seen."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import index, kernel, rule
from tdtui.core.kinds import Number
from tdtui.core.rng import below, high, low, word
from tdtui.core.schedules import step_size
from tdtui.core.settings import Setting, Values
from tdtui.core.types import (
    UNAVAILABLE,
    Agent,
    Floats,
    Indices,
    Ints,
    OwnParams,
    Params,
    Records,
    Step,
    with_alpha,
    within,
)
from tdtui.methods.display import Display
from tdtui.methods.method import Method, larger
from tdtui.methods.one_step import q_learning

_OUTCOME = np.dtype([("r", "f8"), ("s2", "u4"), ("goes_on", "u1"), ("seen", "u1")], align=True)


class Model(NamedTuple):
    """The latest outcome of each pair, and lists of what has been tried."""

    outcomes: Records
    states: Indices
    n_states: Indices
    actions: Indices
    n_actions: Indices


class TimedModel(NamedTuple):
    """Dyna-Q's model, with a count of the real steps and the last at which each pair was tried."""

    outcomes: Records
    states: Indices
    n_states: Indices
    actions: Indices
    n_actions: Indices
    now: Ints
    last_tried: Ints


AnyModel = Model | TimedModel


@rule
def dyna_q(agent: Agent[Model], t: Step, p: Params) -> float:
    error = q_learning(agent, t, p)
    remember(agent.memory, t, p)
    for i in range(p.n):
        imagined = recall(agent.memory, word(t.luck, i + 1), p)
        alpha = step_size(agent.visits, imagined.s, imagined.a, p.alpha, p.per_visit)
        error = larger(error, q_learning(agent, imagined, with_alpha(p, alpha)))
    return error


@rule
def dyna_q_plus(agent: Agent[TimedModel], t: Step, p: OwnParams) -> float:
    model = agent.memory
    error = q_learning(agent, t, p)
    if model.n_actions[t.s] == 0:
        assume_nothing_happens(agent, t, p)
    remember(model, t, p)
    model.now[0] += 1
    model.last_tried[t.s, t.a] = model.now[0]
    for i in range(p.n):
        imagined = with_bonus(model, recall(model, word(t.luck, i + 1), p), p.kappa)
        alpha = step_size(agent.visits, imagined.s, imagined.a, p.alpha, p.per_visit)
        error = larger(error, q_learning(agent, imagined, with_alpha(p, alpha)))
    return error


@kernel
def assume_nothing_happens(agent: Agent[TimedModel], t: Step, p: Params) -> None:
    """Model each action of a new state as staying there for no reward, so that it is planned."""
    for a in range(agent.Q.shape[1]):
        if agent.Q[t.s, a] != UNAVAILABLE:
            remember(agent.memory, Step(t.s, index(a), 0.0, t.s, 0, p.gamma, False, t.luck), p)


@kernel
def with_bonus(model: TimedModel, t: Step, kappa: float) -> Step:
    """Return the step with κ·√τ added to its reward, where its pair was last tried τ steps ago."""
    tau = model.now[0] - model.last_tried[t.s, t.a]
    return Step(t.s, t.a, t.r + kappa * math.sqrt(tau), t.s2, t.a2, t.discount, t.done, t.luck)


@kernel
def remember(model: AnyModel, t: Step, p: Params) -> None:
    outcome = model.outcomes[t.s, t.a]
    if not outcome["seen"]:
        if model.n_actions[t.s] == 0:
            model.states[model.n_states[0]] = t.s
            model.n_states[0] += 1
        model.actions[t.s, model.n_actions[t.s]] = t.a
        model.n_actions[t.s] += 1
    outcome["r"], outcome["s2"], outcome["seen"] = t.r, t.s2, 1
    outcome["goes_on"] = not t.done or t.discount > 0


@kernel
def recall(model: AnyModel, bits: np.uint64, p: Params) -> Step:
    """Return a step from a state seen before, by an action taken there before."""
    s = int(model.states[below(low(bits), int(model.n_states[0]))])
    a = int(model.actions[s, below(high(bits), int(model.n_actions[s]))])
    outcome = model.outcomes[s, a]
    discount = p.gamma if outcome["goes_on"] else 0.0
    return Step(index(s), index(a), outcome["r"], index(outcome["s2"]), 0, discount, False, bits)


def new_model(Q: Floats, *_: Any) -> Model:
    sizes = len(Q), 1, Q.shape, len(Q)
    return Model(np.zeros(Q.shape, _OUTCOME), *(np.zeros(size, np.uint32) for size in sizes))


def new_timed_model(Q: Floats, *_: Any) -> TimedModel:
    return TimedModel(
        *new_model(Q), now=np.zeros(1, np.int64), last_tried=np.zeros(Q.shape, np.int64)
    )


def timed_model_is_sound(model: TimedModel, n_states: int, n_actions: int) -> bool:
    is_past = within(model.last_tried, int(model.now[0]) + 1)
    return is_past and model_is_sound(model, n_states, n_actions)


def model_is_sound(model: AnyModel, n_states: int, n_actions: int) -> bool:
    tried = np.count_nonzero(model.outcomes["seen"], axis=1)
    states = within(model.outcomes["s2"], n_states) and within(model.states, n_states)
    counts = np.array_equal(model.n_actions, tried) and model.n_states[0] == np.count_nonzero(tried)
    return bool(states and counts and within(model.actions, n_actions))


def _planning_draws(chosen: Values) -> str | None:
    return None if chosen.get("n") == 0 else "it plans with steps that it draws at random"


_DYNA_Q = Method(
    "dyna-q",
    "Dyna-Q",
    "Q-learning that also plans, with a learnt model",
    "Sutton & Barto §8.2",
    dyna_q,
    family="dyna-q",
    off_policy=True,
    imagines_steps=True,
    needs_a_table="its model has an entry for each pair",
    unlogged=_planning_draws,
    settings=("alpha", "n"),
    defaults={"n": 10},
    effort=lambda settings: 1 + settings.n / 3,
    new_memory=new_model,
    is_sound=model_is_sound,
    display=Display(
        status=lambda model, p: f"{p.n} planned from {model.n_actions.sum():,} known pairs",
        on_arrival="its model starts empty",
        on_leaving="the model is dropped",
    ),
)
_KAPPA = Setting(
    "kappa",
    "κ",
    Number(0, 1000, (0, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1)),
    default=1e-3,
    help="Exploration bonus: a planned step pays κ·√τ more if its pair was last tried τ steps ago.",
)
_DYNA_Q_PLUS = replace(
    _DYNA_Q,
    name="dyna-q-plus",
    title="Dyna-Q+",
    summary="Dyna-Q with a bonus for what is long untried",
    source="Sutton & Barto §8.3",
    rule=dyna_q_plus,
    own_settings=(_KAPPA,),
    new_memory=new_timed_model,
    is_sound=timed_model_is_sound,
)
METHODS = _DYNA_Q, _DYNA_Q_PLUS
