"""The mistakes that a log can show, and the search for those that explain one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdtui.core.schedules import Schedule, constant, one_over_visits
from tdtui.core.settings import SETTINGS
from tdtui.core.types import NO_ACTION
from tdtui.logcheck.hypothesis import SCHEDULES, Hypothesis, Timing
from tdtui.logcheck.log import Ending, with_ending
from tdtui.logcheck.replay import Outcome, Replay, outcome_of
from tdtui.logcheck.right_rules import SWAPPABLE_TARGETS, method_of
from tdtui.logcheck.variants import Options
from tdtui.logcheck.wrong_rules import WRONG_RULES

BOOTSTRAPS_FROM_TERMINAL = "a terminal state is bootstrapped from"

_USUAL_VALUES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_MOST_MISTAKES = 3


class Mistake(NamedTuple):
    words: str
    hypothesis: Hypothesis
    """The hypothesis of a program that makes it."""


class Diagnosis(NamedTuple):
    """Some mistakes, and how far a program that makes them all would write the log."""

    mistakes: list[str]
    outcome: Outcome


def diagnoses(outcome: Outcome, choices: Sequence[Options]) -> list[Diagnosis]:
    """Add one mistake after another, up to three, while each explains more of the log."""
    found: list[Diagnosis] = []
    mistakes: list[str] = []
    while outcome.differs and len(mistakes) < _MOST_MISTAKES:
        trials = [(each.words, outcome_of(each.hypothesis)) for each in _mistakes_at(outcome)]
        words, best = max(trials, key=lambda trial: trial[1].reach, default=("", outcome))
        if best.reach <= outcome.reach:
            break
        mistakes, outcome = [*mistakes, words], _with_later_variants(best, choices)
        found.append(Diagnosis(mistakes, outcome))
    return found


def mistake_in_row(outcome: Outcome) -> str | None:
    """Say what the wrong row suggests by itself, where no mistake fits the rows after it."""
    hypothesis, row = outcome.hypothesis, outcome.reach
    if not np.isfinite(hypothesis.steps["q_after"][row]):
        return "the value is not a number, as after an overflow or a division by 0"
    if hypothesis.method.looks_ahead and not hypothesis.is_monte_carlo:
        steps = hypothesis.steps.copy()
        steps["next_action"][outcome.step] = NO_ACTION
        if not Replay(replace(hypothesis, steps=steps)).run(outcome.step + 1).differs:
            return "A′ is not the action taken: the target reads another one"
    return None


def other_values(outcome: Outcome, name: str) -> Iterator[Mistake]:
    """Yield the values of a numeric setting that may explain the row that differs."""
    hypothesis = outcome.hypothesis
    if not hypothesis.uses(name) or name in hypothesis.schedules:
        return
    # The first wrong value is often linear in the wrong setting, so two trials point at that.
    low, high = 0.25, 0.75
    at_low, at_high = (_difference_with(outcome, name, value) for value in (low, high))
    with np.errstate(all="ignore"):
        estimate = low + (high - low) * at_low / (at_low - at_high)
    values = [float(f"{estimate:.{digits}g}") for digits in (1, 2, 3, 4, 6)]
    if outcome.may_be_unshown_rounding:  # Some estimate always fits a row, so that is no sign.
        values = []
    if name == "initial-q":
        values = [value for value in values if abs(value) < 1e9]
    else:
        values = [value for value in (*values, *_USUAL_VALUES) if 0 < value <= 1]
    for value in dict.fromkeys(values):
        yield from _with_setting(hypothesis, name, _as_setting(name, value))


def _with_later_variants(outcome: Outcome, choices: Sequence[Options]) -> Outcome:
    """A variant may first show in the rows that a mistake had put out of reach."""
    for options in choices:
        for variant in options[1:]:
            if outcome.differs and not variant.is_a_guess:
                varied = outcome_of(variant.apply(outcome.hypothesis))
                outcome = max(outcome, varied, key=lambda each: each.reach)
    return outcome


def _mistakes_at(outcome: Outcome) -> Iterator[Mistake]:
    """Yield what may explain a row that differs. Of those that fit equally, the first is named."""
    hypothesis = outcome.hypothesis
    yield from _swapped_targets(hypothesis)
    yield from _wrong_memory(hypothesis)
    yield from _wrong_endings(hypothesis)
    if hypothesis.timing is Timing.AFTER_STEP and not hypothesis.adopts_values:
        early = replace(hypothesis, timing=Timing.BEFORE_STEP)
        yield Mistake("q_after is logged before the update", early)
    yield from _wrong_settings(hypothesis)
    for name in ("alpha", "gamma", "epsilon", "lambda"):
        yield from other_values(outcome, name)
    if hypothesis.first_table is None:
        yield from other_values(outcome, "initial-q")
    for rule, words in WRONG_RULES.get(hypothesis.learner.rule, {}).items():
        yield Mistake(words, replace(hypothesis, other_rule=rule))
    if hypothesis.is_monte_carlo and hypothesis.has_other_actions:
        by_state = hypothesis.with_convention(first_visit_ignores_action=True)
        yield Mistake("first visit ignores the action", by_state)
    words = "the table is reset at each episode, so what was learnt is lost"
    yield Mistake(words, replace(hypothesis, resets_table=True))


def _swapped_targets(hypothesis: Hypothesis) -> Iterator[Mistake]:
    method, in_use = hypothesis.method, hypothesis.setup.in_use
    targets = next((each for each in SWAPPABLE_TARGETS if method.rule in each), {})
    kept = {name: hypothesis.settings[name] for name in in_use if name != "target"}
    for rule, whose in targets.items():
        if rule is not method.rule:
            swapped = replace(hypothesis.with_values(kept), method=method_of(rule), other_rule=None)
            yield Mistake(f"{whose} target is used for {method.title}", swapped)


def _wrong_memory(hypothesis: Hypothesis) -> Iterator[Mistake]:
    method = hypothesis.method
    takes_maximum = method.off_policy and "target" not in method.settings
    if takes_maximum:
        from_0 = replace(hypothesis, max_starts_from_0=True)
        yield Mistake("the maximum starts from 0, so it is never negative", from_0)
    if hypothesis.has_traces:
        yield Mistake("traces are kept across episodes", replace(hypothesis, keeps_traces=True))


def _wrong_endings(hypothesis: Hypothesis) -> Iterator[Mistake]:
    steps = hypothesis.steps
    time_outs, terminals = steps["ending"] == Ending.TIME_OUT, steps["ending"] == Ending.TERMINAL
    if time_outs.any():
        ended = with_ending(steps, time_outs, Ending.TERMINAL)
        yield Mistake("a time-out is taken as terminal", replace(hypothesis, steps=ended))
    if terminals.any():
        unended = with_ending(steps, terminals, Ending.TIME_OUT)
        yield Mistake(BOOTSTRAPS_FROM_TERMINAL, replace(hypothesis, steps=unended))
    ends = terminals | (steps["ending"] == Ending.EITHER)
    if ends.any():
        restarted, rows = with_ending(steps, ends, Ending.TIME_OUT), np.flatnonzero(ends[:-1])
        restarted["next_state"][rows] = steps["state"][rows + 1]
        restarted["next_action"][rows] = steps["action"][rows + 1]
        words = f"{BOOTSTRAPS_FROM_TERMINAL}, by way of the next episode's start"
        yield Mistake(words, replace(hypothesis, steps=restarted))


def _wrong_settings(hypothesis: Hypothesis) -> Iterator[Mistake]:
    """Yield the mistakes that have the effect of another setting."""
    settings, n_actions = hypothesis.settings, hypothesis.offered.shape[1]
    yield from _with_setting(hypothesis, "gamma", 1.0, "γ is dropped, as if it were 1")
    words = "the target is the reward alone, as if γ were 0"
    yield from _with_setting(hypothesis, "gamma", 0.0, words)
    words = "earlier steps get no credit, as if λ were 0"
    yield from _with_setting(hypothesis, "lambda", 0.0, words)
    if 0 < settings.gamma < 1:
        words = "traces fade by λ, without γ"
        yield from _with_setting(hypothesis, "lambda", settings.lam / settings.gamma, words)
    if hypothesis.method.local and n_actions > 1:
        words = "ε is not spread over all actions, but over the others"
        yield from _with_factor(hypothesis, "epsilon", n_actions / (n_actions - 1), words)
    if hypothesis.uses("trace"):
        words = "traces fade before the update, where they should after"
        yield from _with_factor(hypothesis, "alpha", settings.gamma * settings.lam, words)
    for name in ("trace", "visit"):
        yield from _with_setting(hypothesis, name, SETTINGS[name].kind.nudge(settings[name], 1))
    if hypothesis.n_step_return is not None:
        for n in sorted({1, max(1, settings.n - 1), settings.n + 1}):
            yield from _with_setting(hypothesis, "n", n)
    words = "α is 1/N, where N counts a pair's visits. If you meant that, give --alpha visits:1"
    yield from _with_setting(hypothesis, "alpha", one_over_visits(), words)


def _with_setting(
    hypothesis: Hypothesis, name: str, value: object, words: str = ""
) -> Iterator[Mistake]:
    setting, settings = SETTINGS[name], hypothesis.settings
    if hypothesis.uses(name) and name not in hypothesis.schedules and value != settings[name]:
        usual = (
            f"a different {setting.symbol}: {setting.kind.show(value)}, not {settings.show(name)}"
        )
        yield Mistake(words or usual, hypothesis.with_values({name: value}))


def _with_factor(hypothesis: Hypothesis, name: str, factor: float, words: str) -> Iterator[Mistake]:
    """Yield the mistake that multiplies α or ε, whether a column or a setting gives it."""
    schedule = hypothesis.settings[name]
    if name in hypothesis.schedules:
        scaled = {**hypothesis.schedules, name: hypothesis.schedules[name] * factor}
        yield Mistake(words, replace(hypothesis, schedules=scaled))
    elif not schedule.by_visits:
        yield from _with_setting(hypothesis, name, schedule.times(factor), words)


def _difference_with(outcome: Outcome, name: str, value: float) -> np.float64:
    """Return by how much the row differs if a setting has this value."""
    replay = Replay(outcome.hypothesis.with_values({name: _as_setting(name, value)}))
    differences, _ = replay.differences(outcome.step + 1, first=outcome.reach)
    return np.float64(differences[0] if len(differences) else np.nan)


def _as_setting(name: str, value: float) -> Schedule | float:
    return constant(value) if name in SCHEDULES else value
