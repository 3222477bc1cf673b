"""A stand-in for the ucc program, run in its own folder: `help`, `make` and `server`."""

import json
import socket
import sys
import time
from pathlib import Path

from bridge.ut2004.ini import Ini
from tests.unrealscript.evaluator.actors import STAND_INS
from tests.unrealscript.evaluator.symbols import CompileError, CompilerHang
from tests.unrealscript.evaluator.translate import load

SYSTEM = Path("..", "System")


def say(line):
    """In colour, as patch 3374 does."""
    print(f"\x1b[0;37m{line}\x1b[0m", flush=True)


def make(ini):
    """A compiled package is its checked source, as JSON."""
    for package in ini.values("Editor.EditorEngine", "EditPackages"):
        say(f"-----{package} - Release-----")
        if (SYSTEM / f"{package}.u").exists():
            continue
        sources = {p.stem: p.read_text() for p in Path("..", package, "Classes").glob("*.uc")}
        if not sources:
            sys.exit(f"Can't find files matching ../{package}/Classes/*.uc")
        say("Analyzing...")
        try:
            classes = load(sources, STAND_INS)
        except CompilerHang:
            time.sleep(600)
        except CompileError as error:
            sys.exit(f"{Path('..', package, 'Classes').resolve()}: Error, {error}")
        (SYSTEM / f"{package}.u").write_text(json.dumps(sources))
        games = [name for name in sources if issubclass(classes[name], classes["GameInfo"])]
        if listed := [name for name in games if "cacheexempt" not in classes[name].flags]:
            (SYSTEM / f"{package}.ucl").write_text("\n".join(listed))  # for Instant Action
    say("Success - 0 error(s), 0 warning(s)")


def server(ini, url, settings, real_time, build):
    from tests.unrealscript.evaluator.world import Build, World  # slow; `make` does without it

    level, _, options = url.partition("?")
    assert Path("..", "Maps", level).with_suffix(".ut2").exists()
    package, game = dict(pair.split("=") for pair in options.split("?"))["Game"].split(".")
    classes = load(json.loads((SYSTEM / f"{package}.u").read_text()), STAND_INS)
    log = (lambda _: None) if "ScriptLog" in ini.values("Core.System", "Suppress") else say
    with socket.socket(type=socket.SOCK_DGRAM) as players:
        players.bind(("127.0.0.1", int(settings["port"])))
        world = World(classes, f"?{options}", ini, log=log, build=Build(**build), game=game)
        world.real_time = real_time
        world.run()


def main(real_time=False, **build):
    """`build` holds the fields of a `Build`."""
    command, *words = (each for each in sys.argv[1:] if not each.startswith("-"))
    settings = dict(each[1:].partition("=")[::2] for each in sys.argv[1:] if each.startswith("-"))
    ini = Ini(Path(settings.get("ini", SYSTEM / "UT2004.ini")).read_bytes())
    if command == "make":
        make(ini)
    elif command == "server":
        server(ini, *words, settings, real_time, build)
    else:
        say("Usage: ucc <command> <parameters>")
