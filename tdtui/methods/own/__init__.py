"""A user's own rule, made into a method like the others.

It is compiled with bounds checks and may allocate, and an error in it stops the run.
"""

import inspect
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from tdtui.core.errors import BadInput, printable, quote
from tdtui.core.files import existing_file, naming
from tdtui.core.kernels import adopt
from tdtui.core.schedules import constant
from tdtui.core.settings import Settings
from tdtui.core.types import Agent, Params, Step, tuple_class
from tdtui.core.user_code import run_file
from tdtui.methods.display import Credit, Display
from tdtui.methods.method import Method
from tdtui.methods.own import guards, traces
from tdtui.methods.own.declaration import Declaration, Rule
from tdtui.methods.own.source import UserCode
from tdtui.methods.own.trial import why_it_cannot_run
from tdtui.methods.registry import METHODS
from tdtui.methods.traces import eligible_pairs
from tdtui.values.features_for import features_for
from tdtui.values.stores import OfActions
from tdtui.values.traces import new_traces, traces_are_sound
from tdtui.worlds.world import World

__all__ = ["Rule", "is_absent", "load_rule", "method_of", "stand_in"]

_SETTING_OF = {
    "alpha": "alpha", "lam": "lambda", "n": "n", "sigma": "sigma", "beta": "beta",
    "pi": "target", "b": "policy", "epsilon": "policy",
}  # fmt: skip
_OF_TRACES = "alpha", "trace", "trace-cutoff"
_VALUES = OfActions(estimate=guards.value_unless_at_fault, checks_indices=True)


def load_rule(name: str) -> Method:
    """Run the Python file of this name, and return the method of its rule."""
    if (path := existing_file(name)) is None:
        raise BadInput(f"there is no file {quote(name)}")
    with naming(path):
        names = vars(run_file(path))
        functions = [f for f in names.values() if inspect.isfunction(f) and f.__globals__ is names]
        declared = [f for f in functions if hasattr(f, "declaration")]
        rules = declared or [f for f in functions if _parameters_of(f) == ["agent", "t", "p"]]
        if not rules:
            raise BadInput("it has no rule; begin one with 'def my_rule(agent, t, p):'")
        return method_of(rules[-1])


def method_of(function: Rule) -> Method:
    """Return the method of a user's rule. It is tried when it first meets a world."""
    declaration: Declaration = getattr(function, "declaration", Declaration())
    source = UserCode([function, *filter(None, [declaration.choose])])
    rule, choose = source.functions[0], source.functions[1] if declaration.choose else None
    _check_parameters(rule, "agent", "t", "p")
    if choose:
        _check_parameters(choose, "agent", "s", "p", "bits")
    name = re.sub(r"[^a-z0-9]+", "-", rule.__name__.lower()).strip("-") or "rule"
    settings = [setting for field, setting in _SETTING_OF.items() if field in source.names]
    if any(
        value is f
        for value in source.values
        for f in (traces.make_eligible, traces.update_eligible)
    ):
        settings += _OF_TRACES
    method = replace(
        stand_in(
            f"my-{name}" if name in METHODS else name, "a2" in source.names, settings, declaration
        ),
        summary=printable(
            (inspect.getdoc(function) or "Your own rule").splitlines()[0].rstrip(".")
        ),
        source=printable(Path(rule.__code__.co_filename).name),
        rule=guards.guarded_rule(adopt(rule), source.returns_something),
        choose=choose and guards.guarded_choice(choose),
        own=rule,
        off_policy=bool(choose) or not source.names & {"a2", "b"},
        fault=partial(guards.fault_of, rule, choose),
    )
    tried = cache(partial(why_it_cannot_run, method, choose, source.mentions))

    def refusal(world: World, settings: Settings) -> str | None:
        shape, features = world.offered.shape, features_for(world, settings.features)
        if features.coding.encodes and _remembers_states(declaration, shape):
            return (
                "its memory has an entry for each state, and with tiles no state comes twice; "
                "set features to bins"
            )
        return tried(shape, settings.features.has_weights)

    return replace(method, refusal=refusal)


def stand_in(
    name: str, looks_ahead: bool, settings: Sequence[str], declaration: Declaration
) -> Method:
    """Return all of a user's method but its code, which is enough to look at a saved run."""
    has_traces = "trace" in settings

    def new_memory(Q: Any, *_: Any) -> Any:
        parts: dict[str, Any] = {**declaration.arrays(*Q.shape), "latest_fault": guards.no_fault()}
        parts |= {"eligibility": new_traces(Q)} if has_traces else {}
        return tuple_class(tuple(parts))(**parts)

    # Without these, no policy has a hand in its choices, and the best return is the greedy one.
    chooses_alone = declaration.choose and "policy" not in settings
    method = Method(
        name,
        name,
        "Your own rule",
        "not loaded",
        _absent,
        family="own",
        looks_ahead=looks_ahead,
        settings=tuple(dict.fromkeys(settings)),
        own_settings=declaration.own_settings,
        defaults={"epsilon": constant(0.0), **declaration.defaults}
        if chooses_alone
        else declaration.defaults,
        effort=lambda settings: 3,
        new_memory=new_memory,
        choose=_absent if declaration.choose else None,
        values=_VALUES,
        fault=lambda agent, p: "it raised an error" if guards.is_at_fault(agent) else "",
        own=_absent,
    )
    if not has_traces:
        return method
    return replace(
        method,
        has_traces=True,
        is_sound=lambda memory, *_: traces_are_sound(memory.eligibility),
        finish_episode=traces.finish_episode,
        traces=lambda memory: memory.eligibility.z,
        display=Display(credits=_credits, on_leaving="the traces are cleared"),
    )


def is_absent(method: Method) -> bool:
    return method.rule is _absent


def _absent(*_: Any) -> Any:
    raise AssertionError("a run whose rule is not loaded takes no steps")


def _parameters_of(function: Any) -> list[str]:
    return list(inspect.signature(function).parameters)


def _check_parameters(function: Any, *names: str) -> None:
    try:
        inspect.signature(function).bind(*names)
    except TypeError:
        raise BadInput(f"{printable(function.__name__)} must take ({', '.join(names)})") from None


def _remembers_states(declaration: Declaration, shape: tuple[int, ...]) -> bool:
    these, with_one_more = (declaration.arrays(shape[0] + more, shape[1]) for more in (0, 1))
    return [a.shape for a in these.values()] != [a.shape for a in with_one_more.values()]


def _credits(before: Agent[Any], t: Step, p: Params) -> list[Credit]:
    return eligible_pairs(traces.with_its_traces(before), t, p)
