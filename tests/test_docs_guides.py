"""The tutorial and the short examples of the general pages, run as a reader would."""

import json
import re
import shlex
import subprocess
import sys

import pytest
import typer.main

import tickbridge as package
from bridge.cli.app import app
from scripts import reference
from tests.docs import code_blocks, save_examples
from tests.quake2_quagent.support import require_quake2
from tests.support import tickbridge


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def commands(page):
    lines = "".join(code_blocks(page, "sh")).splitlines()
    return [shlex.split(line.removeprefix("tickbridge "), comments=True) for line in lines]


def test_the_tutorial_ends_with_a_bot_that_has_learned(tmp_path):
    require_quake2()
    save_examples("tutorial.md", tmp_path)
    check, train, *runs = commands("tutorial.md")
    tickbridge(*check)
    tickbridge(*train)
    for run in runs:
        (cell,) = json.loads(tickbridge(*run, "--json").stdout)
        assert cell["metrics"]["tags"] > 8  # random makes 1 or 2
    assert (tmp_path / "curve" / "curve.png").is_file()
    assert (tmp_path / "tag.gif").is_file()


@pytest.mark.parametrize("page", ["concepts.md", "experiments.md", "fighter.md", "planner.md"])
def test_a_pages_command_prints_its_table(page):
    require_quake2()
    (command,) = commands(page)
    assert "95% intervals" in tickbridge(*command).stdout


@pytest.mark.parametrize(
    ("page", "program", "printed"),
    [
        ("python.md", "compare.py", r"Lean +4\d\d\.\d+\n1 +random +\d\d\.\d+"),
        ("python.md", "serving.py", r"\n0\.[89]\d+\n$"),
        ("gymnasium.md", "gathering.py", r"^-?\d\.\d+$"),
        ("gymnasium.md", "duellists.py", r"'player_0': -?\d.*'player_1': -?\d"),
    ],
)
def test_a_pages_program_prints_its_result(page, program, printed, tmp_path):
    require_quake2()
    save_examples(page, tmp_path)
    assert re.search(printed, subprocess.check_output([sys.executable, program], text=True))


def test_the_readmes_task_and_controller_play(tmp_path):
    require_quake2()
    save_examples("../README.md", tmp_path)
    (command,) = commands("../README.md")
    circle, learner = json.loads(tickbridge(*command, "--json", "--no-baselines").stdout)
    assert min(circle["metrics"]["return"], learner["metrics"]["return"]) > 1


def test_the_reference_has_every_command_and_option_with_its_help():
    """Not letter for letter, since Typer's releases lay the forms out differently."""
    page = (reference.DOCS / "commands.md").read_text("utf-8")
    for name, command in reference.commands(typer.main.get_command(app)):
        section = page.partition(f"## {name}\n")[2].partition("\n## ")[0]
        assert " ".join(command.help.split()) in section
        for option in (option for option in command.params if option.opts[0].startswith("--")):
            assert f"`{option.opts[0]}" in section
            assert " ".join((option.help or "").replace("[default: ", "[").split()) in page


def test_the_reference_has_every_public_name_as_it_is():
    assert (reference.DOCS / "python.md").read_text("utf-8") == reference.python_page()
    assert all(f"| `{name}" in reference.python_page() for name in package.__all__)
