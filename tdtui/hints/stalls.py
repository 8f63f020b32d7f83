"""Hints for a run that has stopped improving far below the best, in a world with a model.

Nothing here is guessed if it can be tried. The engine is quick enough to run the set-up afresh to
see whether it is merely early, and then to run it with other values until one of them works.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.feature_choice import FeaturesKind
from tdtui.core.kinds import show_number
from tdtui.core.numbers import precise
from tdtui.core.settings import parse_values
from tdtui.core.types import UNAVAILABLE
from tdtui.engine.progress import Progress
from tdtui.engine.run import Run
from tdtui.engine.setup import Setup
from tdtui.exact.evaluation import Evaluation
from tdtui.hints.hint import Advice, Hint
from tdtui.methods.registry import DEFAULT_METHOD, METHODS

_FAR = 0.4
"""A value is far below the best if it lacks more than this share of the best's size."""
_NEAR = 0.32
"""Advice has to get within this share, so that chance does not bring the hint straight back."""
_CLEAR_GAIN = 0.1
"""The share of the way to the best that counts as improving."""
_FEWEST_STEPS, _MOST_WORK = 200_000, 25_000_000
"""For one trial. Work is counted in one-step updates: so many take a third of a second."""
_MOST_STEPS_WORTH_TRYING = 4 * _MOST_WORK
"""In a world that usually takes more steps, no trial would get far enough."""
_MOST_TRIALS = 10
_FEWEST_STEPS_TO_DOUBT = 5_000
"""A shorter run is plainly early. It needed no compiling, and a trial would."""
_FEWEST_EPISODES, _NEARLY_ALL = 10, 0.9
_FAR_TOO_LARGE = 100
_LOOKS = 1 / 64, 1 / 16, 1 / 4, 1 / 2, 5 / 8, 3 / 4, 7 / 8, 1
_FIRST_LATE_LOOK = _LOOKS.index(1 / 2)


class _Trial(NamedTuple):
    """A fresh run of a set-up, looked at now and then."""

    steps: list[int]
    values: list[float]
    """The greedy policy's exact value after so many steps."""
    best: float

    @property
    def late_values(self) -> list[float]:
        return self.values[_FIRST_LATE_LOOK:]

    @property
    def steps_needed(self) -> int | None:
        """The steps from which on it stayed near the best. None if it did not end so."""
        far = [not value >= self.best - _NEAR * abs(self.best) for value in self.values]
        if any(far[-3:]):
            return None
        return next(steps for look, steps in enumerate(self.steps) if not any(far[look:]))


@dataclass(frozen=True)
class _Question:
    """A set-up as the key of a cache. Those that would run alike are equal."""

    setup: Setup = field(compare=False)
    parts: tuple[object, ...]


def _question_of(setup: Setup) -> _Question:
    return _Question(setup, (setup.world.environment, setup.method, setup.settings))


def divergence_hint(progress: Progress, evaluation: Evaluation) -> Hint | None:
    """Return a hint if some value is far larger than any return could be."""
    if evaluation.best_value is None or not _is_diverging(progress, evaluation):
        return None
    return Hint("Values are diverging", _advice(_question_of(progress.setup))[0])


def stall_hint(progress: Progress, evaluation: Evaluation) -> Hint | None:
    """Return a hint if the run is far below the best, and more of the same will not mend that."""
    setup, best = progress.setup, evaluation.best_value
    question, now = _question_of(setup), _greedy_value(evaluation)
    if best is None or not _is_far_below(now, best):
        return None
    is_early = progress.steps_unchanged < setup.world.usual_steps / 2
    if is_early and evaluation.greedy_trouble and _lacks_whole_returns(progress):
        cause = f"Hardly any episode ends within {setup.step_limit:,} steps, so returns are cut off"
        if needed := _as_it_is(question).steps_needed:
            return Hint(cause, _with_enough_steps({}, needed, progress))
        return Hint(cause, _with_enough_steps(*_advice(question), progress))
    if is_early and not (_can_look_ahead(progress) and _stays_as_poor(_as_it_is(question), now)):
        return None

    if not progress.curve.totals.any() and progress.curve.count:
        cause = "No episode has paid anything"
    elif evaluation.greedy_trouble:
        cause = "The greedy policy goes round in a loop"
    else:
        cause = f"It is stuck at {precise(now, 3)}, and the best is {precise(best, 3)}"
    if _misreads_chance(setup):
        cause += ", for its model keeps only a move's latest outcome"
    elif progress.steps_unchanged < progress.step and _as_it_is(question).steps_needed:
        return Hint(f"{cause}: what it learnt before holds it back, so restart")
    return Hint(cause, _with_enough_steps(*_advice(question), progress))


def _with_enough_steps(advice: Advice, steps_needed: int, progress: Progress) -> Advice:
    if steps_needed > progress.step:
        return {**advice, "steps": str(_round_up(steps_needed))}
    return advice


def _lacks_whole_returns(progress: Progress) -> bool:
    """Whether it is a Monte Carlo method, and nearly all its episodes have lasted to the limit."""
    setup, episodes = progress.setup, progress.curve.count
    if setup.method.family != "monte-carlo" or not setup.step_limit:
        return False
    is_long_enough = episodes >= _FEWEST_EPISODES and progress.step >= _FEWEST_STEPS_TO_DOUBT
    return is_long_enough and progress.step >= _NEARLY_ALL * episodes * setup.step_limit


def _round_up(count: int) -> int:
    unit: int = 10 ** max(0, len(str(count)) - 2)
    return -(-count // unit) * unit


def _is_diverging(progress: Progress, evaluation: Evaluation) -> bool:
    """No true value can be more than all rewards at their largest, for as long as they count."""
    setup, gamma, Q = progress.setup, progress.params.gamma, progress.by_state.Q
    # Only rules with memory, or with weights that states share, can blow up.
    if setup.method.local and not setup.settings.features.has_weights:
        return False
    counted: float = progress.step
    if gamma < 1 and "gamma" in setup.in_use:
        counted = min(counted, 1 / (1 - gamma))
    possible = setup.world.environment.largest_reward * counted + abs(setup.settings.initial_q)
    exact = np.abs(evaluation.aim.V[np.isfinite(evaluation.aim.V)]).max(initial=0)
    return bool(np.abs(Q[Q != UNAVAILABLE]).max() > _FAR_TOO_LARGE * max(possible, exact))


def _can_look_ahead(progress: Progress) -> bool:
    """Whether a trial that learns nothing shows that the run will not either.

    In a large world it is cut short, which is enough only if the search for a reward is blind.
    """
    setup = progress.setup
    is_short = progress.step < _FEWEST_STEPS_TO_DOUBT
    if is_short and progress.curve.count <= setup.world.episodes:
        return False
    searches_blindly = not progress.curve.totals.any() and setup.settings.initial_q <= 0
    affordable = setup.world.usual_steps <= _MOST_STEPS_WORTH_TRYING
    return _trial_steps(setup) >= setup.world.usual_steps or (affordable and searches_blindly)


def _is_far_below(value: float, best: float) -> bool:
    return value < best - _FAR * abs(best)


def _greedy_value(evaluation: Evaluation) -> float:
    return -math.inf if evaluation.greedy_value is None else evaluation.greedy_value


def _stays_as_poor(trial: _Trial, now: float) -> bool:
    """Whether a trial ends far below the best, and no better than a run that is at `now`."""
    later = max(trial.late_values)
    if later == -math.inf:
        return True
    gain = later - now
    return _is_far_below(later, trial.best) and gain <= _CLEAR_GAIN * (trial.best - later)


def _effort(setup: Setup) -> float:
    """Return about how many one-step updates of a table a step costs."""
    features = setup.settings.features
    weights_a_value = features.number if features.kind == "tiles" else 1
    return setup.method.effort(setup.settings) * max(1, weights_a_value / 2)


def _trial_steps(setup: Setup, patience: int = 1) -> int:
    affordable = int(_MOST_WORK / _effort(setup))
    return min(patience * max(setup.world.usual_steps, _FEWEST_STEPS), affordable)


def _trial(setup: Setup, length: int) -> _Trial:
    run, steps = Run(setup), [math.ceil(share * length) for share in _LOOKS]
    evaluation, values = Evaluation(setup, run.agent, run.params), []
    for until in steps:
        while run.step < until and not run.diverged:
            run.advance(until - run.step)
        evaluation = Evaluation(setup, run.agent, run.params)
        values.append(-math.inf if run.diverged else _greedy_value(evaluation))
    return _Trial(
        steps, values, math.inf if evaluation.best_value is None else evaluation.best_value
    )


@lru_cache(maxsize=4)
def _as_it_is(question: _Question) -> _Trial:
    return _trial(question.setup, _trial_steps(question.setup))


@lru_cache(maxsize=4)
def _advice(question: _Question) -> tuple[Advice, int]:
    """Return the first change that works, and the steps that it needs.

    If none does, or the world is too large to try any, return the likeliest and more steps.
    """
    setup = question.setup
    changes = list(_changes(setup))
    if setup.world.usual_steps <= _MOST_STEPS_WORTH_TRYING:
        work_left = _MOST_TRIALS * _MOST_WORK
        # If no change works in the usual number of steps, one of the first may in more.
        for patience, tried in ((1, changes), (4, [({}, setup), *changes])):
            for advice, changed in tried:
                steps = _trial_steps(changed, patience)
                work_left -= int(steps * _effort(changed))
                if work_left >= 0 and (steps_needed := _trial(changed, steps).steps_needed):
                    return advice, steps_needed
    return changes[0][0] if changes else {}, 4 * setup.world.usual_steps


def _changes(setup: Setup) -> Iterator[tuple[Advice, Setup]]:
    """Yield each different set-up that is worth a trial, with the advice that leads to it."""
    known = {(setup.method, setup.settings)}
    for advice in _candidates(setup):
        method = METHODS[advice["method"]] if "method" in advice else setup.method
        values = parse_values({name: text for name, text in advice.items() if name != "method"})
        try:
            unchanged, changed = setup.with_method(method), setup.with_method(method, values)
        except BadInput:
            continue
        if (method, changed.settings) in known or not values.keys() <= set(changed.in_use):
            continue
        known.add((method, changed.settings))
        needless = [name for name in values if unchanged.settings[name] == values[name]]
        yield {name: text for name, text in advice.items() if name not in needless}, changed


def _candidates(setup: Setup) -> Iterator[Advice]:
    """Yield changes that often help, the likeliest and simplest first."""
    settings = setup.settings
    alpha = settings.alpha.start if settings.alpha.is_constant else None
    optimism = {"initial-q": _optimistic_start(setup)}
    smaller_steps = {"alpha": f"{alpha / 5:.1g}"} if alpha else {"alpha": "0.1"}
    less_exploring = {"epsilon": "0.01"}

    if _misreads_chance(setup):
        yield {"method": DEFAULT_METHOD}
    if not settings.features.is_a_table:  # States that need different actions may look alike.
        kind = FeaturesKind()
        if settings.features.kind == "tiles":
            yield {"features": kind.show(kind.nudge(kind.nudge(settings.features, 1), 1))}
        yield {"features": "table"}
        yield optimism | {"features": "table"}
    if settings.gamma == 1 and not (setup.world.need_a_model("advice").mean_reward < 0).any():
        yield {"gamma": "0.99"}  # Where delay costs nothing, a loop ties with the way out.
    if not alpha:
        yield {"alpha": "0.1"}
    if settings.policy == "softmax":
        yield {"policy": "epsilon-greedy"}
    if float(optimism["initial-q"]) > settings.initial_q:
        yield optimism
    yield {"epsilon": "0.1"} if settings.epsilon.start < 0.1 else less_exploring
    yield smaller_steps
    if settings.lam > 0.5:
        yield smaller_steps | {"lambda": "0.5"}
    yield {"alpha": "0.5"}
    yield optimism | less_exploring
    yield optimism | smaller_steps
    yield optimism | {"method": DEFAULT_METHOD, "alpha": "0.1"}
    yield optimism | {"method": DEFAULT_METHOD, "alpha": "0.1"} | less_exploring
    yield {"epsilon": "0.5"}


def _misreads_chance(setup: Setup) -> bool:
    """Whether it learns only from a model of the latest outcomes, in a world where those vary."""
    world = setup.world
    varies = (world.need_a_model("advice").chance > 0).sum(axis=2) > 1
    return setup.method.name == "prioritized-sweeping" and bool(varies[world.reachable].any())


def _optimistic_start(setup: Setup) -> str:
    """Return a round value that is no less than any true one."""
    run = Run(setup)
    optimum = Evaluation(setup, run.agent, run.params).optimum
    highest = float(np.nanmax(optimum.V[setup.world.reachable]))
    if highest <= 0:
        return "0"
    decade = 10.0 ** math.floor(math.log10(highest))
    rounded = next(m * decade for m in (1, 2, 5, 10) if m * decade >= highest * (1 - 1e-9))
    return show_number(min(float(f"{rounded:.1g}"), 1e9))
