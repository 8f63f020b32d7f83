"""What a run is made of: a world, a method, and the settings that the user chose."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from tdtui.core.errors import BadInput
from tdtui.core.settings import SETTINGS, Settings, Values
from tdtui.methods.method import Method
from tdtui.worlds.world import World

_COMMON = ("alpha", "gamma", "policy", "max-steps", "initial-q", "seed")
_OF_THE_WORLD = ("slip", "max-steps")


@dataclass(frozen=True, eq=False)
class Setup:
    """Build one with `set_up`, and change it with its own methods: they keep it consistent."""

    world: World
    method: Method
    chosen: Values = field(default_factory=dict)

    @cached_property
    def settings(self) -> Settings:
        """What the user chose, and for the rest the most specific default."""
        world, method = self.world, self.method
        for_the_pair = world.defaults_by_method.get(method.name, {})
        return Settings(slip=world.slip).with_values(
            {**world.defaults, **method.defaults, **for_the_pair, **self.chosen}
        )

    @cached_property
    def in_use(self) -> tuple[str, ...]:
        """The names of the settings that make a difference to this run."""
        used = {*_COMMON, *self.method.settings}
        policies = {self.settings[name] for name in ("policy", "target") if name in used}
        if "epsilon-greedy" in policies:
            used.add("epsilon")
        if "softmax" in policies:
            used.add("temperature")
        if self.world.with_slip:
            used.add("slip")
        return tuple(name for name in SETTINGS if name in used)

    def describe_swap(self, old: "Setup") -> str:
        """Say what carried over from `old`, and which settings moved to this method's defaults."""
        dropped = "; the traces are cleared" if old.method.credit else ""
        moved = [
            f"{SETTINGS[name].symbol} {self.settings.show(name)}"
            for name in self.in_use
            if name in old.in_use and name not in self.chosen
            if self.settings[name] != old.settings[name]
        ]
        defaults = f" Its defaults here: {', '.join(moved)}." if moved else ""
        return f"{self.method.title} goes on with the same Q{dropped}.{defaults}"

    def with_values(self, values: Values) -> "Setup":
        return set_up(self.world, self.method, {**self.chosen, **values})

    def with_method(self, method: Method) -> "Setup":
        return set_up(self.world, method, self.chosen)

    def with_world(self, world: World) -> "Setup":
        """Move to another world, which brings its own slip and step limit."""
        kept = {name: value for name, value in self.chosen.items() if name not in _OF_THE_WORLD}
        return set_up(world, self.method, kept)


def set_up(world: World, method: Method, chosen: Values) -> Setup:
    """Return the set-up, or raise BadInput if its parts do not go together."""
    if chosen.get("slip", world.slip) != world.slip:
        if world.with_slip is None:
            hint = "for Gymnasium's cliff, use --env-arg is_slippery=true"
            raise BadInput(f"slip can be set on maps and lakes, not on {world.name}; {hint}")
        world = replace(world.with_slip(chosen["slip"]), slip=chosen["slip"])
    return Setup(world, method, chosen)
