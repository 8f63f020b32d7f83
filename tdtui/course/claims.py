"""A page's claims: comparisons of placeholders, such as "{1.target} < {2.target} - 90"."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import NamedTuple

from tdtui.core.errors import BadInput, printable, quote
from tdtui.core.numbers import precise
from tdtui.course.quantities import Value

_AS_PEOPLE_TYPE = {
    "−": "-",
    "×": "*",
    "·": "*",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "==": "=",
    "+-": "±",
}
_TOKEN = re.compile(r"\{[^{}]*\}|[<>!]=|[^\s{}<>=!±*+]+|\S")
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_ORDERS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_RELATIONS = (*_ORDERS, "=", "!=")
_OPERATORS = ("+", "-", "*")
_ROUNDING = 1e-9
_EXPECTED = "expected a comparison such as {a} < 2 * {b}, or {a} = 5 ± 10%"


class Claim(NamedTuple):
    """Operands, with an operator or a relation between each two."""

    text: str
    tokens: list[str]
    margin: float
    """How far apart two numbers may be, and still be equal."""
    share: float
    """The same, as a share of the larger."""

    @property
    def placeholders(self) -> list[str]:
        return [token[1:-1] for token in self.tokens if _PLACEHOLDER.fullmatch(token)]

    def holds(self, values: Mapping[str, Value]) -> bool:
        sides: list[list[str]] = [[]]
        for token in self.tokens:
            if token in _RELATIONS:
                sides.append([])
            else:
                sides[-1].append(token)
        relations = [token for token in self.tokens if token in _RELATIONS]
        pairs = pairwise(_worked_out(side, values) for side in sides)
        return all(map(self._relates, relations, pairs))

    def with_numbers(self, values: Mapping[str, Value]) -> str:
        """Return the claim with the value of each placeholder in its place."""

        def written(found: re.Match[str]) -> str:
            value = values[_plain(found[1])]
            return value if isinstance(value, str) else precise(value, 6)

        return _PLACEHOLDER.sub(written, self.text)

    def _relates(self, relation: str, pair: tuple[float | str, float | str]) -> bool:
        left, right = pair
        if isinstance(left, str) or isinstance(right, str):
            return relation not in _ORDERS and (left == right) == (relation == "=")
        if relation in _ORDERS:
            return _ORDERS[relation](left, right)
        is_equal = math.isclose(left, right, rel_tol=self.share, abs_tol=self.margin)
        return is_equal == (relation == "=")


def parse_claim(text: str) -> Claim:
    text = printable(" ".join(text.split()))
    comparison, has_tolerance, tolerance = _plain(text).partition("±")
    tokens = _TOKEN.findall(comparison)
    operands, between = tokens[::2], tokens[1::2]
    size = _as_a_number(tolerance.strip().removesuffix("%")) if has_tolerance else 0.0
    if (
        len(tokens) % 2 == 0
        or isinstance(size, str)
        or not size >= 0
        or any(token in (*_RELATIONS, *_OPERATORS, "{", "}", "!") for token in operands)
        or any(token not in (*_RELATIONS, *_OPERATORS) for token in between)
        or not any(token in _RELATIONS for token in between)
    ):
        raise BadInput(f"{quote(text)}: {_EXPECTED}")
    margin, share = (0.0, size / 100) if tolerance.endswith("%") else (size, 0.0)
    claim = Claim(text, tokens, max(margin, _ROUNDING**2), max(share, _ROUNDING))
    if not claim.placeholders:
        raise BadInput(f"{quote(text)}: it has no placeholder, so it says nothing about the run")
    return claim


def _plain(text: str) -> str:
    for typed, meant in _AS_PEOPLE_TYPE.items():
        text = text.replace(typed, meant)
    return text


def _worked_out(tokens: list[str], values: Mapping[str, Value]) -> float | str:
    """Return a sum of products. Words in one make it NaN, of which no claim holds."""
    operands = [
        _as_a_number(values[token[1:-1]] if _PLACEHOLDER.fullmatch(token) else token)
        for token in tokens[::2]
    ]
    if len(operands) == 1:
        return operands[0]
    first, *others = (math.nan if isinstance(each, str) else each for each in operands)
    terms = [first]
    for sign, number in zip(tokens[1::2], others, strict=True):
        if sign == "*":
            terms[-1] *= number
        else:
            terms.append(number if sign == "+" else -number)
    return sum(terms)


def _as_a_number(value: Value) -> float | str:
    """Words stay words, in one case and without their spaces."""
    try:
        return float(value)
    except ValueError:
        return _plain(str(value)).lower().replace(" ", "")
