"""The features that go with weights: tiles, and a world's own vectors."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tdtui.core.feature_choice import FeatureChoice
from tdtui.core.kernels import index, kernel, with_size
from tdtui.core.types import UNAVAILABLE, Agent, Flags, Floats, Indices
from tdtui.values.features import A, Coding
from tdtui.values.state_values import StateValues
from tdtui.values.tiles import Tilings, find_tiles, new_tilings, tiles_of
from tdtui.values.weights import LazyTraces, Weights, true_weights
from tdtui.worlds.layout import Drawing
from tdtui.worlds.world import World

RECENT_ROWS = 4096
"""Observations take turns in this many rows, so a method can hold on to fewer steps than that."""


class Linear:
    """Each state has a vector of features. Build one with `tiled` or `with_own_vectors`."""

    def __init__(
        self,
        world: World,
        active: Indices,
        x: Floats | None,
        n_features: int,
        tilings: Tilings | None = None,
    ) -> None:
        self._world, self._active, self._x, self._n_features = world, active, x, n_features
        self.tilings = tilings
        self.of_observations = tilings is not None and world.raw_size > 0
        """Whether it sees more than the world's state, which is then only a coarse cell."""
        self.data = tilings if self.of_observations else None
        sized = _sized_weights(world.n_actions, active.shape[1])
        self.coding = Coding(sized)
        if self.of_observations:
            row_of, encode = _recent_row(world.n_states), _encoder(world.raw_size, active.shape[1])
            self.coding = Coding(sized, row_of, encode)

    def new_values(self, offered: Flags, initial: float) -> Weights:
        world, columns = self._world, offered.shape[1]
        if self.tilings is not None:
            w = np.full((self._n_features, columns), initial / self._active.shape[1])
        else:
            assert world.vectors
            w = np.repeat(world.vectors.first_weights[:, None], columns, axis=1)
        lacking = ~offered & ~world.terminal[:, None]
        barred = None
        if lacking.any() or world.environment.may_show_masks:
            barred = self.by_row(np.where(lacking, UNAVAILABLE, 0.0))
        points = self.by_row(world.numbering.middles) if self.of_observations else None
        return Weights(w, self.by_row(self._active), self._x, barred, points, None)

    def table(self, values: Weights) -> Floats:
        table = self.summed(true_weights(values))
        if values.barred is not None:
            table += self.by_state(values.barred)
        table[self._world.terminal] = 0
        return table

    def summed(self, by_feature: Floats, active: Indices | None = None) -> Floats:
        """Return the product of each column with each state's features, or with these tiles."""
        active = self._active if active is None else active
        sums = np.zeros((len(active), by_feature.shape[1]))
        for k in range(active.shape[1]):
            terms = by_feature[active[:, k]]
            sums += terms if self._x is None else terms * self._x[:, k, None]
        return sums

    def values_at(self, values: Weights, points: Floats) -> Floats:
        """Return the values of any observations, given their scaled numbers."""
        assert self.tilings is not None
        return self.summed(true_weights(values), tiles_of(self.tilings, points))

    def by_state(self, by_row: A) -> A:
        return by_row[: self._world.n_states]  # type: ignore[return-value]

    def by_row(self, by_state: A) -> A:
        if not self.of_observations:
            return by_state
        return np.pad(by_state, [(0, RECENT_ROWS), (0, 0)])  # type: ignore[return-value]


def tiled(world: World, choice: FeatureChoice) -> Linear:
    """Tile the numbers that are observed, or else the coordinates of the states."""
    if world.raw_size:
        points = world.numbering.middles
        counts = [0 if axis.binned else axis.size for axis in world.numbering.axes]
    else:
        points = _coordinates(world)
        counts = [0] * points.shape[1]
    tilings = new_tilings(choice.number, choice.tiles, counts)
    return Linear(world, tiles_of(tilings, points), None, tilings.n_features, tilings)


def with_own_vectors(world: World) -> Linear:
    """List each state's features that are not 0 first, for only those take time."""
    assert world.vectors
    vectors = world.vectors.x
    most = max(1, np.count_nonzero(vectors, axis=1).max())
    active = np.argsort(vectors == 0, axis=1, kind="stable")[:, :most]
    x = np.take_along_axis(vectors, active, axis=1)
    return Linear(world, np.ascontiguousarray(active, np.uint32), x, vectors.shape[1])


def _coordinates(world: World) -> Floats:
    """Return each state's place on its map or its axes, scaled so that each goes from −1 to 1."""
    if world.layout.drawing in (Drawing.GRID, Drawing.QUEUE):
        places = world.layout.cells
    else:
        sizes = [axis.size for axis in world.numbering.state_axes]
        places = np.column_stack(np.unravel_index(np.arange(world.n_states), sizes))
    acting = places[world.has_features]
    first, spans = acting.min(axis=0), np.ptp(acting, axis=0)
    points: Floats = 2 * (places - first + 0.5) / (spans + 1) - 1
    return points[:, spans > 0] if spans.any() else points[:, :1]


@cache
def _sized_weights(n_actions: int, n_active: int) -> Callable[[Agent[Any]], Agent[Any]]:
    @kernel
    def sized(agent: Agent[Any]) -> Agent[Any]:
        Q: Any = sized_weights(agent.Q, n_actions, n_active)
        visits = with_size(agent.visits, 1, n_actions)
        return Agent(Q, visits, agent.memory, _sized_states(agent.state_values, n_active))

    return sized


@kernel
def sized_weights(Q: Any, columns: int, n_active: int) -> Weights:
    w, active = with_size(Q.w, 1, columns), with_size(Q.active, 1, n_active)
    traces = _sized_traces(Q.traces, columns)
    return Weights(w, active, Q.x, Q.barred, Q.points, traces, Q.checked)


@kernel
def _sized_states(values: StateValues | None, n_active: int) -> StateValues | None:
    if values is None:
        return None
    V: Any = sized_weights(values.V, 1, n_active)
    return StateValues(V, with_size(values.visits, 1, 1), values.b, values.pi)


@kernel
def _sized_traces(traces: LazyTraces | None, columns: int) -> LazyTraces | None:
    if traces is None:
        return None
    return LazyTraces(with_size(traces.z, 1, columns), traces.live, traces.size, traces.scales)


@cache
def _recent_row(n_states: int) -> Callable[[Tilings, int, int], int]:
    @kernel
    def row_of(tilings: Tilings, s: int, step: int) -> int:
        return index(n_states + (step & (RECENT_ROWS - 1)))

    return row_of


@cache
def _encoder(n_axes: int, n_tilings: int) -> Callable[[Agent[Any], Tilings, int, Floats], None]:
    @kernel
    def encode(agent: Any, tilings: Tilings, row: int, report: Floats) -> None:
        parts = with_size(with_size(tilings.parts, 0, n_axes), 2, n_tilings)
        tilings = Tilings(parts, with_size(tilings.cells, 1, 3), tilings.n_tiles)
        _encode(agent.Q, tilings, row, report)
        _encode_for_states(agent.state_values, tilings, row, report)

    return encode


@kernel
def _encode(weights: Any, tilings: Tilings, row: int, report: Floats) -> None:
    points = with_size(weights.points, 1, len(tilings.parts))
    for axis in range(points.shape[1]):
        points[row, axis] = report[1 + axis]
    find_tiles(tilings, points, weights.active, row)
    _clear_barred(weights.barred, row)


@kernel
def _clear_barred(barred: Floats | None, row: int) -> None:
    if barred is not None:
        for a in range(barred.shape[1]):
            barred[row, a] = 0


@kernel
def _encode_for_states(values: Any, tilings: Tilings, row: int, report: Floats) -> None:
    if values is not None:
        _encode(values.V, tilings, row, report)
