"""How marked Python becomes machine code: the one file that knows numba's options and internals.

numba is imported only when machine code is first needed, which a short job never comes to.
"""

import hashlib
import operator
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from tdtui.core import code_cache
from tdtui.core.fingerprint import fingerprint, types_of
from tdtui.core.kernels import (
    FORMS,
    KERNELS,
    TABLE_LIKE,
    Manner,
    call_back,
    folded_product,
    uncounted,
    values_in_state,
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

_DIGEST_BYTES = hashlib.sha256().digest_size

_compiled: dict[str, Any] = {}
"""numba's result for each label. It owns the machine code."""
_registered: set[Callable[..., Any]] = set()
_lock = threading.Lock()

ON_COMPILE: ContextVar[Callable[[], None]] = ContextVar("on_compile", default=lambda: None)
"""What this thread wants called when a loop is not in the cache on disk, so that it has to wait."""


@dataclass(frozen=True, eq=False)
class Source:
    """A loop as Python, with arguments of the types that it is to be compiled for."""

    python: Callable[..., int]
    name: str
    example: tuple[Any, ...]
    own: bool = False
    """Whether it has a user's code in it."""

    @cached_property
    def label(self) -> str:
        """The name, with a digest of all that goes into the machine code."""
        parts = fingerprint(self.python, self.example), types_of(self.example), _the_compiler()
        return f"{self.name}_{hashlib.sha256(repr(parts).encode()).hexdigest()[:20]}"


def compile_loop(source: Source, code: bytes | None = None) -> Callable[..., int]:
    """Return a loop as machine code: from `code` or the cache, or else from the compiler."""
    with _lock:
        if source.label not in _compiled:
            result = _load(code or code_cache.read(source.label))
            if result is None:
                ON_COMPILE.get()()
                result = _compile(source)
                _keep(source, result)
            _compiled[source.label] = result
    # The entry point skips numba's look-up of types, which takes longer than a short run.
    entry: Callable[..., int] = _compiled[source.label].entry_point
    return entry


def compile_to_bytes(source: Source) -> bytes:
    """Compile a loop, and return its code as `compile_loop` takes it in any process."""
    with _lock:
        return _keep(source, _compile(source))


@cache
def start_numba() -> Any:
    """Return numba's context, with only as much set up as loading needs: a third of the whole."""
    import numba  # noqa: F401 (threads that enter the package at different modules can deadlock)
    from numba.core.registry import cpu_target
    from numba.core.runtime import nrt

    nrt.rtsys.initialize(cpu_target.target_context)
    return cpu_target.target_context


def _keep(source: Source, result: Any) -> bytes:
    """Write machine code to the cache, and return what was written."""
    from numba.core.serialize import dumps

    code: bytes = dumps((result.codegen.magic_tuple(), result._reduce()))
    code += hashlib.sha256(code).digest()
    code_cache.write(source.label, code)
    return code


def _load(code: bytes | None) -> Any:
    """Return None if there is no code, or if it is damaged or is for another processor."""
    if not code or hashlib.sha256(code[:-_DIGEST_BYTES]).digest() != code[-_DIGEST_BYTES:]:
        return None
    context = start_numba()
    from numba.core.compiler import CompileResult
    from numba.core.compiler_lock import global_compiler_lock

    # A pickle can raise nearly anything, as when a class that it names has moved.
    with global_compiler_lock, suppress(Exception):
        processor, parts = pickle.loads(code)
        if processor == context.codegen().magic_tuple():
            return CompileResult._rebuild(context, *parts)
    return None


def _compile(source: Source) -> Any:
    import numba
    from numba.core import event
    from numba.core.compiler_lock import global_compiler_lock

    class Listener(event.Listener):
        """Has kernels optimised only lightly, for the real work comes once they are inlined."""

        def on_start(self, started: event.Event) -> None:
            levels.append(config.OPT)
            if started.data["dispatcher"] is not dispatcher:
                config.OPT = type(config.OPT)(1)

        def on_end(self, ended: event.Event) -> None:
            config.OPT = levels.pop()

    config: Any = numba.config
    levels: list[int] = []
    _prepare_numba()
    for function, manner in list(KERNELS.items()):
        if function not in _registered:
            _registered.add(function)
            _register(function, manner)
    python, types = source.python, tuple(map(numba.typeof, source.example))
    loop = FunctionType(python.__code__, python.__globals__, closure=python.__closure__)
    loop.__qualname__ = source.label  # Loops that are loaded side by side must differ in name.
    options = {"nogil": True, "no_cfunc_wrapper": True, **_OPTIONS}
    dispatcher: Any = numba.njit(**options)(loop)
    # With numba's own lock, no other code in this process is compiled under these settings.
    with (
        global_compiler_lock,
        event.install_listener("numba:compile", Listener()),
        _no_unrolling_for_unknown_lengths(),
    ):
        dispatcher.compile(types)
    return dispatcher.overloads[types]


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
    if manner is not Manner.GUARDED:  # A user's code may print or raise, which needs the whole.
        options["pipeline_class"] = _pipeline_for_kernels()
    decorator: Callable[[Any], Any] = overload(function, jit_options=options, strict=False)
    return decorator


@cache
def _pipeline_for_kernels() -> type:
    """Return a compiler that stops once a kernel can be linked into a loop.

    numba would also make machine code of each kernel, which nothing ever calls. Optimising it does
    pay: without that, Tree Backup's loop comes out a quarter slower.
    """
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler

    class LibraryToLink(JITCodeLibrary):
        codegen: Any = SimpleNamespace(set_env=lambda name, environment: None)

        def _finalize_final_module(self) -> None:
            self._finalized = True

        def get_pointer_to_function(self, name: str) -> int:
            return 0

    class Pipeline(Compiler):
        def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
            library = LibraryToLink(target.codegen(), "kernel")  # type: ignore[no-untyped-call]
            super().__init__(typing, target, library, *others)  # type: ignore[no-untyped-call]

    return Pipeline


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
            return lambda values, at: values_in_state(values, at)
        return lambda values, at: values_in_state(values, at[0])[at[1]]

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
    """Such loops are over a few actions or tiles, and unrolling them only makes more code.

    LLVM has the option only for the whole process, so it is switched on again afterwards.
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

    def lower_uncounted(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def without_owner(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                array = context.make_array(kind)(context, builder, value)
                array.meminfo = array.meminfo.type(None)
                return array._getvalue()
            for place, part in enumerate(getattr(kind, "types", ())):
                inner = without_owner(part, builder.extract_value(value, place))
                value = builder.insert_value(value, inner, place)
            return value

        return without_owner(signature.args[0], arguments[0])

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
    type_callable(uncounted)(lambda context: lambda arrays: arrays)
    lower_builtin(uncounted, types.BaseTuple)(lower_uncounted)
    type_callable(folded_product)(lambda context: lambda x, y: types.uint64)
    lower_builtin(folded_product, types.uint64, types.uint64)(lower_product)


@cache
def _the_compiler() -> str:
    """Return a digest of this file, of numba's version and settings, and of Python."""
    spec = find_spec("numba")  # Asking numba for its version would import it.
    installed = spec and spec.origin and Path(spec.origin).with_name("_version.py").read_bytes()
    settings = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name.startswith("NUMBA_") and name != "NUMBA_CACHE_DIR"
    )
    parts = Path(__file__).read_bytes(), installed, settings, sys.version, np.__version__
    return hashlib.sha256(repr(parts).encode()).hexdigest()
