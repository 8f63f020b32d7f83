"""Hints for a run in a live world, where there is no exact answer and trials would be slow."""

import numpy as np

from tdtui.core.numbers import precise
from tdtui.engine.history import Measure
from tdtui.engine.progress import Progress
from tdtui.engine.setup import Setup
from tdtui.hints.hint import Advice, Hint
from tdtui.methods.registry import DEFAULT_METHOD, METHODS
from tdtui.worlds.environment import Benchmark

_FEWEST_STEPS = 100_000
_FEWEST_EPISODES = 50
_FEWEST_VISITS = 5
"""On average, for each pair that has been tried. With fewer, the bins are too fine to learn in."""
_TUNED = "epsilon", "alpha", "gamma", "initial-q", "policy"


def live_hint(progress: Progress) -> Hint | None:
    """Return a hint if the returns are known to be poor, or have never changed at all."""
    setup, curve = progress.setup, progress.curve
    enough = progress.steps_unchanged >= _FEWEST_STEPS and curve.count >= _FEWEST_EPISODES
    if not enough or curve.measure is not Measure.RETURN or curve.current is None:
        return None
    if benchmark := setup.world.environment.benchmark:
        is_poor = curve.current < benchmark.poor_return
        advice = _back_to_the_defaults(setup, benchmark) if is_poor else {}
        return Hint(f"Returns stay at {precise(curve.current, 3)}", advice) if advice else None
    return _too_fine(progress) or _never_ending(progress)


def _back_to_the_defaults(setup: Setup, benchmark: Benchmark) -> Advice:
    """Return whatever sets this run apart from one that is known to learn."""
    advice, method = {}, setup.method
    bins = [axis.size for axis in setup.world.numbering.axes]
    if bins != list(benchmark.bins) and not method.perceives:
        advice["bins"] = ",".join(map(str, benchmark.bins))
    advice |= _departures(setup, Setup(setup.world, method))
    usual = METHODS[DEFAULT_METHOD]
    if method.name in setup.world.caveats or not (advice or method is usual):
        advice = {name: value for name, value in advice.items() if name == "bins"}
        advice["method"] = usual.name
        advice |= _departures(setup.with_method(usual), Setup(setup.world, usual))
    return advice


def _departures(setup: Setup, usual: Setup) -> dict[str, str]:
    differing = (name for name in _TUNED if setup.settings[name] != usual.settings[name])
    return {name: usual.settings.show(name) for name in differing if name in setup.in_use}


def _too_fine(progress: Progress) -> Hint | None:
    numbering, visits = progress.setup.world.numbering, progress.by_state.visits
    bins = [axis.size for axis in numbering.axes if axis.binned]
    if progress.setup.method.perceives or numbering.met is not None or max(bins, default=0) <= 2:
        return None
    mean_visits = visits.sum() / np.count_nonzero(visits)
    if mean_visits >= _FEWEST_VISITS:
        return None
    coarser = dict.fromkeys(bins) if len(set(bins)) == 1 else bins
    fewer = ",".join(str(min(size, max(2, size // 4))) for size in coarser)
    return Hint(f"The bins are so fine that a pair gets {mean_visits:.1f} visits", {"bins": fewer})


def _never_ending(progress: Progress) -> Hint | None:
    """Where all episodes have had the same return, there is nothing to learn from."""
    setup, curve, limit = progress.setup, progress.curve, progress.setup.settings.max_steps
    means = np.diff(curve.totals) / np.diff(curve.episodes)
    if not np.allclose(means, means[0]) or means[0] > 0:
        return None
    if means[0] == 0 and setup.settings.initial_q <= 0:
        return Hint("No episode has paid anything", {"initial-q": "1"})
    if not limit or progress.step // limit != curve.count:
        return None
    cause = "Every episode has run into the step limit"
    if setup.settings.initial_q < 0:
        return Hint(cause, {"initial-q": "0"})
    return Hint(cause, {"max-steps": str(10 * limit)})
