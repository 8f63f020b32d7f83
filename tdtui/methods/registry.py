"""The methods that can be named: those that are built in, and any of the user's."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tdtui.core.errors import BadInput, quote, unknown
from tdtui.core.kinds import split_at_commas
from tdtui.core.settings import SETTINGS, Declarations, Unparsed, parse_values
from tdtui.methods import (
    average_reward,
    double,
    dyna,
    gradient_td,
    monte_carlo,
    n_step,
    neural,
    off_policy_monte_carlo,
    one_step,
    planning,
    prediction,
    sweeping,
    traces,
)
from tdtui.methods.method import Method
from tdtui.worlds.world import World

DEFAULT_METHOD = "q-learning"
_FROM_RETURNS, _WITH_MODELS = (monte_carlo, off_policy_monte_carlo), (dyna, sweeping)
_FOR_CONTROL = (one_step, double, traces, n_step, *_FROM_RETURNS, *_WITH_MODELS, neural)
_FILES = (*_FOR_CONTROL, average_reward, prediction, gradient_td, planning)


class Registry(Mapping[str, Method]):
    """Methods by name. It never changes: adding a method gives another registry."""

    def __init__(self, methods: Iterable[Method]) -> None:
        self._methods = {method.name: method for method in methods}
        own = {each.name: each for method in self.values() for each in method.own_settings}
        self.settings: Declarations = {**SETTINGS, **own}
        """The shared settings, and those of each of these methods."""

    def __getitem__(self, name: str) -> Method:
        return self._methods[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._methods)

    def __len__(self) -> int:
        return len(self._methods)

    def including(self, methods: Iterable[Method]) -> "Registry":
        return Registry([*self.values(), *methods])

    def parse(self, text: str) -> tuple[Method, dict[str, Any]]:
        """Return the method in `NAME[:SETTING=VALUE,...]`, and the settings given with it."""
        name, _, rest = text.partition(":")
        method = self.get(name.strip().lower().replace("_", "-"))
        if method is None:
            raise unknown("method", name, self)
        pairs = [item.partition("=") for item in split_at_commas(rest)]
        for item, equals, _ in pairs:
            if not equals:
                raise BadInput(f"expected SETTING=VALUE after '{method.name}:', not {quote(item)}")
        return method, parse_values({setting: value for setting, _, value in pairs}, self.settings)

    def check_names_in(self, world: World) -> None:
        """Raise BadInput if a world names a method or a setting that does not exist."""
        names = dict.fromkeys([*self, *(method.family for method in self.values()), "tiles"])
        for name in (*world.defaults_by_method, *world.caveats):
            if name not in names:
                raise BadInput(f"{world.name}: {unknown('method', name, names)}")
        for defaults in (world.defaults, *world.defaults_by_method.values()):
            try:
                for name, text in defaults.items():
                    if name not in self.settings:
                        raise unknown("setting", name, self.settings)
                    if isinstance(text, Unparsed):
                        self.settings[name].parse(text)
            except BadInput as error:
                raise BadInput(f"{world.name}: {error}") from None


METHODS = Registry(method for file in _FILES for method in file.METHODS)
"""The built-in methods."""
