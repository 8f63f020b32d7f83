"""How the loop has an agent choose an action."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tdtui.core.kernels import kernel
from tdtui.core.rng import high, word
from tdtui.core.types import Agent, Params
from tdtui.values.state_values import behave

Chooser = Callable[[Agent[Any], int, Params, np.uint64], int]

_FOR_CHOOSING = 2**32
"""A rule takes low-numbered words from a step's bits, so this one is independent of those."""


@cache
def chooser_for(own_way: Chooser | None, predictable: bool) -> Chooser:
    """Return the kernel that chooses, given a step's bits: by the policy, or in its own way."""

    def by_the_policy(agent: Agent[Any], s: int, p: Params, bits: np.uint64) -> int:
        return behave(agent, s, p.b, high(bits), predictable)

    def in_its_own_way(agent: Agent[Any], s: int, p: Params, bits: np.uint64) -> int:
        return choose(agent, s, p, word(bits, _FOR_CHOOSING))

    if own_way is None:
        return kernel(by_the_policy)
    choose = own_way
    return kernel(in_its_own_way)
