"""A live trainer for temporal-difference reinforcement learning in the terminal.

From Python: `train`, `solve`, `compare`, `watch` and `make_env`. docs/python.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tdtui.api.comparing import Compared, compare
    from tdtui.api.envs import make_env
    from tdtui.api.solving import Solved, solve
    from tdtui.api.training import Trained, train
    from tdtui.api.watching import watch
    from tdtui.core.errors import BadInput

__all__ = [
    "BadInput", "Compared", "Solved", "Trained", "compare", "make_env", "solve", "train", "watch",
]  # fmt: skip

_HOMES = {
    "BadInput": "core.errors",
    "Compared": "api.comparing",
    "Solved": "api.solving",
    "Trained": "api.training",
    "compare": "api.comparing",
    "make_env": "api.envs",
    "solve": "api.solving",
    "train": "api.training",
    "watch": "api.watching",
}


def __getattr__(name: str) -> Any:
    """Import each on first use, so that the command starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tdtui' has no attribute {name!r}")
    return getattr(import_module(f"tdtui.{_HOMES[name]}"), name)
