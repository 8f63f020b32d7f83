"""Every method, by name."""

from typing import Any

from tdtui.core.errors import BadInput, quote, unknown
from tdtui.core.settings import parse_values
from tdtui.methods import (
    average_reward,
    double,
    dyna,
    monte_carlo,
    n_step,
    neural,
    one_step,
    planning,
    prediction,
    traces,
)
from tdtui.methods.method import Method

DEFAULT_METHOD = "q-learning"
_FOR_CONTROL = (one_step, double, traces, n_step, monte_carlo, dyna, neural, average_reward)
_FILES = (*_FOR_CONTROL, prediction, planning)
METHODS: dict[str, Method] = {method.name: method for file in _FILES for method in file.METHODS}


def parse_method(text: str) -> tuple[Method, dict[str, Any]]:
    """Return the method in `NAME[:SETTING=VALUE,...]`, and the settings given with it."""
    name, _, rest = text.partition(":")
    method = METHODS.get(name.strip().lower().replace("_", "-"))
    if method is None:
        raise unknown("method", name, METHODS)
    pairs = [item.partition("=") for item in rest.split(",") if item.strip()]
    for item, equals, _ in pairs:
        if not equals:
            raise BadInput(f"expected SETTING=VALUE after '{method.name}:', not {quote(item)}")
    return method, parse_values({setting: value for setting, _, value in pairs})
