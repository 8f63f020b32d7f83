"""A user's functions as they stand at one use: copies of them, their syntax and a digest."""

import ast
import hashlib
import inspect
import sys
import textwrap
import uuid
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

from tdtui.core.errors import BadInput
from tdtui.core.fingerprint import describe
from tdtui.core.kernels import own_kernel
from tdtui.methods.own.mentions import mentions_in


class UserCode:
    """Some functions, with those of the user's that they call, however indirectly.

    Compiled code keeps the globals that it first saw. So each use of a rule copies them afresh, and
    its explanations keep them too.
    """

    def __init__(self, functions: Sequence[Any]) -> None:
        self._copies: dict[FunctionType, Any] = {}
        if not all(map(inspect.isfunction, functions)):
            raise BadInput("a rule, and its way of choosing, must be plain functions")
        self.functions = list(map(self._copy_of, functions))
        copies = list(self._copies.values())
        try:
            trees = [ast.parse(textwrap.dedent(inspect.getsource(functions[0])))]
        except (OSError, SyntaxError):
            raise BadInput("a rule must be a function whose source can be read") from None
        self.returns_something = any(
            isinstance(n, ast.Return) and n.value for n in ast.walk(trees[0])
        )
        """Whether the first function does."""
        self.names = {name for copy in copies for name in _names_in(copy.__code__)}
        """All the globals and attributes that they mention."""
        self.values = [value for copy in copies for value in _values_read_by(copy)]
        self.mentions = mentions_in(copies)

        texts = [describe(copy.__code__) for copy in copies]
        texts += [_text_of(value, copies) for value in self.values]
        digest = hashlib.sha256("\0".join(texts).encode()).hexdigest()
        for place, copy in enumerate(copies):
            copy.digest = f"{digest} {place}"
            own_kernel(copy)

    def _copy_of(self, value: Any) -> Any:
        if not inspect.isfunction(value) or not _is_the_users(
            value.__globals__.get("__name__", "")
        ):
            return value
        if value not in self._copies:
            names = dict(value.__globals__)
            cells = tuple(map(_copy_of_cell, value.__closure__ or ()))
            copy = FunctionType(value.__code__, names, value.__name__, value.__defaults__, cells)
            self._copies[value] = copy
            for name in sorted(names.keys() & _names_in(value.__code__)):
                names[name] = self._copy_of(names[name])
            for cell in cells:
                cell.cell_contents = self._copy_of(cell.cell_contents)
        return self._copies[value]


def _copy_of_cell(cell: Any) -> Any:
    try:
        return type(cell)(cell.cell_contents)
    except ValueError:  # Its variable has yet to be given a value.
        return type(cell)(None)


def _is_the_users(module: str) -> bool:
    """Whether a module is neither ours, nor Python's, nor one that numba knows."""
    return module.partition(".")[0] not in {"tdtui", "numpy", "numba", *sys.stdlib_module_names}


def _names_in(code: CodeType) -> set[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


def _values_read_by(function: FunctionType) -> Iterator[Any]:
    """Yield what a function may take from outside itself, down to the attributes of modules."""
    names = sorted(_names_in(function.__code__))
    found = [function.__globals__[name] for name in names if name in function.__globals__]
    found += [cell.cell_contents for cell in function.__closure__ or ()]
    found += function.__defaults__ or ()
    modules = set()
    for value in found:
        yield value
        if isinstance(value, ModuleType) and value not in modules:
            modules.add(value)
            found += [vars(value)[name] for name in names if name in vars(value)]


def _text_of(value: Any, copies: list[Any]) -> str:
    """Return a text that differs wherever two values would give other machine code."""
    if isinstance(value, tuple):
        parts = [_text_of(part, copies) for part in value]
        return f"{describe(type(value))}({', '.join(parts)})"
    if inspect.isfunction(value) and value in copies:
        return f"function {copies.index(value)}"
    package = str(getattr(value, "__module__", None) or type(value).__module__).partition(".")[0]
    is_compiled_by_the_user = type(value).__module__.startswith("numba")
    if callable(value) and (is_compiled_by_the_user or _is_the_users(package)):
        return uuid.uuid4().hex  # What it does cannot be seen, so it is compiled at each use.
    return describe(value)
