"""Remarks on values that states share: what a value is made of, and how far an update spreads."""

from collections.abc import Iterator

import numpy as np

from tdtui.explain.active_features import active_features
from tdtui.explain.main_update import MainUpdate
from tdtui.explain.multi_step import MultiStep
from tdtui.explain.remark import Remark, usually
from tdtui.explain.update import Update
from tdtui.explain.words import (
    counted,
    digits_to_show,
    entry_name,
    number,
    signed,
    without_rounding_error,
)
from tdtui.values.features import Groups

_MOST_AXES_NAMED = 2


def on_the_features(update: Update, main: MainUpdate, backup: MultiStep | None) -> Iterator[Remark]:
    features = update.setup.features
    if isinstance(features, Groups):
        yield from _on_the_group(update, main, len(features.members(main.written.s)))
    elif main.writes and update.values_changed:
        yield _on_the_sum(update, main, _name_of_the_value(update, main, backup))
        if not (backup or update.terminated) and main.written.s == update.t.s != update.t.s2:
            yield _on_the_next_state(update, main)
        yield _on_the_spread(update, main)


def _name_of_the_value(update: Update, main: MainUpdate, backup: MultiStep | None) -> str:
    if backup is None and main.written.s == update.t.s:
        return "V(S)" if main.written.action is None else "Q(S,A)"
    if update.setup.world.has_bins:  # Its name is long.
        return "The value"
    return entry_name(main.written, update.names)


def _on_the_group(update: Update, main: MainUpdate, size: int) -> Iterator[Remark]:
    if size == 1:
        return
    group = update.names.name(main.written.s)
    together = f"All {size:,} states of {group} share this value, so they move together."
    briefly = f"All {size:,} states of {group} move together."
    if any(term.entry == main.written for term in main.read):
        itself = "S′ is in the same group, so the value learns from itself."
        yield usually(f"{together} {itself}", f"{briefly} S′ is one of them.", briefly)
    else:
        yield usually(together, briefly, f"{size:,} states move together.")


def _on_the_sum(update: Update, main: MainUpdate, value: str) -> Remark:
    write, *others = main.writes
    active, digits = write.active, digits_to_show(main.new - main.old, main.old)
    old, new = number(main.old, digits), number(main.new, digits)
    moves = f"stays near {new}" if old == new else f"goes from {old} to {new}"
    is_alone = not (others or update.method.display.corrects_the_gradient)
    is_one_step_along_x = is_alone and write.traces is None
    if active.are_distinct_tiles:
        weights = counted(active.tilings, "weight")
        briefly = f"{value}, a sum of {weights}, {moves}."
        made_of = f"{value} is the sum of {weights}, one for each tile that the state is in"
        if not is_one_step_along_x:
            return usually(f"{made_of}, and {moves}.", briefly, f"{value} {moves}.")
        each = f"Each moves by {signed(write.step)}"
        return usually(f"{made_of}. {each}, so it {moves}.", briefly, f"{value} {moves}.")
    briefly = f"{value} = w·x {moves}."
    if not is_one_step_along_x:
        return usually(briefly)
    step, length = number(write.step), number(active.squared_length)
    return usually(
        f"Each weight moves by {step} times its feature. {value} = w·x moves by that step times "
        f"|x|² = {length}, and so {moves}.",
        briefly,
    )


def _on_the_next_state(update: Update, main: MainUpdate) -> Remark:
    active, (table, _, column) = main.writes[0].active, main.written
    assert column is not None
    following = active_features(update.weights(table)[0], update.t.s2)
    shared = sum(active.shared_with(following))
    things = counted(len(active.features), "tile" if active.tilings else "active feature")
    shares = f"S′ shares {shared or 'none'} of the {things}"
    if shared == len(active.features) > 1:
        shares = f"S′ shares all {things}"
    change = float(update.change_of_weights[following.features, column] @ following.x)
    if not (shared and without_rounding_error(change)):
        return usually(f"{shares} of S.", f"{shares}.")
    action = "" if main.written.action is None else f",{update.names.actions[column].glyph}"
    return usually(
        f"{shares} of S, and {table}(S′{action}) moves by {signed(change)}.", f"{shares}."
    )


def _on_the_spread(update: Update, main: MainUpdate) -> Remark:
    assert update.linear
    if not update.linear.of_observations:
        moved = {s for s, _ in np.argwhere(update.change_by_state).tolist()} - {main.written.s}
        others = counted(len(moved), "other state")
        if not moved:
            return usually("No other state's value moves.")
        return usually(
            f"The update spreads to {others}, through the weights that they share.",
            f"The update spreads to {others}.",
        )
    if update.values_changed > len(main.writes[0].active.features):
        weights = counted(update.values_changed, "weight")
        return usually(
            f"In all {weights} move, so values move along the recent path, and up to a tile's "
            "width from it.",
            "Values move along the recent path.",
        )
    tiles, axes = update.setup.settings.features.tiles, update.setup.world.numbering.axes
    widths = [f"{number((a.high - a.low) / tiles, 3)} in {a.name}" for a in axes if a.binned]
    width = " and ".join(widths) if len(widths) <= _MOST_AXES_NAMED else f"1/{tiles} of each range"
    values = "Values" if main.written.action is None else "This action's values"
    return usually(
        f"{values} move up to a tile's width away ({width}), and less the further they are.",
        f"{values} move up to a tile's width away.",
    )
