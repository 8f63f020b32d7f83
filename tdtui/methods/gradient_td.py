"""TD with gradient correction: off-policy prediction that stays stable where TD diverges."""

from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import by_values, form_for, rule
from tdtui.core.settings import parse_values
from tdtui.core.types import Agent, Floats, Params, Step
from tdtui.methods.prediction import (
    importance_ratio,
    predicting,
    prediction_display,
    without_actions,
)
from tdtui.values.weights import Weights


class Correction(NamedTuple):
    v: Floats
    """The book's second weights. They estimate H, the TD error to be expected in a state."""


@rule
def tdc(agent: Agent[Correction], t: Step, p: Params) -> float:
    rho = importance_ratio(agent, t, p) if p.off_policy else 1.0
    t, p = without_actions(agent.state_values, t, p)
    V, H = agent.state_values.V, _expected_errors(agent).Q
    target = t.r + t.discount * V[t.s2, 0]
    delta = target - V[t.s, 0]
    V[t.s, 0] += p.alpha * rho * delta
    V[t.s2, 0] -= p.alpha * rho * t.discount * H[t.s, 0]
    H[t.s, 0] += p.beta * rho * (delta - H[t.s, 0])
    return float(delta)


@by_values
def _expected_errors(agent: Agent[Correction]) -> Agent[None]:
    """Return an agent whose Q is H, which has the same features as V."""
    return Agent(agent.memory.v, agent.visits, None, None)


@form_for(Weights, _expected_errors)
def _expected_errors_by_weights(agent: Agent[Correction]) -> Agent[None]:
    V = agent.state_values.V
    H: Any = Weights(agent.memory.v, V.active, V.x, None, None, None, None)
    return Agent(H, agent.visits, None, None)


def _new_correction(V: Floats | Weights, *_: Any) -> Correction:
    return Correction(np.zeros_like(V.w if isinstance(V, Weights) else V))


METHODS = (
    predicting(
        "tdc",
        "TDC",
        "Off-policy TD(0) that is safe with features",
        "Sutton & Barto §11.7",
        tdc,
        off_policy=True,
        settings=("alpha", "beta", "target"),
        defaults=parse_values({"alpha": 0.05, "beta": 0.05, "target": "behaviour"}),
        unlogged=lambda chosen: "it also learns a second set of weights",
        new_memory=_new_correction,
        display=prediction_display(
            corrects_the_gradient=True,
            side_estimates=lambda agent: {"H": _expected_errors(agent).Q},
        ),
    ),
)
