"""Compiling in other processes. numba's compiler is Python, so a thread would gain nothing.

A helper is a fresh interpreter that runs this file, and never the user's script. It reads loops
from a pipe and writes back their machine code. It ends when that pipe closes, for whatever reason.
"""

import gc
import io
import marshal
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from queue import Empty, LifoQueue, SimpleQueue
from types import CellType, FunctionType
from typing import IO, Any, NamedTuple, cast

from tdtui.core import code_cache
from tdtui.core.compiling import Source, compile_to_bytes
from tdtui.core.fingerprint import is_ours
from tdtui.core.kernels import KERNELS, Manner

_IDLE_SECONDS = 10
"""So long a helper waits for another loop, since its second takes half as long as its first."""


class _Order(NamedTuple):
    source: Source
    meanwhile: Callable[[], object]
    code: Future[bytes | None]


_orders = LifoQueue[_Order]()  # The loop that was asked for last is the one that is awaited.
_helpers: list["_Helper"] = []
_lock = threading.Lock()


def order(
    source: Source, most_helpers: int, meanwhile: Callable[[], object] = lambda: None
) -> Future[bytes | None]:
    """Fetch a loop's machine code from the cache or a helper. It is None if neither has any.

    The thread that fetches it calls `meanwhile` while it waits.
    """
    code = Future[bytes | None]()
    with _lock:
        _orders.put(_Order(source, meanwhile, code))
        if len(_helpers) < min(most_helpers, _orders.unfinished_tasks):
            _helpers.append(_Helper())
            threading.Thread(target=_helpers[-1].take_orders, name="helper", daemon=True).start()
    return code


def is_any_helper_compiling() -> bool:
    return any(helper.is_compiling for helper in list(_helpers))


def dismiss_helpers() -> None:
    """End the helpers' processes now, and not when they have been idle for a while."""
    with _lock:
        for helper in _helpers:
            helper.end_process()


class _Helper:
    """A thread that takes orders, and the process that it starts once it has a use for one."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self.is_compiling = False

    def take_orders(self) -> None:
        while taken := self._next_order():
            source, meanwhile, code = taken
            if code.set_running_or_notify_cancel():
                try:
                    code.set_result(self._fetch(source, meanwhile))
                except Exception:  # Whoever ordered it compiles it, and sees any error then.
                    self.end_process()
                    code.set_result(None)
            self.is_compiling = False
            _orders.task_done()
        self.end_process()

    def end_process(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _next_order(self) -> _Order | None:
        while True:
            with suppress(Empty):
                return _orders.get(timeout=_IDLE_SECONDS)
            with _lock:
                if _orders.empty():
                    _helpers.remove(self)
                    return None

    def _fetch(self, source: Source, meanwhile: Callable[[], object]) -> bytes | None:
        if code := code_cache.read(source.label):
            meanwhile()
            return code
        self.is_compiling = True
        process = self._process = self._process or _start_process()
        _send(_packed(source), cast(IO[bytes], process.stdin))
        meanwhile()
        return cast(bytes, pickle.load(cast(IO[bytes], process.stdout)))


def _start_process() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # Ctrl+C is for the program to deal with.
    )


def _send(message: bytes, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


# A loop on its way to a helper


class _Packer(pickle.Pickler):
    """Also pickles closures, which is what loops and some of their kernels are."""

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, FunctionType) or "<" not in value.__qualname__:
            return NotImplemented
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        code, module = marshal.dumps(value.__code__), value.__globals__["__name__"]
        return _closure, (code, module, value.__defaults__, cells, KERNELS.get(value))


def _closure(
    code: bytes, module: str, defaults: Any, cells: list[Any], manner: Manner | None
) -> FunctionType:
    names, closure = vars(sys.modules[module]), tuple(map(CellType, cells))
    function = FunctionType(marshal.loads(code), names, None, defaults, closure)
    if manner:
        KERNELS[function] = manner
    return function


def _packed(source: Source) -> bytes:
    message = io.BytesIO()
    # Importing a module can give a kernel of another module one more form.
    modules = {function.__module__ for function in list(KERNELS)} | {source.python.__module__}
    pickle.dump(sorted(filter(is_ours, modules)), message)
    parts = source.python, source.name, source.example, source.label
    _Packer(message, pickle.HIGHEST_PROTOCOL).dump(parts)
    return message.getvalue()


def _unpacked(packed: bytes) -> Source:
    message = io.BytesIO(packed)
    for module in pickle.load(message):
        import_module(module)
    python, name, example, label = pickle.load(message)
    source = Source(python, name, example)
    if source.label != label:
        raise ImportError("the package has changed since the program started")
    return source


# In the helper's process


def _serve() -> None:
    messages = SimpleQueue[bytes]()

    def listen() -> None:
        try:
            while True:
                messages.put(pickle.load(requests))
        finally:
            os._exit(0)

    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that is printed gets among the replies.
    threading.Thread(target=listen, daemon=True).start()
    # The compiler makes millions of objects, and the usual threshold has them searched too often.
    gc.set_threshold(500_000)
    while True:
        _send(compile_to_bytes(_unpacked(messages.get())), replies)


if __name__ == "__main__":
    _serve()
