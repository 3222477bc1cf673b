"""All that the manual shows is a promise: each import path, command and option must exist."""

import ast
import pkgutil
import re
import textwrap

import pytest
import typer.main

from bridge.cli.app import app
from tests.support import ROOT

PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    if page.name != "architecture.md"
]
PACKAGES = ("bridge", "controllers", "quake2_quagent", "tickbridge")
NOT_PATHS = re.compile(r".*\.(md|py|u|ini|controllers|tasks|mdp_learners)")
"""File names and entry-point groups."""
OTHER_PROGRAMS = re.compile(r"(?:scripts/|dask |pip |python |xvfb-run )[^`\n]*")


def import_paths(text):
    for block in re.findall(r"^ *```python\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL):
        for node in ast.walk(ast.parse(textwrap.dedent(block))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(PACKAGES):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
    for path in re.findall(rf"(?<![\w/.-])(?:{'|'.join(PACKAGES)})(?:\.\w+)+", text):
        if not NOT_PATHS.fullmatch(path):
            yield path


def options_of(command):
    return {
        name for parameter in command.params for name in parameter.opts + parameter.secondary_opts
    }


def all_options(command):
    below = getattr(command, "commands", {}).values()
    return options_of(command).union(*map(all_options, below))


def command_lines(text):
    shell = re.findall(
        r"^(?:\$ )?tickbridge ((?:[a-z-].*\\\n)*[a-z -].*)", "".join(fenced(text)), re.M
    )
    return shell + re.findall(r"`tickbridge ([a-z-][^`]*)`", text)


def fenced(text):
    return re.findall(r"^```(?:sh|console)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def options_in(text):
    return set(re.findall(r"(?<![\w#-])--[a-z][a-z0-9-]*", text)) - {"--help"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_import_paths_exist(page):
    missing = []
    for path in import_paths(page.read_text("utf-8")):
        try:
            pkgutil.resolve_name(path)
        except (ImportError, AttributeError):
            missing.append(path)
    assert not missing


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_take_the_options_shown(page):
    text, root = page.read_text("utf-8"), typer.main.get_command(app)
    for line in command_lines(text):
        if re.match(r"\w+ VERSION", line):  # the first line of a stored file
            continue
        command, words = root, line.partition("#")[0].split()
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        assert options_in(" ".join(words)) <= options_of(command), line
    assert options_in(OTHER_PROGRAMS.sub("", text)) <= all_options(root)
