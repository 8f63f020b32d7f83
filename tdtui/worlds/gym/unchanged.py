"""Whether one of Gymnasium's classes still does what tdtui's own version of it does.

Exercises often have students assign to a class, or to its module, and no object shows that.
"""

import inspect
import sys
from typing import Any

import numpy as np

from tdtui.worlds.classic.environment import TASKS, TaskName

_TRIES = 30
_SIZES = {"MountainCar": (0.58, 0.07), "CartPole": (2.6, 3, 0.25, 3), "Acrobot": (3, 3, 4, 9)}
"""The physics that are tried lie within these, which reach past the end of an episode."""
_DECK = [*range(1, 11), 10, 10, 10]


def has_its_own_code(env: Any) -> bool:
    """Whether no function of the object, its class or its module was put there by another."""
    module = sys.modules[type(env).__module__]
    members = [*vars(env).values(), *vars(type(env)).values(), *vars(module).values()]
    homes = {str(member.__module__).partition(".")[0] for member in filter(_is_code, members)}
    return homes <= {"gymnasium", "numpy", "typing"} and getattr(module, "deck", _DECK) == _DECK


def _is_code(member: Any) -> bool:
    return inspect.isfunction(member) or inspect.ismethod(member)


def moves_like(fresh: Any, task: TaskName) -> bool:
    """Whether a new object takes the same steps as a compiled task."""
    sizes, compiled = np.array(_SIZES[task]), TASKS[task]
    tried = np.random.default_rng(0).uniform(-sizes, sizes, (_TRIES, len(sizes)))
    for number, physics in enumerate(tried):
        action = number % compiled.n_actions
        fresh.reset(seed=0)
        fresh.state = physics.copy()
        _, reward, terminated, *_ = fresh.step(action)
        after, paid, ends = compiled.move(tuple(physics), action)
        if (reward, terminated) != (paid, ends) or not np.allclose(fresh.state, after, 0, 1e-9):
            return False
    return True
