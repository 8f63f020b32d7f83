"""What stands between the loop and a user's functions.

An error in compiled code has no line. So it is noted and stops the run, and the call is then made
again uncompiled, to learn what it was.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from tdtui.core.errors import BadInput, blame
from tdtui.core.kernels import kernel, own_kernel
from tdtui.core.policies import choose as choose_by_policy
from tdtui.core.types import UNAVAILABLE, Agent, Params, Policy, Records, Step

_OF_A_STEP = [
    ("s", "i8"), ("a", "i8"), ("r", "f8"), ("s2", "i8"), ("a2", "i8"),
    ("discount", "f8"), ("done", "?"), ("luck", "u8"),
]  # fmt: skip
_FAULT = np.dtype([*_OF_A_STEP, ("stage", "i8")])
_NONE, _CHOSE_BADLY, _IN_CHOOSING, _IN_THE_RULE = range(4)
"""A bad choice is noted at once, and becomes the step's fault when the rule's turn comes."""


def no_fault() -> Records:
    return np.zeros(1, _FAULT)


def guarded_rule(rule: Any, returns_error: bool) -> Callable[[Agent[Any], Step, Params], float]:
    def own_rule(agent: Agent[Any], t: Step, p: Params) -> float:
        old, fault = agent.Q[t.s, t.a], agent.memory.latest_fault[0]
        if fault["stage"] != _NONE:
            if fault["stage"] == _CHOSE_BADLY:
                fault["stage"] = _IN_CHOOSING
                return 0.0
            fault["stage"] = _NONE
        try:
            if returns_error:
                return float(rule(agent, t, p))
            rule(agent, t, p)
        except Exception:
            fault["s"], fault["a"], fault["r"], fault["s2"], fault["a2"] = t[:5]
            fault["discount"], fault["done"], fault["luck"] = t.discount, t.done, t.luck
            fault["stage"] = _IN_THE_RULE
        return float(agent.Q[t.s, t.a] - old) / p.alpha if p.alpha else 0.0

    return own_kernel(own_rule)


def guarded_choice(choose: Any) -> Callable[[Agent[Any], int, Params, np.uint64], int]:
    def own_choice(agent: Agent[Any], s: int, p: Params, bits: np.uint64) -> int:
        try:
            a = int(choose(agent, s, p, bits))
        except Exception:
            a = -1
        if 0 <= a < agent.Q.shape[1] and agent.Q[s, a] != UNAVAILABLE:
            return a
        fault = agent.memory.latest_fault[0]
        fault["s"], fault["luck"], fault["stage"] = s, bits, _CHOSE_BADLY
        return choose_by_policy(agent.Q, s, Policy(0.0, 0.0), 0, False)

    return own_kernel(own_choice)


@kernel
def value_unless_at_fault(agent: Agent[Any], s: int, a: int) -> float:
    """A value of ∞ is what stops the loop."""
    return np.inf if is_at_fault(agent) else float(agent.Q[s, a])


@kernel
def is_at_fault(agent: Agent[Any]) -> bool:
    return bool(agent.memory.latest_fault[0]["stage"] >= _IN_CHOOSING)


def fault_of(rule: Any, choose: Any, agent: Agent[Any], p: Params) -> str:
    """Say what went wrong at the latest step, if anything did."""
    *step, luck, stage = agent.memory.latest_fault[0].item()
    if stage < _IN_CHOOSING:
        return ""
    t = Step(*step)._replace(luck=np.uint64(luck))
    try:
        with np.errstate(all="ignore"):
            if stage == _IN_THE_RULE:
                rule(deepcopy(agent), t, p)
            else:
                check_choice(choose, deepcopy(agent), t.s, p, t.luck)
    except BadInput as error:
        return str(error)
    except Exception as error:
        return blame(error)
    return "an error that only compiled code raises"


def check_choice(choose: Any, agent: Agent[Any], s: int, p: Params, bits: np.uint64) -> int:
    """Return the action that `choose` gives, or raise BadInput if the state has no such action."""
    a = choose(agent, s, p, bits)
    name, n_actions = choose.__name__, agent.Q.shape[1]
    if a is None:
        raise BadInput(f"{name} returned nothing; it must return the number of an action")
    if not isinstance(a, int | np.integer | np.bool_):
        raise BadInput(f"{name} must return the number of an action, not a {type(a).__name__}")
    if not 0 <= a < n_actions:
        raise BadInput(f"{name} returned {a}, and the actions are 0 to {n_actions - 1}")
    if agent.Q[s, int(a)] == UNAVAILABLE:
        raise BadInput(f"{name} returned {a}, which state {s} does not offer: its value is −∞")
    return int(a)
