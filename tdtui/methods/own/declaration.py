"""`tdtui.method`: what a user declares beside a rule, and the checks of that."""

import keyword
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from tdtui.core.errors import BadInput, blame, quote
from tdtui.core.kinds import Choice, Kind, Number
from tdtui.core.settings import SETTINGS, Setting, Values, parse_values, setting_named
from tdtui.core.types import Agent, OwnParams, Params, Step

Rule = Callable[[Agent[Any], Step, OwnParams], float | None]
Choose = Callable[[Agent[Any], int, OwnParams, np.uint64], Any]
NewMemory = Callable[[int, int], Mapping[str, Any]]
R = TypeVar("R", bound=Rule)

MOST_SETTINGS, MOST_ARRAYS, MOST_BYTES = 16, 32, 2**30
NUMBER_TYPES = tuple("?bBhHiIlLqQfd")
"""NumPy's letters for the types that compiled code has."""
OUR_FIELDS = "latest_fault", "eligibility"
"""What we keep in a user's memory."""
_LARGEST = 1e12
_DECADES = [float(f"{digit}e{power}") for power in range(-6, 7) for digit in (1, 2, 5)]
_LADDER = tuple(sorted([0.0, *_DECADES, *(-rung for rung in _DECADES)]))
_OTHER_KEYWORDS = (
    "world method methods steps episodes runs metric sweep jobs log save overwrite explain "
    "listener bins ranges rules env_args eval env pane json csv plot paused speed saved resume "
    "colours theme ascii bandwidth"
)


@dataclass(frozen=True)
class Declaration:
    """All of a user's method but its rule."""

    own_settings: tuple[Setting, ...] = ()
    defaults: Values = field(default_factory=dict)
    """For settings that other methods have too."""
    memory: NewMemory | None = None
    choose: Choose | None = None

    def arrays(self, n_states: int, n_actions: int) -> dict[str, NDArray[Any]]:
        """Return a new memory, or raise BadInput that says what is wrong with it."""
        if self.memory is None:
            return {}
        try:
            given = self.memory(n_states, n_actions)
        except (Exception, SystemExit) as error:
            raise BadInput(f"its memory(states, actions) failed: {blame(error)}") from None
        if not isinstance(given, Mapping):
            raise BadInput(
                "its memory(states, actions) must return a dict, "
                "such as {'counts': np.zeros((states, actions))}"
            )
        if len(given) > MOST_ARRAYS:
            raise BadInput(f"its memory must return a dict of {MOST_ARRAYS} arrays at most")
        for name, array in given.items():
            _check_name("an array", name, OUR_FIELDS)
            if not (
                isinstance(array, np.ndarray) and array.ndim and array.dtype.char in NUMBER_TYPES
            ):
                raise BadInput(
                    f"{name} in its memory must be a NumPy array of numbers; "
                    f"for a single number give np.zeros(1), and use {name}[0]"
                )
        if sum(array.nbytes for array in given.values()) > MOST_BYTES:
            raise BadInput("its memory is larger than the limit, 1 GB")
        return {name: np.array(array, order="C") for name, array in given.items()}


@overload
def method(rule: R, /) -> R: ...
@overload
def method(
    *,
    settings: Mapping[str, object] | None = None,
    memory: NewMemory | None = None,
    choose: Choose | None = None,
) -> Callable[[R], R]: ...
def method(
    rule: Any = None,
    /,
    *,
    settings: Mapping[str, object] | None = None,
    memory: NewMemory | None = None,
    choose: Choose | None = None,
) -> Any:
    """Give a rule settings, memory or a way of choosing actions. It stays a plain function.

    `settings` has the default of each, which the rule reads as `p.NAME`. `memory(states, actions)`
    returns arrays by name, which it finds as `agent.memory.NAME`. `choose(agent, s, p, bits)`
    returns the action to take in state `s`.
    """
    for name, given in (("memory", memory), ("choose", choose)):
        if given is not None and not callable(given):
            raise BadInput(f"{name} must be a function, not a {type(given).__name__}")
    declaration = Declaration(*declared_settings(settings or {}), memory, choose)

    def declare(function: Any) -> Any:
        function.declaration = declaration
        return function

    return declare if rule is None else declare(rule)


def declared_settings(given: Mapping[str, object]) -> tuple[tuple[Setting, ...], Values]:
    """Return the settings that are new, and the defaults that are given for shared ones."""
    if not isinstance(given, Mapping) or len(given) > MOST_SETTINGS:
        raise BadInput(f"settings must be a dict of {MOST_SETTINGS} names and defaults at most")
    shared = {name: default for name, default in given.items() if _is_shared(str(name))}
    own = [_new_setting(name, default) for name, default in given.items() if name not in shared]
    return tuple(own), parse_values(shared)


def _is_shared(name: str) -> bool:
    try:
        return setting_named(name).name in SETTINGS
    except BadInput:
        return False


def _new_setting(name: str, default: Any) -> Setting:
    _check_name("a setting", name, (*Params._fields, *_OTHER_KEYWORDS.split()))
    kind: Kind
    if isinstance(default, bool | np.bool_):
        kind, default = Choice(("false", "true")), str(default).lower()
    elif isinstance(default, int | np.integer) and abs(int(default)) <= _LARGEST:
        kind, default = (
            Number(-_LARGEST, _LARGEST, whole=True, words="a whole number, as its default is"),
            int(default),
        )
    elif isinstance(default, float | np.floating) and math.fabs(default) <= _LARGEST:
        kind, default = Number(-_LARGEST, _LARGEST, _LADDER, words="a number"), float(default)
    else:
        raise BadInput(f"the default of {name} must be a number up to 1e12, or True or False")
    typed = name.replace("_", "-")
    return Setting(
        typed, typed, kind, default, f"A setting of this method, which reads it as p.{name}."
    )


def _check_name(what: str, name: object, taken: tuple[str, ...]) -> None:
    is_a_word = isinstance(name, str) and name.isidentifier() and name.isascii() and len(name) <= 30
    if (
        not is_a_word
        or keyword.iskeyword(str(name))
        or name != str(name).strip("_")
        or "__" in str(name)
    ):
        raise BadInput(f"{what} needs a short name that Python allows, not {quote(str(name))}")
    if name in taken:
        raise BadInput(f"{what} cannot be called {name}, which is taken")
