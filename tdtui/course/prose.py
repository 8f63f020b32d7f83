"""A page's text: paragraphs, lists and a question, with keys and placeholders in them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len

from tdtui.core.errors import BadInput, printable

MOST_LINES, COLUMNS = 6, 77
"""A page has to fit into so much room, which a screen of 80×24 can spare."""

_ITEM = re.compile(r"([-*•]|\d{1,2}[.)])\s+(.*)")
_MARKUP = re.compile(r"(\{\{|\}\}|\{[^{}]*\}|`[^`]+`|[{}])")
_AWAITED = "…"
_ROOM_FOR_A_NUMBER = "0" * 5


class Role(Enum):
    """What a piece of text is."""

    WORDS = auto()
    QUESTION = auto()
    KEY = auto()
    NUMBER = auto()
    """In a block, its text is that of the placeholder. In a line, it is the value."""


class Piece(NamedTuple):
    text: str
    role: Role


Line = list[Piece]


class Block(NamedTuple):
    """A paragraph, or an item of a list."""

    marker: Piece
    """What stands before its first line. Later lines are indented by as much."""
    pieces: list[Piece]


def parse_text(text: str, role: Role = Role.WORDS, literal: bool = False) -> list[Block]:
    """A blank line or a list's marker starts a block. If `literal`, braces mean nothing."""
    blocks: list[tuple[str, list[str]]] = []
    follows_a_gap = True
    for line in map(str.strip, text.splitlines()):
        item = _ITEM.fullmatch(line)
        # A sentence may well be wrapped so that a line begins with "14. ", and so may "2. ".
        if item and item[1][0].isdigit() and not follows_a_gap and not blocks[-1][0]:
            item = item if item[1][:-1] == "1" else None
        if item:
            blocks.append((f"{item[1]} " if item[1][0].isdigit() else "• ", [item[2]]))
        elif line and follows_a_gap:
            blocks.append(("▶ " if role is Role.QUESTION else "", [line]))
        elif line:
            blocks[-1][1].append(line)
        follows_a_gap = not line

    def pieces(lines: list[str]) -> list[Piece]:
        words = printable(" ".join(" ".join(lines).split()))
        return [Piece(words, role)] if literal else list(_pieces(words, role))

    return [Block(Piece(marker, role), pieces(lines)) for marker, lines in blocks]


def _pieces(text: str, role: Role) -> Iterator[Piece]:
    for place, part in enumerate(_MARKUP.split(text)):
        if place % 2 == 0:
            yield Piece(part, role)
        elif part in ("{{", "}}"):
            yield Piece(part[0], role)
        elif len(part) == 1:
            raise BadInput(f"a {part} has no partner; write {part * 2} for the brace itself")
        else:
            yield Piece(part[1:-1], Role.KEY if part[0] == "`" else Role.NUMBER)


def placeholders_in(blocks: Sequence[Block]) -> list[str]:
    return [text for block in blocks for text, role in block.pieces if role is Role.NUMBER]


def lines_of(blocks: Sequence[Block], numbers: Mapping[str, str], width: int) -> list[Line]:
    """Fill in the numbers that are known, and wrap the text."""
    return [line for block in blocks for line in _wrapped(block, numbers, width)]


def usual_height(blocks: Sequence[Block], width: int) -> int:
    """Return how many lines the text takes if its numbers are of the usual length."""
    return len(lines_of(blocks, dict.fromkeys(placeholders_in(blocks), _ROOM_FOR_A_NUMBER), width))


def paragraphs_of(blocks: Sequence[Block], numbers: Mapping[str, str]) -> list[str]:
    """Return each block as one string."""
    return [plain([block.marker, *_filled(block, numbers)]) for block in blocks]


def plain(line: Line) -> str:
    return "".join(piece.text for piece in line)


def in_pages(blocks: Sequence[Block]) -> list[list[Block]]:
    """Share out a literal text of any length among pages, between paragraphs where that will do."""
    pages: list[list[Block]] = [[]]
    for block in blocks:
        lines = [plain(line[1:]) for line in _wrapped(block, {}, COLUMNS)]
        parts = [block]
        if len(lines) > MOST_LINES:
            cuts = range(0, len(lines), MOST_LINES)
            texts = (" ".join(lines[cut : cut + MOST_LINES]) for cut in cuts)
            parts = [block._replace(pieces=[Piece(text, Role.WORDS)]) for text in texts]
        for part in parts:
            if pages[-1] and usual_height([*pages[-1], part], COLUMNS) > MOST_LINES:
                pages.append([])
            pages[-1].append(part)
    return pages


def _filled(block: Block, numbers: Mapping[str, str]) -> list[Piece]:
    return [
        Piece(numbers.get(text, _AWAITED) if role is Role.NUMBER else text, role)
        for text, role in block.pieces
    ]


def _wrapped(block: Block, numbers: Mapping[str, str], width: int) -> Iterator[Line]:
    """Break at spaces or, in a word that is longer than a line, anywhere."""
    pieces, marker = _filled(block, numbers), block.marker
    text, roles = plain(pieces), [role for part, role in pieces for _ in part]
    room, start = max(2, width - cell_len(marker.text)), 0
    while start < len(text):
        end = min(start + room, len(text))
        while cell_len(text[start:end]) > room and end > start + 1:
            end -= 1
        if end < len(text) and (space := text.rfind(" ", start + 1, end + 1)) > 0:
            end = space
        runs = groupby(range(start, end), key=roles.__getitem__)
        yield [marker, *(Piece("".join(text[i] for i in run), role) for role, run in runs)]
        marker = marker._replace(text=" " * cell_len(marker.text))
        start = end + 1 if text[end : end + 1] == " " else end
