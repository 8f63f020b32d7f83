"""The exact value of a policy. Step limits play no part: a time-out is not an ending."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import spsolve

from tdtui.core.types import Flags, Floats
from tdtui.worlds.table import Table


def greedy_policy(Q: Floats) -> Floats:
    """Return the chance of each action in each state, with tied best actions sharing equally."""
    best = Q.max(axis=1, keepdims=True) == Q
    policy: Floats = best / best.sum(axis=1, keepdims=True)
    return policy


def state_values(table: Table, policy: Floats, gamma: float) -> Floats:
    """Return V for a policy. It is NaN where, with γ 1, the rewards may never stop coming."""
    weight = policy[:, :, None] * table.chance * ~table.terminal[:, None, None]
    reward = (weight * table.reward).sum(axis=(1, 2))
    onward = transitions(table, weight)
    values = np.zeros(table.n_states)
    solvable = np.ones(table.n_states, bool)
    if gamma == 1:
        trapped = _trapped(onward, can_end=(weight * table.ends).sum(axis=(1, 2)) > 0)
        paid = ((weight > 0) & (table.reward != 0)).any(axis=(1, 2))
        unbounded = leads_to(onward, trapped & paid)
        values[unbounded] = np.nan
        solvable = ~trapped & ~unbounded
    if solvable.any():
        system = sparse.eye_array(int(solvable.sum())) - gamma * onward[solvable][:, solvable]
        values[solvable] = spsolve(sparse.csc_array(system), reward[solvable])
    return values + 0.0


def start_value(table: Table, values: Floats) -> float | None:
    """Return the mean of `values` over the start states, or None if it is unbounded."""
    starts = table.starts > 0
    mean = float(table.starts[starts] @ values[starts])
    return mean if np.isfinite(mean) else None


def transitions(table: Table, weight: Floats) -> sparse.csr_array:
    """Return the matrix of going on from state to state, given a weight for each outcome."""
    goes_on = (weight > 0) & ~table.ends
    places = np.nonzero(goes_on)[0], table.next[goes_on]
    return sparse.csr_array((weight[goes_on], places), shape=(table.n_states, table.n_states))


def leads_to(onward: sparse.csr_array, targets: Flags) -> Flags:
    """Return the states from which one of `targets` can be reached."""
    sources = np.flatnonzero(targets)
    return np.isfinite(dijkstra(onward.T, indices=sources, min_only=True, unweighted=True))


def _trapped(onward: sparse.csr_array, can_end: Flags) -> Flags:
    """Return the states in loops that are never left."""
    _, loop = connected_components(onward, connection="strong")
    source, target = onward.nonzero()
    leaky = np.union1d(loop[source[loop[source] != loop[target]]], loop[can_end])
    return ~np.isin(loop, leaky)
