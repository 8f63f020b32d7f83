"""Where the value of a setting comes from, if the user has not chosen one."""

from dataclasses import replace

from tdtui.core.feature_choice import BINS, TABLE
from tdtui.core.schedules import constant
from tdtui.core.settings import Settings, Values
from tdtui.methods.method import Method
from tdtui.worlds.world import World

_ALPHA_IN_PLACE_OF_VISITS = constant(0.01)


def settings_for(world: World, method: Method, chosen: Values) -> Settings:
    """Return what the user chose, and for the rest the most specific default."""
    settings = Settings(slip=world.slip, own=tuple((s, s.default) for s in method.own_settings))
    by_method = world.defaults_by_method
    for_the_pair = (by_method.get(key, {}) for key in (method.family, method.name))
    on_raw_inputs = method.raw_defaults if world.raw_size else {}
    for layer in (world.defaults, method.defaults, on_raw_inputs, *for_the_pair):
        settings = settings.with_values(layer)
    if settings.features == TABLE or not method.can_use(settings.features):
        settings = replace(settings, features=BINS if world.has_bins else TABLE)

    # The features that it will really have bring defaults of their own.
    features = chosen.get("features", settings.features)
    if features.kind == "tiles":
        settings = settings.with_values(by_method.get("tiles", {}))
    if features.has_weights and settings.alpha.by_visits:
        settings = replace(settings, alpha=_ALPHA_IN_PLACE_OF_VISITS)
    return settings.with_values(chosen)
