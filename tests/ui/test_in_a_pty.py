"""The installed command in a real pseudo-terminal."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from tdtui.storage.autosaves import _in_use, latest
from tdtui.storage.studies import open_study
from tests.ssh import SSHD, slow_line, ssh_command, sshd
from tests.support import trained
from tests.terminal import TDTUI, Terminal


def test_a_first_launch_learns_and_quits(tmp_path):
    with Terminal(env={"NUMBA_CACHE_DIR": str(tmp_path)}) as terminal:
        terminal.wait_for(r"RUNNING .* step [1-9]")
        terminal.press("q")
        assert terminal.exit_status() == 0
        assert terminal.output.count(b"\x1b[?1049h") == terminal.output.count(b"\x1b[?1049l")


def test_paused_it_writes_nothing():
    with Terminal("cliff", "--paused") as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("s")
        terminal.wait_for(r"step 1 [\s\S]*target =")
        terminal.wait_for("greedy policy")
        terminal.settle()
        assert terminal.listen(1.5) == 0


def test_escape_acts_even_if_a_key_follows_at_once():
    with Terminal("cliff", "--paused") as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("g\x1bs")
        terminal.wait_for("step 1 ")
        terminal.press("g\x1b")
        terminal.listen(0.02)
        terminal.press("s")
        terminal.wait_for("step 2 ")


def test_a_users_rule_and_a_methods_own_setting_can_be_picked(tmp_path):
    rule = "def lazy(agent, t, p):\n    agent.Q[t.s, t.a] = t.r\n"
    (tmp_path / "mine.py").write_text(rule)
    with Terminal("cliff", "--paused", "--rule", str(tmp_path / "mine.py")) as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("adyna-q-plus:kappa=0.5\r")
        terminal.wait_for("κ 0.5")
        terminal.press("alazy\rs")
        terminal.wait_for("(?i)lazy.* step 1 ")


def test_it_follows_the_size_of_the_terminal():
    with Terminal("--paused", env={"NO_COLOR": "1"}) as terminal:
        terminal.wait_for("PAUSED")
        terminal.resize(160, 48)
        terminal.wait_for("Backup diagram")
        terminal.resize(30, 8)
        terminal.wait_for("tdtui needs")
        terminal.resize(80, 24)
        terminal.wait_for(r"PAUSED[\s\S]*q quit")


def test_keys_that_come_in_a_burst_go_where_they_were_meant_to():
    with Terminal("frozenlake", "--paused") as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("sasarsa\r]g500\rssb")
        terminal.wait_for(r"SARSA .* step 501 [\s\S]*α 0.2")


def colours_in(output):
    """Return the kinds of colour that were sent."""
    codes = re.sub(
        rb"([34]8;[25]);[\d;]*", rb"\1", b" ".join(re.findall(rb"\x1b\[([\d;]*)m", output))
    )
    kinds = {"true": rb"[34]8;2", "256": rb"[34]8;5", "16": rb"\b([349]|10)[0-7]\b"}
    return {name for name, pattern in kinds.items() if re.search(pattern, codes)}


@pytest.mark.parametrize(
    ("arguments", "env", "colours", "unicode"),
    [
        ([], {"TERM": "alacritty"}, {"256"}, True),
        (["--colours", "true", "--theme", "light"], {}, {"true"}, True),
        ([], {"TERM": "linux", "LC_ALL": "C"}, {"16"}, False),
        ([], {"NO_COLOR": "1"}, set(), True),
        (["--ascii"], {"NO_COLOR": "1"}, set(), False),
    ],
)
def test_each_kind_of_terminal_gets_what_it_can_show(arguments, env, colours, unicode):
    with Terminal("cliff", "--paused", *arguments, env=env) as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("g9000\r")
        terminal.wait_for("step 9,000")
        terminal.press("a")
        terminal.wait_for("expected-sarsa")
        terminal.press("\x1b")
        text = terminal.settle()
        assert (colours_in(terminal.output), terminal.output.isascii()) == (colours, not unicode)
        assert colours or all(shade in text for shade in ("░▒▓" if unicode else ".:*"))


@pytest.mark.parametrize("ending", ["q", "\x03", signal.SIGTERM, "crash"])
def test_however_it_ends_the_terminal_is_restored_and_the_run_kept(ending):
    crashing = "import tdtui.ui.panels.heatmap as h; h.Heatmap.next_zoom = lambda _: 1 / 0; "
    crashing += "import tdtui.__main__"
    with Terminal("cliff", "--paused", command=(sys.executable, "-c", crashing)) as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("sss")
        terminal.wait_for("step 3")
        if ending == signal.SIGTERM:
            terminal.process.kill(ending)
        else:
            terminal.press(ending.replace("crash", "z"))
        assert terminal.exit_status() == {"crash": 1, signal.SIGTERM: 143}.get(ending, 0)
        assert terminal.restored()
    assert open_study(latest()).timeline.group.step == 3


def test_ctrl_z_suspends_and_the_picture_comes_back():
    with Terminal("cliff", "--paused") as terminal:
        terminal.wait_for("greedy policy")  # That is worked out aside, and comes late.
        before = terminal.settle()
        terminal.press("\x1a")
        terminal.settle()
        assert terminal.restored()
        assert os.WIFSTOPPED(os.waitpid(terminal.process.pid, os.WUNTRACED)[1])
        terminal.screen.reset()
        terminal.process.kill(signal.SIGCONT)
        terminal.wait_for("q quit")
        assert terminal.settle() == before


def test_a_run_that_was_hung_up_on_resumes_and_ends_with_the_same_bits():
    with Terminal("cliff", "-a", "sarsa", "-a", "q-learning", "--speed", "max") as terminal:
        terminal.wait_for(r"step \d+,\d+,")
        assert terminal.hang_up() == 129
    left_at = open_study(latest()).timeline.group.step
    with Terminal() as terminal:
        terminal.wait_for("tdtui --resume")
        terminal.wait_for("step [1-9]")
        terminal.press("q")
        assert terminal.exit_status() == 0
    with Terminal("--resume", "--paused") as terminal:
        terminal.wait_for(rf"PAUSED .* step {left_at:,} [\s\S]*target =")
        terminal.press("b")
        terminal.wait_for(f"step {left_at - 1:,} ")
        terminal.press(f"g{left_at + 5000}\r")
        terminal.wait_for(f"step {left_at + 5000:,} ")
        terminal.press("q")
        terminal.exit_status()
    for run in open_study(latest()).timeline.group.runs:
        straight = trained("cliff", run.setup.method.name, left_at + 5000)
        np.testing.assert_equal(run.arrays[:3], straight.arrays[:3])


def test_a_kill_in_the_middle_of_a_save_leaves_the_save_before(autosave_folder):
    dying = (
        "import os, itertools; saves = itertools.count(); "
        "os.fsync = lambda f: next(saves) and (os.ftruncate(f, 99), os.kill(os.getpid(), 9)); "
        "import tdtui.ui.workers.autosaver as k; k._LEAST_REST = 0.2; k._REST_PER_WORK = 0; "
        "import tdtui.__main__"
    )
    with Terminal("cliff", "--speed", "1000", command=(sys.executable, "-c", dying)) as terminal:
        terminal.exit_status()
    assert terminal.process.signalstatus == signal.SIGKILL
    assert len(list(autosave_folder.glob(".*.part"))) == 1
    run = open_study(latest()).timeline.run
    np.testing.assert_equal(run.agent, trained("cliff", "q-learning", run.step).agent)


def test_a_terminal_that_never_answers_is_drawn_all_the_same():
    with Terminal("cliff", "--speed", "1000", answers=False) as terminal:
        terminal.wait_for(r"step \d,\d\d\d [\s\S]*q quit")
        terminal.press("q")
        assert terminal.exit_status() == 0


def test_a_storm_of_bytes_clicks_and_sizes():
    pick = random.Random(0)
    keys = [*"sebBjmpvz+-[]rx?012fCdyt: \t\r", "\x1b[A", "\x1b[C", "\x1b[200~[b]\x1b[201~", "界"]
    with Terminal("cliff", "-a", "sarsa", "-a", "q-learning") as terminal:
        terminal.wait_for("RUNNING")
        for _ in range(150):
            x, y = pick.randrange(1, 80), pick.randrange(1, 18)
            if (luck := pick.random()) < 0.7:
                terminal.press(pick.choice(keys))
            elif luck < 0.8:
                terminal.press(f"\x1b[<0;{x};{y - 1}M\x1b[<0;{x};{y - 1}m")
            elif luck < 0.85:  # A report from an old terminal's mouse, beyond column 95.
                terminal.process.write(b"\x1b[M \xc8\xc8")
            else:
                terminal.process.setwinsize(pick.randrange(18, 60), pick.randrange(1, 200))
            terminal.listen(0.01)
        assert terminal.process.isalive()
        terminal.press("\x03")
        assert terminal.exit_status() == 0, terminal.text()
        assert terminal.restored()


@pytest.mark.skipif(not SSHD, reason="there is no sshd")
def test_over_ssh_the_picture_keeps_up_with_a_slow_line_and_a_drop_loses_nothing(tmp_path):
    with sshd(tmp_path) as port, slow_line(port, 16_000, 0.02) as slow:
        command = ssh_command(tmp_path, slow, "frozenlake", "--speed", "100000")
        with Terminal(command=command) as terminal:
            terminal.wait_for(r"step [3-9]\d\d,\d\d\d")
            terminal.press(" ")
            sent = len(terminal.output)
            terminal.wait_for("PAUSED")
            assert terminal.output.index(b"PAUSED", sent) - sent < 4000  # No backlog came first.
            paused = terminal.settle()
        while not (found := list(tmp_path.glob("tdtui/*.tdtui"))) or _in_use(found[0]):
            time.sleep(0.05)
        with Terminal(command=ssh_command(tmp_path, port, "--resume", "--paused")) as terminal:
            terminal.wait_for(r"target =[\s\S]*greedy policy")
            assert terminal.settle() == paused
            terminal.press("q")
            assert terminal.exit_status() == 0


@pytest.mark.skipif(not shutil.which("tmux"), reason="there is no tmux")
def test_it_outlives_a_detach_from_tmux_and_fits_the_next_terminal(tmp_path):
    tmux = ("tmux", "-u", "-S", str(tmp_path / "t"), "-f", "/dev/null")
    try:
        with Terminal("new", *TDTUI, "cliff", "--paused", command=tmux) as terminal:
            terminal.wait_for("PAUSED")
            terminal.press("ss")
            terminal.wait_for("step 2")
        with Terminal("attach", command=tmux, size=(160, 48)) as terminal:
            terminal.wait_for(r"step 2 [\s\S]*Backup diagram")
    finally:
        subprocess.run([*tmux, "kill-server"], check=False)
