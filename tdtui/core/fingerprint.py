"""A digest of all that goes into a compiled function: its code, and whatever that refers to.

It sees an edit to a rule or a constant in any file, and is blind to edits that cannot change the
machine code.
"""

import dis
import hashlib
from collections.abc import Iterator
from enum import EnumType
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numpy as np

from tdtui.core.kernels import FORMS, KERNELS, TABLE_LIKE, values_in_state

_PACKAGE = __name__.partition(".")[0]


def fingerprint(function: Any, arguments: tuple[Any, ...] = ()) -> str:
    """Return a digest that differs wherever the machine code of two functions could.

    Some of the `arguments` may be indexed by code of their own.
    """
    if indexing := list(_indexing_of(arguments)):
        return _digest([fingerprint(function), *map(fingerprint, indexing)])
    if function in FORMS:
        forms = FORMS[function].items()
        return _digest(sorted(f"{kind.__name__} {fingerprint(form)}" for kind, form in forms))
    if function.__closure__ is None:
        return _of_plain_function(function)
    cells = [describe(cell.cell_contents) for cell in function.__closure__]
    return _digest([*_parts_of(function), *cells])


def types_of(value: Any) -> str:
    """Return a text that differs wherever numba's types of two arguments do."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
        return f"{_name_of(value.dtype)} {value.ndim} {layout} {flags.writeable}"
    if isinstance(value, tuple):
        kind = type(value)
        fields = getattr(kind, "_fields", "")
        return f"{kind.__module__}.{kind.__name__}{fields}({', '.join(map(types_of, value))})"
    return type(value).__name__


@cache
def _name_of(dtype: np.dtype[Any]) -> str:
    return str(dtype)


def _indexing_of(value: Any) -> Iterator[FunctionType]:
    if type(value) in TABLE_LIKE:
        yield from _methods_of(type(value))
        yield cast(FunctionType, values_in_state)
    elif isinstance(value, tuple):
        for part in value:
            yield from _indexing_of(part)


def _methods_of(kind: Any) -> list[FunctionType]:
    """Return the code by which a class of named tuples is indexed, if it has any."""
    return [kind.get, kind.put, kind.shape.fget] if kind in TABLE_LIKE else []


@cache
def _of_plain_function(function: FunctionType) -> str:
    return _digest(list(_parts_of(function)))


def _parts_of(function: FunctionType) -> Iterator[str]:
    code = function.__code__
    yield from map(describe, [code, function.__defaults__])
    for name in filter(function.__globals__.__contains__, _globals_read_by(code)):
        value = function.__globals__[name]
        if isinstance(value, ModuleType) and is_ours(value.__name__):
            yield from (describe(vars(value)[n]) for n in code.co_names if n in vars(value))
        elif value is not function:
            yield describe(value)


@cache
def _globals_read_by(code: CodeType) -> list[str]:
    names = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names.update(_globals_read_by(constant))
    return sorted(names)


def describe(value: Any) -> str:
    if isinstance(value, FunctionType) and is_ours(value.__globals__["__name__"]):
        return f"{fingerprint(value)} {KERNELS.get(value)}"
    if isinstance(value, FunctionType) and not value.__module__.startswith("numpy"):
        # A user's rule brings its digest. Any other function is like no other.
        return getattr(value, "digest", f"{value.__qualname__} {id(value)}")
    if isinstance(value, CodeType):
        names = [str(value.co_argcount), *value.co_varnames, "", *value.co_names]
        steps = value.co_code.hex(), value.co_exceptiontable.hex()
        return _digest([*steps, *names, *map(describe, value.co_consts)])
    if isinstance(value, EnumType):
        return repr(dict(value.__members__))
    if isinstance(value, type) and hasattr(value, "_fields"):
        fields = [vars(value).get(name) for name in ("_fields", "_field_defaults")]
        return repr([*fields, *map(fingerprint, _methods_of(value))])
    if isinstance(value, np.ndarray):
        return _digest([types_of(value), str(value.shape), value.tobytes().hex()])
    if isinstance(value, tuple):
        return _digest(list(map(describe, value)))
    return str(getattr(value, "__name__", None) or repr(value))


def is_ours(module: str) -> bool:
    return module.partition(".")[0] == _PACKAGE


def _digest(parts: list[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]
