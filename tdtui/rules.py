"""What a rule of your own can use. docs/own-code.md shows how."""

from tdtui.core.rng import below, high, low, normal, uniform, word
from tdtui.core.types import Agent, Params, Policy, Step
from tdtui.methods.own.policies import expected_value, max_value, probability, sample
from tdtui.methods.own.traces import make_eligible, update_eligible

__all__ = [
    "Agent", "Params", "Policy", "Step", "below", "expected_value", "high", "low", "make_eligible",
    "max_value", "normal", "probability", "sample", "uniform", "update_eligible", "word",
]  # fmt: skip
