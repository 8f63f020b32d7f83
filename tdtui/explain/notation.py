"""A rule's source code, read as mathematics: `t.discount * Q[t.s2, t.a2]` is γ·Q(S′,A′)."""

import ast
import builtins
import inspect
import sys
import textwrap
from collections.abc import Iterator, Mapping
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import NOTATION, OWN_CODE, Notation, Part
from tdtui.core.policies import action_parts

_SYMBOLS = {
    "t.s": "S", "t.a": "A", "t.r": "R", "t.s2": "S′", "t.a2": "A′", "discount": "γ",
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "lam": "λ", "pi": "π", "rho": "ρ",
    "sigma": "σ", "s2": "s′", "a2": "a′", "R_bar": "avg R", "r": "R", "later_return": "G′",
}  # fmt: skip
_OPERATORS: dict[type[ast.AST], tuple[str, int]] = {
    ast.Add: (" + ", 1), ast.Sub: (" − ", 1), ast.Mult: ("·", 2), ast.Div: ("/", 2),
}  # fmt: skip


class Operand(NamedTuple):
    """A part of a formula that stands for one number."""

    symbol: str
    code: CodeType
    """Evaluates to its value, then its table and indices, or the arguments of its call."""
    variables: frozenset[str]
    notation: Notation | None


class Statement(NamedTuple):
    """An assignment: `result` ← `formula`, which mixes operands with operators and brackets."""

    result: Operand
    formula: tuple[Operand | str, ...]
    stores: bool
    """Whether it writes to a table, as opposed to naming a value."""


@cache
def statements_of(code: CodeType) -> Mapping[int, Statement]:
    """Return the assignments in a function, by the numbers of the lines that they span."""
    lines, first = inspect.getsourcelines(code)
    names = vars(builtins) | vars(inspect.getmodule(code) or sys.modules["__main__"])
    found: dict[int, Statement] = {}
    for node in ast.walk(ast.parse(textwrap.dedent("".join(lines)))):
        if isinstance(node, ast.AugAssign):
            result, value = node.target, ast.BinOp(node.target, node.op, node.value)
        elif isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Tuple):
            result, value = node.targets[0], node.value  # type: ignore[assignment]
        else:
            continue
        if code in OWN_CODE or _is_arithmetic(value, names):
            formula = tuple(_formula(value, names))
            statement = Statement(_operand(result, names), formula, type(result) is ast.Subscript)
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1):
                found[line + first - 1] = statement
    return found


def _is_arithmetic(node: ast.expr, names: Mapping[str, Any]) -> bool:
    """Calls of kernels that have no notation are book-keeping, and may not be made twice."""
    calls = [part for part in ast.walk(node) if isinstance(part, ast.Call)]
    return all(_notation_of(call, names) for call in calls)


def _notation_of(call: ast.Call, names: Mapping[str, Any]) -> Notation | None:
    function = names.get(ast.unparse(call.func))
    binary = function not in (min, max) or len(call.args) == 2
    return NOTATION.get(function) if callable(function) and binary and not call.keywords else None


def _formula(node: ast.expr, names: Mapping[str, Any], binds: int = 0) -> Iterator[Operand | str]:
    if not (isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS):
        yield _operand(node, names)
        return
    sign, strength = _OPERATORS[type(node.op)]
    needs_brackets = strength < binds
    if needs_brackets:
        yield "("
    yield from _formula(node.left, names, strength)
    yield sign
    yield from _formula(node.right, names, strength + isinstance(node.op, ast.Sub | ast.Div))
    if needs_brackets:
        yield ")"


def _operand(node: ast.expr, names: Mapping[str, Any]) -> Operand:
    parts, notation = [node], None
    if isinstance(node, ast.Subscript):
        if not any(isinstance(index, ast.Slice) for index in _indices(node)):
            parts += [_table(node), *_indices(node)]
    elif isinstance(node, ast.Call) and (notation := _notation_of(node, names)):
        parts += node.args
    elif row := _row_within(node):
        parts, notation = [node, _table(row), _indices(row)[0]], _OF_A_ROW
    source = "".join(f"({ast.unparse(part)})," for part in parts)
    variables = frozenset(part.id for part in ast.walk(node) if isinstance(part, ast.Name))
    return Operand(_symbol(node, names), compile(source, "<rule>", "eval"), variables, notation)


def _row_within(node: ast.expr) -> ast.Subscript | None:
    """Find the `Q[s]` in `Q[s].max()` or `max(Q[s])`, which is how users write such things."""
    match node:
        case ast.Call(ast.Attribute(ast.Subscript() as row), []) | ast.Call(
            _, [ast.Subscript() as row]
        ):
            first, *others = _indices(row)
            is_whole = all(ast.unparse(other) == ":" for other in others)
            return row if is_whole and not isinstance(first, ast.Slice) else None
    return None


def _parts_of_row(table: Any, s: Any) -> list[Part]:
    is_a_row = len(getattr(table, "shape", ())) == 2 and isinstance(s, int | np.integer)
    return action_parts(table, s) if is_a_row else []


_OF_A_ROW = Notation("", _parts_of_row)


def _table(node: ast.Subscript) -> ast.expr:
    """Return the `Q` of `Q[s, a]` or of `Q[s][a]`."""
    return _table(node.value) if isinstance(node.value, ast.Subscript) else node.value


def _indices(node: ast.Subscript) -> list[ast.expr]:
    """Return the `s` and `a` of `Q[s, a]` or of `Q[s][a]`."""
    earlier = _indices(node.value) if isinstance(node.value, ast.Subscript) else []
    last = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return [*earlier, *last]


def _is_a_field(node: ast.Subscript, key: object) -> bool:
    """Whether it is like `step["r"]` or `R_bar[0]`, whose index means nothing to a reader."""
    return isinstance(key, str) or len(_indices(node)) == 1


def _symbol(node: ast.expr, names: Mapping[str, Any]) -> str:
    text = ast.unparse(node)
    match node:
        case ast.Subscript(table, ast.Constant(key)) if _is_a_field(node, key):
            return _symbol(table, names)
        case ast.Subscript():
            table = _table(node)
            indices = ",".join(_symbol(index, names) for index in _indices(node))
            is_a_row = _symbol(table, names) == "Q" and len(_indices(node)) == 1
            row = ",·" if is_a_row else ""
            return f"{_symbol(table, names)}({indices}{row})"
        case ast.Call(_, arguments) if notation := _notation_of(node, names):
            return notation.template.format(*(_symbol(argument, names) for argument in arguments))
        case ast.Call(ast.Attribute(whole, name), []):
            return f"{name} {_symbol(whole, names)}"
        case ast.Call(function, arguments):
            listed = ", ".join(_symbol(argument, names) for argument in arguments)
            return f"{_symbol(function, names)}({listed})"
        case ast.BinOp(left, ast.Div(), right):
            sides = [_symbol(side, names) for side in (left, right)]
            return "/".join(sides) if all(side.isalnum() for side in sides) else text
        case ast.Slice(None, None, None):
            return "·"
        case ast.Name(name) | ast.Attribute(_, name):
            return _SYMBOLS.get(text) or _SYMBOLS.get(name, name.replace("_", " "))
        case ast.Constant(float(number)):
            return f"{number:g}"
    return text
