"""Where things are in a UT2004 folder."""

import os
import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bridge.errors import BridgeError
from bridge.ut2004 import package
from bridge.ut2004.ini import Ini
from bridge.ut2004.package import PACKAGE

DEFAULT_MAP = "CTF-FaceClassic"  # two towers in space, with room for the arena above them
MAP_VARIABLE = "TICKBRIDGE_UT2004_MAP"
USUAL_PLACE = Path("~/.local/share/OldUnreal/UT2004")
"""Where OldUnreal's installer puts the game on Linux."""

# Patch 3374 keeps these processors' programs apart, and packages and ini files in System.
_PROGRAM_FOLDERS = {"aarch64": "SystemARM64", "arm64": "SystemARM64", "ppc64le": "SystemPPC64LE"}
_NOT_IN_A_URL = re.compile(r'[\s"?#]|^-')


def find(directory: Path, *names: str) -> Path | None:
    """The first name that is present, in any case, as Unreal itself looks for files."""
    present = {path.name.lower(): path for path in directory.glob("*")}
    return next((present[name.lower()] for name in names if name.lower() in present), None)


def _ucc_names() -> list[str]:
    if sys.platform == "win32":
        return ["UCC.exe"]
    # 3374's program comes first, as 3369's two may have been left beside it.
    amd64 = ["ucc-bin-linux-amd64"] if platform.machine() == "x86_64" else []
    return ["UCC", *amd64, "ucc-bin"]


@dataclass(frozen=True)
class Folder:
    """An installation of UT2004: its System folder, and the owner's ini file there."""

    system: Path
    ini: Path

    @classmethod
    def open(cls, path: Path | None) -> Self:
        """The installation at the game's folder, or at a System folder within it."""
        if path is None and not USUAL_PLACE.expanduser().is_dir():
            raise BridgeError(
                "No UT2004 folder was given; set TICKBRIDGE_UT2004, or pass --ut2004 DIR "
                "(to `tickbridge ut2004`, just DIR)."
            )
        path = (path or USUAL_PLACE).expanduser().resolve()
        root = path.parent if path.name in _PROGRAM_FOLDERS.values() else path
        system = find(root, "System") or path
        # The game makes its ini file from Default.ini when it first runs.
        ini = find(system, "UT2004.ini", "UT2004-win64.ini", "Default.ini")
        if ini is None:
            raise BridgeError(
                f"{path} is no UT2004 folder, as it has no System/UT2004.ini or Default.ini; "
                "give the folder that holds System and Maps."
            )
        return cls(system, ini)

    @property
    def root(self) -> Path:
        """The folder that holds System and Maps."""
        return self.system.parent

    @property
    def classes(self) -> Path:
        """The folder of the package's source."""
        return self.root / PACKAGE / "Classes"

    @property
    def compiled(self) -> Path:
        """The compiled package's file, which may not exist."""
        return find(self.system, f"{PACKAGE}.u") or self.system / f"{PACKAGE}.u"

    @property
    def is_compiled(self) -> bool:
        """Whether that file was compiled from this version's source."""
        return self.compiled.exists() and package.stamp().encode() in self.compiled.read_bytes()

    def ucc(self) -> Path:
        """This computer's ucc: the program that is both the compiler and the server."""
        own = find(self.root, _PROGRAM_FOLDERS.get(platform.machine().lower(), "System"))
        names = _ucc_names()
        program = (own and find(own, *names)) or find(self.system, *names)
        if program is None:
            raise BridgeError(
                f"{own or self.system} has no {' or '.join(names)}; install OldUnreal's patch "
                f"3374 for {platform.system()} on {platform.machine()} in {self.root}."
            )
        if not os.access(program, os.X_OK):
            raise BridgeError(f'{program} is not executable; run: chmod +x "{program}"')
        return program

    def build_label(self) -> str:
        """The name that the game gives its own build."""
        file = find(self.system, "Build.ini")
        labels = _read(file).values("BuildVersion", "Label") if file else []
        return labels[0] if labels else "an unlabelled build"

    def read_ini(self) -> Ini:
        """A copy of the owner's ini file."""
        return _read(self.ini)

    def outdated_sources(self) -> dict[Path, bytes]:
        """The source files that are missing or differ, with what they should hold."""
        wanted = {self.classes / name: data for name, data in package.sources().items()}
        return {
            path: data
            for path, data in wanted.items()
            if not path.exists() or path.read_bytes().splitlines() != data.splitlines()
        }

    def map_name(self) -> str:
        """The map over which the arena is built."""
        name = re.sub(r"(?i)\.ut2$", "", os.environ.get(MAP_VARIABLE, "").strip()) or DEFAULT_MAP
        if find(find(self.root, "Maps") or self.root, f"{name}.ut2") is None:
            raise BridgeError(
                f"{self.root} has no Maps/{name}.ut2; set {MAP_VARIABLE} to a large outdoor map."
            )
        if _NOT_IN_A_URL.search(name):
            raise BridgeError(
                f"UT2004's command line cannot take the map {name!r}; give its file a name "
                f"without spaces, quotes, ?, # or a leading -, and set {MAP_VARIABLE} to that."
            )
        return name

    def check_ready(self) -> None:
        """Raises unless a server can be started here."""
        self.ucc()
        install = f'run: tickbridge ut2004 install "{self.root}"'
        if not self.compiled.exists():
            state = "compiled" if self.classes.exists() else "installed"
            raise BridgeError(f"The {PACKAGE} package is not {state}; {install}")
        if not self.is_compiled:
            raise BridgeError(f"{self.compiled} is of another version of tickbridge; {install}")
        self.map_name()


def _read(path: Path) -> Ini:
    try:
        return Ini(path.read_bytes())
    except UnicodeDecodeError:
        raise BridgeError(f"{path} is cut short; restore it from a backup.") from None
