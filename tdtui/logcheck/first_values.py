"""The values that a program's table starts with: from a file, or unknown."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from tdtui.core.errors import BadInput, quote
from tdtui.core.files import naming
from tdtui.core.types import UNAVAILABLE, Floats
from tdtui.logcheck.hypothesis import Hypothesis
from tdtui.logcheck.log import NO_STATE, Ending, Log, visit_numbers
from tdtui.logcheck.replay import Outcome, Replay
from tdtui.logcheck.variants import may_hide_an_action
from tdtui.methods.method import Method, Task

_FIRST_VISITS = 20
_EARLY_ROWS = 5000
_FEW_ROUNDINGS = 20


def read_first_table(path: Path, log: Log, method: Method) -> Floats:
    """Return the method's table in a .npy file, with a row for each of the log's states."""
    of_states = method.task is Task.PREDICTION
    with naming(path):
        table = load_table(path)
        if table.ndim == 1 or (of_states and table.shape[-1] != 1):
            table = table[..., None]
        if of_states and table.ndim > 2 and not _indices(log.states, table.ndim - 1):
            raise BadInput("for prediction it needs one value for each state")
        if not of_states and table.shape[-1] < len(log.actions):
            needed = f"a column for each of the log's {len(log.actions)} actions"
            raise BadInput(f"it needs {needed}, and has {table.shape[-1]}")
        rows = _rows_for(log, table)
        actions = 0 if of_states else log.steps["action"]
        if (rows[log.steps["state"], actions] == UNAVAILABLE).any():
            raise BadInput("it has −inf for an action that the log takes")
        return rows


def is_matched_by_order(log: Log, method: Method) -> bool:
    """Whether the rows or columns of a table may have been matched by the order of names."""
    has_named_states = any(not name.isdigit() for name in log.states if name != NO_STATE)
    return has_named_states or (log.has_named_actions and method.task is not Task.PREDICTION)


def first_values_differ(outcome: Outcome) -> bool:
    """Whether the first visits to pairs differ from the start, and each by its own amount."""
    hypothesis = outcome.hypothesis
    differences, allowed = Replay(hypothesis).differences(outcome.step + _EARLY_ROWS)
    early = hypothesis.steps[: min(len(differences), _EARLY_ROWS)]
    rows = np.flatnonzero(visit_numbers(early) == 0)[:_FIRST_VISITS]
    differs = np.abs(differences[rows]) > allowed[rows]
    amounts = np.unique(differences[rows][differs].astype(np.float32))
    if len(amounts) < 2:
        return False
    if not hypothesis.precision.is_rounded:
        return bool(differs[0]) and len(amounts) >= len(rows) / 2
    # Rounding hides a first value now and then, and many where they are small.
    are_small = np.abs(amounts).max() <= _FEW_ROUNDINGS * allowed[rows].max()
    return bool(differs.mean() >= 1 / 3 and (are_small or differs[:3].mean() > 1 / 2))


def with_unknown_first_values(hypothesis: Hypothesis) -> Hypothesis:
    """Return a hypothesis that compares only the rows whose update reads logged values alone."""
    steps, precision = hypothesis.steps, hypothesis.precision
    rows = np.arange(len(steps))
    is_known = np.zeros(len(steps), bool)
    if hypothesis.is_one_step and np.isfinite(precision.rounding).all():
        first_rows = np.where(hypothesis.offered, len(steps), -1)
        np.minimum.at(first_rows, (steps["state"], steps["action"]), rows)
        is_known = first_rows.max(axis=1)[steps["next_state"]] < rows
        if may_hide_an_action(hypothesis):
            is_known[:] = False
        is_known |= steps["ending"] == Ending.TERMINAL
        is_known &= first_rows[steps["state"], steps["action"]] < rows
    # The old value and the next one are read from the log, so their rounding comes on top.
    rounding = np.where(is_known, precision.rounding + 2 * precision.rounding.max(), np.inf)
    return replace(
        hypothesis,
        precision=replace(precision, rounding=rounding),
        first_table=np.zeros((1, 1)),
        adopts_values=True,
    )


def load_table(path: Path) -> Floats:
    try:
        # Mapping the file refuses pickles, and a header that claims more than the file holds.
        table = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError, SyntaxError, OverflowError, TokenError):
        raise BadInput("it is not an array of numbers as np.save writes it") from None
    if table.dtype.kind not in "iuf" or table.ndim == 0 or table.size == 0:
        raise BadInput("it must be a table of numbers, with a row for each state")
    values = np.array(table, float)
    if not (values < np.inf).all():
        raise BadInput("it has a value that is not a number")
    return values


def _rows_for(log: Log, table: Floats) -> Floats:
    axes = table.ndim - 1
    indices = _indices(log.states, axes)
    if indices is None and axes > 1:
        shape = " × ".join(map(str, table.shape))
        raise BadInput(f"it is {shape}, so each state must be {axes} whole numbers")
    if indices is None:
        indices = [(number,) for number in range(len(log.states))]
    steps = log.steps
    may_be_terminal = np.isin(steps["ending"], [Ending.TERMINAL, Ending.EITHER])
    needed = set(np.union1d(steps["state"], steps["next_state"][~may_be_terminal]).tolist())
    rows = np.zeros((len(log.states), table.shape[-1]))
    for state, index in enumerate(indices):
        if len(index) == axes and all(i < n for i, n in zip(index, table.shape, strict=False)):
            rows[state] = table[index]
        elif state in needed:
            raise BadInput(f"it has no row for the state {quote(log.states[state])}")
    rows[(rows == UNAVAILABLE).all(axis=1)] = 0
    return rows


def _indices(states: Sequence[str], axes: int) -> list[tuple[int, ...]] | None:
    """Return the states as indices of so many axes, or None if they are not such."""
    indices = []
    for name in states:
        index = () if name == NO_STATE else _index(name)
        if index is None or len(index) not in (0, axes):
            return None
        indices.append(index)
    return indices


def _index(name: str) -> tuple[int, ...] | None:
    """Return a name such as 3 or (14, 10, False) as an index, or None if it is not one."""
    parts = name.replace("False", "0").replace("True", "1").strip("()[]").replace(",", " ").split()
    if parts and all(part.isascii() and part.isdigit() and len(part) < 19 for part in parts):
        return tuple(map(int, parts))
    return None
