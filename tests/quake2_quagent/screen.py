"""A private X display for the real client, with a keyboard, a mouse and eyes."""

import contextlib
import os
import re
import secrets
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

from quake2_quagent.engine.install import find_engine
from quake2_quagent.viewer import client
from tests.quake2_quagent.support import require_quake2
from tests.support import require

WIDTH, HEIGHT = 480, 300
ANY_HOST = 0xFFFF
COMPLAINT = re.compile(r"(can't|couldn't) (find|load)|unknown command|bad |no such|unbound", re.I)


class Screen:
    def send(self, *words):
        subprocess.run(["xdotool", *map(str, words)], check=True)

    @contextlib.contextmanager
    def holding(self, key):
        self.send("keydown", key)
        try:
            yield
        finally:
            self.send("keyup", key)

    def pixels(self):
        return np.asarray(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]), int)

    def where(self, colour):
        """The mean column of the pixels of a colour, or None if there are hardly any."""
        _, columns = np.nonzero(colour(*self.pixels().transpose(2, 0, 1)))
        return columns.mean() if len(columns) > 20 else None


def green(r, g, b):
    return (g > 150) & (r < 130) & (b < 110)


def orange(r, g, b):
    return (r > 150) & (g < 160) & (b < 80)


def teal(r, g, b):
    return (r < 60) & (g > 110) & (b > 110) & (b < g + 20)


def complaints(server):
    """What a client with `logfile 2` has missed. It looks for libcurl, which is optional."""
    (log,) = server.engine.sandbox.folder.glob("client-home/**/qconsole.log")
    lines = log.read_text("latin-1").splitlines()
    return [line for line in lines if COMPLAINT.search(line) and "libcurl" not in line]


def descendants(pid):
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in files for child in file.read_text().split()]
    return children + [below for child in children for below in descendants(child)]


@pytest.fixture(name="screen")
def screen_fixture(tmp_path, monkeypatch):
    """As on a desktop, only the holder of a private cookie is let in."""
    require_quake2()
    require((find_engine().folder / "quake2").is_file(), "Quake II's client")
    require(shutil.which("Xvfb") and shutil.which("xdotool"), "Xvfb and xdotool")
    fields = b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16)
    (cookies := tmp_path / "Xauthority").touch(0o600)
    cookies.write_bytes(
        struct.pack(">H", ANY_HOST) + b"".join(struct.pack(">H", len(f)) + f for f in fields)
    )
    monkeypatch.setenv("XAUTHORITY", str(cookies))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    client.settings_file().parent.mkdir()
    settings = {"r_customwidth": WIDTH, "r_customheight": HEIGHT, "vid_maxfps": 15}
    client.settings_file().write_text("".join(f"set {k} {v}\n" for k, v in settings.items()))
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-noreset"]
    command += ["-nolisten", "tcp", "-auth", cookies]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as xvfb:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(xvfb.stdout.readline())}")
            yield Screen()
        finally:
            xvfb.terminate()
