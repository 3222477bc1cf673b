"""The graphical client, joined to a real-time server."""

import contextlib
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from quake2_quagent.engine.install import find_engine
from quake2_quagent.engine.launcher import GAME, LOOPBACK
from quake2_quagent.engine.sandbox import GRACE_SECONDS
from quake2_quagent.errors import Quake2Error
from quake2_quagent.frame import Frame, Player
from quake2_quagent.server import ATTACKER_SKIN, Server
from quake2_quagent.viewer import art
from quake2_quagent.viewer.art.images import DETAIL, Files, picture
from quake2_quagent.viewer.art.lettering import key_strip
from quake2_quagent.viewer.desktop import Desktop, find_desktop

Keys = Sequence[tuple[str, str]]
"""Reminders for the foot of the screen: a key, and what it does."""

JOIN_SECONDS = 60
MOVING: Keys = ("W A S D", "move"), ("Mouse", "aim"), ("Click", "fire"), ("Space", "jump")
LEAVING: Keys = ("Esc", "menu"), ("F10", "quit")

_PROGRAMS = "quake2", "ref_gl1.so"
_BINDINGS = {
    "w": "+forward",
    "a": "+moveleft",
    "s": "+back",
    "d": "+moveright",
    "UPARROW": "+forward",
    "DOWNARROW": "+back",
    "LEFTARROW": "+left",
    "RIGHTARROW": "+right",
    "F10": "quit",
}
# For a spectator, firing or jumping would start the game's own, cramped, chase camera.
_PLAYER_BINDINGS = {"MOUSE1": "+attack", "CTRL": "+attack", "SPACE": "+moveup", "c": "+movedown"}
_PREFERENCES = {
    "name": "human",
    "skin": ATTACKER_SKIN,
    "hand": 2.5,  # the game reads 2 and centres the muzzle; exactly 2 would hide the launcher
    "fov": 65,
    "r_gunfov": 55,
    "crosshair": 1,
    "freelook": 1,
    "cl_run": 1,
    "sensitivity": 2,
    "rate": 15000,
    "r_mode": -1,
    "r_customwidth": 1280,
    "r_customheight": 720,
    "vid_fullscreen": 0,
    "vid_maxfps": 125,
    "busywait": 0,
    "vid_gamma": 1,  # any other value changes the whole desktop's colours
    "gl1_intensity": 1,
    "gl1_particle_square": 1,
    "gl1_particle_size": 24,
    "gl1_particle_max_size": 10,
    "gl_texturemode": "GL_LINEAR_MIPMAP_LINEAR",
    "r_farsee": 1,
    "r_nolerp_list": "none",
    "cl_libcurl": "libcurl.so.4",  # or it first complains of missing an older one
    "con_notifytime": -1,
}
_SMOOTHING = {"r_anisotropic": 8, "r_msaa_samples": 4}  # too slow without a graphics card
_SPECTATING = {"spectator": 1, "fov": 75, "crosshair": 0, "cl_predict": 0}
_FIXED = {
    "game": GAME,
    "ip": LOOPBACK,  # the default means every interface
    "vid_renderer": "gl1",
    "s_initsound": 0,
    "allow_download": 0,
}


def settings_file() -> Path:
    """The user's own console commands, which run after ours."""
    return platformdirs.user_config_path("tickbridge") / "quake2.cfg"


def check(folder: Path | None = None) -> tuple[Path, Desktop]:
    """Gives the client's folder and the screen that it would use, or says what is missing."""
    found = find_engine(folder).folder
    if not all((found / name).is_file() for name in _PROGRAMS):
        raise Quake2Error(
            f"The Quake II in {found} has no graphical client; run "
            "scripts/install-quake2 --client or install the package yamagi-quake2."
        )
    return found, find_desktop()


def diagnose(folder: Path | None = None) -> tuple[bool, str]:
    """Whether the client can run here, with its screen or else the cause and cure."""
    try:
        _, desktop = check(folder)
    except Quake2Error as error:
        return False, str(error)
    return True, f"opens on {desktop}"


class Client:
    """A window on the server's game. It joins as the server steps, and ends with the server.

    A spectator has no body. `files` are added to the art, and `console` to our settings.
    """

    def __init__(
        self,
        server: Server,
        keys: Keys,
        *,
        spectator: bool,
        files: Files | None = None,
        console: Sequence[str] = (),
    ) -> None:
        folder, self._desktop = check(server.engine.installation.folder)
        self._server = server
        self._sandbox = sandbox = server.engine.sandbox
        strip = key_strip(keys)
        self._keys = f"xv {160 - strip.width // DETAIL // 2} yb -25 picn keys"
        self._hud: str | None = None
        self.show("")

        data = art.files(server.level) | picture("pics/keys", strip) | (files or {})
        data |= _configuration(spectator, console) | {
            f"maps/{server.level.name}.bsp": server.level.bsp
        }
        for name, content in data.items():
            sandbox.add(f"client/{GAME}/{name}", content)
        program, _ = (sandbox.add(f"client/{name}", folder / name) for name in _PROGRAMS)
        command = [str(program), "-datadir", str(program.parent)]
        for name, value in _FIXED.items():
            command += ["+set", name, str(value)]
        command += ["+connect", f"{LOOPBACK}:{server.port}"]
        with self._desktop.access() as (environment, descriptors):
            self.process = sandbox.spawn("client", command, environment, descriptors)
        self._deadline = time.monotonic() + JOIN_SECONDS

    def arrival(self, frame: Frame) -> Player | None:
        """The human, once he has joined. If that takes too long, this raises."""
        human = next((player for player in frame.players.values() if player.human), None)
        if not human and time.monotonic() > self._deadline:
            self.process.terminate()  # which flushes the log
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(GRACE_SECONDS)
            raise Quake2Error(
                f"Quake II's client did not join within {JOIN_SECONDS} s. "
                f"Its log ends:\n{self._sandbox.log('client')}"
            )
        return human

    def show(self, layout: str) -> None:
        """Draws a layout, in the game's own language, beside the reminder of the keys."""
        if layout != self._hud:
            self._hud = layout
            self._server.show_hud(f"{self._keys} {layout}")

    def is_open(self) -> bool:
        """False once the user has closed it. If it failed, this raises the cause."""
        status = self.process.poll()
        if status in (None, 0, -signal.SIGTERM):
            return status is None
        log = self._sandbox.log("client")
        if "Couldn't init SDL video" in log:
            raise Quake2Error(
                f"Quake II was not let onto {self._desktop}; "
                "run tickbridge as the user who is logged in there, or set XAUTHORITY."
            )
        raise Quake2Error(f"Quake II's client failed (status {status}). Its log ends:\n{log}")


def _configuration(spectator: bool, console: Sequence[str]) -> Files:
    settings = _PREFERENCES | (_SPECTATING if spectator else {})
    if any(Path("/dev/dri").glob("renderD*")):
        settings |= _SMOOTHING
    bindings = _BINDINGS | ({} if spectator else _PLAYER_BINDINGS)
    lines = [f"bind {key} {command}\n" for key, command in bindings.items()]
    lines += [f"set {name} {value}\n" for name, value in settings.items()]
    lines += [f"{line}\n" for line in console]
    own = settings_file()
    text = own.read_text("utf-8-sig", errors="replace") if own.is_file() else ""
    # The client runs these in this order. Ours hide those of any game data on the system.
    scripts = {"default": "", "yq2": "".join(lines), "config": "", "autoexec": text}
    return {f"{name}.cfg": f"{script}\n".encode() for name, script in scripts.items()}
