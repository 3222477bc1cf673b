"""The examples of docs/daemon.md and docs/protocol.md."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.bridge.daemon.support import Peer
from tests.docs import code_blocks
from tests.quake2_quagent.support import require_quake2
from tests.support import ROOT, TICKBRIDGE, listening, tickbridge


def test_the_commands(tmp_path, monkeypatch):
    require_quake2()
    monkeypatch.chdir(tmp_path)
    serve, engine, *others = "".join(code_blocks("daemon.md", "sh")).splitlines()
    with listening(*shlex.split(serve)[1:]) as (_, port):
        played = tickbridge(*shlex.split(engine.replace("3400", str(port)))[1:]).stdout
    listed, exported, _, replayed = (tickbridge(*shlex.split(line)[1:]).stdout for line in others)
    assert f"fitness {played.split()[3].rstrip(',')}" in listed
    assert exported == "wrote monday.brain\n"
    assert replayed == "1200 ticks replayed, all as recorded\n"


def test_the_program():
    (program,) = code_blocks("daemon.md", "python")
    path = {"PATH": f"{Path(TICKBRIDGE).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=os.environ | path)
    assert b"'controller': 'strafe'" in printed


@pytest.mark.parametrize("number", [0, 1])
def test_the_conversations(daemon, number):
    lines = (ROOT / "docs/protocol.md").read_text("utf-8").split("```")[1::2][number].splitlines()
    with daemon(None) as port, Peer(port) as peer:
        for sent, shown in zip(lines[1::2], lines[2::2], strict=True):
            reply = peer.raw(sent.removeprefix("engine").encode() + b"\n")
            element = ElementTree.fromstring(shown.removeprefix("daemon"))
            assert reply.keys() == {"tag", "text", *element.attrib}
            assert (reply["tag"], reply.get("controller")) == (
                element.tag,
                element.get("controller"),
            )
            assert len((reply["text"] or "").split()) == len((element.text or "").split())
