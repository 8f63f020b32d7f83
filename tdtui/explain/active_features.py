"""The features of one state that are not 0."""

from typing import NamedTuple

import numpy as np

from tdtui.core.types import Floats, Ints
from tdtui.values.weights import Weights, feature_value, true_weights


class ActiveFeatures(NamedTuple):
    """Each is listed once. Where hashing gives two tiles the same feature, its x is 2."""

    features: Ints
    x: Floats
    tilings: int
    """How many there are, or 0 if the features are a world's own vectors."""

    @property
    def are_distinct_tiles(self) -> bool:
        return len(self.features) == self.tilings

    @property
    def squared_length(self) -> float:
        return float(self.x @ self.x)

    def weights_in(self, weights: Weights, column: int) -> Floats:
        """Return their weights as the book has them. It does not work out all the others."""
        traces = weights.traces
        if traces is not None:
            traces = traces._replace(z=traces.z[self.features, column])
        return true_weights(weights._replace(w=weights.w[self.features, column], traces=traces))

    def shared_with(self, other: "ActiveFeatures") -> list[bool]:
        shared: list[bool] = np.isin(self.features, other.features).tolist()
        return shared


def active_features(weights: Weights, row: int) -> ActiveFeatures:
    x: dict[int, float] = {}
    for k, feature in enumerate(weights.active[row].tolist()):
        if value := feature_value(weights.x, row, k):
            x[feature] = x.get(feature, 0.0) + value
    tilings = weights.active.shape[1] if weights.x is None else 0
    return ActiveFeatures(np.array(list(x), np.int64), np.array(list(x.values()), float), tilings)
