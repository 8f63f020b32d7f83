"""The branches of a backup diagram: what a maximum or a sum ranges over, side by side."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from rich.cells import cell_len

from tdtui.core.kernels import Part
from tdtui.explain.assignments import Term
from tdtui.explain.names import Names
from tdtui.explain.words import Role, Text, Words, length, number

STATE, ACTION, TERMINAL = "○", "●", "■"

Outcomes = Mapping[int | None, Sequence[Part]]
"""Where each action may lead, by a model."""

_LEAST_PITCH = 8
_MOST_OUTCOMES = 3


def fan_of(
    term: Term, outcomes: Outcomes, names: Names, spine: int, width: int
) -> tuple[list[Text], int]:
    """Return the branches, with those that count lit, and how many there was no room for."""
    every = [part for part in term.parts if part.action is not None or part.state is not None]
    if not every:
        return [], 0
    branches = {part: _branch(part, outcomes, names) for part in every}
    texts = [text for branch in branches.values() for text in branch]
    left = max(map(_overhang, texts))
    right = max(cell_len(text) - _overhang(text) for text in texts)
    pitch = max(_LEAST_PITCH, *(cell_len(text) + 2 for text in texts))
    picked = term.picked
    ranked = sorted(every, key=lambda p: (p.action not in picked, -(p.weight or 0), -p.value))
    kept = ranked[: 1 + max(0, width - left - right) // pitch]
    shown = [part for part in every if part in kept]
    span = pitch * (len(shown) - 1)
    first = max(left, min(spine - span // 2, width - right - span))
    centres = [first + pitch * i for i in range(len(shown))]
    roles: list[Role] = ["read" if p.action in picked or p.weight else "faint" for p in shown]
    lines = [_bar(spine, centres, roles)]
    for row in range(max(len(branches[part]) for part in shown)):
        line: Text = []
        for part, centre, role in zip(shown, centres, roles, strict=True):
            for text in branches[part][row : row + 1]:
                gap = centre - _overhang(text) - length(line)
                line += [Words(" " * gap), Words(text, role)]
        lines.append(line)
    return lines, len(every) - len(shown)


def _overhang(text: str) -> int:
    """Return how far left of its branch a text begins: a node is on it, and a number centred."""
    return 0 if text.startswith((STATE, ACTION)) else (len(text) - 1) // 2


def _branch(part: Part, outcomes: Outcomes, names: Names) -> list[str]:
    """Return what hangs from one branch, from the top down."""
    if part.action is None:
        assert part.state is not None
        texts = [f"{STATE} {names.name(part.state)}", number(part.value)]
    else:
        texts = [f"{ACTION} {names.actions[part.action].glyph}", number(part.value)]
    if part.weight is not None:
        texts.append(f"×{number(part.weight, 3)}")
    following = dict.fromkeys(each.state for each in outcomes.get(part.action, ()))
    states = [f"{STATE} {names.name(s)}" for s in following if s is not None]
    if len(states) > _MOST_OUTCOMES:
        states[_MOST_OUTCOMES - 1 :] = [f"{STATE} ⋯"]
    return texts + states


def _bar(spine: int, centres: list[int], roles: list[Role]) -> Text:
    """Join the spine to the branches. The way to each that counts is lit."""
    lit = [spine, *(x for x, role in zip(centres, roles, strict=True) if role == "read")]
    left, right = min(spine, centres[0]), max(spine, centres[-1])
    line = [Words(" " * left)]
    for is_lit, run in groupby(range(left, right + 1), lambda x: min(lit) <= x <= max(lit)):
        joints = (_joint(x == spine, x in centres, x > left, x < right) for x in run)
        line.append(Words("".join(joints), "read" if is_lit else "faint"))
    return line


def _joint(up: bool, down: bool, left: bool, right: bool) -> str:
    """Return the character whose lines go in these directions."""
    joints = ("────", "┬┐┌│", "┴┘└│", "┼┤├│")[2 * up + down]
    return joints[2 * (not left) + (not right)]
