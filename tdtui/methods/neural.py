"""SARSA with a small network as Q, fitted to one batch of its own experience after another."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from tdtui.core.kernels import kernel, rare_kernel, rule
from tdtui.core.numbers import precise
from tdtui.core.rng import key_for
from tdtui.core.settings import MOST_STEPS_HELD, Settings, parse_values
from tdtui.core.types import UNAVAILABLE, Agent, Flags, Floats, Ints, Params, Records, Step, within
from tdtui.methods.display import Display
from tdtui.methods.method import Method, larger
from tdtui.values.network import (
    Network,
    activate,
    add_gradient,
    descend,
    new_network,
    output,
    outputs_at,
)
from tdtui.worlds.layout import Drawing
from tdtui.worlds.world import World

_PASSES = 2
_MOST_STATES = 4096
_SAMPLE = np.dtype(
    [
        *[(name, "i8") for name in ("s", "a", "s2", "a2")],
        ("r", "f8"),
        ("discount", "f8"),
        ("target", "f8"),
    ]
)
_PROGRESS = np.dtype(
    [
        ("held", "i8"),
        ("loss", "f8"),
        ("episodes", "i8"),
        ("reward", "f8"),
        ("first", "f8"),
        ("last", "f8"),
    ]
)


class Learner(NamedTuple):
    """Q is `base` plus the network's output. The agent's table is a copy, renewed at each fit.

    With raw inputs a state is only a bin, whose row is renewed for each observation that is in it.
    """

    net: Network
    base: Floats
    """Q as it was when the network took over: all Q₀, unless another method ran before."""
    acts: Flags
    batch: Records
    progress: Records
    raw: Floats
    """The raw numbers of each sample's S and S′. The last entry holds the latest two seen."""


@rule
def neural_sarsa(agent: Agent[Learner], t: Step, p: Params) -> float:
    Q, learner = agent.Q, agent.memory
    held, error = store(learner, t), 0.0
    if held >= p.batch:
        for i in range(held - 1, -1, -1):
            sample = learner.batch[i]
            s, a, s2, a2 = sample["s"], sample["a"], sample["s2"], sample["a2"]
            r, discount = sample["r"], sample["discount"]
            look_at(learner, Q, s2, i, 1)
            if discount > 0:  # noqa: SIM108 (an explanation shows plain arithmetic only)
                target = r + discount * Q[s2, a2]
            else:  # A mask may since have made that value −∞.
                target = r
            look_at(learner, Q, s, i, 0)
            delta = target - Q[s, a]
            sample["target"], error = target, larger(error, delta)
        fit(learner, held, p.alpha)
        tabulate(learner, Q)
    return error


@kernel
def store(learner: Learner, t: Step) -> int:
    progress = learner.progress[0]
    sample = learner.batch[progress["held"]]
    sample["s"], sample["a"], sample["r"] = t.s, t.a, t.r
    sample["s2"], sample["a2"], sample["discount"] = t.s2, t.a2, t.discount
    for i in range(learner.raw.shape[2]):
        for side in range(2):
            learner.raw[progress["held"], side, i] = learner.raw[-1, side, i]
    progress["reward"] += t.r
    progress["held"] += 1
    return int(progress["held"])


@kernel
def perceive(agent: Agent[Learner], s: int, report: Floats) -> None:
    raw = agent.memory.raw
    for i in range(raw.shape[2]):
        raw[-1, 0, i], raw[-1, 1, i] = raw[-1, 1, i], report[1 + i]
    look_at(agent.memory, agent.Q, s, len(raw) - 1, 1)


@kernel
def forbid(agent: Agent[Learner], s: int, a: int) -> None:
    agent.Q[s, a] = agent.memory.base[s, a] = UNAVAILABLE


@kernel
def look_at(learner: Learner, Q: Floats, s: int, sample: int, side: int) -> None:
    """With raw inputs, make the row of a bin hold the values of one observation in it."""
    if learner.raw.shape[2]:
        feed(learner, sample, side)
        renew(learner, Q, s)


@kernel
def feed(learner: Learner, sample: int, side: int) -> None:
    for i in range(learner.raw.shape[2]):
        learner.net.strengths[1 + i] = learner.raw[sample, side, i]


@rare_kernel
def renew(learner: Learner, Q: Floats, s: int) -> None:
    activate(learner.net, s)
    for a in range(Q.shape[1]):
        Q[s, a] = learner.base[s, a] + output(learner.net, a)


@rare_kernel
def fit(learner: Learner, held: int, rate: float) -> None:
    """Move the network towards the batch's targets, then discard the batch."""
    loss = 0.0
    for _ in range(_PASSES):
        loss = measure_loss(learner, held)
        if loss > 0:
            descend(learner.net, rate)
    learner.progress[0]["loss"], learner.progress[0]["held"] = loss, 0


@kernel
def measure_loss(learner: Learner, held: int) -> float:
    """Return half the mean squared error over the batch, and leave its gradient in the network."""
    loss = 0.0
    for i in range(held):
        sample = learner.batch[i]
        s, a = sample["s"], sample["a"]
        feed(learner, i, 0)
        activate(learner.net, s)
        error = learner.base[s, a] + output(learner.net, a) - sample["target"]
        add_gradient(learner.net, s, a, error / held)
        loss += error * error / (2 * held)
    return loss


@rare_kernel
def tabulate(learner: Learner, Q: Floats) -> None:
    for s in range(0 if learner.raw.shape[2] else len(Q)):
        if learner.acts[s]:
            renew(learner, Q, s)


@kernel
def has_levelled_off(agent: Agent[Learner], p: Params) -> bool:
    """Compare each run of `patience` episodes with the one before, once returns have risen."""
    progress = agent.memory.progress[0]
    progress["episodes"] += 1
    if p.patience == 0 or progress["episodes"] < p.patience:
        return False
    mean, last = progress["reward"] / progress["episodes"], progress["last"]
    progress["episodes"], progress["reward"], progress["last"] = 0, 0.0, mean
    progress["first"] = min(progress["first"], mean)
    return bool(progress["first"] < mean <= last)


def learnt_values(before: Agent[Learner], after: Agent[Learner]) -> tuple[Floats, Floats]:
    """Return Q before and after a step, both for the same observations.

    With raw inputs a row also changes whenever the network looks at another observation in that
    bin, which is no learning. A bin of the batch is given its latest sample's values.
    """
    if not before.memory.raw.shape[2]:
        return before.Q, after.Q
    if after.memory.progress[0]["held"]:
        return before.Q, before.Q
    fitted = after.memory.batch[: before.memory.progress[0]["held"] + 1]
    latest_sample = {int(s): sample for sample, s in enumerate(fitted["s"])}
    old, new = before.Q.copy(), before.Q.copy()
    for Q, net in ((old, before.memory.net), (new, after.memory.net)):
        learner = after.memory._replace(net=deepcopy(net))
        for s, sample in latest_sample.items():
            look_at(learner, Q, s, sample, 0)
    return old, new


def values_at(learner: Learner, points: Floats, states: Ints) -> Floats:
    return learner.base[states] + outputs_at(learner.net, points, learner.base.shape[1])


def new_learner(Q: Floats, world: World, settings: Settings) -> Learner:
    with np.errstate(over="ignore"):
        net = new_network(_inputs(world), Q.shape[1], ~key_for(settings.seed))
    progress = np.zeros(1, _PROGRESS)
    progress["first"], progress["last"] = np.inf, -np.inf
    batch, raw = (
        np.zeros(MOST_STEPS_HELD, _SAMPLE),
        np.zeros((MOST_STEPS_HELD + 1, 2, world.raw_size)),
    )
    return Learner(net, Q.copy(), world.reachable.copy(), batch, progress, raw)


def _inputs(world: World) -> Ints:
    """Give a state an input for its row, one for its column and one for any slice."""
    layout, states = world.layout, np.arange(world.n_states)
    if world.raw_size:
        return np.arange(1 + world.raw_size).reshape(1, -1)
    facts = [states] if layout.drawing is Drawing.GRAPH else list(layout.cells.T)
    if layout.drawing is Drawing.CHART:
        facts = list(np.unravel_index(states, [axis.size for axis in world.numbering.axes]))
    elif layout.slices:
        facts.append(np.unique([part.caption for part in layout.slices], return_inverse=True)[1])
    first_inputs = np.cumsum([1, *(fact.max() + 1 for fact in facts[:-1])])
    return np.column_stack([0 * states, *(facts + first_inputs[:, None])]).copy()


def _is_sound(learner: Learner, n_states: int, n_actions: int) -> bool:
    batch, net = learner.batch, learner.net
    limits = {"s": n_states, "s2": n_states, "a": n_actions, "a2": n_actions}
    samples = all(within(batch[name], limit) for name, limit in limits.items())
    return (
        samples
        and within(learner.progress["held"], len(batch))
        and within(net.inputs, len(net.weights))
    )


def _status(learner: Learner, p: Params) -> str:
    progress = learner.progress[0]
    return f"batch {progress['held']} of {p.batch}, last loss {precise(progress['loss'], 3)}"


def _why_settled(episodes: int, p: Params) -> str:
    return f"Returns have levelled off: the last {p.patience:,} episodes were no better."


def _refusal(world: World, settings: Settings) -> str | None:
    if world.n_states <= _MOST_STATES or world.raw_size:
        return None
    return f"it works out Q for every state after each fit, so it takes {_MOST_STATES:,} at most"


METHODS = (
    Method(
        "neural-sarsa",
        "Neural SARSA",
        "SARSA with a small network as Q",
        "Sutton & Barto §10.1",
        neural_sarsa,
        family="neural-sarsa",
        looks_ahead=True,
        settings=("alpha", "batch", "patience"),
        defaults=parse_values({"alpha": 0.001, "epsilon": "linear:1:0.1:20000steps"}),
        raw_defaults=parse_values({"alpha": 0.003}),
        refusal=_refusal,
        needs_a_table="its network makes features of its own",
        effort=lambda settings: 50,
        seeded=True,
        unlogged=lambda chosen: "its values depend on the network's first weights",
        new_memory=new_learner,
        is_sound=_is_sound,
        in_world=lambda learner, world: learner._replace(acts=world.reachable.copy()),
        perceive=perceive,
        forbid=forbid,
        finish_episode=has_levelled_off,
        display=Display(
            fits_a_network=True,
            learnt_values=learnt_values,
            values_at=values_at,
            status=_status,
            why_settled=_why_settled,
            on_arrival="a new network learns what to add to it",
            on_leaving="the network becomes a table of its values",
        ),
    ),
)
