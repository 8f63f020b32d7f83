"""Rows of tile letters, as people type and paste them."""

import re
from collections.abc import Collection

import numpy as np

from tdtui.core.errors import BadInput, quote
from tdtui.worlds.layout import Letters

MAX_SIDE = 512

# What stands between tiles, and what is left of a list of strings pasted from Python.
_FILLER = str.maketrans("", "", " \t\u00a0,;|\"'“”‘’[]()")
_ASSIGNMENT = re.compile(r"^\s*\w+\s*=")
_ROW = re.compile(r"""(["'])[^"']{2,}\1""")


def parse_rows(text: str, tiles: Collection[str], first_line: int = 1) -> Letters:
    """Return the map in `text` as an array of upper-case letters, each one of `tiles`."""
    rows: list[str] = []
    titles: list[tuple[str, BadInput]] = []
    for number, line in enumerate(text.splitlines(), first_line):
        if line.startswith("```") or _is_comment(line, tiles):
            continue
        for start, piece in _split_rows(line):
            row = piece.translate(_FILLER).upper()
            if not row:
                continue
            if not rows and _is_title(row, tiles):
                titles.append((row, _unknown_tile(piece, tiles, number, start)))
                continue
            if max(len(row), len(rows) + 1) > MAX_SIDE:
                raise BadInput(f"line {number}: a map may be {MAX_SIDE}×{MAX_SIDE} at most")
            if not set(row).issubset(tiles):
                raise _unknown_tile(piece, tiles, number, start)
            if rows and len(row) != len(rows[0]):
                fault = "short" if len(row) < len(rows[0]) else "long"
                counts = f"{len(row)} tiles where the first row has {len(rows[0])}"
                raise BadInput(f"line {number}: {fault} row: {counts}")
            rows.append(row)
    for title, error in titles:
        # What starts with a whole row of tiles is a row with something stuck to it, not a title.
        if not rows or set(title[: max(2, len(rows[0]))]).issubset(tiles):
            raise error
    if not rows:
        raise BadInput(f"no rows of tiles ({' '.join(tiles)}) found")
    return np.array(rows).view("U1").reshape(len(rows), -1)


def _split_rows(line: str) -> list[tuple[int, str]]:
    """Return the rows on a line, each with its offset: several, if it is a list of strings."""
    line = _ASSIGNMENT.sub(lambda name: " " * len(name[0]), line)
    quoted = [(row.start(), row[0]) for row in _ROW.finditer(line)]
    is_list = len(quoted) > 1 and not _ROW.sub("", line).translate(_FILLER)
    if is_list and all(len(row.translate(_FILLER)) > 1 for _, row in quoted):
        return quoted
    return [(0, line)]


def _is_comment(line: str, tiles: Collection[str]) -> bool:
    # "# " also starts a spaced-out row with a wall at its left, whose words are single letters.
    words = re.findall(r"[^\W\d_]{2,}", line.upper()) if line.lstrip().startswith("# ") else []
    return any(not set(word).issubset(tiles) for word in words)


def _is_title(row: str, tiles: Collection[str]) -> bool:
    # A row with a slip of the finger, or in another alphabet of tiles, has few strange letters.
    strange = [letter for letter in row if letter not in tiles]
    return len(set(strange)) >= 3 and len(strange) > len(row) / 2


def _unknown_tile(piece: str, tiles: Collection[str], line: int, offset: int) -> BadInput:
    column, letter = next(
        (column, letter)
        for column, letter in enumerate(piece, offset + 1)
        if not set(letter.translate(_FILLER).upper()).issubset(tiles)
    )
    known = " ".join(tiles)
    return BadInput(f"line {line}, column {column}: unknown tile {quote(letter)}; use {known}")
