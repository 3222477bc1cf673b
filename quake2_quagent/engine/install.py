"""Finding the engine, and building the shim for it."""

import hashlib
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from quake2_quagent.errors import Quake2Error

FOLDER_VARIABLE = "TICKBRIDGE_QUAKE2"
BUILD_SECONDS = 120

_SOURCES = Path(__file__).with_name("shim")
_FLAGS = ["-O2", "-shared", "-fPIC", "-fno-strict-aliasing", "-std=gnu11"]


@dataclass(frozen=True)
class Installation:
    """A folder that holds a Yamagi Quake II build."""

    folder: Path

    @property
    def server(self) -> Path:
        """The dedicated server's program."""
        return self.folder / "q2ded"

    @property
    def game(self) -> Path:
        """The stock game library."""
        return self.folder / "baseq2" / "game.so"

    @property
    def complete(self) -> bool:
        """Whether both are there."""
        return self.server.is_file() and self.game.is_file()


def find_engine(folder: Path | None = None) -> Installation:
    """Looks in `folder`, or else in $TICKBRIDGE_QUAKE2, or else where the installer puts it."""
    if platform.system() != "Linux":
        raise Quake2Error("The Quake II engine runs on Linux only; use WSL or --engine mock.")
    if chosen := folder or os.environ.get(FOLDER_VARIABLE):
        if not (found := Installation(Path(chosen).expanduser())).complete:
            raise Quake2Error(
                f"{chosen} holds no Yamagi Quake II; point --quake2 or {FOLDER_VARIABLE} "
                "at the folder with q2ded and baseq2/game.so."
            )
        return found
    for usual in platformdirs.user_data_path("tickbridge") / "quake2", "/usr/lib/yamagi-quake2":
        if (found := Installation(Path(usual))).complete:
            return found
    raise Quake2Error(
        "Quake II is not installed; run scripts/install-quake2 or install the package "
        "yamagi-quake2-core (Debian, Ubuntu), or pass --quake2 DIR for another Yamagi build."
    )


def build_shim() -> Path:
    """Gives the compiled shim, from the cache if its source has been compiled before."""
    digest = hashlib.sha256(repr([_FLAGS, platform.machine(), sys.platform]).encode())
    for source in sorted(_SOURCES.glob("*.[ch]")):
        digest.update(source.read_bytes())
    cache = platformdirs.user_cache_path("tickbridge", ensure_exists=True)
    shim = cache / f"shim-{digest.hexdigest()[:16]}.so"
    if not shim.exists():
        # Parallel first uses each build their own, and the rename is atomic.
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            _compile(built := Path(scratch, shim.name))
            built.replace(shim)
    return shim


def _compile(target: Path) -> None:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    command = [*compiler, *_FLAGS, str(_SOURCES / "shim.c"), "-o", str(target), "-ldl", "-lm"]
    cure = "install gcc and libc6-dev, or set CC"
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=BUILD_SECONDS)
    except FileNotFoundError:
        raise Quake2Error(
            f"Quake II's shim needs a C compiler, and there is none; {cure}."
        ) from None
    except subprocess.TimeoutExpired:
        raise Quake2Error(f"Compiling Quake II's shim stalled; {cure}.") from None
    if done.returncode:
        raise Quake2Error(f"Quake II's shim did not compile; {cure}.\n{done.stderr[-2000:]}")
