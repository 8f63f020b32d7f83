"""What a learning rule is given. The names are those of Sutton & Barto."""

from collections import namedtuple
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tdtui.core.kernels import kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.uint32]
Records = NDArray[np.void]
Memory = TypeVar("Memory")

_BY_FIELDS, _BETWEEN_FIELDS = "With_", "_and__"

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


class PerVisit(NamedTuple):
    """A formula for α, with all that it counts but a pair's visits."""

    applies: bool
    """False only in a checked log, at a row that gives its own α."""
    program: Records
    steps: int
    episodes: int


class Params(NamedTuple):
    """The settings as they stand at one step. The first five may change from step to step.

    Each of the rest is the setting of that name, unless `params_for` derives it.
    """

    alpha: float
    """The step size for (S, A)."""
    b: Policy
    """The behaviour policy."""
    pi: Policy
    """The target policy."""
    per_visit: PerVisit | None
    """Unless it is None, each pair has a step size of its own."""
    epsilon: float
    """That of the behaviour policy."""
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


def params_class(own_fields: tuple[str, ...]) -> type[Params]:
    """Return the class of a method's params, given the attributes of its own settings."""
    return tuple_class(Params._fields + own_fields) if own_fields else Params


@cache
def tuple_class(fields: tuple[str, ...]) -> Any:
    """Return the named tuple with these fields, which any process can find again by its name."""
    return namedtuple(_BY_FIELDS + _BETWEEN_FIELDS.join(fields), fields, module=__name__)


def _class_named(name: str) -> Any:
    """numba's cache on disk asks this module for such a class."""
    if not name.startswith(_BY_FIELDS):
        raise AttributeError(name)
    return tuple_class(tuple(name.removeprefix(_BY_FIELDS).split(_BETWEEN_FIELDS)))


if not TYPE_CHECKING:  # mypy would take any misspelt name for one of those.
    __getattr__ = _class_named


@kernel
def with_varying(
    p: Params, alpha: float, b: Policy, pi: Policy, per_visit: PerVisit | None
) -> Params:
    """Return `p` with other values in its first fields. Compiled code has no `_replace`."""
    fields: Any = (alpha, b, pi, per_visit, b.epsilon) + p[5:]  # noqa: RUF005 (numba cannot unpack here)
    return type(p)(*fields)


@kernel
def with_alpha(p: Params, alpha: float) -> Params:
    return with_varying(p, alpha, p.b, p.pi, p.per_visit)
