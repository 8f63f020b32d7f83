"""The installed command in a real pseudo-terminal."""

from tests.terminal import Terminal


def test_a_first_launch_says_that_it_compiles_then_learns_and_quits(tmp_path):
    with Terminal(env={"NUMBA_CACHE_DIR": str(tmp_path)}) as terminal:
        terminal.wait_for("Compiling Q-learning")
        terminal.wait_for(r"RUNNING .* step [1-9]")
        terminal.press("q")
        assert terminal.exit_status() == 0
        assert terminal.output.count(b"\x1b[?1049h") == terminal.output.count(b"\x1b[?1049l")


def test_paused_it_writes_nothing():
    with Terminal("cliff", "--paused") as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("s")
        terminal.wait_for(r"step 1 [\s\S]*target =")
        while terminal.listen(0.5):
            pass
        assert terminal.listen(1.5) == 0


def test_it_follows_the_size_of_the_terminal():
    with Terminal("--paused", env={"NO_COLOR": "1"}) as terminal:
        terminal.wait_for("PAUSED")
        terminal.resize(160, 48)
        terminal.wait_for("╭ Settings")
        terminal.resize(30, 8)
        terminal.wait_for("tdtui needs")
        terminal.resize(80, 24)
        terminal.wait_for(r"PAUSED[\s\S]*q quit")


def test_keys_that_come_in_a_burst_go_where_they_were_meant_to():
    with Terminal("--paused") as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("sasarsa\r]g500\rssb")
        terminal.wait_for(r"SARSA .* step 501 [\s\S]*α 0.2")
