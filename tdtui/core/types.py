"""What a learning rule is given. The names are those of Sutton & Barto."""

from collections import namedtuple
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from tdtui.core.kernels import kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.uint32]
Records = NDArray[np.void]
Memory = TypeVar("Memory")

NO_ACTION = -1
UNAVAILABLE = -np.inf
"""The value in Q of an action that a state does not offer: no maximum ever picks it."""


class Agent(NamedTuple, Generic[Memory]):
    """All that an agent knows. Q and visits outlast a swap of method; memory is the method's."""

    Q: Floats
    """A table, or weights that are indexed as one is."""
    visits: Ints
    memory: Memory
    state_values: Any = None
    """V with its visits, while a method predicts."""


class Step(NamedTuple):
    """One transition: S, A, R, S′ and, for methods that choose it before they learn, A′."""

    s: int
    a: int
    r: float
    s2: int
    a2: int
    discount: float
    """γ, or 0 if S′ is terminal. A time-out keeps γ."""
    done: bool = False
    """The episode ends here, at a terminal state or by a time-out."""
    luck: np.uint64 = np.uint64(0)
    """Random bits, for rules that draw."""


class Policy(NamedTuple):
    """Softmax if the temperature is above 0, else ε-greedy: greedy at ε = 0, random at ε = 1."""

    epsilon: float
    temperature: float = 0.0


class Params(NamedTuple):
    """The settings as they stand at one step. The first four may change from step to step.

    Each of the rest is the setting of that name, unless `params_for` derives it.
    """

    alpha: float
    """The step size for (S, A)."""
    b: Policy
    """The behaviour policy."""
    pi: Policy
    """The target policy."""
    visit_power: float
    """Above 0, each pair has a step size of its own: 1 / visits to this power."""
    gamma: float
    lam: float
    replacing: bool
    trace_cutoff: float
    n: int
    sigma: float
    beta: float
    first_visit: bool
    batch: int
    patience: int
    synchronous: bool
    sweeps: int
    off_policy: bool = False
    """Whether the target policy is another than the behaviour."""


OwnParams = Any
"""Params that also have a field for each of a method's own settings."""


def within(numbers: Any, limit: int) -> bool:
    """Return whether all of these are indices into an axis of this length."""
    return bool(np.all((numbers >= 0) & (numbers < limit)))


@cache
def params_class(own_fields: tuple[str, ...]) -> type[Params]:
    """Return the class of a method's params, given the attributes of its own settings."""
    if not own_fields:
        return Params
    name = "_".join(["Params", *own_fields])
    # numba's cache on disk finds a class again by its module and its name.
    globals()[name] = namedtuple(name, Params._fields + own_fields, module=__name__)
    return cast(type[Params], globals()[name])


@kernel
def with_varying(p: Params, alpha: float, b: Policy, pi: Policy, visit_power: float) -> Params:
    """Return `p` with other values in its first four fields. Compiled code has no `_replace`."""
    fields: Any = (alpha, b, pi, visit_power) + p[4:]  # noqa: RUF005 (numba cannot unpack here)
    return type(p)(*fields)


@kernel
def with_alpha(p: Params, alpha: float) -> Params:
    return with_varying(p, alpha, p.b, p.pi, p.visit_power)
