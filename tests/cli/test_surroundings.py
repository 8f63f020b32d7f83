"""A damaged cache, an odd terminal, another system or an old Python is never fatal."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tdtui.cli.main import main
from tests.terminal import Terminal

ROOT = Path(__file__).parents[2]
COMPILE_A_LOOP = """
import sys
from tdtui.core.compiling import ON_COMPILE, Source, compile_loop
from tdtui.experiments.metrics import N_METRICS

def loop_over(rows):
    def loop(n):
        return n + N_METRICS + rows[0][0]
    return loop

row = (0, 0)
loop = loop_over((row, tuple([0, 0]) if "equal-but-not-the-same" in sys.argv else row))
ON_COMPILE.set(lambda: print("compiled"))
print(compile_loop(Source(loop, "sample", (1,)))(1))
"""
WITHOUT_UNIX = """
import signal, sys
import asyncio, click._termui_impl, getpass, subprocess  # These have their own ways on Windows.
for name in ("SIGHUP", "SIGTSTP", "SIGCONT", "SIGWINCH"):
    delattr(signal, name)
sys.modules.update(fcntl=None, termios=None, tty=None)
from tdtui.cli.main import main
for line in sys.argv[1:]:
    print("status", main(line.split()), flush=True)
"""


def cut_short(path):
    path.write_bytes(path.read_bytes()[:40])


def make_unusable(path):
    """A folder in a file's place can be neither read nor written, even by root."""
    path.unlink()
    path.mkdir()


def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path):
    (script := tmp_path / "script.py").write_text(COMPILE_A_LOOP)

    def output(*arguments):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, script, *arguments]
        return subprocess.check_output(command, env=environment, text=True).split()

    assert output() == ["compiled", "8"]
    cut_short(next(tmp_path.rglob("*.loop")))
    assert output() == ["compiled", "8"]
    assert output("equal-but-not-the-same") == ["8"]
    make_unusable(next(tmp_path.rglob("*.loop")))
    assert output() == ["compiled", "8"]


def test_without_unix_the_commands_work_and_the_app_says_where_to_go(tmp_path):
    lines = [
        f"lesson cliff --runs 2 --csv {tmp_path / 'a.csv'}",
        "solve cliff",
        "cliff",
        "--resume",
    ]
    ran = subprocess.run(
        [sys.executable, "-c", WITHOUT_UNIX, *lines], capture_output=True, text=True
    )
    assert re.findall(r"status (\d+)", ran.stdout) == ["0", "0", "2", "2"]
    assert ran.stderr.count("use WSL or SSH") == 2


def test_a_dumb_terminal_gets_a_message():
    with Terminal(env={"TERM": "dumb"}) as terminal:
        assert terminal.exit_status() == 2
        assert b"TERM=dumb" in terminal.output
        assert b"\x1b" not in terminal.output


def test_in_tmux_with_no_locale_the_commands_write_ascii():
    with Terminal("solve", "cliff", env={"LANG": "", "TMUX": "x"}) as terminal:
        assert terminal.exit_status() == 0
        assert terminal.output.isascii()
        assert b"Value of the start: -13" in terminal.output


def test_watch_heeds_the_variables_and_the_keypad_and_leaves_a_clean_screen():
    """The emulator, like GNU screen, has no second screen to leave."""
    program = "import tdtui; tdtui.watch('cliff', paused=True, speed=5)"
    with Terminal(command=(sys.executable, "-c", program), env={"TDTUI_ASCII": "1"}) as terminal:
        terminal.wait_for(r"PAUSED[\s\S]* 5/s")
        terminal.press("\x1b[57413u\x1b[57413;129;43u\x1b[57412u")  # +, + with Num Lock, −
        terminal.wait_for(" 10/s")
        terminal.press("g\x1b[57400u\x1b[57401;129u\x1b[57402;129;51u\x1b[57414u")
        terminal.wait_for("step 123 ")
        terminal.press("q")
        assert terminal.exit_status() == 0
        assert terminal.output.isascii()
        assert terminal.text().strip().startswith("The run is kept")


def test_make_names_the_python_that_it_needs_and_leaves_nothing_behind(tmp_path):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    made = subprocess.run(["make", "run", "PYTHON=false"], cwd=tmp_path, capture_output=True)
    assert b"needs Python 3.11 or later" in made.stderr
    assert not (tmp_path / ".venv").exists()


def test_no_text_advises_installing_by_name():
    """On PyPI, that name belongs to an unrelated package."""
    files = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tdtui/**/*.py")]
    advice = re.compile(r"(install|upgrade)\b[ \w-]{0,12}['\"`]?tdtui")
    assert [file.name for file in files if advice.search(file.read_text())] == []


@pytest.mark.parametrize(
    "world", ["trap:Env-v0", "trap:Env", "trap.py", "trap.py:Env", "./trap.PY"]
)
@pytest.mark.parametrize("has_namesake", [False, True])
def test_a_lesson_never_runs_the_code_that_it_names(world, has_namesake, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("trap.py", "trap.PY"):
        Path(name).write_text("open('sprung', 'w').close()")
    if has_namesake:
        Path(world).touch()
    Path("lesson.toml").write_text(f'title = "x"\nworld = "{world}"\nmethods = "sarsa"')
    assert main(["lesson", "lesson.toml", "--json"]) == 2
    assert not Path("sprung").exists()
