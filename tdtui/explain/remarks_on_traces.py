"""Remarks on eligibility traces: whom they reach, how they grow, and when they are cut."""

from collections.abc import Iterator

from tdtui.explain.main_update import MainUpdate, assignment_to
from tdtui.explain.names import Names
from tdtui.explain.remark import Event, Remark, usually
from tdtui.explain.update import Update
from tdtui.explain.words import (
    action_name,
    counted,
    number,
    without_rounding_error,
)


def on_traces(update: Update, main: MainUpdate, names: Names) -> Iterator[Remark]:
    lines = update.first_lines
    visit, write = assignment_to("z(S,A)", lines), update.write_by_traces
    if visit is None and write is None:
        return
    decays = (term.value for line in lines if (term := line.term("decay")))
    decay = write.decay if write else next(decays, None)
    fading = update.p.gamma * update.p.lam
    if update.ratio:
        if update.ratio.result.value:  # A ratio of 0 has a remark of its own.
            yield _on_the_reach(update, f"ργλ = {number(update.ratio.result.value * fading)}")
        return
    if decay == 0 and fading > 0 and not update.t.done:
        why = f"{action_name(update.t.a2, names)} is not greedy"
        yield Remark(
            Event.TRACES_CUT,
            [
                f"The next action {why}, so after this update the traces are cut: what follows "
                "says nothing about the greedy policy.",
                f"The next action {why}, so after this update all traces are cut.",
                f"The traces are cut: the next {why}.",
            ],
        )
        return
    if visit and update.method.display.has_dutch_traces:
        old, new = number(visit.terms[0].value, 3), number(visit.result.value)
        worked = f"{old} + 1 − {number(update.p.alpha, 3)} × {old} = {new}"
        if visit.terms[0].value > 0:
            wordings = [
                f"A revisit adds 1 − α·z to a dutch trace: {worked}.",
                f"A revisit adds 1 − α·z to a dutch trace, which becomes {new}.",
                f"The dutch trace becomes {new}.",
            ]
            yield Remark(Event.DUTCH_TRACE, wordings)
    drift = main.error.term("drift") if main.error else None
    if drift and without_rounding_error(drift.value, main.old):
        yield usually(
            "The last update moved this pair after reading it. That drift goes on to the earlier "
            "pairs in δ, and this visit's own share of it is taken back."
        )
    yield _on_the_reach(update, f"γλ = {number(fading)}")


def _on_the_reach(update: Update, fading: str) -> Remark:
    others = update.others_with_traces
    then = "are cleared" if update.t.done else f"fade by {fading}"
    if update.ratio and not update.t.done:  # A ratio above 1 can make them grow.
        then = f"are multiplied by {fading}"
    if not others:
        return usually(f"Nothing earlier has a trace. From here traces {then}.", "No other trace.")
    earlier = counted(others, update.other_with_a_trace)
    reaches = f"δ also reaches {earlier}"
    if others == 1:
        return usually(f"{reaches} by its trace z. Then the traces {then}.", f"{reaches}.")
    return usually(
        f"{reaches}, each by its trace z. Then the traces {then}.",
        f"{reaches} by their traces, which then {then}.",
        f"{reaches}.",
    )
