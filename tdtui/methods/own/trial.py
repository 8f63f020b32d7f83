"""Trying a user's method before any run, to say in their terms what is wrong with it."""

import re
import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from tdtui.core.compiling import Source, compile_loop
from tdtui.core.errors import BadInput, blame, is_theirs
from tdtui.core.kinds import as_a_number
from tdtui.core.schedules import constant, per_visit_of
from tdtui.core.types import Agent, Params, Policy, Step, params_class
from tdtui.methods.method import Method
from tdtui.methods.own.declaration import OUR_FIELDS
from tdtui.methods.own.guards import check_choice
from tdtui.methods.own.mentions import UNDEFINED, Mention, quoted_line
from tdtui.values.weights import Weights, with_new_traces

_CALLS = 8
_LUCK = np.uint64(0x9E3779B97F4A7C15)
_SOME_PARAMS = Params(
    alpha=0.1, b=Policy(0.1), pi=Policy(0.0), per_visit=per_visit_of(constant(0.1)), epsilon=0.1,
    gamma=0.9, lam=0.9, replacing=False, trace_cutoff=1e-4, n=4, sigma=0.5, beta=0.01,
    first_visit=True, batch=32, patience=0, synchronous=False, sweeps=100,
)  # fmt: skip
_FOR_USERS = "alpha", "b", "pi", "epsilon", "gamma", "lam", "n", "sigma", "beta"
_HIDDEN = {*Params._fields, "state_values", *OUR_FIELDS}.difference(_FOR_USERS)
_WHAT_COMPILES = "compiled code has numbers, tuples, arrays and most of NumPy"


def why_it_cannot_run(
    method: Method,
    choose: Any,
    mentions: Sequence[Mention],
    shape: tuple[int, int],
    has_weights: bool,
) -> str | None:
    """Say what is wrong with it, if a few calls or the compiler show that."""
    if drawn := next((each for each in mentions if each.is_random), None):
        return (
            f"{quoted_line(drawn.file, drawn.line)} draws numbers that going back could not "
            "repeat; give t.luck, or choose's bits, to uniform or normal of tdtui.rules"
        )
    try:
        table = np.arange(np.prod(shape)).reshape(shape) / 10
        _try(method, choose, mentions, table, compiled=not has_weights)
    except BadInput as error:
        return str(error)
    try:
        if has_weights:
            w, active = np.zeros((1, shape[1])), np.zeros((shape[0], 1), np.uint32)
            weights = Weights(w, active, None, None, None, None, checked=np.zeros(0))
            weights = with_new_traces(weights, method.has_traces)
            _try(method, choose, mentions, weights, compiled=True)
    except BadInput as error:
        return f"with weights, a rule reads Q[s, a] or Q[s], and writes only Q[s, a]: {error}"
    return None


def _try(method: Method, choose: Any, mentions: Sequence[Mention], Q: Any, compiled: bool) -> None:
    no_world: Any = None
    agent = Agent(Q, np.ones(Q.shape, np.int64), method.new_memory(Q, no_world, no_world))
    t = Step(0, Q.shape[1] - 1, 1.0, min(1, Q.shape[0] - 1), 0, 0.9, False, _LUCK)
    own = {each.attribute: as_a_number(each.kind, each.default) for each in method.own_settings}
    p = params_class(tuple(own))(*_SOME_PARAMS, **own)
    outcomes = {_outcome(method.own, choose, deepcopy(agent), t, p) for _ in range(_CALLS)}
    if len(outcomes) > 1:
        raise BadInput("it differs from call to call; take random bits from t.luck, or from bits")
    if compiled:
        _compile(method.rule, method.choose, mentions, (agent, t, p))


def _outcome(rule: Any, choose: Any, agent: Agent[Any], t: Step, p: Params) -> int:
    """Make one call of each function, and return a digest of what they did."""
    try:
        with np.errstate(all="ignore"):
            action = choose and check_choice(choose, agent, t.s, p, t.luck)
            returned = rule(agent, t, p)
    except BadInput:
        raise
    except (Exception, SystemExit) as error:
        given = {"agent": agent, "agent.memory": agent.memory, "t": t, "p": p}
        raise BadInput(_with_advice(error, given)) from None
    if not (returned is None or isinstance(returned, float | int | np.number)):
        raise BadInput(f"a rule returns its TD error or nothing, not a {type(returned).__name__}")
    arrays = [agent.Q, *agent.memory]
    return hash((action, *(each.tobytes() for each in arrays if isinstance(each, np.ndarray))))


def _with_advice(error: BaseException, given: dict[str, Any]) -> str:
    """Say what went wrong, calling the things that a rule is `given` by the user's names."""
    cause = blame(error)
    for name, thing in given.items():
        if isinstance(error, AttributeError) and error.obj is thing:
            cause = re.sub(r"'\w+' object", name, cause)
            fields = given[name]._fields
            if offered := ", ".join(field for field in fields if field not in _HIDDEN):
                return f"{cause}; it has {offered}"
            return f"{cause}; declare it with @tdtui.method(memory=…)"
    if "can't set attribute" in cause:
        return (
            f"{cause}; p and t are fixed, and an array is changed in place, "
            "as in agent.memory.NAME[:] = …"
        )
    if "tuple indices must be integers or slices, not str" in cause:
        return f"{cause}; write agent.memory.NAME and p.NAME, with a dot"
    return cause


def _compile(
    rule: Callable[..., Any], choose: Any, mentions: Sequence[Mention], example: tuple[Any, ...]
) -> None:
    chooses = choose is not None

    def once(agent: Any, t: Any, p: Any) -> int:
        rule(agent, t, p)
        if chooses:
            choose(agent, t.s, p, t.luck)
        return 0

    try:
        with warnings.catch_warnings(action="ignore"):
            compile_loop(Source(once, "trial", example, own=True))
    except Exception as error:  # numba raises several kinds.
        raise BadInput(
            _bad_mention(mentions) or _in_the_users_terms(str(error), mentions)
        ) from None


def _bad_mention(mentions: Sequence[Mention]) -> str | None:
    """Name the first thing that compiled code cannot reach. numba often gives no line for these."""
    for each in mentions:
        line = quoted_line(each.file, each.line)
        if each.value is UNDEFINED:
            return f"{line} uses {each.name}, which is not defined"
        if isinstance(each.value, list | dict | set):
            return (
                f"{line} works as Python, but cannot be compiled: it cannot use {each.name}; "
                "keep what changes in arrays of the method's memory"
            )
    return None


def _in_the_users_terms(complaint: str, mentions: Sequence[Mention]) -> str:
    """numba speaks of its own types and passes. Keep only the line, and any name that it gives."""
    complaint = re.sub(r"\x1b\[\d*m", "", complaint)
    cause = _WHAT_COMPILES
    if name := re.search(r"Untyped global name '(\w+)'", complaint):
        cause = f"it cannot use {name[1]}; keep what changes in arrays of the method's memory"
    elif name := re.search(
        r"(?:Unknown attribute|unsupported NumPy function) '([\w.]+)'", complaint
    ):
        cause = f"it has no {name[1]}"
    elif re.search(r"readonly array\(float64, 1d, A\)", complaint):
        cause = "Q[s] is a copy"
    elif "readonly" in complaint or "immutable" in complaint:
        cause = "it cannot write to a global array; keep that in the method's memory"
    elif "unify return type" in complaint or "float(none)" in complaint.lower():
        cause = "it must return a number on every path, or on none"
    elif name := re.search(r"Cannot unify .* for '(\w+)", complaint):
        cause = f"{name[1]} must hold the same kind of value throughout"
    places = re.findall(r'File "(.*?)", line (\d+):', complaint)
    places = [(file, int(line)) for file, line in places if is_theirs(str(Path(file).resolve()))]
    prints = [(each.file, each.line) for each in mentions if each.value is print]
    if cause == _WHAT_COMPILES and prints and (not places or places[0] in prints):
        places, cause = places or prints, "print takes only plain values, as in print('δ', delta)"
    if not places:
        return f"it works as Python, but cannot be compiled: {cause}"
    return f"{quoted_line(*places[0])} works as Python, but cannot be compiled: {cause}"
