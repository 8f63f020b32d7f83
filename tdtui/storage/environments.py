"""An environment in a saved file: a table, one of Gymnasium's, or a simulator by its name."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from tdtui.core.errors import printable, unknown
from tdtui.core.types import Floats
from tdtui.storage.archive import Archive, Arrays, damaged, insist
from tdtui.storage.format import SavedLive, SavedSimulator, SavedWorld
from tdtui.worlds.blackjack import Blackjack
from tdtui.worlds.classic.environment import ClassicControl
from tdtui.worlds.environment import Environment
from tdtui.worlds.live import LiveEnvironment
from tdtui.worlds.numbering import DIGEST_BYTES, Axis, Numbering
from tdtui.worlds.sampling import TableEnvironment
from tdtui.worlds.table import Table, check_size, check_table

Code = tuple[Any, Mapping[str, Any] | None]
"""An environment or its id, and its arguments, as the user has named them again."""

_MET = "observations"
_TABLE = {"chance": float, "next": np.int64, "reward": float, "ends": bool}
_OPTIONAL_IN_TABLE = {"noise": float, "falls": bool}


def pack_environment(
    environment: Environment, folder: str, arrays: Arrays
) -> tuple[SavedLive | None, SavedSimulator | None]:
    """Add its arrays, and return its description. A table needs none."""
    arrays[f"{folder}/starts"] = environment.starts
    if isinstance(environment, LiveEnvironment):
        return _pack_live(environment, arrays), None
    if type(environment) is TableEnvironment:
        parts = {name: getattr(environment.model, name) for name in _TABLE | _OPTIONAL_IN_TABLE}
        arrays |= {f"{folder}/{name}": part for name, part in parts.items() if part is not None}
        return None, None
    return None, SavedSimulator(type(environment).__name__, msgspec.to_builtins(environment))


def unpack_environment(
    saved: SavedWorld, folder: str, archive: Archive, code: Code | None
) -> Environment:
    n_actions, starts = len(saved.actions), archive.array(f"{folder}/starts", float, (None,))
    insist((starts >= 0).all() and abs(starts.sum() - 1) < 1e-9, "the starts")
    if saved.live:
        return _unpack_live(saved.live, starts, n_actions, archive, code)
    if saved.simulator:
        environment = _unpack_simulator(saved.simulator)
        insist(environment.offered.shape == (len(starts), n_actions), "a simulator's size")
        return environment
    return TableEnvironment(_unpack_table(starts, n_actions, folder, archive))


def check_is_a_table(saved: SavedWorld) -> None:
    insist(not (saved.live or saved.simulator), "a map has no table")


def _unpack_simulator(saved: SavedSimulator) -> Environment:
    """The file only chooses among the classes that are loaded, so it cannot bring in code."""
    loaded: list[Any] = [Blackjack, ClassicControl, *Environment.__subclasses__()]
    kinds: dict[str, type[Environment]] = {
        kind.__name__: kind
        for kind in loaded
        if hasattr(kind, "__dataclass_fields__") and kind is not LiveEnvironment
    }
    if saved.kind not in kinds:
        raise unknown("simulator", saved.kind, kinds)
    try:
        return msgspec.convert(saved.fields, kinds[saved.kind])
    except msgspec.ValidationError as error:
        raise damaged(str(error)) from None


def _pack_live(live: LiveEnvironment, arrays: Arrays) -> SavedLive:
    env_args, numbering = None, live.numbering
    with suppress(TypeError, NotImplementedError):
        env_args = msgspec.json.decode(msgspec.json.encode(live.env_args))
    if numbering.met is not None:
        digests = np.frombuffer(b"".join(list(numbering.met)), np.uint8)
        arrays[_MET] = digests.reshape(-1, DIGEST_BYTES)
    return SavedLive(
        env_id=live.env_id,
        env_args=env_args,
        axes=[(a.name, a.size, a.low, a.high, a.binned, list(a.words)) for a in numbering.axes],
        with_mask=numbering.with_mask,
        leaves_out=numbering.leaves_out,
        room=numbering.room,
        may_be_endless=live.may_be_endless,
        seems_endless=live.seems_endless,
    )


def _unpack_live(
    saved: SavedLive, starts: Floats, n_actions: int, archive: Archive, code: Code | None
) -> LiveEnvironment:
    """Only the user, or else Gymnasium's own small environments, can say what is to be run."""
    from tdtui.worlds.gym.making import is_gymnasiums_own
    from tdtui.worlds.gym.worlds import connected

    axes = [Axis(printable(a[0]), *a[1:5], list(map(printable, a[5]))) for a in saved.axes]
    met = None
    if saved.room:
        digests = archive.array(_MET, np.uint8, (None, DIGEST_BYTES))
        met = {digest.tobytes(): state for state, digest in enumerate(digests)}
        insist(len(met) == len(digests) <= saved.room, "its observations do not fit its table")
    numbering = Numbering(axes, saved.with_mask, saved.leaves_out, met, saved.room)
    fits = all(a.low < a.high < a.low + 1e31 and len(a.words) in (0, a.size) for a in axes)
    check_size(len(starts), n_actions, 1)
    insist(fits and numbering.n_states == len(starts), "its observations do not fit its table")
    absent = LiveEnvironment(
        printable(saved.env_id),
        saved.env_args or {},
        numbering,
        n_actions,
        possible=starts > 0,
        may_be_endless=saved.may_be_endless,
        seems_endless=saved.seems_endless,
    )
    if code:
        return connected(absent, code[0], code[1] or absent.env_args)
    if is_gymnasiums_own(saved.env_id) and saved.env_args is not None:
        unseen = {name: value for name, value in saved.env_args.items() if name != "render_mode"}
        return connected(absent, saved.env_id, unseen)
    return absent


def _unpack_table(starts: Floats, n_actions: int, folder: str, archive: Archive) -> Table:
    shape = archive.array(f"{folder}/chance", float, (len(starts), n_actions, None)).shape
    kinds = _TABLE | {k: v for k, v in _OPTIONAL_IN_TABLE.items() if f"{folder}/{k}" in archive}
    parts = {name: archive.array(f"{folder}/{name}", kind, shape) for name, kind in kinds.items()}
    table = Table(starts=starts, **parts)
    insist(table.chance.size, "a table is empty")
    check_table(table)
    insist(table.offered[table.reachable].any(axis=1).all(), "a state has no action")
    return table
