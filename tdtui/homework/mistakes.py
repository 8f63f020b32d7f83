"""The mistakes that a log can show, each as a change to a theory of what the program did."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from tdtui.core.schedules import CONSTANT, VISITS, Schedule, constant
from tdtui.core.settings import SETTINGS, Values
from tdtui.core.types import NO_ACTION
from tdtui.homework.replay import Precision, Replay, Theory
from tdtui.homework.wrong_rules import WRONG_RULES, backwards
from tdtui.methods.registry import METHODS

_TARGETS = {
    "SARSA's": ("sarsa", "sarsa-lambda"),
    "Q-learning's": ("q-learning", "q-lambda"),
    "Expected SARSA's": ("expected-sarsa",),
}
_USUAL_VALUES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_TIMES_TRIED = 5


class Suspect(NamedTuple):
    words: str
    theory: Theory


def readings(theory: Theory) -> Iterator[Suspect]:
    """Yield the other moments at which a row may have its value, where updates come late."""
    if theory.method.family in ("n-step", "monte-carlo", "prediction"):
        if "n" in theory.setup.in_use:
            own = replace(theory, delay=theory.setup.settings.n - 1)
            yield Suspect("a row has its pair's value after that pair's own update", own)
        late = replace(theory, delay=len(theory.steps))
        yield Suspect("a row has its pair's value at the end of the episode", late)


def harmless(theory: Theory, exact_world: bool) -> Iterator[Suspect]:
    """Yield what is no mistake, though it changes the numbers."""
    if "trace-cutoff" in theory.setup.in_use and theory.setup.settings.trace_cutoff == 0:
        yield Suspect("traces below 0.0001 are dropped", theory.with_values({"trace-cutoff": 1e-4}))
    if theory.method is METHODS["monte-carlo"]:
        backward = replace(theory, method=replace(theory.method, rule=backwards))
        yield Suspect("an episode's updates go from its last step to its first", backward)
    if "visit" in theory.setup.in_use:
        for words, other in islice(_other_endings(theory), 1):
            if "time-out" in words:
                yield Suspect(
                    "the return of an episode that is cut off is its rewards alone", other
                )
    if exact_world:
        return
    steps, (n_states, n_actions) = theory.steps, theory.offered.shape
    if np.bincount(steps["action"]).min() < _TIMES_TRIED:
        for count in range(n_actions + 1, n_actions + 6):
            more = replace(theory, offered=np.ones((n_states, count), bool))
            yield Suspect(f"there are {count} actions, not all of which are in the log", more)
    taken = np.zeros(theory.offered.shape, bool)
    taken[steps["state"], steps["action"]] = True
    known = steps[(steps["next_action"] != NO_ACTION) & (steps["terminated"] == 0)]
    taken[known["next_state"], known["next_action"]] = True
    taken[~taken.any(axis=1)] = True
    if not taken.all():
        yield Suspect("a state offers only the actions taken in it", replace(theory, offered=taken))


def suspects(theory: Theory, precision: Precision, row: int) -> Iterator[Suspect]:
    """Yield what may explain a wrong row. Of those that fit equally, the first is named."""
    yield from _other_rules(theory)
    yield from _other_endings(theory)
    if not theory.delay:
        yield Suspect("q_after is logged before the update", replace(theory, delay=-1))
    yield from _other_settings(theory, precision, row)
    for name, rule, words in WRONG_RULES:
        if name == theory.method.name:
            yield Suspect(words, replace(theory, method=replace(theory.method, rule=rule)))


def _other_rules(theory: Theory) -> Iterator[Suspect]:
    method, settings = theory.method, theory.setup.settings
    kept = {name: settings[name] for name in theory.setup.in_use if name != "target"}
    for names in _TARGETS.values():
        for whose, others in _TARGETS.items() if method.name in names else ():
            for other in others[names.index(method.name) :][: names is not others]:
                twin = replace(theory, method=METHODS[other], chosen={**theory.chosen, **kept})
                yield Suspect(f"{whose} target is used for {method.title}", twin)
    if method.name in ("q-learning", "q-lambda") and theory.phantom is None:
        yield Suspect(
            "the maximum starts from 0, so it is never negative", replace(theory, phantom=0.0)
        )
    if "lambda" in theory.setup.in_use and settings.lam and theory.forgets:
        yield Suspect("traces are kept across episodes", replace(theory, forgets=False))


def _other_endings(theory: Theory) -> Iterator[Suspect]:
    steps = theory.steps
    ended, cut = steps["terminated"] != 0, steps["truncated"] != 0
    if (cut & ~ended).any():
        (taken := steps.copy())["terminated"] = ended | cut
        yield Suspect("a time-out is taken as terminal", replace(theory, steps=taken))
    if ended.any():
        (through := steps.copy())["terminated"], through["truncated"] = 0, ended | cut
        yield Suspect("a terminal state is bootstrapped from", replace(theory, steps=through))
        reset = through.copy()
        for column, then in (("next_state", "state"), ("next_action", "action")):
            reset[column][:-1] = np.where(ended[:-1], steps[then][1:], steps[column][:-1])
        words = "a terminal state is bootstrapped from, by way of the next episode's start"
        yield Suspect(words, replace(theory, steps=reset))


def _other_settings(theory: Theory, precision: Precision, row: int) -> Iterator[Suspect]:
    settings, in_use, n_actions = (
        theory.setup.settings,
        theory.setup.in_use,
        theory.offered.shape[1],
    )

    def other(name: str, value: object, words: str = "") -> Iterator[Suspect]:
        if name in in_use and value != settings[name]:
            shown = SETTINGS[name].kind.show(value)
            usual = f"a different {SETTINGS[name].symbol}: {shown}, not {settings.show(name)}"
            yield Suspect(words or usual, theory.with_values({name: value}))

    yield from other("gamma", 1.0, "γ is dropped, as if it were 1")
    yield from other("gamma", 0.0, "the target is the reward alone, as if γ were 0")
    yield from other("lambda", 0.0, "earlier steps get no credit, as if λ were 0")
    if 0 < settings.gamma < 1:
        yield from other("lambda", settings.lam / settings.gamma, "traces fade by λ, without γ")
    if (
        theory.method.name == "expected-sarsa"
        and settings.epsilon.kind == CONSTANT
        and n_actions > 1
    ):
        spread = constant(settings.epsilon.start * n_actions / (n_actions - 1))
        yield from other("epsilon", spread, "ε is not spread over all actions, but over the others")
    if "trace" in in_use and settings.alpha.kind == CONSTANT and settings.lam:
        faded = constant(settings.alpha.start * settings.gamma * settings.lam)
        yield from other("alpha", faded, "traces fade before the update, where they should after")
    for name in ("trace", "visit"):
        yield from other(name, SETTINGS[name].kind.nudge(settings[name], 1))
    for n in (
        {max(1, settings.n - 1), settings.n + 1, 1} if theory.method.family != "dyna-q" else ()
    ):
        yield from other("n", n)
    yield from other("alpha", Schedule(VISITS, 1.0), "α is 1/N, where N counts a pair's visits")
    for name in ("alpha", "gamma", "epsilon", "lambda", "initial-q"):
        for value in _estimates(theory, precision, row, name) if name in in_use else ():
            yield from other(name, _as_setting(name, value)[name])


def _estimates(theory: Theory, precision: Precision, row: int, name: str) -> list[float]:
    """The first wrong value is often linear in the wrong setting, so two trials point at that."""
    anything = precision._replace(rounding=np.full_like(precision.rounding, np.inf))
    low, high = (
        Replay(theory.with_values(_as_setting(name, value)), anything, False).run(row + 1).value
        for value in (0.25, 0.75)
    )
    with np.errstate(all="ignore"):
        estimate = 0.25 + 0.5 * (theory.steps[row]["q_after"] - low) / np.float64(high - low)
    rounded = [float(f"{estimate:.{digits}g}") for digits in (1, 2, 3, 4, 6)]
    values = dict.fromkeys([*rounded, *_USUAL_VALUES * (name != "initial-q")])
    return [v for v in values if (abs(v) < 1e9 if name == "initial-q" else 0 < v <= 1)]


def _as_setting(name: str, value: float) -> Values:
    return {name: constant(value) if name in ("alpha", "epsilon") else value}
