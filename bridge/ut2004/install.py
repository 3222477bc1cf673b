"""Puts the UnrealScript package into a UT2004 folder, and compiles it."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from bridge.errors import BridgeError
from bridge.ut2004 import ucc
from bridge.ut2004.folder import Folder, find
from bridge.ut2004.ini import Ini
from bridge.ut2004.package import PACKAGE

MAKE_SECONDS = 300.0

Report = Callable[[str], None]

_EDIT_PACKAGES = "Editor.EditorEngine", "EditPackages"
# The stock list, as far as the last package that ours builds on. A server may lack the others.
_STOCK = (
    *("Core", "Engine", "Fire", "Editor", "UnrealEd", "IpDrv", "UWeb", "GamePlay", "UnrealGame"),
    *("XGame_rc", "XEffects", "XWeapons_rc", "XPickups_rc", "XPickups", "XGame", "XWeapons"),
)
_NEEDED = ("Core", "Engine", "IpDrv", "GamePlay", "UnrealGame", "XGame", "XWeapons")

_REPORT_IT = "run tickbridge ut2004 selftest, and attach its report to a bug report."
# What ucc prints, and then the cause and the cure.
_FAILURES = {
    r"Commandlet \S*make\S* not found|Editor\.MakeCommandlet.*(not found|Can't find)": (
        "This ucc has no compiler, as on Linux before patch 3374; install that patch, or copy "
        f"System/{PACKAGE}.u from a computer where this version of tickbridge has compiled it."
    ),
    r"Can't find files matching": (
        "ucc does not find the stock packages, as happens on ARM64 with early previews of "
        "patch 3374; install its latest release."
    ),
    r"Error (saving|moving|opening file)": (
        f"ucc could not write {PACKAGE}.u; close UT2004 and UnrealEd, and check that the disk "
        "has room."
    ),
    r": Error,": (
        f"ucc refused the source. Move any files of your own out of {PACKAGE}/Classes, or else "
        + _REPORT_IT
    ),
}


def install(path: Path | None, report: Report) -> None:
    """Does whichever steps are still to do, and reports each in a sentence."""
    folder = Folder.open(path)
    if PACKAGE.lower() in map(str.lower, folder.read_ini().values(*_EDIT_PACKAGES)):
        report(
            f"Remove the line EditPackages={PACKAGE} from {folder.ini}. It is not needed, "
            "and stops UnrealEd whenever the package is missing."
        )
    copy_sources(folder, report)
    if folder.is_compiled:
        report(f"{folder.compiled} is up to date.")
    else:
        compile_package(folder)
        report(f"Compiled {folder.compiled}.")


def copy_sources(folder: Folder, report: Report) -> None:
    """Brings the package's source in the game's folder up to date, keeping what it replaces."""
    outdated = folder.outdated_sources()
    with _writing():
        folder.classes.mkdir(parents=True, exist_ok=True)
        for path, data in outdated.items():
            if path.exists():
                report(f"Kept the earlier {path.name} as {path.rename(_spare_name(path)).name}.")
            path.write_bytes(data)
    if outdated:
        report(f"Copied the package's source to {folder.classes}.")


def compile_package(folder: Folder, on_line: Report = lambda _: None) -> None:
    """Has ucc compile the package afresh. `on_line` is given each line that it prints."""
    ini, program = _compiler_ini(folder), folder.ucc()
    with _set_aside(folder), ucc.running(folder, ["make"], ini) as compiler:
        try:
            for line in compiler.lines(MAKE_SECONDS):
                on_line(line)
        except TimeoutError:
            raise compiler.failure(f"ucc hung for {MAKE_SECONDS:g} s; {_REPORT_IT}") from None
        if program.parent != folder.system and (stray := find(program.parent, f"{PACKAGE}.u")):
            stray.replace(folder.compiled)
        if not folder.is_compiled:
            output = "\n".join(compiler.recent)
            known = (text for sign, text in _FAILURES.items() if re.search(sign, output, re.I))
            raise compiler.failure(next(known, f"ucc made no {PACKAGE}.u; {_REPORT_IT}"))


def _compiler_ini(folder: Folder) -> Ini:
    """The owner's settings without the owner's mods, of which a broken one would stop ucc."""
    present = {name: file for name in _STOCK if (file := find(folder.system, f"{name}.u"))}
    if missing := [f"{name}.u" for name in _NEEDED if name not in present]:
        raise BridgeError(
            f"{folder.system} lacks the game's own {', '.join(missing)}; install patch 3374 again."
        )
    ini = folder.read_ini()
    ini.remove(*_EDIT_PACKAGES)
    for name in [*(file.stem for file in present.values()), PACKAGE]:
        ini.add(*_EDIT_PACKAGES, name)
    return ini


@contextlib.contextmanager
def _set_aside(folder: Folder) -> Iterator[None]:
    """ucc compiles only a package that is missing. A good one comes back if it makes no other."""
    old, was_good = folder.compiled, folder.is_compiled
    with _writing():
        kept = old.rename(_spare_name(old)) if old.exists() else None
        if menu_entry := find(folder.system, f"{PACKAGE}.ucl"):  # it outlives its package
            menu_entry.unlink()
    try:
        yield
    finally:
        if kept and was_good and folder.is_compiled:
            kept.unlink()
        elif kept and was_good:
            kept.replace(folder.compiled)


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise BridgeError(
            f"Cannot write {error.filename}; close UT2004 and UnrealEd, "
            "and install from an account that may write there."
        ) from None


def _spare_name(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.bak{n or ''}") for n in itertools.count())
    return next(name for name in names if not name.exists())
