"""Remarks on off-policy prediction from one step: its ratio, and the correction of TDC."""

from collections.abc import Iterator

from tdtui.explain.assignments import Assignment
from tdtui.explain.main_update import assignment_to
from tdtui.explain.remark import Event, Remark, usually
from tdtui.explain.update import Update
from tdtui.explain.words import action_name, number


def on_off_policy_prediction(update: Update) -> Iterator[Remark]:
    if update.ratio:
        yield _on_the_ratio(update, update.ratio)
    learns = update.ratio is None or update.ratio.result.value != 0
    if learns and (line := assignment_to("H(S)", update.first_lines)):
        yield _on_the_correction(update, number(line.terms[0].value))


def _on_the_ratio(update: Update, ratio: Assignment) -> Remark:
    action, rho = action_name(update.t.a, update.names), number(ratio.result.value, 3)
    if ratio.result.value == 0:
        never = f"π never takes {action} here, so ρ = 0"
        if "lambda" in update.setup.in_use and update.p.lam > 0:
            wordings = [f"{never}: nothing is learnt, and the traces are cut.", f"{never}."]
            return Remark(Event.TRACES_CUT, [*wordings, "ρ = 0 cuts the traces."])
        return Remark(Event.BACKUP_CUT, [f"{never} and nothing is learnt.", f"{never}.", "ρ = 0."])
    pi, b = (number(term.value, 3) for term in ratio.terms)
    return usually(
        f"π takes {action} with chance {pi} and b with {b}, so the step counts by ρ = {rho}.",
        f"The step counts by ρ = π/b = {rho}.",
    )


def _on_the_correction(update: Update, expected: str) -> Remark:
    estimate = f"H(S) = {expected} estimates the mean δ here"
    if update.terminated:
        return usually(f"{estimate}, and it moves towards this one.", f"{estimate}.")
    return usually(
        f"{estimate}. The correction, which TD lacks, moves V(S′) against it. Then H moves "
        "towards this δ.",
        f"{estimate}, and the correction moves V(S′) against it.",
        "V(S′) is corrected by H(S).",
    )
