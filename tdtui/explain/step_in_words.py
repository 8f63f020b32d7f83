"""What the agent did at a step, and what came of it, in words."""

import numpy as np

from tdtui.explain.update import Choice, Update
from tdtui.explain.words import action_name
from tdtui.worlds.world import World


def kind_of(choice: Choice) -> str:
    """Say in a word why an action was taken."""
    _, values, policy, yoked, given = choice
    if yoked:
        return "pane 1's"
    if policy is not None and given is not None:
        return "by the given policy"
    if policy is None or policy == (1.0, 0.0):
        return "manual" if policy is None else "random"
    if not choice.is_greedy:
        return "exploratory"
    return "tied" if np.count_nonzero(values == values.max()) > 1 else "greedy"


def fall_of(world: World, s: int, a: int, s2: int | None = None) -> str:
    """Say where an action fell on its way to `s2`, or is bound to fall. If it is no fall, ""."""
    outcomes = [outcome for outcome in world.outcomes(s, a) if s2 in (None, outcome.state)]
    if not (outcomes and all(outcome.falls for outcome in outcomes)):
        return ""
    return "into a hole" if all(outcome.ends for outcome in outcomes) else "off the cliff"


def terminal_name(update: Update, world: World) -> str | None:
    """Name S′ if it is terminal. An episode can also end where others go on, as in Blackjack."""
    is_terminal = update.terminated and world.terminal[update.states[1]]
    return update.state_names[1] if is_terminal else None


def step_in_words(update: Update, world: World) -> list[str]:
    """Tell the step, ever more briefly."""
    action, start = action_name(update.t.a, world.layout), update.state_names[0]
    move = f"{action} from {start} {arrival_in_words(update, world)}"
    return [f"{move}, {kind_of(update.choice)}", move]


def step_and_next_action_in_words(update: Update, world: World) -> list[str]:
    """Tell the step together with the action after it, in which methods differ most."""
    _, move = step_in_words(update, world)
    t, following = update.t, update.next_choice
    if following is None or t.done:
        return [move]
    action = action_name(following.action, world.layout)
    then = f"and then {action} {fall_of(world, update.states[1], following.action)}".rstrip()
    why = "exploring" if kind_of(following) == "exploratory" else kind_of(following)
    without_start = f"{action_name(t.a, world.layout)} {arrival_in_words(update, world)}, {then}"
    return [f"{move}, {then}, {why}", f"{without_start}, {why}", without_start, move]


def arrival_in_words(update: Update, world: World) -> str:
    (s, s2), a, layout = update.states, update.t.a, world.layout
    if fall := fall_of(world, s, a, s2):
        return fall
    if update.terminated and terminal_name(update, world) is None:
        return "to the episode's end"
    if layout.slipped(s, a, s2):
        return f"but {layout.slip_words[1]} {update.state_names[1]}"
    return f"to {update.state_names[1]}"
