"""Marking plain Python for the compiler and for explanations. A mark leaves a function as it is."""

import ctypes
from collections.abc import Callable
from enum import Enum, auto
from functools import partial, wraps
from types import CodeType
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

A = TypeVar("A", bound=NDArray[Any])
F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


class Manner(Enum):
    INLINE = auto()
    OUT_OF_LINE = auto()
    GUARDED = auto()
    BY_VALUES = auto()


KERNELS: dict[Callable[..., Any], Manner] = {}
"""The functions that compiled code may call, and how each is compiled."""
FORMS: dict[Callable[..., Any], dict[type, Callable[..., Any]]] = {}
"""For each kernel that has several forms: the form for each class of values."""
TABLE_LIKE: set[type] = set()
"""The named tuples that are indexed as tables are."""
RULE_CODE: set[CodeType] = set()
"""The functions whose statements an explanation shows."""
OWN_CODE: set[CodeType] = set()
"""Those of them that users wrote."""


class Part(NamedTuple):
    """One of the things that a maximum or a sum ranges over: an action's, or a next state's."""

    value: float
    weight: float | None = None
    action: int | None = None
    state: int | None = None


class Notation(NamedTuple):
    template: str
    parts: Callable[..., list[Part]] | None = None


NOTATION: dict[Callable[..., Any], Notation] = {
    min: Notation("min({0}, {1})"),
    max: Notation("max({0}, {1})"),
}


def kernel(function: F) -> F:
    """Let compiled code call `function`, inlined."""
    KERNELS[function] = Manner.INLINE
    return function


def rare_kernel(function: F) -> F:
    """Let compiled code call `function` out of line, where it takes no registers from the loop."""
    KERNELS[function] = Manner.OUT_OF_LINE
    return function


def rule(function: F) -> F:
    """Mark a kernel that is worth reading: an explanation shows its arithmetic line by line."""
    RULE_CODE.add(function.__code__)
    return kernel(function)


def own_kernel(function: F) -> F:
    """Let compiled code call a user's function, which may allocate and has its indices checked."""
    KERNELS[function] = Manner.GUARDED
    return function


def adopt(function: F) -> F:
    """Have explanations follow a user's function, as they do a rule."""
    RULE_CODE.add(function.__code__)
    OWN_CODE.add(function.__code__)
    return function


def by_values(for_tables: F) -> F:
    """Make a kernel take the form that suits the class of `agent.Q`, its first argument's values.

    This is its form for a table, and `form_for` gives it others. The compiler chooses only once.
    """
    forms: dict[type, Callable[..., Any]] = {np.ndarray: for_tables}

    @wraps(for_tables)
    def call(agent: Any, *others: Any) -> Any:
        return forms[type(agent.Q)](agent, *others)

    FORMS[call] = forms
    KERNELS[call] = Manner.BY_VALUES
    return cast(F, call)


def form_for(kind: type, of: Callable[..., Any]) -> Callable[[F], F]:
    """Give a kernel that goes `by_values` its form for values of this class."""

    def note(function: F) -> F:
        FORMS[of][kind] = function
        return function

    return note


def table_like(kind: type[T]) -> type[T]:
    """Let a named tuple be indexed [state, action], in compiled code too.

    It needs the kernels `get` and `put` as methods, and `shape` as a property. A row is a copy, and
    so cannot be written to.
    """

    def read(values: Any, at: Any) -> Any:
        s, a = at if isinstance(at, tuple) else (at, slice(None))
        if not isinstance(a, slice):
            return values.get(s, a)
        return values_in_state(values, s)[a]

    def write(values: Any, at: tuple[int, int], value: float) -> None:
        s, a = at
        values.put(s, a, value)

    indexed: Any = kind
    indexed.__getitem__, indexed.__setitem__ = read, write
    TABLE_LIKE.add(kind)
    return kind


@own_kernel
def values_in_state(values: Any, s: int) -> NDArray[np.float64]:
    """Return a state's values as an array. Only users' rules, which may allocate, can ask."""
    row = np.empty(values.shape[1])
    for a in range(len(row)):
        row[a] = values[s, a]
    # A write to this copy would be lost. The view is read-only, to the compiler as well.
    return np.broadcast_to(row, row.shape)


def written_as(template: str, parts: Callable[..., list[Part]] | None = None) -> Callable[[F], F]:
    """Say how the book writes a call of this kernel. `{0}` stands for its first argument.

    `parts` takes the same arguments, and lists what the call ranges over.
    """

    def note(function: F) -> F:
        NOTATION[function] = Notation(template, parts)
        return function

    return note


@kernel
def index(number: int) -> int:
    """Return a number that is not negative. Compiled, it indexes with no test for that."""
    return number & 0xFFFFFFFF


def with_size(array: A, axis: int, size: int) -> A:
    """Return `array`, whose `axis` has this size. Compiled, the size becomes a constant.

    Loops over the axis then unroll. `reshape` and `assert` both tell the compiler too late.
    """
    assert array.shape[axis] == size
    return array


def uncounted(arrays: T) -> T:
    """Return a tuple of arrays as it is. Compiled, it is known that no references are counted.

    A user's rule may allocate, so it is compiled to count them, and that code then drops out.
    """
    return arrays


def folded_product(x: np.uint64, y: np.uint64) -> np.uint64:
    """Return the two halves of the 128-bit product, xored. Compiled, it is two instructions."""
    top, bottom = divmod(int(x) * int(y), 2**64)
    return np.uint64(top ^ bottom)


def as_callback(first: T, function: Callable[[T, int, int], int]) -> tuple[object, int]:
    """Return an address for `call_back`, and an object that has to be kept while it is used."""
    callback = _CALLBACK(partial(function, first))
    return callback, ctypes.cast(callback, ctypes.c_void_p).value or 0


def call_back(address: int, x: int, y: int) -> int:
    """Call Python. It works from compiled code too."""
    return int(_CALLBACK(address)(x, y))
