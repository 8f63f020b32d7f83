"""Reducing each row of a table to a column. NumPy's own way is slow when the rows are short."""

from functools import reduce

import numpy as np

from tdtui.core.types import Flags, Floats


def row_max(values: Floats) -> Floats:
    highest: Floats = reduce(np.maximum, values.T)
    return highest[:, None]


def row_any(flags: Flags) -> Flags:
    found: Flags = reduce(np.logical_or, flags.T)
    return found[:, None]


def greedy_actions(Q: Floats) -> Flags:
    greedy: Flags = row_max(Q) == Q
    return greedy
