"""The heatmap's views over a plane: heat with a row for each pixel, and not for each state."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tdtui.core.numbers import HUGE, precise
from tdtui.core.types import Flags, Floats
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing.plane import Plane
from tdtui.ui.drawing.views import Heat, greedy_where_they_differ, heat_of
from tdtui.ui.presentation import views_of, why_no_exact_values
from tdtui.values.linear import Linear
from tdtui.values.weights import Weights, true_weights

if TYPE_CHECKING:
    from tdtui.exact.mountain_car import NearOptimum

AGAINST_THE_BEST = "error", "exact"
"""The views that need the approximate answer."""


def heat_on(plane: Plane, view: str, frame: Frame, near: "NearOptimum | None") -> Heat:
    """Tiles and networks give each pixel its own values. What is kept by state shows as blocks."""
    if view in AGAINST_THE_BEST:
        return _against_the_best(plane, view, frame, near)
    heat, states = heat_of(view, frame, None), plane.states
    has_learnt = heat.learnt.any()
    heat = replace(
        heat,
        values=heat.values[states],
        known=heat.known[states],
        learnt=heat.learnt[states],
        best=heat.best[states],
    )
    features, values_at = frame.setup.features, frame.setup.method.display.values_at
    if heat.table and values_at:
        values = values_at(frame.agent.memory, plane.points, states)
        # A network has no part that belongs to one place: it learns everywhere at once.
        known = np.full(values.shape, has_learnt)
        best = greedy_where_they_differ(values)
        return replace(heat, values=values, known=known, learnt=known[:, 0], best=best)
    if not (heat.table and isinstance(features, Linear) and features.of_observations):
        return heat
    weights: Any = frame.setup.method.all_tables(frame.agent)[heat.table]
    values = features.values_at(weights, plane.points)
    learnt = _in_tiles_that_have_learnt(frame, features, weights, plane.points)
    known = np.broadcast_to(learnt[:, None], values.shape)
    best = heat.best if frame.setup.predicts else greedy_where_they_differ(values)
    return replace(heat, values=values, known=known, learnt=learnt, best=best)


def _against_the_best(plane: Plane, view: str, frame: Frame, near: "NearOptimum | None") -> Heat:
    own = heat_on(plane, views_of(frame)[0], frame, None)
    if near is None:
        nothing = np.zeros_like(own.learnt)
        why = why_no_exact_values(frame)
        return replace(own, title=view.capitalize(), table="", learnt=nothing, note=why)
    exact = near.action_values_at(plane.unscaled_points)
    if view == "exact":
        everywhere, best = np.ones(exact.shape, bool), greedy_where_they_differ(exact)
        return Heat(near.name, "V*", exact, everywhere, everywhere[:, 0], best)
    errors = np.abs(own.state_values - exact.max(axis=1))[:, None]
    note = "shown where something has been learnt"
    if own.learnt.any():
        typical = np.sqrt(np.mean(np.nan_to_num(errors[own.learnt]).clip(max=HUGE) ** 2))
        note = f"typical error {precise(typical, 2)} from {near.name}"
    return Heat("Error from ≈V*", "error", errors, own.known, own.learnt, own.best, note=note)


def _in_tiles_that_have_learnt(
    frame: Frame, features: Linear, weights: Weights, points: Floats
) -> Flags:
    """Say which points have had an update in every one of their tiles."""
    tilings = weights.active.shape[1]
    moved = true_weights(weights) != frame.setup.settings.initial_q / tilings
    counting = weights._replace(w=moved.any(axis=1, keepdims=True).astype(float), traces=None)
    return np.asarray(features.values_at(counting, points)[:, 0] == tilings)
