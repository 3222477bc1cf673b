"""Writes the manual's references from the code. Run it as `python -m scripts.reference`."""

import inspect
import re
from collections import defaultdict
from pathlib import Path

import typer.main

import tickbridge
from bridge.cli.app import app

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = "## Reference\n\n"
INTRODUCTION = """# Commands

`python -m scripts.reference` writes this page from `--help`. Results go to standard output and all
else to standard error. Defaults are in brackets.
`python -m tickbridge` is the same as `tickbridge`.
"""
PLACEHOLDERS = {"int range": "N", "int": "N", "float range": "X", "float": "X", "str": "TEXT"}
COMMON = 2
"""An option that this many commands share, with the same help, is described once."""


def commands(command, path=()):
    if path and (not hasattr(command, "commands") or command.invoke_without_command):
        yield " ".join(path), command
    for name, below in getattr(command, "commands", {}).items():
        yield from commands(below, (*path, name))


def _placeholder(match):
    kind = match[1] if match.groups() else None
    return PLACEHOLDERS.get(kind, kind) or ""


def row(parameter, command):
    """A parameter's form and its help."""
    form, text = parameter.get_help_record(command.context_class(command, show_default=True))
    form = re.sub(r"(?<=\S) <.*>" if form[0] != "-" else r"<(.*)>", _placeholder, form)
    text = re.sub(r"(; )?(-?[\d.e+]+<=?)?x(<=?|>=?)[\d.e+-]+", "", text).replace("[]", "")
    text = re.sub(r"\[default: (.*)]", r"[\1]", text)
    return tuple(" ".join(cell.split()) for cell in (form, text))


def listing(rows):
    return [*(f"- `{form}` {text}".rstrip() for form, text in rows), ""]


def commands_page():
    found = {
        name: (command, [row(p, command) for p in command.params])
        for name, command in commands(typer.main.get_command(app))
    }
    users = defaultdict(list)
    for name, (_, rows) in found.items():
        for cells in rows:
            users[cells].append(name)
    common = {}
    for cells, names in sorted(users.items(), key=lambda item: -len(item[1])):
        if len(names) >= COMMON and cells[0].startswith("--"):
            common.setdefault(cells[0].split()[0], cells)
    lines = [INTRODUCTION]
    for name, (command, rows) in found.items():
        shared = [option for option, cells in common.items() if cells in rows]
        own = [cells for cells in rows if cells not in common.values()]
        lines += [
            f"## {name}",
            "",
            " ".join(command.help.split()),
            "",
            *(listing(own) if own else []),
        ]
        if shared:
            lines += [
                "[Common](#common-options): " + " ".join(f"`{option}`" for option in shared),
                "",
            ]
    return "\n".join([*lines, "## Common options", "", *listing(sorted(common.values()))])


def call_form(function):
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty))


def python_page():
    """The page as it is, with its last section written anew."""
    lines = [
        "Python's `help` tells more of each.",
        "",
        "| Name | What it is |",
        "|---|---|",
    ]
    for name in sorted(tickbridge.__all__, key=str.swapcase):
        value = getattr(tickbridge, name)
        form = name + (call_form(value) if inspect.isfunction(value) else "")
        summary = " ".join(inspect.getdoc(value).partition("\n\n")[0].split())
        lines.append(f"| `{form}` | {summary} |")
    written = (DOCS / "python.md").read_text("utf-8").partition(REFERENCE)[0]
    return written + REFERENCE + "\n".join(lines) + "\n"


PAGES = {"commands.md": commands_page, "python.md": python_page}

if __name__ == "__main__":
    for name, write in PAGES.items():
        (DOCS / name).write_text(write(), "utf-8")
