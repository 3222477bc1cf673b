"""Runs the shipped UnrealScript in the evaluator, and lays out stand-in UT2004 folders."""

import contextlib
import functools
import sys

import pytest

from bridge.address import Address
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.protocol.daemon_side import read_tick
from bridge.protocol.engine_side import read_reply
from bridge.ut2004 import config
from bridge.ut2004.folder import DEFAULT_MAP, shipped_sources
from bridge.ut2004.ini import Ini
from bridge.ut2004.install import install
from controllers import Spec
from tests.support import ROOT
from tests.unrealscript.evaluator.actors import STAND_INS
from tests.unrealscript.evaluator.translate import load
from tests.unrealscript.evaluator.world import World

USER_INI = b"""\
[Engine.GameEngine]
ServerActors=IpDrv.MasterServerUplink
ServerActors=UWeb.WebServer

[Editor.EditorEngine]
EditPackages=Core
EditPackages=Engine
CacheSizeMegs=32

[IpDrv.MasterServerUplink]
DoUplink=True
""".replace(b"\n", b"\r\n")


@functools.cache
def package(*fault):
    """The compiled classes. A fault is a class's name, some text in it, and what replaces that."""
    sources = {
        name.removesuffix(".uc"): data.decode().replace("\r\n", "\n")
        for name, data in shipped_sources().items()
    }
    if fault:
        name, old, new = fault
        assert sources[name].count(old) == 1
        sources[name] = sources[name].replace(old, new)
    return load(sources, STAND_INS)


@contextlib.contextmanager
def daemon(controller="idle", **settings):
    """Gives the address of a real daemon."""
    with serve_in_background(Settings(Spec.parse(controller), **settings)) as running:
        yield running.address


def game(address, experiment, options="", *, seed=1, token=None, fault=(), level=None):
    """A world with the ini file that the launcher would write, to use in a `with` block."""
    ini = Ini(b"")
    link = config.link_parameters(Address(*address), seed, None, token)
    config.configure(ini, config.experiment_parameters(experiment) | link, "")
    return contextlib.closing(World(package(*fault), options, ini, level))


def ticks(world):
    return [read_tick(line.encode()) for line in world.sent if line.startswith("<tick")]


def result(world):
    """Runs the game to its end."""
    world.run()
    kind, _, text = world.logged[-1].partition(": ")
    assert kind == "Tickbridge finished", world.logged
    return read_reply(text.encode())


def write_ucc(root, code):
    ucc = root / "System" / "ucc-bin"
    ucc.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$0.py" "$@"\n')
    ucc.with_suffix(".py").write_text(f"import sys\nsys.path.insert(0, {str(ROOT)!r})\n{code}\n")
    ucc.chmod(0o755)


def make_ut2004(parent, installed=False):
    """A UT2004 folder whose ucc is the evaluator."""
    if sys.platform == "win32":
        pytest.skip("the stand-in ucc is a shell script")
    root = parent / "Unreal Tournament 2004"
    for name in "System/Core.u", "System/Engine.u", f"Maps/{DEFAULT_MAP}.ut2":
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "System" / "UT2004.ini").write_bytes(USER_INI)
    write_ucc(root, "from tests.unrealscript.evaluator.ucc import main\nmain()")
    if installed:
        install(root, lambda _: None)
    return root
