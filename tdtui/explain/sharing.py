"""What follows from sharing values among states. It holds for a whole run, not for one step."""

from collections.abc import Iterator

from tdtui.engine.setup import Setup
from tdtui.explain.words import Section, counted, wrapped

_GROUPS = (
    "The states of a group have one value between them. An update of any of them moves them all, "
    "and differences within a group cannot be learnt."
)
_VECTORS = (
    "A state has no value of its own, only features x that say how much of each weight it takes. "
    "An update moves weights, and so every state that takes any of them."
)
_FIXED_POINT = (
    "With a small step size the estimate settles at the fixed point, where the updates cancel out "
    "on average. From there, more steps bring it no nearer to the true values."
)
_BOOTSTRAPPING = (
    "Each target is made of these same estimates and passes their error on, so the fixed point is "
    "in general worse than the best fit that the features allow. Monte Carlo finds that fit "
    "(Sutton & Barto §9.4)."
)
_DIVERGENCE = (
    "The weights can grow without limit. Raising V(S) also raises V(S′) where they share a weight, "
    "and that raises the next target. Following π, the agent would then update S′ just as often, "
    "which pulls it back. Following b, it may do so too seldom. Shared weights, targets made of "
    "estimates and off-policy steps are the deadly triad (Sutton & Barto §11.3)."
)
_CORRECTION = (
    "Off-policy TD can diverge with shared weights, because raising V(S) also raises V(S′), and so "
    "the next target. The correction allows for that, and the weights settle if the step sizes "
    "are small enough (Sutton & Barto §11.7)."
)


def how_values_are_shared(setup: Setup, width: int) -> Section:
    """Say what the features are and, in prediction, where they let the estimate go."""
    features = setup.settings.features
    if features.is_a_table:
        return Section("", [])
    lines = wrapped(_the_features(setup), width)
    for paragraph in _where_it_ends(setup):
        lines += wrapped(paragraph, width, "aside")
    return Section("How states share values", lines, [setup.label("features")])


def _the_features(setup: Setup) -> str:
    kind, tilings, tiles = setup.settings.features
    if kind != "tiles":
        return _GROUPS if kind == "groups" else _VECTORS
    weight = "a weight" if setup.predicts else "a weight for each action"
    grid = (
        f"A tiling is a grid over the states, {counted(tiles, 'tile')} wide on each axis. "
        f"A tile is one cell of it, and has {weight}."
    )
    if tilings == 1:
        return f"{grid} An update moves all the states in the tile, visited or not."
    return (
        f"{grid} There are {tilings} tilings, each shifted a little, so a state is in {tilings} "
        "tiles. An update moves every state that shares any of them, visited or not: the more "
        "it shares, the further."
    )


def _where_it_ends(setup: Setup) -> Iterator[str]:
    if not setup.predicts or setup.method.own:
        return
    is_monte_carlo = "visit" in setup.in_use or (
        "lambda" in setup.in_use and setup.settings.lam == 1
    )
    if setup.uses_ratios and setup.settings.features.has_weights and not is_monte_carlo:
        yield _CORRECTION if setup.method.display.corrects_the_gradient else _DIVERGENCE
    else:
        yield _FIXED_POINT if is_monte_carlo else f"{_FIXED_POINT} {_BOOTSTRAPPING}"
