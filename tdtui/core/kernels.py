"""How plain Python becomes machine code: the one file that knows numba's options and cache.

Marking a function costs nothing and leaves it as it is. numba is imported only when a loop is
first compiled, which keeps it out of the way of the first frame and of `tdtui list`.
"""

import ctypes
import hashlib
import re
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

A = TypeVar("A", bound=NDArray[Any])
F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)

# Without the runtime there is no reference counting, which costs a factor of 12 on tuples of
# arrays. The price is that compiled code cannot allocate: Python hands it every array.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_PACKAGE = Path(__file__).parents[1]
_COMPILED_PACKAGES = ("core", "worlds", "methods", "exact", "training", "experiments")

_unregistered: list[tuple[Callable[..., Any], dict[str, Any]]] = []
_compiled: dict[str, Callable[..., int]] = {}
_lock = threading.Lock()

ON_COMPILE: ContextVar[Callable[[], None]] = ContextVar("on_compile", default=lambda: None)
"""What this thread wants called when a loop is not in the cache on disk, so that it has to wait."""

RULE_CODE: set[CodeType] = set()
"""The functions whose statements an explanation shows."""
OWN_CODE: set[CodeType] = set()
"""Those of them that users wrote."""


class CannotCompile(Exception):
    pass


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
    _unregistered.append((function, {**_OPTIONS, "forceinline": True}))
    return function


def rare_kernel(function: F) -> F:
    """Let compiled code call `function` out of line, where it takes no registers from the loop."""
    _unregistered.append((function, _OPTIONS))
    return function


def rule(function: F) -> F:
    """Mark a kernel that is worth reading: an explanation shows its arithmetic line by line."""
    RULE_CODE.add(function.__code__)
    return kernel(function)


def own_kernel(function: F) -> F:
    """Let compiled code call a user's function, which may allocate and has its indices checked."""
    _unregistered.append(
        (function, {**_OPTIONS, "_nrt": True, "boundscheck": True, "forceinline": True})
    )
    return function


def adopt(function: F) -> F:
    """Treat a user's function as a rule."""
    RULE_CODE.add(function.__code__)
    OWN_CODE.add(function.__code__)
    return own_kernel(function)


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


def compile_loop(
    loop: Callable[..., int], variant: str, example: tuple[Any, ...], cached: bool = True
) -> Callable[..., int]:
    """Return `loop` as machine code for arguments of the same types as `example`.

    `variant` tells apart the closures of one function.
    """
    if variant not in _compiled:
        with _lock:
            _compiled[variant] = _compiled.get(variant) or _compile(loop, variant, example, cached)
    return _compiled[variant]


def check_compiles(rule: Callable[..., Any], example: tuple[Any, ...]) -> None:
    """Raise CannotCompile with the gist of numba's complaint, and the line that it is about."""

    def once(agent: Any, t: Any, p: Any) -> int:
        rule(agent, t, p)
        return 0

    try:
        with warnings.catch_warnings(action="ignore"):
            compile_loop(once, rule.__name__, example, cached=False)
    except Exception as error:  # numba raises several kinds.
        text = re.sub(r"\x1b\[\d*m", "", str(error))
        places = re.findall(r'File "(.*?)", line (\d+):', text)
        theirs = [
            (file, n) for file, n in places if not {"numba", "tdtui"} & set(Path(file).parts[-3:-1])
        ]
        where = f"line {theirs[-1][1]}: " if theirs else ""
        gists = re.findall(r"(?:Unknown|Untyped|Cannot|Use of|Invalid use|No impl)[^\n]*", text)
        gist = next(
            (g for g in gists if "guarded" not in g and " at 0x" not in g), text.splitlines()[0]
        )
        raise CannotCompile(where + gist[:200]) from None


def _compile(
    loop: Callable[..., int], variant: str, example: tuple[Any, ...], cached: bool = True
) -> Callable[..., int]:
    import numba
    from numba.core import event
    from numba.extending import register_jitable

    class Listener(event.Listener):
        """Has kernels optimised only lightly, for the real work comes once they are inlined."""

        def on_start(self, started: event.Event) -> None:
            levels.append(config.OPT)
            if started.data["dispatcher"] is dispatcher:
                ON_COMPILE.get()()
            else:
                config.OPT = type(config.OPT)(1)

        def on_end(self, ended: event.Event) -> None:
            config.OPT = levels.pop()

    config: Any = numba.config
    levels: list[int] = []
    _prepare_numba()
    while _unregistered:
        function, options = _unregistered.pop()
        register_jitable(no_cpython_wrapper=True, **options)(function)
    # numba notices edits only in the loop's own file, but names its cache after the function.
    loop.__qualname__ = f"{variant}_{_digest_of_sources()}"
    options = {"nogil": True, "no_cfunc_wrapper": True, **_OPTIONS}
    dispatcher: Any = numba.njit(**options)(loop)
    with suppress(RuntimeError):  # With no writable folder, every launch compiles.
        if cached:
            dispatcher.enable_caching()
    with event.install_listener("numba:compile", Listener()):
        # The entry point skips numba's look-up of types, which takes longer than a short run.
        entry: Callable[..., int] = dispatcher.compile(tuple(map(numba.typeof, example)))
    return entry


@cache
def _prepare_numba() -> None:
    from llvmlite import binding, ir
    from numba.core import types
    from numba.extending import lower_builtin, type_callable

    # Each kernel is optimised alone before it is inlined. A loop that was unrolled there for an
    # unknown length would stay so, even once the length is known to be 4.
    binding.set_option("", "-unroll-runtime=false")

    def type_sized(array: Any, axis: Any, size: Any) -> Any:
        return array if isinstance(axis, types.IntegerLiteral) else None

    def lower_sized(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array_type, axis, _ = signature.args
        array = context.make_array(array_type)(context, builder, arguments[0])
        array.shape = builder.insert_value(array.shape, arguments[2], axis.literal_value)
        return array._getvalue()

    def lower_product(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in arguments))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), ir.IntType(64))

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * 2)
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    type_callable(call_back)(lambda context: lambda address, x, y: types.int64)
    lower_builtin(call_back, types.int64, types.int64, types.int64)(lower_call)
    type_callable(with_size)(lambda context: type_sized)
    lower_builtin(with_size, types.Array, types.IntegerLiteral, types.Integer)(lower_sized)
    type_callable(folded_product)(lambda context: lambda x, y: types.uint64)
    lower_builtin(folded_product, types.uint64, types.uint64)(lower_product)


def _digest_of_sources() -> str:
    digest = hashlib.sha256()
    for package in _COMPILED_PACKAGES:
        for path in sorted((_PACKAGE / package).glob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
