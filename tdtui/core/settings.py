"""Every setting, declared once. Options, help, checks and the screen all derive from that.

Those that several methods share are declared here. A method can declare more in its own file.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from tdtui.core.errors import BadInput, unknown
from tdtui.core.feature_choice import TABLE, FeatureChoice, FeaturesKind
from tdtui.core.kinds import Choice, Kind, Number
from tdtui.core.scheduled import Scheduled
from tdtui.core.schedules import Schedule, constant

T = TypeVar("T")
Values = Mapping[str, Any]
"""Parsed values for some of the settings, by name."""

_TENTHS = tuple(n / 10 for n in range(1, 11))
_RATES = (0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, *_TENTHS)
_NEAR_ONE = (0, *_TENTHS[:-1], 0.95, 0.98, 0.99, 0.999, 1)
_DECADES = tuple(float(f"{m}e{e}") for e in range(-3, 3) for m in (1, 2, 5))
_SIGNED = (-100, -50, -20, -10, -5, -2, -1, -0.5, 0, 0.5, 1, 2, 5, 10, 20, 50, 100)
_COUNTS = (0, 1, 2, 3, 4, 5, 8, 10, 16, 32, 50, 64, 128, 256, 512, 1000)
_LIMITS = (0, *(m * 10**e for e in range(1, 7) for m in (1, 2, 5)))
_STEP_SIZES = Number(0, 2, _RATES, words="a number from 0 to 1 (or to 2 with tiles)")

SCHEDULED = "alpha", "epsilon", "temperature"
MOST_STEPS_HELD = 1000
"""The largest n, and the largest batch."""


@dataclass(frozen=True)
class Setting:
    """What a setting is called, what it can hold, and what it is for."""

    name: str
    symbol: str
    kind: Kind
    default: Any
    help: str
    at_restart: bool = False
    """It shapes how a run begins, so a change shows only after a restart."""

    @property
    def attribute(self) -> str:
        """Its name in Python."""
        return "lam" if self.name == "lambda" else self.name.replace("-", "_")

    def parse(self, text: str) -> Any:
        return self.kind.parse(self.name, text)


class Unparsed(str):
    """A world's default for a method's own setting. Only that method knows how to read it."""


Declarations = Mapping[str, Setting]
"""Settings by their names."""


def _declare(
    default: T, name: str, symbol: str, kind: Kind, help: str, at_restart: bool = False
) -> T:
    setting = Setting(name, symbol, kind, default, help, at_restart)
    return field(default=default, metadata={"setting": setting})


# fmt: off
@dataclass(frozen=True)
class Settings:
    """A value for every shared setting, and for those of one method. The screen has this order."""

    alpha: Schedule = _declare(
        constant(0.1), "alpha", "α", Scheduled(_STEP_SIZES, by_visits=True),
        "Step size: how far a value moves towards its target.")
    gamma: float = _declare(
        0.99, "gamma", "γ", Number(0, 1, _NEAR_ONE),
        "Discount: what a reward is worth when it comes one step later.")
    epsilon: Schedule = _declare(
        constant(0.1), "epsilon", "ε", Scheduled(Number(0, 1, _RATES)),
        "Exploration: the chance of picking at random among all actions.")
    temperature: Schedule = _declare(
        constant(0.1), "temperature", "τ", Scheduled(Number(1e-9, 1e9, _DECADES)),
        "Softmax temperature: the higher, the more evenly actions are picked.")
    lam: float = _declare(
        0.9, "lambda", "λ", Number(0, 1, _NEAR_ONE),
        "Trace decay: how far back a TD error reaches.")
    n: int = _declare(
        4, "n", "n", Number(0, MOST_STEPS_HELD, _COUNTS, whole=True),
        "Steps in a return before it bootstraps; for Dyna-Q, planned steps per real one.")
    sigma: float = _declare(
        0.5, "sigma", "σ", Number(0, 1, (0, *_TENTHS)),
        "Degree of sampling: 0 is Tree Backup, 1 is control variates.")
    beta: float = _declare(
        0.01, "beta", "β", Number(0, 1, _RATES),
        "The second step size: of the average reward, or of TDC's expected error.")
    visit: str = _declare(
        "first", "visit", "visit", Choice(("first", "every")),
        "Which of a pair's visits in one episode Monte Carlo learns from.")
    batch: int = _declare(
        32, "batch", "batch", Number(1, MOST_STEPS_HELD, _COUNTS[1:], whole=True),
        "Steps that the network collects before each fit.")
    patience: int = _declare(
        0, "patience", "patience", Number(0, 10**9, _LIMITS, whole=True),
        "Stop once this many episodes are no better than as many before; 0 never stops.")
    backups: str = _declare(
        "in-place", "backups", "backups", Choice(("in-place", "synchronous")),
        "Whether a backup sees the values of this sweep or only those of the last.")
    sweeps: int = _declare(
        100, "sweeps", "sweeps", Number(0, 10**9, (0, 1, 2, 3, 5, *_LIMITS[1:]), whole=True),
        "The most sweeps of evaluation before a policy is improved; 0 for no limit.")
    trace: str = _declare(
        "accumulating", "trace", "trace", Choice(("accumulating", "replacing")),
        "Whether a visit adds 1 to a trace or sets it to 1.")
    policy: str = _declare(
        "epsilon-greedy", "policy", "policy",
        Choice(("epsilon-greedy", "softmax", "random"), rare=("given",)),
        "Behaviour: how the agent picks its actions.")
    target: str = _declare(
        "greedy", "target", "target",
        Choice(("greedy", "epsilon-greedy", "behaviour"), rare=("given",)),
        "The policy whose values are learnt.")
    features: FeatureChoice = _declare(
        TABLE, "features", "features", FeaturesKind(),
        "How the agent tells states apart, and so how far an update spreads.")
    slip: float = _declare(
        0.0, "slip", "slip", Number(0, 1, (0, 0.1, 0.2, 1 / 3, 0.5, 2 / 3, 0.8, 1)),
        "The whole chance of sliding sideways, on maps and lakes.")
    max_steps: int = _declare(
        0, "max-steps", "limit", Number(0, 10**12, _LIMITS, whole=True),
        "Steps after which an episode is cut off; 0 for no limit.")
    trace_cutoff: float = _declare(
        1e-4, "trace-cutoff", "cutoff", Number(0, 1, (0, 1e-8, 1e-6, 1e-4, 1e-3, 0.01, 0.1)),
        "A trace that fades below this is dropped.")
    initial_q: float = _declare(
        0.0, "initial-q", "Q₀", Number(-1e9, 1e9, _SIGNED),
        "What every value starts at. A high start makes the agent try everything.",
        at_restart=True)
    seed: int = _declare(
        0, "seed", "seed", Number(0, 10**15, whole=True),
        "The same seed gives the same run.", at_restart=True)
    own: tuple[tuple[Setting, Any], ...] = ()
    """The method's own settings, each with its value."""
    # fmt: on

    @property
    def declarations(self) -> Declarations:
        return {**SETTINGS, **{setting.name: setting for setting, _ in self.own}}

    def __getitem__(self, name: str) -> Any:
        if name in SETTINGS:
            return getattr(self, SETTINGS[name].attribute)
        return {setting.name: value for setting, value in self.own}[name]

    def range_of(self, name: str) -> tuple[float, float]:
        """Return the least and the most that a schedule may come to."""
        if name == "alpha" and not self.features.has_weights:
            return 0.0, 1.0  # More would overshoot each target.
        kind: Any = SETTINGS[name].kind
        return float(kind.number.low), float(kind.number.high)

    def show(self, name: str) -> str:
        return self.declarations[name].kind.show(self[name])

    def with_values(self, values: Values) -> "Settings":
        """Return the settings with these values. Those of other methods' settings are left out."""
        shared = {SETTINGS[name].attribute: values[name] for name in values if name in SETTINGS}
        given = ((setting, values.get(setting.name, value)) for setting, value in self.own)
        own = tuple((s, s.parse(v) if isinstance(v, Unparsed) else v) for s, v in given)
        return replace(self, own=own, **shared)


SETTINGS: Declarations = {
    each.metadata["setting"].name: each.metadata["setting"]
    for each in fields(Settings)
    if each.metadata
}
"""The shared settings."""


def setting_named(name: str, declared: Declarations = SETTINGS) -> Setting:
    """Return the setting with this name or symbol."""
    wanted = name.strip().lower().rstrip("_").replace("_", "-")
    for setting in declared.values():
        if wanted in (setting.name, setting.symbol.lower(), setting.attribute):
            return setting
    raise unknown("setting", name, declared)


def parse_values(texts: Mapping[str, object], declared: Declarations = SETTINGS) -> dict[str, Any]:
    """Check and parse settings as they were typed, or as numbers."""
    values = {}
    for name, text in texts.items():
        setting = setting_named(name, declared)
        values[setting.name] = setting.parse(str(text))
    return values


def parse_defaults(texts: Mapping[str, object]) -> dict[str, Any]:
    """Parse a world's defaults. Those that are not of a shared setting are left `Unparsed`."""
    values: dict[str, Any] = {}
    for name, text in texts.items():
        try:
            setting = setting_named(name)
        except BadInput:
            values[name] = Unparsed(text)
        else:
            values[setting.name] = setting.parse(str(text))
    return values


def show_default(name: str, value: Any) -> str:
    return str(value) if isinstance(value, Unparsed) else SETTINGS[name].kind.show(value)
