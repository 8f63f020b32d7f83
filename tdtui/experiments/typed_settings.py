"""The settings of a set-up, as results list them."""

import numpy as np

from tdtui.core.kinds import show_number
from tdtui.engine.setup import Setup


def typed_settings(setup: Setup) -> dict[str, str]:
    """Return the settings in use as one would type them, with any bins and their ranges."""
    world, typed = setup.world, {name: setup.settings.show(name) for name in setup.in_use}
    if world.first_values is not None:
        typed["initial-q"] = "given"
    if world.has_bins:
        axes = [axis for axis in world.numbering.axes if axis.binned]
        ranges = [f"{_as_written(axis.low)}:{_as_written(axis.high)}" for axis in axes]
        typed |= {"bins": ",".join(str(axis.size) for axis in axes), "ranges": ",".join(ranges)}
    return typed


def _as_written(end: float) -> str:
    """A Box keeps its ends in single precision, where 0.6 has become 0.6000000238418579."""
    single = np.float32(end)
    return show_number(float(str(single)) if float(single) == end else end)
