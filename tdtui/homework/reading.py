"""Reading a log as Python, pandas and spreadsheets write it."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TextIO

import numpy as np

from tdtui.core.errors import BadInput, quote
from tdtui.core.files import naming
from tdtui.core.types import NO_ACTION, Floats, Ints, Records
from tdtui.training.plan import TAKEN

MOST_ROWS, MOST_BYTES, MOST_ACTIONS = 20_000_000, 2_000_000_000, 1000
NEEDED = ("state", "action", "reward", "next_state", "terminated", "q_after")

_BLOCK, _TITLE_LINES = 20_000, 30
_WRAPPED = re.compile(r"(?:(?:np|numpy|torch)\.)?\w+\(\[?([^,\]]*)\]?(?:,.*)?\)|\[(.*)\]")
_IN_NUMPY = re.compile(r"np\.\w+\(([^()]*)\)")
_WORDS = {"true": 1, "false": 0, "yes": 1, "no": 0}
_BLANKS = ("", "none", "nan", "na", "n/a", "<na>", "null", "-")
_NAMES = {name.replace("_", ""): name for name in TAKEN.names or ()}


@dataclass(frozen=True)
class Log:
    steps: Records
    """States are numbered afresh from 0, and episodes are counted from the flags."""
    lines: Ints
    """Where each step is in the file."""
    states: Sequence[str]
    """What the file calls each."""


def read_log(path: Path) -> Log:
    with naming(path), path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        if path.stat().st_size > MOST_BYTES:
            raise BadInput(f"a log may have {MOST_BYTES:,} bytes at most")
        try:
            return _read(file)
        except csv.Error as error:
            raise BadInput(f"it is not CSV: {error}") from None


def _read(file: TextIO) -> Log:
    skipped, delimiter, names = _find_header(file)
    places = {name: names.index(name) for name in names if name not in ("", "step")}
    states: dict[str, int] = {}
    parts: dict[str, list[Floats]] = {name: [] for name in [*places, "line"]}
    for lines, rows in _blocks(file, delimiter, skipped, names):
        columns = list(zip(*rows, strict=False))
        parts["line"].append(np.array(lines))
        for name, place in places.items():
            if name.endswith("state"):
                parts[name].append(_numbered(columns[place], states, name, lines))
            else:
                parts[name].append(_numbers(columns[place], name, lines))
        if len(parts["line"]) * _BLOCK > MOST_ROWS + _BLOCK:
            raise BadInput(f"a log may have {MOST_ROWS:,} rows at most")
    if not parts["line"]:
        raise BadInput("it has no rows below its header")
    return _log({name: np.concatenate(blocks) for name, blocks in parts.items()}, list(states))


def _find_header(file: TextIO) -> tuple[int, str, list[str]]:
    """Return the lines up to and with the header, the delimiter, and the columns' names."""
    best: tuple[int, str, list[str]] = 0, ",", []
    for number in range(1, _TITLE_LINES + 1):
        line = file.readline(100_000)
        if "\0" in line:
            raise BadInput("it is not UTF-8 text; save it as CSV UTF-8")
        for delimiter in ",;\t| ":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [_NAMES.get(re.sub(r"[\W_]", "", cell.lower()), "") for cell in cells]
            if len(set(names) - {""}) > len(set(best[2]) - {""}):
                best = number, delimiter, names
        if set(NEEDED) <= set(best[2]):
            break
    number, delimiter, names = best
    if missing := [name for name in NEEDED if name not in names]:
        fault = (
            f"line {number} lacks {', '.join(missing)}" if len(missing) < 4 else "it has no header"
        )
        raise BadInput(f"{fault}; the columns are {','.join(_NAMES.values())}")
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise BadInput(f"line {number} has the column {twice[0]} twice")
    return best


def _blocks(
    file: TextIO, delimiter: str, skipped: int, names: list[str]
) -> Iterator[tuple[list[int], list[list[str]]]]:
    """Yield the rows that hold steps, a few thousand at a time, with the numbers of their lines."""
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    width, least = len(names), max(place for place, name in enumerate(names) if name) + 1
    state, lines, rows = names.index("state"), list[int](), list[list[str]]()
    for row in reader:
        if not (len(row) == width and row[state].isdigit()):
            if not _is_a_step(row):
                continue
            if len(row) < least or "".join(row[width:]).strip():
                line = reader.line_num + skipped
                raise BadInput(f"line {line} has {len(row)} fields, and the header {width}")
        lines.append(reader.line_num + skipped)
        rows.append(row)
        if len(rows) == _BLOCK:
            yield lines, rows
            lines, rows = [], []
    if rows:
        yield lines, rows


def _is_a_step(row: list[str]) -> bool:
    """Rows may be empty, and a log that is written an episode at a time may repeat its header."""
    text = "".join(row).strip().lower()
    return bool(text) and "reward" not in text


def _numbers(cells: Sequence[str], name: str, lines: Sequence[int]) -> Floats:
    """A blank becomes NaN."""
    try:
        return np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        values = list(map(_number, cells))
    if None in values:
        place = values.index(None)
        raise BadInput(f"line {lines[place]}: {name} must be a number, not {quote(cells[place])}")
    return np.array(values, float)


@lru_cache(maxsize=4096)
def _number(cell: str) -> float | None:
    text = cell.strip().lower().replace("−", "-")
    if wrapped := _WRAPPED.fullmatch(text):
        text = (wrapped[1] or wrapped[2] or "").strip()
    if (word := text.removeprefix("np.").rstrip("_")) in _WORDS or text in _BLANKS:
        return _WORDS.get(word, np.nan)
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def _numbered(
    cells: Sequence[str], known: dict[str, int], name: str, lines: Sequence[int]
) -> Floats:
    """A state can be anything, such as (14, 10, False). But 3 and 3.0 are the same."""
    numbers = {}
    for cell in dict.fromkeys(cells):
        value = _number(cell) if cell.count(",") < 2 else None
        if value is not None and np.isnan(value):
            raise BadInput(f"line {lines[cells.index(cell)]}: {name} is empty")
        whole = value is not None and float(value).is_integer()
        label = str(int(value or 0)) if whole else _IN_NUMPY.sub(r"\1", " ".join(cell.split()))
        numbers[cell] = known.setdefault(label, len(known))
    return np.fromiter(map(numbers.__getitem__, cells), float, len(cells))


def _log(columns: dict[str, Floats], states: list[str]) -> Log:
    lines, count = columns.pop("line").astype(np.int64), len(columns["state"])
    next_action = np.nan_to_num(columns.get("next_action", np.full(count, np.nan)), nan=NO_ACTION)
    flags = {
        name: np.nan_to_num(columns.get(name, np.zeros(count)))
        for name in ("terminated", "truncated")
    }
    whole = f"a whole number from 0 to {MOST_ACTIONS - 1}"
    for name, wanted, fine in (
        ("action", whole, np.isin(columns["action"], range(MOST_ACTIONS))),
        ("next_action", f"empty or {whole}", np.isin(next_action, range(NO_ACTION, MOST_ACTIONS))),
        ("reward", "a number", np.abs(columns["reward"]) < 1e100),
        *((name, "0, 1, True or False", np.isin(flags[name], [0, 1])) for name in flags),
    ):
        if not fine.all():
            raise BadInput(f"line {lines[fine.argmin()]}: {name} must be {wanted}")
    if np.isnan(columns["q_after"]).all():
        raise BadInput("its column q_after has no numbers")
    steps = np.zeros(count, TAKEN)
    for name, values in (columns | flags | {"next_action": next_action}).items():
        steps[name] = 0 if name == "episode" else values
    begins = np.zeros(count - 1, bool)
    if "episode" in columns:
        episodes = np.nan_to_num(columns["episode"], nan=-1, posinf=-1, neginf=-1)
        begins = episodes[1:] != episodes[:-1]
        if (back := episodes[1:] < episodes[:-1]).any():
            raise BadInput(
                f"line {lines[back.argmax() + 1]}: the episodes go backwards; log one run, in order"
            )
    elif "truncated" not in columns:
        begins = steps["state"][1:] != steps["next_state"][:-1]
    steps["truncated"][:-1] |= begins & (steps["terminated"][:-1] == 0)
    steps["step"] = np.arange(count)
    steps["episode"][1:] = np.cumsum(steps["terminated"] | steps["truncated"])[:-1]
    return Log(steps, lines, states)
