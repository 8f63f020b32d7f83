"""Hints for a run in a live world, where there is no exact answer and trials would be slow."""

from typing import cast

import numpy as np

from tdtui.core.feature_choice import USUAL_TILES, FeaturesKind
from tdtui.core.numbers import precise
from tdtui.engine.history import Measure
from tdtui.engine.progress import Progress
from tdtui.engine.setup import Setup
from tdtui.hints.hint import Advice, Hint
from tdtui.methods.registry import DEFAULT_METHOD, METHODS
from tdtui.values.weights import Weights, true_weights
from tdtui.worlds.environment import Benchmark

_FEWEST_STEPS = 100_000
_FEWEST_EPISODES = 50
_FEWEST_VISITS = 5
"""On average, for each pair that has been tried. With fewer, the features are too fine."""
_TUNED = "features", "epsilon", "alpha", "gamma", "lambda", "trace", "initial-q", "policy"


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
    world, method = setup.world, setup.method
    in_bins = setup.settings.features.is_a_table and not method.perceives
    other_bins = {}
    if in_bins and [axis.size for axis in world.numbering.axes] != list(benchmark.bins):
        other_bins["bins"] = ",".join(map(str, benchmark.bins))
    advice = other_bins | _departures(setup)
    usual = METHODS[DEFAULT_METHOD if in_bins else world.method or DEFAULT_METHOD]
    if method.name in world.caveats or not (advice or method is usual):
        advice = other_bins | {"method": usual.name} | _departures(setup.with_method(usual))
    return advice


def _departures(setup: Setup) -> dict[str, str]:
    """A table has defaults of its own, and so have tiles, even where they are not the usual."""
    features, usual = setup.settings.features, Setup(setup.world, setup.method)
    if features.is_a_table:
        usual = Setup(setup.world, setup.method, {"features": features})
    elif features.kind == "tiles":
        usual = Setup(setup.world, setup.method, {"features": USUAL_TILES})
    differing = (name for name in _TUNED if setup.settings[name] != usual.settings[name])
    return {name: usual.settings.show(name) for name in differing if name in setup.in_use}


def _too_fine(progress: Progress) -> Hint | None:
    if progress.setup.settings.features.is_a_table:
        return _too_fine_bins(progress)
    return _too_fine_features(progress)


def _too_fine_bins(progress: Progress) -> Hint | None:
    numbering, visits = progress.setup.world.numbering, progress.by_state.visits
    bins = [axis.size for axis in numbering.axes if axis.binned]
    if progress.setup.method.perceives or numbering.met is not None or max(bins, default=0) <= 2:
        return None
    mean_visits = visits.sum() / np.count_nonzero(visits)
    if mean_visits >= _FEWEST_VISITS:
        return None
    coarser = dict.fromkeys(bins) if len(set(bins)) == 1 else bins
    fewer = ",".join(str(_coarser(size)) for size in coarser)
    return Hint(f"The bins are so fine that a pair gets {mean_visits:.1f} visits", {"bins": fewer})


def _too_fine_features(progress: Progress) -> Hint | None:
    """Beside tiles, bins are only the grid on which values are shown."""
    features, visits = progress.setup.settings.features, progress.agent.visits
    if features.kind == "groups":
        mean_visits, unit = visits.sum() / np.count_nonzero(visits), "a group's action"
        coarser = features._replace(number=_coarser(features.number))
    else:
        moved = weights_moved(progress)
        mean_visits, unit = visits.sum() * features.number / max(moved, 1), "a weight"
        coarser = features._replace(tiles=_coarser(features.tiles))
    if mean_visits >= _FEWEST_VISITS or coarser == features:
        return None
    cause = f"The {features.kind} are so fine that {unit} gets {mean_visits:.1f} visits"
    return Hint(cause, {"features": FeaturesKind().show(coarser)})


def _coarser(count: int) -> int:
    return min(count, max(2, count // 4))


def weights_moved(progress: Progress) -> int:
    """Return how many of an agent's weights are no longer as they began."""
    setup, weights = progress.setup, cast(Weights, progress.agent.Q)
    first = setup.features.new_values(setup.world.offered, setup.settings.initial_q)
    return int(np.count_nonzero(true_weights(weights) != first.w))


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
