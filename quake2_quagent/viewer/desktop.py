"""The user's screen, and the way onto it for a program with another home and perhaps user."""

import contextlib
import os
import re
import socket
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from quake2_quagent.errors import Quake2Error

CONNECT_SECONDS = 5

# The variables that choose a graphics driver or tune a window. The rest may hold secrets.
_PASSED_ON = re.compile(
    r"(SDL|LIBGL|MESA|GALLIUM|LP|DRI|__GL|__GLX|__EGL|__NV|XCURSOR|LIBDECOR)_.*|LD_LIBRARY_PATH"
)


@dataclass(frozen=True)
class Desktop:
    """An X or Wayland display on which the client can open its window."""

    name: str
    wayland_socket: str | None = None

    def __str__(self) -> str:
        return f"{'Wayland' if self.wayland_socket else 'X'} display {self.name}"

    @contextlib.contextmanager
    def access(self) -> Iterator[tuple[dict[str, str], list[int]]]:
        """A program's environment and the descriptors to pass to it.

        Descriptors need no permissions, so nothing private is copied where others could read it.
        """
        environment = {key: os.environ[key] for key in filter(_PASSED_ON.fullmatch, os.environ)}
        # Left alone, SDL draws off screen when it is refused, and may start a bus that outlives us.
        environment["SDL_VIDEODRIVER"] = "wayland" if self.wayland_socket else "x11"
        environment["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"
        if self.wayland_socket:
            # With this title bar, SDL 2.26 crashes on going to full screen.
            environment.setdefault("SDL_VIDEO_WAYLAND_ALLOW_LIBDECOR", "0")
            with _connect(self.wayland_socket) as connection:
                connection.setblocking(True)
                number = connection.fileno()
                environment |= {"WAYLAND_DISPLAY": self.name, "WAYLAND_SOCKET": str(number)}
                yield environment, [number]
        elif sys.platform == "linux":  # as it is wherever the engine is found
            with os.fdopen(os.memfd_create("Xauthority"), "wb", buffering=0) as cookies:
                with contextlib.suppress(OSError):  # many displays need none
                    source = os.environ.get("XAUTHORITY") or Path.home() / ".Xauthority"
                    cookies.write(Path(source).read_bytes())
                number = cookies.fileno()
                environment |= {"DISPLAY": self.name, "XAUTHORITY": f"/proc/self/fd/{number}"}
                yield environment, [number]


def find_desktop() -> Desktop:
    """X if it answers, which on most Wayland desktops it does, and otherwise Wayland."""
    x, wayland = os.environ.get("DISPLAY"), os.environ.get("WAYLAND_DISPLAY")
    path = str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), wayland)) if wayland else None
    found = [Desktop(x)] if x and _x_answers(x) else []
    if wayland and path and _answers(path):
        first = os.environ.get("SDL_VIDEODRIVER") == "wayland"
        found.insert(0 if first else len(found), Desktop(wayland, path))
    if not found:
        cause = f"display {x or wayland} does not answer" if x or wayland else "there is none"
        raise Quake2Error(
            f"Quake II's client needs a desktop, and {cause}; "
            "run this in a terminal on one, or set DISPLAY."
        )
    return found[0]


def _x_answers(display: str) -> bool:
    if not (local := re.fullmatch(r"(?:unix)?:(\d+)(\.\d+)?", display)):
        return True  # such as one that ssh forwards: the client finds out
    path = f"/tmp/.X11-unix/X{local[1]}"
    return _answers(path) or _answers(f"\0{path}")


def _answers(path: str) -> bool:
    try:
        with _connect(path):
            return True
    except OSError:
        return False


@contextlib.contextmanager
def _connect(path: str) -> Iterator[socket.socket]:
    if sys.platform != "linux":
        raise ConnectionError("displays are reached on Linux only")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(CONNECT_SECONDS)
        connection.connect(path)
        yield connection
