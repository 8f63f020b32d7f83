"""Blackjack: the dealer's card, and what a state knows of the player's hand."""

from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.presentation import steps_of
from tdtui.worlds.blackjack import NATURAL, hand_in
from tdtui.worlds.world import signed

_ACE = 11
_CARD_WIDTH, _WIDTH = 6, 22


def draw_blackjack(canvas: Canvas, frame: Frame) -> None:
    """A state has only the sum of the player's cards, so those are one pile with that sum."""
    steps = steps_of(frame)
    is_over = len(steps) > 0 and bool(steps[-1]["terminated"])
    # The state that ends a game need not be a hand, so the last one that was played stays.
    state = int(steps[-1]["state"]) if is_over else frame.shown_state
    hand, dealer = hand_in(state)
    total, has_ace = (21, True) if hand == NATURAL else hand
    high = 4 if canvas.height >= 13 else 3
    gap = 1 if canvas.height >= 2 * high + 3 else 0
    table = canvas.centred(_WIDTH, 2 * (high + gap) + 1)

    theirs, mine = (table.part(0, y, table.width, high) for y in (0, high + gap))
    theirs.write(0, 1, Span("dealer", palette.MUTED))
    _draw_card(theirs, 8, "A" if dealer == 1 else str(dealer))
    _draw_back(theirs, 9 + _CARD_WIDTH)
    mine.write(0, 0, Span("player", palette.MUTED))
    mine.write(0, 1, Span(f" {total} ", palette.INK, palette.AGENT, True))
    if has_ace:
        mine.write(0, 2, Span("natural" if hand == NATURAL else "soft", palette.MUTED))
        _draw_card(mine, 8, "A")
        _draw_pile(mine, 9 + _CARD_WIDTH, "rest", total - _ACE)
    else:
        _draw_pile(mine, 8, "sum", total)
    if is_over:
        action = frame.setup.world.layout.actions[steps[-1]["action"]].name
        table.write_centred(table.height - 1, _outcome(action, float(steps[-1]["reward"])))


def _draw_card(row: Canvas, x: int, rank: str) -> None:
    for y in range(row.height):
        text = {0: rank.ljust, row.height - 1: rank.rjust}.get(y, "".ljust)(_CARD_WIDTH)
        row.write(x, y, Span(text, palette.INK, palette.CARD, True))


def _draw_back(row: Canvas, x: int) -> None:
    for y in range(row.height):
        row.write(x, y, Span("╳" * _CARD_WIDTH, palette.ON_HAZARD, palette.HAZARD))


def _draw_pile(row: Canvas, x: int, name: str, total: int) -> None:
    """Draw cards of which only the sum is known."""
    pile = row.part(x, 0, _CARD_WIDTH + 1, row.height)
    if pile.width > 2 and pile.height > 2:
        inside = pile.part(0, 0, _CARD_WIDTH, pile.height).box("", colour=palette.TEXT)
        inside.write_centred(inside.height - 2, Span(name, palette.MUTED))
        inside.write_centred(inside.height - 1, Span(str(total), palette.BRIGHT, bold=True))
        for y, edge in enumerate("╮" + "│" * (pile.height - 2) + "╯"):
            pile.write(_CARD_WIDTH, y, Span(edge, palette.MUTED))


def _outcome(action: str, reward: float) -> Span:
    if reward > 0:
        return Span(f"sticks and wins {signed(reward)}", palette.FLAG, bold=True)
    if reward == 0:
        return Span("sticks and draws", bold=True)
    words = "sticks and loses" if action == "stick" else "hits and is bust"
    return Span(f"{words} {signed(reward)}", palette.ON_HAZARD, bold=True)
