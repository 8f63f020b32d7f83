"""How marked Python becomes machine code: the one file that knows numba's options and cache.

numba is imported only when a loop is first compiled, which keeps it out of the way of the first
frame and of `tdtui list`.
"""

import hashlib
import operator
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tdtui.core.fingerprint import fingerprint
from tdtui.core.kernels import (
    FORMS,
    TABLE_LIKE,
    UNCOMPILED,
    Manner,
    call_back,
    folded_product,
    row_of,
    with_size,
)

# Without the runtime there is no reference counting, which costs a factor of 12 on tuples of
# arrays. The price is that compiled code cannot allocate: Python hands it every array.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_OPTIONS_BY_MANNER = {
    Manner.INLINE: _OPTIONS | {"forceinline": True},
    Manner.BY_VALUES: _OPTIONS | {"forceinline": True},
    Manner.OUT_OF_LINE: _OPTIONS,
    Manner.GUARDED: _OPTIONS | {"forceinline": True, "_nrt": True, "boundscheck": True},
}

_compiled: dict[tuple[Any, ...], Callable[..., int]] = {}
_lock = threading.Lock()

ON_COMPILE: ContextVar[Callable[[], None]] = ContextVar("on_compile", default=lambda: None)
"""What this thread wants called when a loop is not in the cache on disk, so that it has to wait."""


class CannotCompile(Exception):
    """A user's rule works as Python, but numba does not support something in it."""


class _ForgivingCache:
    """numba's cache on disk, but a damaged or unwritable file costs only a compilation."""

    def __init__(self, loop: Callable[..., int]) -> None:
        from numba.core.caching import FunctionCache

        on_disk: Any = FunctionCache(loop)
        # The loop's name has its digest. numba would add a pickle of its closure, which differs
        # once Python reads the same source from its own cache, and so would compile it again.
        on_disk._index_key = lambda signature, codegen: (signature, codegen.magic_tuple())
        self._cache = on_disk

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return self._cache.load_overload(signature, context)
        except Exception:  # A pickle that is cut short can raise nearly anything.
            with suppress(OSError):
                self._cache.flush()  # Saving reads the index too, so that has to start afresh.
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            self._cache.save_overload(signature, compiled)


def compile_loop(
    loop: Callable[..., int], name: str, example: tuple[Any, ...], cached: bool = True
) -> Callable[..., int]:
    """Return `loop` as machine code for arguments of the same types as `example`.

    `name` only labels its files in the cache. What tells loops apart is their code and those types.
    """
    import numba

    digest, types = fingerprint(loop, example), tuple(map(numba.typeof, example))
    if (digest, types) not in _compiled:
        with _lock:
            if (digest, types) not in _compiled:
                loop.__qualname__ = f"{name}_{digest}_{_digest_of_this_file()}"
                _compiled[digest, types] = _compile(loop, types, cached)
    return _compiled[digest, types]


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
        main = next(
            (g for g in gists if "guarded" not in g and " at 0x" not in g), text.splitlines()[0]
        )
        raise CannotCompile(where + main[:200]) from None


def _compile(loop: Callable[..., int], types: tuple[Any, ...], cached: bool) -> Callable[..., int]:
    import numba
    from numba.core import event
    from numba.core.compiler_lock import global_compiler_lock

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
    while UNCOMPILED:
        _register(*UNCOMPILED.pop())
    options = {"nogil": True, "no_cfunc_wrapper": True, **_OPTIONS}
    dispatcher: Any = numba.njit(**options)(loop)
    if cached:
        with suppress(RuntimeError, OSError):  # With no writable folder, every launch compiles.
            dispatcher._cache = _ForgivingCache(loop)
    # With numba's own lock, no other code in this process is compiled under these settings.
    with (
        global_compiler_lock,
        event.install_listener("numba:compile", Listener()),
        _no_unrolling_for_unknown_lengths(),
    ):
        # The entry point skips numba's look-up of types, which takes longer than a short run.
        entry: Callable[..., int] = dispatcher.compile(types)
    return entry


def _register(function: Callable[..., Any], manner: Manner) -> None:
    def form(*arguments: Any) -> Any:
        if manner is not Manner.BY_VALUES:
            return function
        values = arguments[0][arguments[0].fields.index("Q")]
        return FORMS[function][getattr(values, "instance_class", np.ndarray)]

    _overload(function, manner)(form)


def _overload(function: Any, manner: Manner = Manner.INLINE) -> Callable[[Any], Any]:
    from numba.extending import overload

    options: Any = {"no_cpython_wrapper": True, **_OPTIONS_BY_MANNER[manner]}
    decorator: Callable[[Any], Any] = overload(function, jit_options=options, strict=False)
    return decorator


def _teach_indexing() -> None:
    """Have compiled code index what is `table_like` through its own methods."""
    from numba.core import types
    from numba.extending import overload_attribute

    attribute: Any = overload_attribute

    def kind_of(values: Any) -> Any:
        kind = getattr(values, "instance_class", None)
        return kind if kind in TABLE_LIKE else None

    def is_a_pair(at: Any) -> bool:
        return all(isinstance(part, types.Integer) for part in getattr(at, "types", [None]))

    @_overload(operator.getitem)
    def read(values: Any, at: Any) -> Any:
        if not (kind_of(values) and is_a_pair(at)):
            return None
        get = kind_of(values).get
        return lambda values, at: get(values, at[0], at[1])

    @_overload(operator.getitem, Manner.GUARDED)
    def read_a_row(values: Any, at: Any) -> Any:
        if not kind_of(values) or is_a_pair(at):
            return None
        if isinstance(at, types.Integer):
            return lambda values, at: row_of(values, at)
        return lambda values, at: row_of(values, at[0])[at[1]]

    @_overload(operator.setitem)
    def write(values: Any, at: Any, value: Any) -> Any:
        if not (kind_of(values) and is_a_pair(at)):
            return None
        put = kind_of(values).put
        return lambda values, at, value: put(values, at[0], at[1], value)

    def shape(values: Any) -> Any:
        return kind_of(values) and kind_of(values).shape.fget

    inline = _OPTIONS_BY_MANNER[Manner.INLINE]
    attribute(types.BaseNamedTuple, "shape", jit_options=inline, strict=False)(shape)


@contextmanager
def _no_unrolling_for_unknown_lengths() -> Iterator[None]:
    """Each kernel is optimised alone before it is inlined.

    A loop that was unrolled there for an unknown length would stay so, even once the length is
    known to be 4. LLVM has the option only for the whole process, so it is put back afterwards.
    """
    from llvmlite import binding

    binding.set_option("", "-unroll-runtime=false")
    try:
        yield
    finally:
        binding.set_option("", "-unroll-runtime=true")


@cache
def _prepare_numba() -> None:
    from llvmlite import ir
    from numba.core import types
    from numba.extending import lower_builtin, type_callable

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

    _teach_indexing()
    type_callable(call_back)(lambda context: lambda address, x, y: types.int64)
    lower_builtin(call_back, types.int64, types.int64, types.int64)(lower_call)
    type_callable(with_size)(lambda context: type_sized)
    lower_builtin(with_size, types.Array, types.IntegerLiteral, types.Integer)(lower_sized)
    type_callable(folded_product)(lambda context: lambda x, y: types.uint64)
    lower_builtin(folded_product, types.uint64, types.uint64)(lower_product)


@cache
def _digest_of_this_file() -> str:
    return hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:6]
