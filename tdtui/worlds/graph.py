"""The world that a plain list of transitions describes."""

import math
from collections.abc import Iterable
from itertools import product

import numpy as np

from tdtui.core.errors import BadInput, printable, quote, unknown
from tdtui.core.kinds import Number
from tdtui.worlds.layout import graph_layout
from tdtui.worlds.sampling import TableEnvironment
from tdtui.worlds.schema import GraphFile, Names
from tdtui.worlds.table import MOST_ACTIONS, Outcome, check_size, table_from_lists
from tdtui.worlds.world import World, reward_range

_LONGEST_NAME = 12
_MOST_TRANSITIONS = 2_000_000


def graph_world(name: str, spec: GraphFile) -> World:
    """States and actions are numbered in the order of the file, terminal states last."""
    acting = _numbered("state", (s for listed in spec.transitions for s in _names(listed.source)))
    terminal = _names(spec.terminal)
    if both := acting.keys() & terminal:
        raise BadInput(f"state {quote(min(both))} is terminal, yet has transitions")
    states = _numbered("state", [*acting, *terminal])
    actions = _numbered("action", (a for listed in spec.transitions for a in _names(listed.action)))
    if not 0 < len(actions) <= MOST_ACTIONS:
        raise BadInput(f"there are {len(actions)} actions; there may be 1 to {MOST_ACTIONS}")
    check_size(len(states), len(actions), 1)

    outcomes: list[list[list[Outcome]]] = [[[] for _ in actions] for _ in states]
    lists = [[_names(each) for each in (t.source, t.action, t.to)] for t in spec.transitions]
    if (count := sum(math.prod(map(len, names)) for names in lists)) > _MOST_TRANSITIONS:
        raise BadInput(
            f"its lists come to {count:,} transitions; the limit is {_MOST_TRANSITIONS:,}"
        )
    for listed, (sources, taken, landings) in zip(spec.transitions, lists, strict=True):
        if not (sources and landings):
            raise BadInput("a transition needs a state in from, and one in to")
        chance = Number(0, 1).parse("a chance", str(listed.chance)) / len(landings)
        for source, action, landing in product(sources, taken, landings):
            if (s2 := states.get(landing)) is None:
                raise BadInput(f"state {quote(landing)} has no transitions and is not terminal")
            outcome = chance, s2, listed.reward, s2 >= len(acting), listed.noise
            outcomes[states[source]][actions[action]].append(outcome)
    for s in range(len(acting), len(states)):
        outcomes[s] = [[(1.0, s, 0.0, True, 0.0)] for _ in actions]

    starts = np.zeros(len(states))
    for start in _names(spec.start) or [""]:
        if start not in acting:
            raise unknown("start state", start, list(map(printable, acting))[:20])
        starts[states[start]] += 1
    names, action_names = list(map(printable, states)), list(map(printable, actions))
    table = table_from_lists(
        outcomes, starts / starts.sum(), lambda s, a: f"state {names[s]}, action {action_names[a]}"
    )
    layout = graph_layout(np.arange(len(states)) >= len(acting), names, action_names)
    return World(name, TableEnvironment(table), layout, reward_range(table))


def _names(given: Names) -> list[str]:
    return [str(name) for name in (given if isinstance(given, list) else [given])]


def _numbered(kind: str, names: Iterable[str]) -> dict[str, int]:
    numbered = {name: number for number, name in enumerate(dict.fromkeys(names))}
    for name in numbered:
        if not 0 < len(name) <= _LONGEST_NAME:
            raise BadInput(f"{kind} {quote(name)} needs a name of 1 to {_LONGEST_NAME} characters")
    return numbered
