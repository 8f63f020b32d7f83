"""Values that are linear in a state's features: Q(s, a) = wₐ·x(s).

They are indexed as a table is, so the rules need not know of them. Reading sums the weights of the
active features, and writing takes a step along the gradient, which is x(s).
"""

from typing import NamedTuple

import numpy as np

from tdtui.core.kernels import index, kernel, table_like
from tdtui.core.types import Floats, Indices

OWED, FADE = range(2)
"""The places in `LazyTraces.scales`."""


class LazyTraces(NamedTuple):
    """Eligibility traces that let a step touch only the active features, however many are eligible.

    All traces fade alike, and all weights move in proportion to them. So the true traces are
    fade·z and the true weights are w + owed·z, and a step changes only those two numbers.
    """

    z: Floats
    live: Indices
    """The entries of z that are not 0, each as feature × number of columns + column."""
    size: Indices
    scales: Floats


@table_like
class Weights(NamedTuple):
    """Weights, with the features of each state. A field that is None costs no time."""

    w: Floats
    """Indexed [feature, action]."""
    active: Indices
    """The features of each state that are not 0."""
    x: Floats | None
    """Their values. With tiles it is None: all are 1, and a change is divided among them."""
    barred: Floats | None
    """If states differ in their actions: UNAVAILABLE for one that a state lacks, and else 0."""
    points: Floats | None
    """If states are observations: the numbers of each, scaled so that a range is −1 to 1."""
    traces: LazyTraces | None
    checked: Floats | None = None
    """An empty array if indices are to be checked, as they are for a user's rule."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.active.shape[0], self.w.shape[1]

    def get(self, s: int, a: int) -> float:
        _check_indices(self, self.checked, s, a)
        value = _with_what_is_owed(dot(self.w, self.active, self.x, s, a), self, self.traces, s, a)
        return _unless_barred(value, self.barred, s, a)

    def put(self, s: int, a: int, value: float) -> None:
        """`Q[s, a] += α·δ` becomes w ← w + α·δ·x(s), with α divided by the number of tilings."""
        change = (value - _get(self, s, a)) * share_of(self.active, self.x)
        for k in range(self.active.shape[1]):
            self.w[self.active[index(s), k], index(a)] += change * feature_value(self.x, s, k)


_get = kernel(Weights.get)
kernel(Weights.put)


@kernel
def dot(w: Floats, active: Indices, x: Floats | None, s: int, a: int) -> float:
    """Return the product of a column of `w` with a state's features."""
    s, a = index(s), index(a)
    total: float = w[active[s, 0], a] * feature_value(x, s, 0)
    for k in range(1, active.shape[1]):
        total += w[active[s, k], a] * feature_value(x, s, k)
    return total


@kernel
def feature_value(x: Floats | None, s: int, k: int) -> float:
    """Return the value of a state's k-th active feature."""
    if x is None:
        return 1.0
    return float(x[s, k])


@kernel
def share_of(active: Indices, x: Floats | None) -> float:
    """Return what α is multiplied by for each weight."""
    if x is None:
        return float(1 / active.shape[1])
    return 1.0


@kernel
def _check_indices(weights: Weights, checked: Floats | None, s: int, a: int) -> None:
    if checked is None:
        return
    if not (0 <= s < len(weights.active) and 0 <= a < weights.w.shape[1]):
        raise IndexError("that state or action does not exist")


@kernel
def _with_what_is_owed(
    value: float, weights: Weights, traces: LazyTraces | None, s: int, a: int
) -> float:
    if traces is None:
        return value
    return float(value + traces.scales[OWED] * dot(traces.z, weights.active, weights.x, s, a))


@kernel
def _unless_barred(value: float, barred: Floats | None, s: int, a: int) -> float:
    if barred is None:
        return value
    return float(value + barred[s, a])


def true_weights(weights: Weights) -> Floats:
    """Return the weights as the book has them, with all that the traces owe them."""
    traces = weights.traces
    return weights.w if traces is None else weights.w + traces.scales[OWED] * traces.z


def true_traces(weights: Weights) -> Floats | None:
    traces = weights.traces
    return None if traces is None else traces.z * float(traces.scales[FADE])


def traces_as_values(weights: Weights) -> Weights:
    """Return the change of the weights for an α·δ of 1."""
    traces = true_traces(weights)
    assert traces is not None
    return Weights(
        traces * share_of(weights.active, weights.x), weights.active, weights.x, None, None, None
    )


def with_new_traces(weights: Weights, wanted: bool) -> Weights:
    """Return the same values with traces that are all 0, or with none."""
    w, traces = true_weights(weights), None
    if wanted:
        live, size = np.zeros(w.size + 1, np.uint32), np.zeros(1, np.uint32)
        traces = LazyTraces(np.zeros_like(w), live, size, np.array([0.0, 1.0]))
    return weights._replace(w=w, traces=traces)
