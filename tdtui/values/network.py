"""A network with one hidden layer of rectified units, trained by Adam (Kingma & Ba, 2015)."""

import math
from typing import NamedTuple

import numpy as np

from tdtui.core.kernels import kernel
from tdtui.core.rng import normal, word
from tdtui.core.types import Floats, Ints

HIDDEN = 64
_BETA_1, _BETA_2, _TINY = 0.9, 0.999, 1e-8


class Network(NamedTuple):
    """A state switches on a few inputs. Each row of `weights` spans the hidden units.

    The first rows belong to the inputs, and the last to the outputs, one for each action.
    """

    inputs: Ints
    """The inputs that each state switches on. One of them is always on: the bias.

    With raw inputs all are on in every state, and there is only one row.
    """
    strengths: Floats
    """How far each of those is on: 1, unless the inputs are raw numbers."""
    weights: Floats
    hidden: Floats
    gradient: Floats
    mean: Floats
    square: Floats
    fits: Ints


def new_network(inputs: Ints, n_actions: int, key: np.uint64) -> Network:
    """Return a network whose outputs are all 0, so that all actions start out tied."""
    weights = np.zeros((inputs.max() + 1 + n_actions, HIDDEN))
    with np.errstate(over="ignore"):
        draws = [normal(word(key, i)) for i in range(weights[:-n_actions].size)]
    weights[:-n_actions] = np.reshape(draws, (-1, HIDDEN)) / math.sqrt(inputs.shape[1])
    gradient, mean, square = (np.zeros_like(weights) for _ in range(3))
    strengths, fits = np.ones(inputs.shape[1]), np.zeros(1, np.int64)
    return Network(inputs, strengths, weights, np.zeros(HIDDEN), gradient, mean, square, fits)


@kernel
def activate(net: Network, s: int) -> None:
    """Set the hidden units for a state."""
    for h in range(HIDDEN):
        net.hidden[h] = 0
    s = min(s, len(net.inputs) - 1)
    for i in range(net.inputs.shape[1]):
        row, strength = np.uint32(net.inputs[s, i]), net.strengths[i]
        for h in range(HIDDEN):
            net.hidden[h] += strength * net.weights[row, h]
    for h in range(HIDDEN):
        net.hidden[h] = max(net.hidden[h], 0.0)


@kernel
def output(net: Network, a: int) -> float:
    """Return the value of an action in the state last activated."""
    row = np.uint32(len(net.weights) - 1 - a)
    # Four running sums, for each addition has to wait for the last one of its own sum.
    w = x = y = z = 0.0
    for h in range(0, HIDDEN, 4):
        w += net.weights[row, h] * net.hidden[h]
        x += net.weights[row, h + 1] * net.hidden[h + 1]
        y += net.weights[row, h + 2] * net.hidden[h + 2]
        z += net.weights[row, h + 3] * net.hidden[h + 3]
    return (w + x) + (y + z)


def outputs_at(net: Network, points: Floats, n_actions: int) -> Floats:
    """Return what `output` gives for many rows of raw inputs, indexed [point, action]."""
    first = net.weights[:-n_actions]
    hidden = np.maximum(first[0] + points @ first[1:], 0)
    return np.asarray(hidden @ net.weights[: -n_actions - 1 : -1].T)


@kernel
def add_gradient(net: Network, s: int, a: int, slope: float) -> None:
    """Add the gradient of `slope` × output(a), for the state `s` that was last activated."""
    out, s = np.uint32(len(net.weights) - 1 - a), min(s, len(net.inputs) - 1)
    for h in range(HIDDEN):
        net.gradient[out, h] += slope * net.hidden[h]
    for i in range(net.inputs.shape[1]):
        row, share = np.uint32(net.inputs[s, i]), slope * net.strengths[i]
        for h in range(HIDDEN):
            net.gradient[row, h] += share * net.weights[out, h] * (net.hidden[h] > 0)


@kernel
def descend(net: Network, rate: float) -> None:
    """Take one step of Adam down the gradient, and clear it."""
    net.fits[0] += 1
    fits = float(net.fits[0])
    rate *= math.sqrt(1 - _BETA_2**fits) / (1 - _BETA_1**fits)
    for row in range(len(net.weights)):
        for h in range(HIDDEN):
            # The speck keeps the averages of unused weights out of the slow subnormal numbers.
            slope = net.gradient[row, h] + 1e-100
            mean = net.mean[row, h] = _BETA_1 * net.mean[row, h] + (1 - _BETA_1) * slope
            square = net.square[row, h] = (
                _BETA_2 * net.square[row, h] + (1 - _BETA_2) * slope * slope
            )
            net.weights[row, h] -= rate * mean / (math.sqrt(square) + _TINY)
            net.gradient[row, h] = 0
