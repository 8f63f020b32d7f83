"""The policies' kernels as a user's rule has them: each first checks its state and action."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from tdtui.core import policies
from tdtui.core.kernels import NOTATION, kernel
from tdtui.core.rng import high
from tdtui.core.types import Floats, Policy

F = TypeVar("F", bound=Callable[..., Any])


def _written_like(original: Callable[..., Any]) -> Callable[[F], F]:
    def note(function: F) -> F:
        NOTATION[function] = NOTATION[original]
        return kernel(function)

    return note


@kernel
def check_pair(Q: Floats, s: int, a: int) -> None:
    if not (0 <= s < Q.shape[0] and 0 <= a < Q.shape[1]):
        raise IndexError("that state or action does not exist")


@_written_like(policies.max_value)
def max_value(Q: Floats, s: int) -> float:
    """Return max Q(s, ·)."""
    check_pair(Q, s, 0)
    return policies.max_value(Q, s)


@_written_like(policies.expected_value)
def expected_value(Q: Floats, s: int, policy: Policy) -> float:
    """Return Σ π(a|s) Q(s, a)."""
    check_pair(Q, s, 0)
    return policies.expected_value(Q, s, policy)


@_written_like(policies.probability)
def probability(Q: Floats, s: int, a: int, policy: Policy) -> float:
    """Return the chance that `policy` takes action `a` in state `s`."""
    check_pair(Q, s, a)
    return policies.probability(Q, s, a, policy)


@kernel
def sample(Q: Floats, s: int, policy: Policy, bits: np.uint64) -> int:
    """Return an action of `policy`, given a word of random bits."""
    check_pair(Q, s, 0)
    return policies.choose(Q, s, policy, high(bits), False)
