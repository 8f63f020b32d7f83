"""A live trainer for temporal-difference reinforcement learning in the terminal.

From Python: `train`, `load`, `solve`, `compare`, `watch` and `make_env`.
docs/python.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tdtui.api.compared import Compared
    from tdtui.api.comparing import compare
    from tdtui.api.envs import make_env
    from tdtui.api.loading import load
    from tdtui.api.scoring import Score
    from tdtui.api.solving import Solved, solve
    from tdtui.api.trained import Trained
    from tdtui.api.training import train
    from tdtui.api.watching import watch
    from tdtui.core.errors import BadInput
    from tdtui.methods.own.declaration import method

__all__ = [
    "BadInput", "Compared", "Score", "Solved", "Trained",
    "compare", "load", "make_env", "method", "solve", "train", "watch",
]  # fmt: skip

_HOMES = {
    "BadInput": "core.errors",
    "Compared": "api.compared",
    "Score": "api.scoring",
    "Solved": "api.solving",
    "Trained": "api.trained",
    "compare": "api.comparing",
    "load": "api.loading",
    "make_env": "api.envs",
    "method": "methods.own.declaration",
    "solve": "api.solving",
    "train": "api.training",
    "watch": "api.watching",
}


def __getattr__(name: str) -> Any:
    """Import each on first use, so that the command starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tdtui' has no attribute {name!r}")
    return getattr(import_module(f"tdtui.{_HOMES[name]}"), name)
