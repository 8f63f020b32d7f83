"""How action values become choices. Tied best actions share equally, in acting and in targets."""

import math
from collections.abc import Sequence

from tdtui.core.kernels import Part, kernel, rare_kernel, written_as
from tdtui.core.rng import SPAN, below, respread
from tdtui.core.types import NO_ACTION, UNAVAILABLE, Floats, Policy

POLICY_NAMES = ("epsilon-greedy", "softmax", "random", "greedy", "given")
EPSILON_GREEDY, SOFTMAX, RANDOM, GREEDY, GIVEN = range(len(POLICY_NAMES))

_MOST_TRIES = 10_000
"""Exploring draws until it hits an action that the state offers. Diverged values may offer none."""


@kernel
def policy_of(kind: int, epsilon: float, temperature: float) -> Policy:
    """Return the policy of this kind, given the settings ε and τ."""
    if kind == EPSILON_GREEDY:
        return Policy(epsilon, 0.0)
    # Softmax never takes the greedy short cut in `choose`, which is what ε = 1 says.
    return Policy(0.0 if kind == GREEDY else 1.0, temperature if kind == SOFTMAX else 0.0)


def action_parts(Q: Floats, s: int, weights: Sequence[float] | Floats | None = None) -> list[Part]:
    """List a state's action values, for an explanation."""
    offered = [a for a in range(Q.shape[1]) if Q[s, a] != UNAVAILABLE]
    return [Part(float(Q[s, a]), None if weights is None else weights[a], a) for a in offered]


def _weighted_parts(Q: Floats, s: int, policy: Policy) -> list[Part]:
    return action_parts(Q, s, [probability(Q, s, a, policy) for a in range(Q.shape[1])])


@written_as("max {0}({1},·)", action_parts)
@kernel
def max_value(Q: Floats, s: int) -> float:
    """Return max Q(s, ·)."""
    best: float = Q[s, 0]
    for a in range(1, Q.shape[1]):
        best = Q[s, a] if Q[s, a] > best else best
    return best


@written_as("{3}({2}|{1})")
@kernel
def probability(Q: Floats, s: int, a: int, policy: Policy) -> float:
    """Return the chance that `policy` takes action `a` in state `s`."""
    best = max_value(Q, s)
    if policy.temperature > 0:
        weight = math.exp((Q[s, a] - best) / policy.temperature)
        return weight / _softmax_total(Q, s, best, policy.temperature)
    if Q[s, a] == UNAVAILABLE:
        return 0.0
    ties = offered = 0
    for other in range(Q.shape[1]):
        ties += Q[s, other] == best
        offered += Q[s, other] > UNAVAILABLE
    return policy.epsilon / offered + ((1 - policy.epsilon) / ties if Q[s, a] == best else 0.0)


@written_as("Σ {2}·{0}({1},·)", _weighted_parts)
@kernel
def expected_value(Q: Floats, s: int, policy: Policy) -> float:
    """Return Σ π(a|s) Q(s, a)."""
    best = max_value(Q, s)
    if policy.epsilon == 0:
        return best
    if policy.temperature > 0:
        return _softmax_mean(Q, s, best, policy.temperature)
    # Summing gaps, not values, leaves equal values exactly as they are, so ties stay ties.
    gaps, offered = 0.0, 0
    for a in range(Q.shape[1]):
        if Q[s, a] > UNAVAILABLE:
            gaps += best - Q[s, a]
            offered += 1
    return best - policy.epsilon / offered * gaps


@kernel
def choose(Q: Floats, s: int, policy: Policy, draw: int, predictable: bool) -> int:
    """Return the action that `policy` takes in state `s`, given a random draw.

    `predictable` changes only the speed: it says that the processor can guess the best action.
    """
    if draw < int(policy.epsilon * SPAN):
        if policy.temperature > 0:
            return _choose_softly(Q, s, policy.temperature, draw)
        for _ in range(_MOST_TRIES):
            draw = respread(draw)
            a = below(draw, Q.shape[1])
            if Q[s, a] > UNAVAILABLE:
                return a
    if predictable:
        a = _only_best(Q, s)
        if a != NO_ACTION:
            return a
    best, choice, ties = max_value(Q, s), 0, 0
    for a in range(Q.shape[1]):
        choice = a if Q[s, a] >= best else choice
        ties += Q[s, a] >= best
    if ties > 1:
        skip = below(respread(draw), ties)
        for a in range(Q.shape[1]):
            if (Q[s, a] >= best) & (skip == 0):
                choice = a
            skip -= Q[s, a] >= best
    return choice


@kernel
def choose_by_chances(chances: Floats, s: int, draw: int) -> int:
    """Return the action that a policy takes in state `s`, given its chance of each action."""
    remaining, choice = draw / SPAN, 0
    for a in range(chances.shape[1]):
        if remaining >= 0 and chances[s, a] > 0:
            choice = a
        remaining -= chances[s, a]
    return choice


@kernel
def _only_best(Q: Floats, s: int) -> int:
    """Find the best action by branching, which lets the processor run ahead. Give up on a tie."""
    best, choice = Q[s, 0], 0
    for a in range(1, Q.shape[1]):
        if not Q[s, a] < best:
            if not Q[s, a] > best:
                return NO_ACTION
            best, choice = Q[s, a], a
    return choice


@rare_kernel
def _softmax_total(Q: Floats, s: int, best: float, temperature: float) -> float:
    # Measuring from the best value keeps every exponent at or below 0, so none overflows.
    total = 0.0
    for a in range(Q.shape[1]):
        total += math.exp((Q[s, a] - best) / temperature)
    return total


@rare_kernel
def _softmax_mean(Q: Floats, s: int, best: float, temperature: float) -> float:
    gaps = 0.0
    for a in range(Q.shape[1]):
        if Q[s, a] > UNAVAILABLE:
            gaps += math.exp((Q[s, a] - best) / temperature) * (best - Q[s, a])
    return best - gaps / _softmax_total(Q, s, best, temperature)


@rare_kernel
def _choose_softly(Q: Floats, s: int, temperature: float, draw: int) -> int:
    best = max_value(Q, s)
    remaining = draw / SPAN * _softmax_total(Q, s, best, temperature)
    choice = 0
    for a in range(Q.shape[1]):
        weight = math.exp((Q[s, a] - best) / temperature)
        if remaining >= 0 and weight > 0:
            choice = a
        remaining -= weight
    return choice
