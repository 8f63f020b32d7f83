"""What a user's functions mention outside themselves, on every line, whether or not it is run."""

import builtins
import dis
import linecache
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tdtui.core.errors import printable, quote

UNDEFINED = object()
_GENERATORS = random.Random, np.random.RandomState, np.random.Generator


@dataclass(frozen=True)
class Mention:
    """A global name, such as `print`, or one in a module, such as `np.random.normal`."""

    name: str
    value: Any
    file: str
    line: int

    @property
    def is_random(self) -> bool:
        """Whether it is a generator of random numbers, or a function that draws from one."""
        return isinstance(getattr(self.value, "__self__", self.value), _GENERATORS) or (
            callable(self.value)
            and str(getattr(self.value, "__module__", "")).startswith("numpy.random")
        )


def quoted_line(file: str, line: int) -> str:
    """Return a line of the user's code and its place, for a message."""
    text = linecache.getline(str(Path(file).resolve()), line) or linecache.getline(file, line)
    return f"{quote(text.strip())} ({printable(Path(file).name)}, line {line})"


def mentions_in(functions: Sequence[FunctionType]) -> list[Mention]:
    return [each for f in functions for each in _mentions(f.__code__, f.__globals__)]


def _mentions(code: CodeType, names: dict[str, Any]) -> Iterator[Mention]:
    instructions = list(dis.get_instructions(code))
    for place, instruction in enumerate(instructions):
        if isinstance(instruction.argval, CodeType):
            yield from _mentions(instruction.argval, names)
        if instruction.opname != "LOAD_GLOBAL":
            continue
        name = instruction.argval
        value = names.get(name, vars(builtins).get(name, UNDEFINED))
        for later in instructions[place + 1 :]:
            if not (isinstance(value, ModuleType) and later.opname in ("LOAD_ATTR", "LOAD_METHOD")):
                break
            name, value = f"{name}.{later.argval}", getattr(value, later.argval, UNDEFINED)
        line = instruction.positions and instruction.positions.lineno
        yield Mention(name, value, code.co_filename, line or code.co_firstlineno)
