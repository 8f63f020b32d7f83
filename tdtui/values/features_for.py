"""From the setting `features` to a world's features, or to the reason why it cannot have them."""

from functools import lru_cache
from typing import Any

import numpy as np

from tdtui.core.feature_choice import FeatureChoice
from tdtui.core.settings import Settings
from tdtui.values.features import Features, Groups, OnePerState
from tdtui.values.linear import tiled, with_own_vectors
from tdtui.worlds.world import World

MOST_TILED_NUMBERS = 16
_MOST_ACTIVE_IN_ALL = 20_000_000


def features_for(world: World, choice: FeatureChoice) -> Features:
    return OnePerState(world) if choice.is_a_table else _shared_features(world, choice)


@lru_cache(maxsize=8)
def _shared_features(world: World, choice: FeatureChoice) -> Features:
    if choice.kind == "groups":
        return Groups(world, choice.number)
    return tiled(world, choice) if choice.kind == "tiles" else with_own_vectors(world)


def why_not_these_features(world: World, settings: Settings) -> str | None:
    """Say why a world cannot be learnt with the features that are set, whatever the method."""
    choice = settings.features
    if choice.kind == "bins" and not world.has_bins:
        return f"bins are for observations in a Box, and the states of {world.name} are counted"
    if choice.is_a_table:
        return None
    if world.numbering.met is not None:
        return f"{world.name} has its states numbered as they are met, so they are in no order"
    if choice.kind == "groups":
        return _why_no_groups(world, settings)
    if settings.alpha.by_visits:
        return "α cannot follow visits where many states share each weight; give it a number"
    return (
        _why_no_tiles(world, choice) if choice.kind == "tiles" else _why_no_vectors(world, settings)
    )


def _why_no_groups(world: World, settings: Settings) -> str | None:
    acting, count = world.has_features, settings.features.number
    if count > acting.sum():
        return f"{world.name} has {acting.sum():,} states to group, too few for {count:,} groups"
    if world.environment.shows_masks:
        return f"the states of a group look alike to the agent, but {world.name} masks actions"
    groups = features_for(world, settings.features)
    tables: dict[str, Any] = {"actions": world.offered}
    if world.policies and "given" in (settings.policy, settings.target):
        tables |= {"given policy": world.policies.behaviour, "target": world.policies.target}
    for name, table in tables.items():
        if table is not None and (groups.by_state(groups.by_row(table)) != table)[acting].any():
            return f"the states of a group look alike to the agent, but differ in their {name}"
    return None


def _why_no_tiles(world: World, choice: FeatureChoice) -> str | None:
    if world.layout.spatial and world.layout.slices:
        return f"tiles cover points in a space, and a state of {world.name} is more than a place"
    if len(world.numbering.axes) > MOST_TILED_NUMBERS:
        return (
            f"tiles can cover {MOST_TILED_NUMBERS} numbers at most, and {world.name} observes "
            f"{len(world.numbering.axes)}; use neural-sarsa"
        )
    if world.n_states * choice.number > _MOST_ACTIVE_IN_ALL:
        return f"{choice.number} tilings of {world.n_states:,} states are too many; use fewer"
    return None


def _why_no_vectors(world: World, settings: Settings) -> str | None:
    if world.vectors is None:
        return f"{world.name} has no feature vectors; a world file gives them under [features]"
    if settings.trace == "replacing" and not np.isin(world.vectors.x, (0, 1)).all():
        return "replacing traces need features that are all 0 or 1; set trace to accumulating"
    return None
