import asyncio
import gc

import pytest
from hypothesis import settings

from tdtui.core import loops

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
# The compiler makes millions of objects, and the usual threshold has them searched over and over.
gc.set_threshold(100_000)
# The cache is often empty here, and then a loop costs this long to compile.
loops.PATIENCE = 1.0
loops.MOST_COMPILERS = 1  # Every core has tests to run.


@pytest.fixture(autouse=True)
def autosave_folder(tmp_path_factory, monkeypatch):
    """Keep the tests' runs apart from each other's and from the user's."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    return folder / "tdtui"


@pytest.fixture(autouse=True)
def brisk_pilot(monkeypatch):
    """After each key Textual's pilot waits for an idle processor, which training never leaves."""
    for module in ("app", "pilot"):
        monkeypatch.setattr(f"textual.{module}.wait_for_idle", lambda *_: asyncio.sleep(0.002))
