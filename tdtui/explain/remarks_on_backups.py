"""Remarks on a backup over several steps: where it is cut, and how its steps are weighted."""

from collections.abc import Iterator

from tdtui.explain.multi_step import BackupStep, MultiStep
from tdtui.explain.names import Names
from tdtui.explain.remark import Event, Remark, usually
from tdtui.explain.step_in_words import terminal_name
from tdtui.explain.update import Update
from tdtui.explain.words import (
    action_name,
    counted,
    number,
)
from tdtui.methods.display import Coefficient
from tdtui.worlds.world import World


def on_the_backup(update: Update, backup: MultiStep, world: World) -> Iterator[Remark]:
    if backup.cut:
        yield _on_the_cut(update, backup, backup.cut, update.names)
    if capped := backup.capped:
        yield _on_the_cap(update, capped[0])
    if update.t.done:
        yield _on_the_end(update, backup, world)
    if not backup.cut and not backup.whole_episode and len(backup.steps) > 1:
        yield _on_the_weights(update, backup)
    elif backup.sums_errors and len(backup.counting) > 1 and not capped:
        yield _on_the_coefficient(update, backup)


def _on_the_end(update: Update, backup: MultiStep, world: World) -> Remark:
    why = "The episode ends" if update.terminated else "Time is up"
    terminal = terminal_name(update, world)
    worthless = f"{terminal} is terminal, and worth 0."
    if len(backup.steps) == 1:
        return Remark(Event.END, [worthless if terminal else f"{why}."])
    others = "states" if update.of_states else "pairs"
    in_full = f"{why}, so the {others} after this one are updated too, each from its own step on."
    wordings = [in_full]
    if terminal:
        wordings = [f"{worthless} {in_full}", f"{worthless} All that waited are updated now."]
    wordings += [f"{why}, so the rest are updated too.", "More updates follow."]
    return Remark(Event.END, wordings)


def _on_the_cut(update: Update, backup: MultiStep, cut: BackupStep, names: Names) -> Remark:
    if cut.a is None:
        return _on_a_ratio_of_zero(cut)
    place, action = f"step {cut.number}", action_name(cut.a, names)
    why, in_brief = f"{action} was not greedy", f"{action} not greedy"
    # Each pane has its own values, and so its own greedy actions.
    whose = " by this pane's values" if update.choice.yoked else ""
    when, reason = "", f"{whose}, so π gives it no chance"
    if backup.cut_is_greedy_now:
        when, reason = " then, though it is now", f"{whose} when it was chosen, though it is now"
    if cut.pi is None or cut.pi > 0:
        why, in_brief, when, reason = "its coefficient is 0", "its coefficient is 0", "", ""
    effect, ratio = "Nothing from there on counts.", ""
    if not backup.sums_errors:
        effect, ratio = "With ρ = 0, nothing is learnt.", ", so ρ = 0"
    return Remark(
        Event.BACKUP_CUT,
        [
            f"The backup is cut at {place}: {why}{reason}. {effect}",
            f"Cut at {place}: {why}{when}. {effect}",
            f"It is cut at {place}: {why}{when}{ratio}.",
            f"Cut at {place}: {why}{ratio}.",
            f"Cut at {cut.number}: {in_brief}.",
        ],
    )


def _on_a_ratio_of_zero(cut: BackupStep) -> Remark:
    why = f"π never takes the action of step {cut.number}"
    wordings = [f"{why}, so ρ = 0 and nothing is learnt.", f"{why}: ρ = 0.", "ρ = 0."]
    return Remark(Event.BACKUP_CUT, wordings)


def _on_the_cap(update: Update, step: BackupStep) -> Remark:
    assert step.pi
    assert step.b
    assert step.c
    ratio, c = number(step.pi / step.b, 3), number(step.c, 3)
    capped = f"Step {step.number}'s ratio π/b = {ratio} is capped at 1, so c = λ = {c}"
    return Remark(
        Event.CAPPED,
        [
            f"{capped}, where Tree Backup would have c = π = {number(step.pi, 3)}.",
            f"Step {step.number}'s π/b = {ratio} is capped at 1, so c = λ = {c}. Tree Backup's is "
            f"{number(step.pi, 3)}.",
            f"Step {step.number}'s π/b = {ratio} is capped: c = λ = {c}.",
            f"Step {step.number} is capped: c = λ.",
        ],
    )


def _on_the_weights(update: Update, backup: MultiStep) -> Remark:
    if backup.sums_errors:
        return _on_the_coefficient(update, backup)
    if backup.ratio is not None:
        ratio = number(backup.ratio, 3)
        return usually(
            f"The ratios multiply to ρ = {ratio}, which scales the whole error.",
            f"The ratios multiply to ρ = {ratio}.",
        )
    rewards = counted(len(backup.steps), "real reward")
    if backup.estimate is None:
        return usually(f"The return is {rewards}, with no estimate after them.")
    return usually(f"The return is {rewards}, and then an estimate for the rest.")


def _on_the_coefficient(update: Update, backup: MultiStep) -> Remark:
    step = backup.counting[1]
    kind = update.method.display.coefficient
    if kind is Coefficient.MIXTURE and step.pi is not None and step.b and step.c is not None:
        sigma, ratio = update.p.sigma, number(step.pi / step.b, 3)
        sum_ = f"{number(sigma)} × {ratio} + {number(1 - sigma)} × {number(step.pi, 3)}"
        return usually(
            f"σ mixes the ratio π/b with Tree Backup's π. At step 2, c = {sum_} = "
            f"{number(step.c, 3)}.",
            f"σ mixes π/b with π: at step 2, c = {sum_} = {number(step.c, 3)}.",
            "σ mixes π/b with π.",
        )
    if kind is Coefficient.CAPPED_RATIO:
        lam = number(update.p.lam)
        return usually(
            f"Each later step counts by λ = {lam} times its ratio π/b, or by λ if that is above 1.",
            "Each later step counts by λ·min(1, π/b).",
            "Steps count by λ·min(1, π/b).",
        )
    if kind is Coefficient.RATIO:
        return usually(
            "Each later step counts by π/b: how much likelier π is than b to take its action.",
            "Each later step counts by its ratio π/b.",
            "Steps count by π/b.",
        )
    if all(step.c == 1 for step in backup.steps[1:]):
        return usually(
            "Every later action was greedy, so the backup goes on through all the steps.",
            "Every later action was greedy, so none is cut.",
        )
    return usually(
        "A later step counts by π, the target policy's chance of taking its action.",
        "Later steps count by π.",
    )
