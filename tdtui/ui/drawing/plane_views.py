"""The heatmap's views over a plane: heat with a row for each pixel, and not for each state."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tdtui.core.types import Flags, Floats
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing.plane import Plane
from tdtui.ui.drawing.views import Heat, greedy_where_they_differ, heat_of
from tdtui.values.linear import Linear
from tdtui.values.weights import Weights, true_weights

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation


def heat_on(plane: Plane, view: str, frame: Frame, evaluation: "Evaluation | None") -> Heat:
    """Tiles give every pixel values of its own. Whatever is kept by state is shown in blocks."""
    heat, states = heat_of(view, frame, evaluation), plane.states
    heat = replace(
        heat,
        values=heat.values[states],
        known=heat.known[states],
        learnt=heat.learnt[states],
        best=heat.best[states],
    )
    features = frame.setup.features
    if not (heat.table and isinstance(features, Linear) and features.of_observations):
        return heat
    weights: Any = frame.setup.method.all_tables(frame.agent)[heat.table]
    values = features.values_at(weights, plane.points)
    learnt = _in_tiles_that_have_learnt(frame, features, weights, plane.points)
    known = np.broadcast_to(learnt[:, None], values.shape)
    best = heat.best if frame.setup.predicts else greedy_where_they_differ(values)
    return replace(heat, values=values, known=known, learnt=learnt, best=best)


def _in_tiles_that_have_learnt(
    frame: Frame, features: Linear, weights: Weights, points: Floats
) -> Flags:
    """Say which points have had an update in every one of their tiles."""
    tilings = weights.active.shape[1]
    moved = true_weights(weights) != frame.setup.settings.initial_q / tilings
    counting = weights._replace(w=moved.any(axis=1, keepdims=True).astype(float), traces=None)
    return np.asarray(features.values_at(counting, points)[:, 0] == tilings)
