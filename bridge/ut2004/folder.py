"""Where things are in a UT2004 folder."""

import os
import sys
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Self

from bridge.errors import BridgeError
from bridge.ut2004.ini import Ini

PACKAGE = "Tickbridge"
DEFAULT_MAP = "CTF-FaceClassic"  # two towers in space, with room for the arena above them
MAP_VARIABLE = "TICKBRIDGE_UT2004_MAP"

if sys.platform == "win32":
    UCC_NAMES = ["UCC.exe"]
    UCC_FLAGS: list[str] = []
else:
    UCC_NAMES = ["UCC", "ucc-bin", "ucc-bin-linux-amd64"]
    UCC_FLAGS = ["-nohomedir"]  # or it would prefer the files in ~/.ut2004


def shipped_sources() -> dict[str, bytes]:
    classes = resources.files("unrealscript") / PACKAGE / "Classes"
    return {file.name: file.read_bytes() for file in classes.iterdir() if file.name.endswith(".uc")}


def _find(directory: Path, *names: str) -> Path | None:
    """The first name that is present, in any case, as Unreal itself looks for files."""
    present = {path.name.lower(): path for path in directory.glob("*")}
    return next((present[name.lower()] for name in names if name.lower() in present), None)


@dataclass(frozen=True)
class Folder:
    system: Path
    ini: Path

    @classmethod
    def open(cls, path: Path | None) -> Self:
        """Takes the game's folder, or the System folder within it."""
        if path is None:
            raise BridgeError(
                "No UT2004 folder was given; pass --ut2004 DIR or set TICKBRIDGE_UT2004."
            )
        path = path.expanduser().resolve()
        system = _find(path, "System") or path
        # The game makes UT2004.ini from Default.ini when it first runs.
        ini = _find(system, "UT2004.ini", "Default.ini")
        if ini is None:
            raise BridgeError(
                f"{path} is no UT2004 folder, as it has no System/UT2004.ini or Default.ini; "
                "give the folder that holds System and Maps."
            )
        return cls(system, ini)

    @property
    def root(self) -> Path:
        return self.system.parent

    @property
    def classes(self) -> Path:
        return self.root / PACKAGE / "Classes"

    @property
    def compiled(self) -> Path:
        return _find(self.system, f"{PACKAGE}.u") or self.system / f"{PACKAGE}.u"

    @property
    def ucc(self) -> Path | None:
        return _find(self.system, *UCC_NAMES)

    def read_ini(self) -> Ini:
        try:
            return Ini(self.ini.read_bytes())
        except UnicodeDecodeError:
            raise BridgeError(f"{self.ini} is cut short; restore it from a backup.") from None

    def outdated_sources(self) -> dict[Path, bytes]:
        """The source files that are missing or differ, with what they should hold."""
        wanted = {self.classes / name: data for name, data in shipped_sources().items()}
        return {
            path: data
            for path, data in wanted.items()
            if not path.exists() or path.read_bytes() != data
        }

    def map_name(self) -> str:
        name = os.environ.get(MAP_VARIABLE, "").removesuffix(".ut2") or DEFAULT_MAP
        if _find(_find(self.root, "Maps") or self.root, f"{name}.ut2") is None:
            raise BridgeError(
                f"{self.root} has no Maps/{name}.ut2; set {MAP_VARIABLE} to a large outdoor map."
            )
        return name

    def check_ready(self) -> None:
        """Raises unless a server can be started here."""
        install = f'run: tickbridge ut2004 install "{self.root}"'
        if self.ucc is None:
            raise BridgeError(
                f"{self.system} has no {' or '.join(UCC_NAMES)}; "
                "install UT2004's patch 3369 or its dedicated server there."
            )
        if not os.access(self.ucc, os.X_OK):
            raise BridgeError(f'{self.ucc} is not executable; run: chmod +x "{self.ucc}"')
        if not self.classes.exists():
            raise BridgeError(f"The {PACKAGE} package is not installed; {install}")
        if self.outdated_sources():
            raise BridgeError(f"The installed {PACKAGE} package is of another version; {install}")
        if not self.compiled.exists():
            raise BridgeError(f"The {PACKAGE} package is not compiled; {install}")
        self.map_name()
