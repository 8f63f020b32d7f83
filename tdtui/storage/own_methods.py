"""A user's method in a saved file: all but its code, so that the run can be seen and kept."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from tdtui.core.errors import printable
from tdtui.core.kinds import Choice
from tdtui.core.settings import SETTINGS, Declarations
from tdtui.engine.setup import Setup
from tdtui.methods.method import Method
from tdtui.methods.own import stand_in
from tdtui.methods.own.declaration import (
    MOST_BYTES,
    NUMBER_TYPES,
    OUR_FIELDS,
    Declaration,
    declared_settings,
)
from tdtui.methods.registry import METHODS, Registry
from tdtui.storage.archive import insist
from tdtui.storage.format import SavedDeclaration, SavedSetup


def declaration_of(setup: Setup) -> SavedDeclaration | None:
    method = setup.method
    if not method.own:
        return None
    rows: Any = setup.features.by_row(setup.world.offered)
    memory = method.new_memory(rows, setup.world, setup.settings)._asdict()
    return SavedDeclaration(
        settings={
            each.attribute: each.default == "true"
            if isinstance(each.kind, Choice)
            else each.default
            for each in method.own_settings
        },
        memory={
            name: (a.dtype.char, a.shape) for name, a in memory.items() if name not in OUR_FIELDS
        },
        chooses=method.choose is not None,
    )


def declarations_in(setups: Iterable[Setup]) -> Declarations:
    """Return the settings that a file with these set-ups can be read with."""
    return METHODS.including(setup.method for setup in setups).settings


def method_of_saved(saved: SavedSetup, methods: Registry) -> Method | None:
    """Return the method with that name or, for a user's that is not loaded, a stand-in."""
    method = methods.get(saved.method)
    if not saved.own or (method and method.own):
        return method
    looks_ahead, settings = saved.own
    insist(set(settings) <= SETTINGS.keys(), "a rule has an unknown setting")
    declared = saved.declared or SavedDeclaration({}, {}, chooses=False)
    insist(
        all(kind in NUMBER_TYPES for kind, _ in declared.memory.values())
        and sum(math.prod(shape) for _, shape in declared.memory.values()) <= MOST_BYTES,
        "a rule's memory is not one that it could have",
    )

    def memory(n_states: int, n_actions: int) -> dict[str, Any]:
        return {name: np.zeros(shape, kind) for name, (kind, shape) in declared.memory.items()}

    choose: Any = declared.chooses or None  # It is never called.
    declaration = Declaration(*declared_settings(declared.settings), memory, choose)
    return stand_in(printable(saved.method)[:60], looks_ahead, settings, declaration)
