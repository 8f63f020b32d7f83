"""The guide to Taxi, followed from top to bottom."""

import re
import shlex
from pathlib import Path

from tdtui.cli.main import main

GUIDE = Path(__file__).parents[1] / "docs/guides/taxi.md"


def test_each_step_prints_what_the_guide_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names, shown = {}, 0
    for language, text in re.findall(r"```(\w+)\n(.*?)```", GUIDE.read_text(), re.S):
        if language == "sh":
            assert main(shlex.split(text)[1:]) == 0
        elif language == "python":
            exec(text, names)
        else:
            assert set(text.splitlines()) <= set(capsys.readouterr().out.splitlines())
            shown += 1
    assert (shown, names["terminated"], names["reward"]) == (3, True, 20)
