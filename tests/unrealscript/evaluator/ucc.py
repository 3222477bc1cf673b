"""A stand-in for the ucc program, run in a System folder: `make` and `server`."""

import functools
import json
import sys
from pathlib import Path

from bridge.ut2004.ini import Ini
from tests.unrealscript.evaluator.actors import STAND_INS
from tests.unrealscript.evaluator.symbols import CompileError
from tests.unrealscript.evaluator.translate import load


def make():
    """A compiled package is its checked source, as JSON."""
    ini = Ini(next(Path().glob("UT2004.ini"), Path("Default.ini")).read_bytes())
    for package in ini.values("Editor.EditorEngine", "EditPackages"):
        if not Path(f"{package}.u").exists():
            sources = {p.stem: p.read_text() for p in Path("..", package, "Classes").glob("*.uc")}
            try:
                load(sources, STAND_INS)
            except CompileError as error:
                sys.exit(f"Error, {error}")
            Path(f"{package}.u").write_text(json.dumps(sources))


def server(url, *arguments):
    from tests.unrealscript.evaluator.world import World  # slow, and `make` does without it

    level, _, options = url.partition("?")
    assert Path("..", "Maps", level).with_suffix(".ut2").exists()
    settings = dict(argument.lstrip("-").partition("=")[::2] for argument in arguments)
    ini = Ini(Path(settings["ini"]).read_bytes())
    package, _ = dict(pair.split("=") for pair in options.split("?"))["Game"].split(".")
    classes = load(json.loads(Path(f"{package}.u").read_text()), STAND_INS)
    World(classes, f"?{options}", ini, log=functools.partial(print, flush=True)).run()


def main():
    command, *arguments = (each for each in sys.argv[1:] if each != "-nohomedir")
    {"make": make, "server": server}[command](*arguments)
