"""Remarks on what a one-step target makes of the next action."""

from collections.abc import Iterator

from tdtui.explain.assignments import Term
from tdtui.explain.main_update import MainUpdate
from tdtui.explain.remark import Event, Remark, usually
from tdtui.explain.step_in_words import fall_of
from tdtui.explain.update import Choice, Update
from tdtui.explain.words import (
    action_name,
    number,
)
from tdtui.worlds.world import World


def on_the_next_action(
    update: Update, main: MainUpdate, following: Choice | None, world: World
) -> Iterator[Remark]:
    """This is where SARSA, Q-learning and Expected SARSA part."""
    read = main.read[0] if main.read else None
    if not (update.controls and _is_plain(update) and read) or update.t.done:
        return
    if following is None or following.is_greedy:
        yield _on_a_greedy_action(read)
        return
    action = action_name(following.action, update.names)
    fall = fall_of(world, update.states[1], following.action)
    move = f"{action} {fall}".rstrip()
    # What pane 1 does next may be greedy by its own values.
    exploring = "non-greedy" if following.yoked and not fall else "exploring"
    if read.is_a_sum:
        chance = next((p.weight for p in read.parts if p.action == following.action), None)
        counts = f"the {exploring} {move} only by its chance, {number(chance or 0.0, 3)}"
        wordings = [f"It averages over all next actions, and counts {counts}."]
        wordings += [f"It counts {counts}.", f"It counts {action} by its chance."]
    elif read.picked:
        best = action_name(read.picked[0], update.names)
        ignored = "the fall" if fall else f"the {exploring} {action}"
        wordings = [
            f"It counts the best next move, {best}, and not the {exploring} {move} that really "
            "comes next, so exploring costs this move nothing.",
            f"It counts the best next move, {best}, and ignores {ignored}.",
            f"It ignores {ignored}.",
        ]
    elif fall:
        wordings = [
            f"It counts the move that really comes next, an exploring {move}, so this move is "
            "blamed for the fall and it learns to keep away.",
            f"It counts the next move, {move}, so this move pays for the fall.",
            "It counts the next move, a fall, so this move looks bad too.",
            "It counts the fall.",
        ]
    else:
        wordings = [
            f"It counts the {exploring} {move} that really comes next, and not the best move, "
            "so this move pays for exploring.",
            f"It counts the {exploring} {move} that comes next, not the best move.",
            f"It counts the {exploring} {move}.",
        ]
    yield Remark(Event.EXPLORING, wordings)


def _is_plain(update: Update) -> bool:
    """Whether the target is all that sets its method apart at this step."""
    method, display = update.method, update.method.display
    if display.remark:
        return False
    rehearses = method.imagines_steps and update.p.n > 0
    return not (display.credits or display.tosses_a_coin or display.fits_a_network or rehearses)


def _on_a_greedy_action(read: Term) -> Remark:
    if read.is_a_sum:
        return usually(
            "It averages over all next actions, each by its chance under π.",
            "It averages over all next actions.",
            "It takes the mean.",
        )
    if read.parts:
        return usually(
            "It counts the best next action, whichever one the agent takes.",
            "It counts the best next action, taken or not.",
            "It counts the best move.",
        )
    return usually(
        "It counts the action that really comes next, which is a greedy one.",
        "It counts the real next action, a greedy one.",
        "It counts the next move.",
    )
