"""Every benchmark, or those that are named: python -m tests.bench [NAME]..."""

import os
import sys
import tempfile
import warnings

from tests.bench import (
    commands,
    debugger,
    defaults,
    empty_cache,
    engine,
    features,
    own_code,
    screen,
    seeds,
    ssh,
)

USUAL = (engine, features, seeds, own_code, debugger, commands, empty_cache, screen, ssh)
PARTS = {part.__name__.rpartition(".")[2]: part.main for part in USUAL}
ON_REQUEST = {"defaults": defaults.main, "soak": screen.soak}

if unknown := set(sys.argv[1:]) - {*PARTS, *ON_REQUEST}:
    sys.exit(f"unknown: {' '.join(unknown)}; choose from {' '.join([*PARTS, *ON_REQUEST])}")
warnings.filterwarnings("ignore", "os.fork")  # JAX objects to pseudo-terminals.
with tempfile.TemporaryDirectory() as folder:
    os.environ["XDG_STATE_HOME"] = folder  # The user's own runs stay as they are.
    for name in sys.argv[1:] or PARTS:
        print(f"\n===== {name}", flush=True)
        (PARTS | ON_REQUEST)[name]()
