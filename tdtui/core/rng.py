"""Random numbers as a pure function of a key and a counter (Wang Yi's wyrand).

Step t of a run always sees the same bits, so a run does not depend on how it is cut into chunks,
and the generator has no state to save besides the step count.
"""

import math

import numpy as np

from tdtui.core.kernels import folded_product, kernel

SPAN = 2**32
"""A draw is an integer below this. One word of 64 bits holds two."""

_INCREMENT = np.uint64(0xA0761D6478BD642F)
_MASK = np.uint64(0xE7037ED1A0B428DB)


@kernel
def word(key: np.uint64, counter: int) -> np.uint64:
    """Return word number `counter` of the stream named by `key`."""
    state = key + np.uint64(counter) * _INCREMENT
    return folded_product(state, state ^ _MASK)


@kernel
def low(bits: np.uint64) -> int:
    """Return the first draw of a word."""
    return int(np.int64(bits & np.uint64(SPAN - 1)))


@kernel
def high(bits: np.uint64) -> int:
    """Return the second draw of a word."""
    return int(np.int64(bits >> np.uint64(32)))


@kernel
def below(draw: int, n: int) -> int:
    """Turn a draw into one of 0 … n − 1."""
    return (draw * n) >> 32


@kernel
def respread(draw: int) -> int:
    """Turn a draw that is known to lie in some interval into one that is spread evenly again."""
    return (draw * 0x61C88647 + 1) & (SPAN - 1)


@kernel
def uniform(bits: np.uint64) -> float:
    """Turn a word into a number from 0 up to 1."""
    return low(bits) / SPAN


@kernel
def normal(bits: np.uint64) -> float:
    """Turn a word into a standard normal number (Box and Muller)."""
    radius = math.sqrt(-2 * math.log((high(bits) + 0.5) / SPAN))
    return radius * math.cos(2 * math.pi * low(bits) / SPAN)


@kernel
def key_for(seed: int) -> np.uint64:
    """Return the key of a run. Neighbouring seeds get unrelated keys."""
    return word(np.uint64(seed), 1)
