"""What sets a method apart, said in a sentence at the step where it shows."""

from collections.abc import Iterator

from tdtui.explain.assignments import Term
from tdtui.explain.main_update import MainUpdate, assignment_to
from tdtui.explain.multi_step import MultiStep
from tdtui.explain.names import Names
from tdtui.explain.remark import Event, Remark, usually
from tdtui.explain.remarks_on_actions import on_the_next_action
from tdtui.explain.remarks_on_backups import on_the_backup
from tdtui.explain.remarks_on_features import on_the_features
from tdtui.explain.remarks_on_ratios import on_off_policy_prediction
from tdtui.explain.remarks_on_traces import on_traces
from tdtui.explain.step_in_words import terminal_name
from tdtui.explain.update import Choice, Update
from tdtui.explain.words import (
    action_name,
    counted,
    number,
    signed,
    without_rounding_error,
)
from tdtui.worlds.world import World


def remarks_on(
    update: Update,
    main: MainUpdate | None,
    backup: MultiStep | None,
    following: Choice | None,
    world: World,
) -> list[Remark]:
    """Return what there is to say, the most telling first. `following` is the next action."""
    if main is None:
        remarks = [_waiting(update, backup)]
    elif backup:
        remarks = [*on_the_backup(update, backup, world), *on_the_features(update, main, backup)]
    elif update.method.own:
        remarks = [
            *_on_the_end(update, main, world),
            usually(f"{update.method.summary}."),
            *on_the_features(update, main, None),
        ]
    else:
        remarks = [
            *on_off_policy_prediction(update),
            *on_traces(update, main, update.names),
            *_on_the_end(update, main, world),
            *on_the_features(update, main, None),
            *_on_the_method(update, main, update.names),
            *on_the_next_action(update, main, following, world),
        ]
    return sorted(remarks, key=lambda remark: remark.event is None)


def _waiting(update: Update, backup: MultiStep | None) -> Remark:
    if backup is None and update.values_changed:
        changed = counted(update.values_changed, "weight" if update.linear else "value")
        return usually(
            f"It changes {changed}, but not by a line that assigns one number to one entry.",
            f"It changes {changed}.",
        )
    if backup is None:
        status = update.method.display.status(update.after.memory, update.p)
        return usually(f"No value changes at this step{f': {status}' if status else ''}.")
    held = counted(backup.steps[-1].number, "step")
    if backup.whole_episode:
        return usually(
            f"A return is known only when the episode ends. So far it holds {held}.",
            f"It holds {held} until the episode ends.",
        )
    return usually(
        f"A move is updated once {update.p.n} rewards have followed it. So far it holds {held}.",
        f"It waits for {update.p.n} steps, and has {len(backup.steps)}.",
    )


def _on_the_end(update: Update, main: MainUpdate, world: World) -> Iterator[Remark]:
    if update.plans or not update.t.done or any(term.entry is None for term in main.read):
        return
    if terminal := terminal_name(update, world):
        worth = f"{terminal} is terminal, so it is worth 0"
        wordings = [
            f"{worth} and the reward is all that is left.",
            f"{worth}.",
            "The episode ends.",
        ]
    elif update.terminated:
        wordings = ["The episode ends, so the reward is all that is left.", "The episode ends."]
    else:
        worth = f"{update.state_names[1]} is not terminal, so its value counts"
        wordings = [f"Time is up, but {worth}.", f"{worth}."]
    yield Remark(Event.END, wordings)


def _on_the_method(update: Update, main: MainUpdate, names: Names) -> Iterator[Remark]:
    """Tell of what else the rule did: a second table, a model, an average or a fit."""
    method, read = update.method, main.read[0] if main.read else None
    if method.display.tosses_a_coin:
        yield _on_the_coin(main.written.table, read, names)
    if remark := method.display.remark:
        yield usually(*remark(update.before, update.after, update.t, update.p))
    elif method.imagines_steps and update.p.n:
        planned = counted(update.p.n, "step")
        yield usually(
            f"Then it plans: {planned} recalled from its model are updated in the same way.",
            f"Then it plans with {planned} from its model.",
        )
    if average := assignment_to("avg R", update.first_lines):
        move = signed(without_rounding_error(average.result.value - average.terms[0].value))
        yield usually(
            f"A reward counts against the average reward, which δ moves by {move}.",
            "A reward counts against the average.",
        )
    if method.display.fits_a_network:
        yield usually(
            f"The network is fitted to {update.p.batch} such targets at once, so all values move.",
            f"The network is fitted to {update.p.batch} such targets.",
        )
    elif read and read.entry is None:
        yield usually(
            "All the steps so far are replayed like this, state by state, until V settles.",
            "All steps are replayed until V settles.",
        )
    if update.plans and read:
        if status := method.display.status(update.before.memory, update.p):
            yield usually(f"It is {status}.")
        how = "the mean under π" if read.is_a_sum else "the best"
        yield usually(
            f"The model gives every action its Q like this, and V takes {how}.",
            f"V takes {how}.",
        )
    elif update.of_states and read and read.entry and not (update.t.done or update.ratio):
        yield usually(
            "One estimate learns from the next, without waiting for the episode to end.",
            "One estimate learns from the next.",
        )


def _on_the_coin(learner: str, read: Term | None, names: Names) -> Remark:
    coin = f"The coin chose {learner} to learn."
    if read is None or read.entry is None:
        return Remark(Event.COIN, [coin])
    judge, worth = read.entry.table, number(read.value)
    picks = f"picks {action_name(read.picked[0], names)}" if read.picked else "picks none"
    values = "values it at"
    if len(read.picked) > 1:
        picks, values = f"has {len(read.picked)} tied actions", "gives their mean,"
    there = names.name(read.entry.s)
    return Remark(
        Event.COIN,
        [
            f"{coin} At {there} {learner} {picks}, and the other table, {judge}, {values} {worth}.",
            f"{coin} It {picks}, and {judge} {values} {worth}.",
            f"The coin chose {learner}, which {picks}; {judge} {values} {worth}.",
            f"The coin chose {learner}; {judge} judges.",
        ],
    )
