"""Reading a schedule that is typed as a formula. It is only parsed, and never run as Python."""

import ast
import warnings
from collections.abc import Iterator
from itertools import accumulate

from tdtui.core import schedules as op
from tdtui.core.errors import BadInput, quote, unknown
from tdtui.core.schedules import Instruction, Schedule

_LONGEST = 200
_COUNTS = {"episode": op.EPISODE, "step": op.STEP, "visits": op.VISITS}
_OF_ONE_NUMBER = {"exp": op.EXP, "log": op.LOG, "sqrt": op.SQRT}
_OF_SEVERAL = {"min": op.MIN, "max": op.MAX}
_OPERATORS: dict[type[ast.AST], int] = {
    ast.Add: op.ADD, ast.Sub: op.SUBTRACT, ast.Mult: op.MULTIPLY, ast.Div: op.DIVIDE,
    ast.Pow: op.POWER,
}  # fmt: skip
_AS_PEOPLE_TYPE = {"^": "**", "−": "-", "×": "*", "·": "*", "np.": "", "math.": ""}
_ADVICE = {
    "e": "for a power of e write exp(…), and for the episode's number write episode",
    **dict.fromkeys(
        ("alpha", "epsilon", "eps", "temperature"),
        "a formula cannot use a setting; to multiply by 0.99 after each episode, "
        "write 0.99**episode",
    ),
}


def parse_formula(text: str) -> Schedule:
    """Return the schedule, or raise BadInput that says what is wrong with the formula."""
    text = " ".join(text.lower().split())
    for typed, meant in _AS_PEOPLE_TYPE.items():
        text = text.replace(typed, meant)
    if len(text.replace(" ", "")) > _LONGEST:
        raise BadInput(f"it is longer than {_LONGEST} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        if text.count("(") != text.count(")"):
            raise BadInput("its brackets do not match") from None
        raise BadInput(
            "an operator, a comma or a number is missing; a product needs its *"
        ) from None
    instructions = tuple(_instructions(tree))
    if max(accumulate(map(_growth_of_the_stack, instructions))) > op.DEEPEST_STACK:
        raise BadInput("its brackets are nested too deeply")
    # The tidy form is what is saved, so it too has to be short enough to be read again.
    tidy = ast.unparse(tree)
    return Schedule(instructions, tidy if len(tidy.replace(" ", "")) <= _LONGEST else text)


def _instructions(node: ast.expr) -> Iterator[Instruction]:
    match node:
        case ast.Constant(int(number) | float(number)):
            yield Instruction(op.NUMBER, float(number))
        case ast.Name(name):
            if name in _ADVICE:
                raise BadInput(_ADVICE[name])
            if name not in _COUNTS:
                raise unknown("name", name, _COUNTS)
            yield Instruction(_COUNTS[name])
        case ast.UnaryOp(ast.UAdd(), operand):
            yield from _instructions(operand)
        case ast.UnaryOp(ast.USub(), operand):
            yield from _instructions(operand)
            yield Instruction(op.NEGATE)
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            yield from _instructions(left)
            yield from _instructions(right)
            yield Instruction(_OPERATORS[type(operator)])
        case ast.Call(ast.Name(name), arguments, []):
            yield from _call(name, arguments)
        case _:
            raise BadInput(
                f"it cannot have {quote(ast.unparse(node))}, only numbers, episode, step, visits, "
                "+ - * / **, min, max, exp, log and sqrt"
            )


def _call(name: str, arguments: list[ast.expr]) -> Iterator[Instruction]:
    if name in _COUNTS:
        raise BadInput(f"{name} is a number, and takes no brackets; a product needs its *")
    if name in _OF_ONE_NUMBER:
        if len(arguments) != 1:
            raise BadInput(f"{name} takes one number")
        yield from _instructions(arguments[0])
        yield Instruction(_OF_ONE_NUMBER[name])
    elif name in _OF_SEVERAL:
        if len(arguments) < 2:
            raise BadInput(f"{name} takes two numbers or more")
        yield from _instructions(arguments[0])
        for argument in arguments[1:]:
            yield from _instructions(argument)
            yield Instruction(_OF_SEVERAL[name])
    else:
        raise unknown("function", name, [*_OF_SEVERAL, *_OF_ONE_NUMBER])


def _growth_of_the_stack(instruction: Instruction) -> int:
    if instruction.operation <= op.VISITS:
        return 1
    return -1 if instruction.operation >= op.ADD else 0
