"""Runs the shipped UnrealScript in the evaluator, and lays out stand-in UT2004 folders."""

import contextlib
import functools
import json
import sys

import pytest

from bridge.address import Address
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.dodge.wire import read_tick
from bridge.protocol.engine_side import read_reply
from bridge.ut2004 import config
from bridge.ut2004.folder import DEFAULT_MAP, Folder
from bridge.ut2004.ini import Ini
from bridge.ut2004.install import copy_sources
from bridge.ut2004.package import sources
from controllers import Spec
from tests.support import ROOT
from tests.unrealscript.evaluator.actors import STAND_INS
from tests.unrealscript.evaluator.translate import load
from tests.unrealscript.evaluator.world import Build, World

UCC = "System/UCC.exe" if sys.platform == "win32" else "System/UCC"
STOCK = ["Core", "Engine", "IpDrv", "Gameplay", "UnrealGame", "XGame", "XWeapons"]
BUILD_LABEL = "UT2004_v3374_[stand-in]"
USER_INI = b"""\
[Core.System]
Suppress=DevLoad
Suppress=ScriptLog

[Engine.GameEngine]
ServerActors=IpDrv.MasterServerUplink
ServerActors=UWeb.WebServer

[Editor.EditorEngine]
EditPackages=Core
EditPackages=Engine
EditPackages=BrokenMod
CacheSizeMegs=32

[IpDrv.MasterServerUplink]
DoUplink=True
""".replace(b"\n", b"\r\n")


def source_texts():
    return {
        name.removesuffix(".uc"): data.decode().replace("\r\n", "\n")
        for name, data in sources().items()
    }


@functools.cache
def package(*fault):
    """The compiled classes. A fault is a class's name, some text in it, and what replaces that."""
    texts = source_texts()
    if fault:
        name, old, new = fault
        assert texts[name].count(old) == 1
        texts[name] = texts[name].replace(old, new)
    return load(texts, STAND_INS)


@contextlib.contextmanager
def daemon(controller="idle", **settings):
    """Gives the address of a real daemon."""
    with serve_in_background(Settings(Spec.parse(controller), **settings)) as running:
        yield running.address


def game(
    address, experiment, options="", *, seed=1, token=None, secret="", fault=(), level=None, **build
):
    """A world with the ini file that the launcher would write, to use in a `with` block."""
    ini = Ini(b"")
    link = config.link_parameters(Address(*address), seed, None, token)
    config.configure(ini, config.experiment_parameters(experiment) | link | {"Secret": secret}, "")
    return contextlib.closing(World(package(*fault), options, ini, level, build=Build(**build)))


def ticks(world):
    return [
        read_tick(line.encode(), pytest.fail) for line in world.sent if line.startswith("<tick")
    ]


def result(world):
    """Runs the game to its end."""
    world.run()
    kind, _, text = world.logged[-1].partition(": ")
    assert kind == "Tickbridge finished", world.logged
    return read_reply(text.encode())


def write_ucc(root, code, name=UCC):
    """Makes a program of Python code."""
    ucc = root / name
    ucc.parent.mkdir(exist_ok=True)
    script = f"import sys\nsys.path.insert(0, {str(ROOT)!r})\n{code}\n"
    ucc.with_suffix(".py").write_text(f"#!python\n{script}", "utf-8")  # distlib needs that line
    if sys.platform == "win32":
        from distlib.scripts import ScriptMaker

        maker = ScriptMaker(str(ucc.parent), str(ucc.parent))
        maker.force = maker.clobber = True
        maker.make(ucc.with_suffix(".py").name)
    else:
        ucc.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$0.py" "$@"\n', "utf-8")
        ucc.chmod(0o755)


def evaluator(**build):
    """The code of a ucc that is the evaluator, with these fields of a `Build`."""
    return f"from tests.unrealscript.evaluator.ucc import main\nmain(**{build!r})"


def make_ut2004(parent, installed=False, **build):
    """A UT2004 folder whose ucc is the evaluator."""
    root = parent / "Unreal Tournament 2004"
    for name in [*(f"System/{package}.u" for package in STOCK), f"Maps/{DEFAULT_MAP}.ut2"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "System/UT2004.ini").write_bytes(USER_INI)
    (root / "System/Build.ini").write_text(f"[BuildVersion]\nLabel={BUILD_LABEL}\n")
    write_ucc(root, evaluator(**build))
    if installed:  # as `install` leaves it, without the time that compiling takes
        copy_sources(Folder.open(root), lambda _: None)
        (root / "System/Tickbridge.u").write_text(json.dumps(source_texts()))
    return root
