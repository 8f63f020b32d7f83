"""Gymnasium's Blackjack as a table, with an endless deck (Sutton & Barto, Example 5.1).

A state has the number of Gymnasium's observation: the player's sum, the dealer's card and whether
an ace counts as 11. That hides one thing. A natural, 21 in two cards, looks like any other 21 with
an ace, yet may be paid more. So naturals take the states of 22 with an ace, which no hand can show.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from tdtui.worlds.numbering import Numbering, counted_axis, n_states_of
from tdtui.worlds.sampling import TableEnvironment
from tdtui.worlds.table import Outcome, Table, table_from_lists

AXES = (
    counted_axis("player", 32),
    counted_axis("dealer", 11)._replace(words=("-", "A", *map(str, range(2, 11)))),
    counted_axis("usable ace", 2)._replace(words=("no", "yes")),
)
_CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
_DEALER_STICKS = 17


class Hand(NamedTuple):
    total: int
    usable_ace: bool

    def plus(self, card: int) -> "Hand":
        least = self.total - 10 * self.usable_ace + card
        usable_ace = (self.usable_ace or card == 1) and least + 10 <= 21
        return Hand(least + 10 * usable_ace, usable_ace)


NATURAL = Hand(22, True)
_NO_CARDS, _SOFT_21 = Hand(0, False), Hand(21, True)


@dataclass(frozen=True)
class Blackjack(TableEnvironment):
    """The fields are Gymnasium's arguments."""

    natural: bool
    """Whether a natural that wins pays 1.5. With `sab` it does not."""
    sab: bool
    """Whether a natural beats any 21 but another natural, as in the book."""

    numbering = Numbering(AXES)
    n_actions = 2

    @property
    def model(self) -> Table:
        return _table(self.natural, self.sab)

    def state_of(self, observation: Any, info: Mapping[str, Any] | None) -> int:
        if np.ndim(observation) == 0:  # As `make_env` shows it.
            return super().state_of(observation, info)
        return self.numbering.read(self.numbers_of(observation, info))[0]


def hand_in(state: int) -> tuple[Hand, int]:
    """Return the player's hand, which may be NATURAL, and the dealer's card."""
    total, shown, usable_ace = np.unravel_index(state, [axis.size for axis in AXES])
    return Hand(int(total), bool(usable_ace)), int(shown)


def _state(hand: Hand, shown: int) -> int:
    return (hand.total * AXES[1].size + shown) * AXES[2].size + hand.usable_ace


@cache
def _table(natural: bool, sab: bool) -> Table:
    n_states = n_states_of(AXES)
    starts = np.zeros(n_states)
    for first, second, shown in product(_CARDS, repeat=3):
        hand = _NO_CARDS.plus(first).plus(second)
        if hand == _SOFT_21 and (natural or sab):
            hand = NATURAL
        starts[_state(hand, shown)] += _CARDS[first] * _CARDS[second] * _CARDS[shown]

    outcomes: list[list[list[Outcome]]] = [[[(1.0, s, 0.0, True)]] * 2 for s in range(n_states)]
    hands = [Hand(total, False) for total in range(4, 22)]
    hands += [Hand(total, True) for total in range(12, 22)]
    for hand, shown in product([*hands, NATURAL] if natural or sab else hands, _CARDS):
        outcomes[_state(hand, shown)] = [_sticking(hand, shown, sab), _hitting(hand, shown)]
    return table_from_lists(outcomes, starts)


def _hitting(hand: Hand, shown: int) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for card, chance in _CARDS.items():
        after = _as_observed(hand).plus(card)
        is_bust = after.total > 21
        outcomes.append((chance, _state(after, shown), -1.0 if is_bust else 0.0, is_bust))
    return outcomes


def _sticking(hand: Hand, shown: int, sab: bool) -> list[Outcome]:
    chances: dict[float, float] = dict.fromkeys((-1.0, 0.0, 1.0, 1.5), 0.0)
    observed = _as_observed(hand)
    for hidden, chance in _CARDS.items():
        dealt = _NO_CARDS.plus(shown).plus(hidden)
        for score, share in _dealers_scores(dealt).items():
            reward = float(np.sign(observed.total - score))
            if hand == NATURAL and sab:
                reward = 0.0 if dealt == _SOFT_21 else 1.0
            elif hand == NATURAL:
                reward *= 1.5
            chances[reward] += chance * share
    s2 = _state(observed, shown)
    # A sum of chances can round to just above 1.
    return [(min(chance, 1.0), s2, reward, True) for reward, chance in chances.items() if chance]


def _as_observed(hand: Hand) -> Hand:
    return _SOFT_21 if hand == NATURAL else hand


@cache
def _dealers_scores(hand: Hand) -> dict[int, float]:
    """Return the chance of each total at which the dealer stops. Going bust scores 0."""
    if hand.total >= _DEALER_STICKS:
        return {hand.total if hand.total <= 21 else 0: 1.0}
    scores: dict[int, float] = {}
    for card, chance in _CARDS.items():
        for score, share in _dealers_scores(hand.plus(card)).items():
            scores[score] = scores.get(score, 0.0) + chance * share
    return scores
