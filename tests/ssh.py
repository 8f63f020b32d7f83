"""A real sshd on the loopback, with its own port and throw-away keys, behind a slow line."""

import asyncio
import os
import shlex
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.terminal import TDTUI

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")


@contextmanager
def sshd(folder):
    """Yield its port."""
    for name in ("host", "user"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True
        )
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": folder / "host",
        "AuthorizedKeysFile": folder / "user.pub",
        "PidFile": "none",
        "StrictModes": "no",
        "PasswordAuthentication": "no",
        "UsePAM": "no",
    }
    (folder / "config").write_text("".join(f"{key} {value}\n" for key, value in options.items()))
    with suppress(PermissionError):  # Run as root, it needs this folder.
        Path("/run/sshd").mkdir(exist_ok=True)
    command = [SSHD, "-D", "-e", "-f", folder / "config"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            assert b"listening" in (said := server.stderr.readline()), said
            yield port
        finally:
            server.terminate()


def ssh_command(folder, port, *arguments, before=()):
    """Return the command that runs tdtui at the far end, keeping its runs in `folder`."""
    options = ["StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null", "LogLevel=error"]
    remote = ["env", "LANG=C.UTF-8", f"XDG_STATE_HOME={folder}", *before, *TDTUI, *arguments]
    return [
        *("ssh", "-tt", "-F", "/dev/null", "-i", str(folder / "user"), "-p", str(port)),
        *(f"-o{option}" for option in options),
        "127.0.0.1",
        shlex.join(remote),
    ]


@contextmanager
def slow_line(port, rate, round_trip):
    """Yield a port that leads to `port`, and brings back `rate` bytes a second at most."""

    async def relay(reader, writer, rate):
        clear_at = 0.0
        while data := await reader.read(512):
            clear_at = max(clear_at, time.monotonic()) + len(data) / rate
            loop.call_later(clear_at - time.monotonic() + round_trip / 2, writer.write, data)
        await asyncio.sleep(max(0, clear_at - time.monotonic()) + round_trip)
        writer.close()

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        both = relay(reader, far_writer, 1e9), relay(far_reader, writer, rate)
        await asyncio.gather(*both, return_exceptions=True)

    async def serve():
        async with await asyncio.start_server(connect, sock=listener):
            await ended.wait()

    loop, ended = (runner := asyncio.Runner()).get_loop(), asyncio.Event()
    listener = socket.create_server(("127.0.0.1", 0))
    (thread := threading.Thread(target=runner.run, args=[serve()])).start()
    try:
        yield listener.getsockname()[1]
    finally:
        loop.call_soon_threadsafe(ended.set)
        thread.join()
        runner.close()
