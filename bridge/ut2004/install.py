"""Puts the UnrealScript package into a UT2004 folder, and compiles it."""

import itertools
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from bridge.errors import BridgeError
from bridge.logs import printable
from bridge.ut2004.folder import PACKAGE, UCC_FLAGS, Folder

MAKE_SECONDS = 300
LOG_LINES = 15
_EDIT_PACKAGES = "Editor.EditorEngine", "EditPackages"


def install(path: Path, report: Callable[[str], None]) -> None:
    """Does whichever steps are still to do, and reports each in a sentence."""
    folder = Folder.open(path)
    try:
        _list_package(folder, report)
        _copy_sources(folder, report)
    except PermissionError as error:
        raise BridgeError(
            f"Cannot write {error.filename}; install from an account that may write there."
        ) from None
    if folder.compiled.exists():
        report(f"{folder.compiled} is up to date.")
    elif folder.ucc is None:
        report(f"There is no ucc program in {folder.system}. {_how_to_compile(folder)}")
    else:
        _make(folder, folder.ucc)
        report(f"Compiled {folder.compiled}.")


def _list_package(folder: Folder, report: Callable[[str], None]) -> None:
    ini = folder.read_ini()
    listed = [name.lower() for name in ini.values(*_EDIT_PACKAGES)]
    if not listed:
        raise BridgeError(
            f"{folder.ini} has no EditPackages under [Editor.EditorEngine], so ucc could not find "
            "the stock packages; copy that section from the game's own Default.ini."
        )
    if PACKAGE.lower() not in listed:
        ini.add(*_EDIT_PACKAGES, PACKAGE)
        backup = _back_up(folder.ini)
        folder.ini.write_bytes(bytes(ini))
        report(f"Added EditPackages={PACKAGE} to {folder.ini}; the old file is {backup.name}.")


def _copy_sources(folder: Folder, report: Callable[[str], None]) -> None:
    outdated = folder.outdated_sources()
    if not outdated:
        return
    # ucc compiles only packages that are missing. On a first install, one that is already there
    # was compiled elsewhere for a machine that has no compiler.
    if folder.classes.exists() and folder.compiled.exists():
        _back_up(folder.compiled)
        folder.compiled.unlink()
    folder.classes.mkdir(parents=True, exist_ok=True)
    for path, data in outdated.items():
        if path.exists():
            report(f"Kept the earlier {path.name} as {_back_up(path).name}.")
        path.write_bytes(data)
    report(f"Copied the package's source to {folder.classes}.")


def _back_up(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.bak{n or ''}") for n in itertools.count())
    backup = next(name for name in names if not name.exists())
    shutil.copy2(path, backup)
    return backup


def _make(folder: Folder, ucc: Path) -> None:
    try:
        output = subprocess.run(
            [ucc, "make", *UCC_FLAGS],
            cwd=folder.system,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=MAKE_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        output = str(error)
    if not folder.compiled.exists():
        log = "\n".join(map(printable, output.strip().splitlines()[-LOG_LINES:]))
        raise BridgeError(
            f"{ucc.name} make did not produce {PACKAGE}.u. {_how_to_compile(folder)} "
            f"Its last words:\n{log}"
        )


def _how_to_compile(folder: Folder) -> str:
    return (
        'To compile the package, run "UCC.exe make" in the System folder of a Windows UT2004 '
        '(under Wine: "wine UCC.exe make") where it is installed, and see that '
        f"{PACKAGE}.u ends up in {folder.system}."
    )
