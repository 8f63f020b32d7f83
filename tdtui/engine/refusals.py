"""Why a world, a method and some settings do not go together."""

from collections.abc import Sequence

from tdtui.core.settings import Settings
from tdtui.methods.method import Method, Task
from tdtui.values.features_for import why_not_these_features
from tdtui.values.stores import given_policies
from tdtui.worlds.world import World


def why_it_cannot_run(
    world: World, method: Method, settings: Settings, in_use: Sequence[str]
) -> str | None:
    """Return the first reason, or None if there is none."""
    if world.numbering.leaves_out and not (method.perceives or settings.features.kind == "tiles"):
        return (
            f"a table cannot hold the {len(world.numbering.axes)} numbers that {world.name} "
            "observes; use neural-sarsa, or give --bins with 1 for each number to leave out"
        )
    if world.continuing and "gamma" in in_use and settings.gamma == 1:
        return f"{world.name} never ends, so gamma must be below 1; or use differential-sarsa"
    # Where a formula ends up is left to the loop, since the run may be over by then.
    largest_alpha = max(settings.alpha.start, 0 if settings.alpha.text else settings.alpha.end)
    if largest_alpha > settings.range_of("alpha")[1]:
        return f"alpha must be from 0 to 1, not {largest_alpha:g}; only weights can take more"
    if not method.can_use(settings.features):
        return f"{method.needs_a_table}, so it cannot use features {settings.show('features')}"
    for name, given in zip(("policy", "target"), given_policies(world, settings), strict=True):
        if name in in_use and settings[name] == "given":
            if given is None:
                return f"{world.name} gives no {name}; a world file does that under [{name}]"
            if method.task is not Task.PREDICTION:
                return f"only prediction can follow a given {name}"
    return why_not_these_features(world, settings) or method.refusal(world, settings)
