"""A user's own rule, made into a method like the others.

It is compiled with bounds checks and may allocate. An error in it stops the run, and is then raised
again uncompiled, where it has a line.
"""

import ast
import inspect
import re
import textwrap
import types
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.compiling import CannotCompile, check_compiles
from tdtui.core.errors import BadInput, blame, printable, quote
from tdtui.core.files import existing_file, naming
from tdtui.core.kernels import adopt, kernel, own_kernel
from tdtui.core.schedules import constant, per_visit_of
from tdtui.core.types import Agent, Params, Policy, Records, Step
from tdtui.core.user_code import run_file
from tdtui.methods.method import Method
from tdtui.methods.registry import METHODS
from tdtui.values.stores import OfActions
from tdtui.values.weights import Weights

Rule = Callable[[Agent[Any], Step, Params], float | None]

_FAULT = np.dtype(
    [*[(name, "i8") for name in ("s", "a")], ("r", "f8"), *[(n, "i8") for n in ("s2", "a2")],
     ("discount", "f8"), ("done", "?"), ("luck", "u8"), ("raised", "?")]
)  # fmt: skip
_SETTING_OF = {"lam": "lambda", "n": "n", "sigma": "sigma", "beta": "beta", "pi": "target"}
_OF_OTHER_METHODS = {*Params._fields} - {"alpha", "b", "gamma", *_SETTING_OF} | {
    "memory",
    "state_values",
}
_TRIAL_PARAMS = Params(
    0.1,
    Policy(0.1),
    Policy(0.0),
    per_visit_of(constant(0.1)),
    0.1,
    0.9,
    0.9,
    False,
    1e-4,
    4,
    0.5,
    0.01,
    True,
    32,
    0,
    False,
    100,
)
_numbers = count()


class Fault(NamedTuple):
    step: Records
    """The latest step, if the rule raised an error at it."""


def load_rule(name: str) -> Method:
    """Run the Python file of this name, and return the method of its rule."""
    if (path := existing_file(name)) is None:
        raise BadInput(f"there is no file {quote(name)}")
    with naming(path):
        module = run_file(path)
        rules = [
            function
            for function in _functions_of(vars(module))
            if list(inspect.signature(function).parameters) == ["agent", "t", "p"]
        ]
        if not rules:
            raise BadInput("it has no rule; begin one with 'def my_rule(agent, t, p):'")
        return method_of(rules[-1])


def method_of(function: Rule) -> Method:
    """Return the method of a user's rule. It is tried when it first meets a world."""
    try:
        rule, *helpers = _frozen(function)
        trees = [ast.parse(textwrap.dedent(inspect.getsource(f))) for f in (rule, *helpers)]
    except (OSError, TypeError, SyntaxError, AttributeError):
        raise BadInput("a rule must be a function whose source can be read") from None
    used = {n.attr for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Attribute)}
    returns_error = any(isinstance(n, ast.Return) and n.value for n in ast.walk(trees[0]))
    for helper in helpers:
        own_kernel(helper)
    guarded = _guarded(adopt(rule), returns_error)
    name = re.sub(r"[^a-z0-9]+", "-", rule.__name__.lower()).strip("-") or "rule"
    name = f"my-{name}" if name in METHODS else name
    settings = tuple(setting for field, setting in _SETTING_OF.items() if field in used)
    summary = printable((inspect.getdoc(rule) or "Your own rule").splitlines()[0].rstrip("."))
    refusal = cache(lambda shape: _try_uncompiled(rule, shape) or _try_compiled(guarded))
    refusal_of_weights = cache(lambda wanted: _try_on_weights(rule, guarded) if wanted else None)
    return replace(
        stand_in(name, "a2" in used, ("alpha", *settings)),
        summary=summary,
        source=printable(Path(rule.__code__.co_filename).name),
        rule=guarded,
        own=rule,
        off_policy=not used & {"a2", "b"},
        refusal=lambda world, settings: (
            refusal(world.offered.shape) or refusal_of_weights(settings.features.has_weights)
        ),
        fault=lambda agent, p: _fault(rule, agent, p),
    )


def stand_in(name: str, looks_ahead: bool, settings: tuple[str, ...]) -> Method:
    """Return all of a user's method but its rule, which is enough to look at a saved run."""
    return Method(
        name,
        name,
        "Your own rule",
        "not loaded",
        _absent,
        family="own",
        looks_ahead=looks_ahead,
        settings=settings,
        effort=lambda settings: 3,
        new_memory=lambda Q, world, settings: Fault(np.zeros(1, _FAULT)),
        values=OfActions(estimate=_value_unless_raised),
        own=_absent,
    )


def is_absent(method: Method) -> bool:
    return method.rule is _absent


def _absent(agent: Agent[Any], t: Step, p: Params) -> float:
    raise AssertionError("a run whose rule is not loaded takes no steps")


def _functions_of(names: dict[str, Any]) -> list[Any]:
    return [f for f in names.values() if inspect.isfunction(f) and f.__globals__ is names]


def _frozen(rule: Any) -> list[Any]:
    """Return copies of a rule and of the functions beside it that it calls, however indirectly.

    Compiled code keeps the globals that it first saw. So each use of a rule gets them afresh, and
    its explanations keep them too.
    """
    beside, found, names = _functions_of(rule.__globals__), [rule], dict(rule.__globals__)
    for function in found:
        called = [names.get(name) for name in function.__code__.co_names]
        found += [f for f in beside if any(f is c for c in called) and f not in found]
    copies = {
        id(f): types.FunctionType(f.__code__, names, f.__name__, f.__defaults__, f.__closure__)
        for f in found
    }
    names |= {name: copies[id(value)] for name, value in names.items() if id(value) in copies}
    return list(copies.values())


def _trial(shape: tuple[int, ...]) -> tuple[Agent[Fault], Step, Params]:
    Q = np.arange(np.prod(shape)).reshape(shape) / 10
    agent = Agent(Q, np.ones(shape, np.int64), Fault(np.zeros(1, _FAULT)))
    step = Step(0, shape[1] - 1, 1.0, min(1, shape[0] - 1), 0, 0.9, False, np.uint64(2**40 + 1))
    return agent, step, _TRIAL_PARAMS


def _try_uncompiled(rule: Rule, shape: tuple[int, ...]) -> str | None:
    """Say what is wrong with it, if a few calls show that."""
    tables = set()
    try:
        for agent, t, p in map(_trial, [shape] * 8):
            with np.errstate(all="ignore"):
                returned = rule(agent, t, p)
            tables.add(hash(agent.Q.tobytes()))
    except (Exception, SystemExit) as error:
        fields = getattr(getattr(error, "obj", None), "_fields", ())
        offered = ", ".join(field for field in fields if field not in _OF_OTHER_METHODS)
        return f"{blame(error)}; it has {offered}" if offered else blame(error)
    if len(tables) > 1:
        return "it differs from call to call; take random bits from t.luck"
    if not (returned is None or isinstance(returned, float | int | np.number)):
        return f"a rule returns its TD error or nothing, not a {type(returned).__name__}"
    return None


def _try_compiled(guarded: Rule) -> str | None:
    try:
        check_compiles(guarded, _trial((1, 1)))
    except CannotCompile as error:
        return f"it works as Python, but cannot be compiled: {printable(str(error))}"
    return None


def _try_on_weights(rule: Rule, guarded: Rule) -> str | None:
    """Say why a rule that works on a table does not on weights, which can only be indexed."""
    agent, t, p = _trial((2, 2))
    weights: Any = Weights(agent.Q, np.array([[0], [1]], np.uint32), None, None, None, None)
    agent = agent._replace(Q=weights)
    try:
        with np.errstate(all="ignore"):
            rule(agent, t, p)
        check_compiles(guarded, (agent, t, p))
    except Exception as error:
        cause = printable(str(error)) if isinstance(error, CannotCompile) else blame(error)
        return f"with weights, a rule reads Q[s, a] or Q[s], and writes only Q[s, a] ({cause})"
    return None


def _guarded(rule: Any, returns_error: bool) -> Callable[[Agent[Fault], Step, Params], float]:
    def guarded(agent: Agent[Fault], t: Step, p: Params) -> float:
        old, fault = agent.Q[t.s, t.a], agent.memory.step[0]
        fault["raised"] = False
        try:
            if returns_error:
                return float(rule(agent, t, p))
            rule(agent, t, p)
        except Exception:
            fault["s"], fault["a"], fault["r"], fault["s2"], fault["a2"] = t[:5]
            fault["discount"], fault["done"], fault["luck"] = t.discount, t.done, t.luck
            fault["raised"] = True
        return float(agent.Q[t.s, t.a] - old) / p.alpha if p.alpha else 0.0

    guarded.__name__ = f"own_{next(_numbers)}"
    return own_kernel(guarded)


@kernel
def _value_unless_raised(agent: Agent[Fault], s: int, a: int) -> float:
    return np.inf if agent.memory.step[0]["raised"] else float(agent.Q[s, a])


def _fault(rule: Rule, agent: Agent[Fault], p: Params) -> str:
    *step, luck, raised = agent.memory.step[0].item()
    try:
        if raised:
            with np.errstate(all="ignore"):
                rule(deepcopy(agent), Step(*step)._replace(luck=np.uint64(luck)), p)
    except Exception as error:
        return blame(error)
    return "an error that only compiled code raises" if raised else ""
