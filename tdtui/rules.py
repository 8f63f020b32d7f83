"""What a rule of your own can use. docs/own-code.md shows how."""

from tdtui.core.policies import expected_value, max_value, probability
from tdtui.core.rng import below, high, low, normal, word
from tdtui.core.types import Agent, Params, Policy, Step

__all__ = [
    "Agent", "Params", "Policy", "Step", "below", "expected_value", "high", "low", "max_value",
    "normal", "probability", "word",
]  # fmt: skip
