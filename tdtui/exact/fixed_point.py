"""Where linear prediction comes to rest: the weights at which its expected update is 0.

With the features X, the target policy's transitions P and rewards r, and the behaviour's share of
time in each state on the diagonal of D, the expected update is Xᵀ·D·K·(r + γ·P·v − v). K sums the
TD errors that a return spans: Σ (γ·P)ᵏ for k below n, or Σ (γ·λ·P)ᵏ (Sutton & Barto §9.4, §12.2).
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from tdtui.core.types import Floats
from tdtui.engine.setup import Setup
from tdtui.exact import policy_values
from tdtui.methods.gradient_td import tdc
from tdtui.values.features import Features
from tdtui.values.weights import Weights
from tdtui.worlds.table import Table

_MOST_FEATURES = 1200
_MOST_ENTRIES = 4_000_000
"""Of states × features."""
_MOST_PRODUCTS = 2_000_000_000
_MOST_STEPS_FOLLOWED = 20_000
_NEGLIGIBLE = 1e-11
_SELDOM_CUT_OFF = 1e-4
_FOR_EVER = 1 - 1e-10
"""A chance of going on that makes the visits finite where episodes do not end."""


class Backup(NamedTuple):
    """The return that a method moves towards. Monte Carlo has λ 1."""

    gamma: float
    n: int = 1
    lam: float = 0.0


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """Its arrays have an entry for each of the world's states."""

    V: Floats
    """It is NaN where no agent acts."""
    shares: Floats
    """The share of its time that the behaviour spends in each state, the book's μ."""
    is_stable: bool
    """Whether the method is drawn to it. Off-policy TD can be driven away."""

    def distance_from(self, values: Floats) -> float:
        """Return the root mean square difference, weighted by μ. From the truth, that is √VE."""
        met = self.shares > 0
        return float(np.sqrt(self.shares[met] @ (self.V - values)[met] ** 2))


def fixed_point_of(setup: Setup, behaviour: Floats, target: Floats) -> FixedPoint | None:
    """Return that of a prediction method with shared features, given its two policies."""
    return _remembered(setup, behaviour.tobytes(), target.tobytes())


@lru_cache(maxsize=8)
def _remembered(setup: Setup, *policies: bytes) -> FixedPoint | None:
    world, backup = setup.world, _backup_of(setup)
    if backup is None:
        return None
    behaviour, target = (np.frombuffer(each).reshape(world.offered.shape) for each in policies)
    first = setup.features.new_values(np.ones((world.n_states, 1), bool), setup.settings.initial_q)
    found = fixed_point(
        world.need_a_model("the fixed point"),
        _feature_matrix(setup.features, first),
        setup.features.table(first)[:, 0],
        behaviour,
        target,
        backup,
        setup.settings.max_steps,
    )
    return replace(found, is_stable=True) if found and setup.method.rule is tdc else found


def _backup_of(setup: Setup) -> Backup | None:
    """First visits and replacing traces depend on the way to a state, so they have none."""
    settings, used = setup.settings, setup.in_use
    if setup.method.own or ("trace" in used and settings.trace == "replacing"):
        return None
    if "visit" in used:
        return Backup(settings.gamma, lam=1.0) if settings.visit == "every" else None
    if "n" in used:
        return Backup(settings.gamma, settings.n, settings.lam)
    return Backup(settings.gamma)


def _feature_matrix(features: Features, values: Floats | Weights) -> sparse.csr_array:
    """Return each state's features as a row."""
    if isinstance(values, Weights):
        active, x, size = values.active, values.x, len(values.w)
    else:
        groups = np.arange(len(values), dtype=np.uint32)
        active, x, size = features.by_state(groups[:, None]), None, len(groups)
    entries = np.ones(active.size) if x is None else x.ravel()
    places = np.repeat(np.arange(len(active)), active.shape[1]), active.ravel()
    return sparse.csr_array((entries, places), shape=(len(active), size))


def fixed_point(
    table: Table,
    x: sparse.csr_array,
    first_values: Floats,
    behaviour: Floats,
    target: Floats,
    backup: Backup,
    max_steps: int = 0,
) -> FixedPoint | None:
    """Return the fixed point, or None if there is none or it would take too long to find.

    Where features overlap, many weights give it. These are the nearest to the first weights, as
    are those that learning finds.
    """
    states = np.flatnonzero(table.reachable)
    x = x[states]
    x = x[:, np.unique(x.nonzero()[1])]
    if not 0 < x.shape[1] <= _MOST_FEATURES or len(states) * x.shape[1] > _MOST_ENTRIES:
        return None
    followed, P = (_transitions(table, policy)[states][:, states] for policy in (behaviour, target))
    if backup.n * P.nnz * x.shape[1] > _MOST_PRODUCTS:
        return None
    if backup.gamma == 1 and not policy_values.can_finish(table, target)[states].all():
        return None
    visits, cut_off = _visits(followed, table.starts[states], max_steps)
    # A time-out cuts longer returns short, by more or less as the episode goes on.
    if cut_off > _SELDOM_CUT_OFF and (backup.n > 1 or backup.lam > 0):
        return None

    shares, v = visits / visits.sum(), first_values[states]
    rewards = (target * table.mean_reward).sum(axis=1)[states]
    onward = backup.gamma * P
    errors = np.column_stack([rewards + onward @ v - v, (x - onward @ x).toarray()])
    updates = x.T @ (shares[:, None] * _summed_over_a_return(errors, onward, backup))
    b, A = updates[:, 0], updates[:, 1:]
    change = linalg.lstsq(A, b, cond=_NEGLIGIBLE, lapack_driver="gelsy")[0]
    if np.abs(A @ change - b).max() > 1e-6 * np.abs(updates).max():
        return None

    V, all_shares = np.full(table.n_states, np.nan), np.zeros(table.n_states)
    V[states], all_shares[states] = v + x @ change, shares
    is_on_policy = np.array_equal(behaviour[states], target[states])
    is_stable = is_on_policy or linalg.eigvals(A).real.min() >= -1e-9 * np.abs(A).max()
    return FixedPoint(V, all_shares, bool(is_stable))


def _transitions(table: Table, policy: Floats) -> sparse.csr_array:
    return policy_values.transitions(table, policy[:, :, None] * table.chance)


def _visits(onward: sparse.csr_array, starts: Floats, max_steps: int) -> tuple[Floats, float]:
    """Return the expected visits to each state in an episode, and its chance of a time-out."""
    if not 0 < max_steps <= _MOST_STEPS_FOLLOWED:
        return _solved(_FOR_EVER * onward.T, starts).clip(min=0), 0.0
    visits, present, forward = np.zeros_like(starts), starts, onward.T
    for _ in range(max_steps):
        visits, present = visits + present, forward @ present
        if present.sum() < _NEGLIGIBLE:
            break
    return visits, float(present.sum())


def _summed_over_a_return(errors: Floats, onward: sparse.csr_array, backup: Backup) -> Floats:
    if backup.lam > 0:
        return _solved(backup.lam * onward, errors)
    total = errors
    for _ in range(backup.n - 1):
        total = errors + onward @ total
    return total


def _solved(matrix: sparse.csr_array | sparse.csc_array, right: Floats) -> Floats:
    """Return (I − matrix)⁻¹·right."""
    system = sparse.csc_array(sparse.eye_array(len(right)) - matrix)
    solution: Floats = splu(system).solve(right)
    return solution
