"""Runs ucc, the game's compiler and dedicated server, with an ini file of its own."""

import collections
import contextlib
import errno
import os
import queue
import re
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bridge.errors import BridgeError
from bridge.logs import printable
from bridge.ut2004.folder import Folder, find
from bridge.ut2004.guard import guarded
from bridge.ut2004.ini import Ini
from bridge.ut2004.package import PACKAGE

EXIT_SECONDS = 5.0
LOG_LINES = 20
FAILED_LOG = f"{PACKAGE}-failed.log"

_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_NO_LIBRARY = re.compile(r"error while loading shared libraries: ([^:]+):")
_OLD_LIBRARY = re.compile(r"version `([\w.]+)' not found")
_STATUS_DLL_NOT_FOUND = 0xC0000135


class Ucc:
    """A running ucc, and what it prints."""

    def __init__(self, program: Path, process: "subprocess.Popen[str]") -> None:
        self.program, self.process = program, process
        self.recent: collections.deque[str] = collections.deque(maxlen=LOG_LINES)
        self._unread: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._deadline = 0.0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def lines(self, seconds: float) -> Iterator[str]:
        """Its lines, without colours, until it ends. Raises TimeoutError after `seconds`."""
        self.allow(seconds)
        while time.monotonic() < self._deadline:
            try:
                line = self._unread.get(timeout=0.2)  # Ctrl+C cannot break this wait on Windows
            except queue.Empty:
                continue
            if line is None:
                self._check_libraries()
                return
            self.recent.append(line)
            yield line
        raise TimeoutError

    def allow(self, seconds: float) -> None:
        """Gives `lines` this much time from now."""
        self._deadline = time.monotonic() + seconds

    def failure(self, sentence: str) -> BridgeError:
        """An error that ends with the last lines printed."""
        log = "".join(f"\n  {printable(line)}" for line in self.recent)
        return BridgeError(printable(sentence) + (log and f"\n{self.program.name} said:{log}"))

    def end(self) -> None:
        """Ends the process, by force if need be."""
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(EXIT_SECONDS)
        self.process.kill()
        self.process.wait()
        self._reader.join(EXIT_SECONDS)

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as output:
            for line in output:
                self._unread.put(_COLOUR.sub("", line).strip())
        self._unread.put(None)

    def _check_libraries(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(EXIT_SECONDS)
        output = "\n".join(self.recent)
        if lacking := _NO_LIBRARY.search(output):
            cure = "install the system package that holds it"
            if lacking[1] == "libstdc++.so.5":
                cure = "install patch 3374, which does without it, or Debian's libstdc++5"
            raise BridgeError(f"{self.program} needs the library {printable(lacking[1])}; {cure}.")
        if lacking := _OLD_LIBRARY.search(output):
            raise BridgeError(f"{self.program} needs {lacking[1]}; use a newer Linux.")
        if self.process.returncode == _STATUS_DLL_NOT_FOUND:
            raise BridgeError(
                f"{self.program} needs {_missing_dlls(self.program)}; install patch 3374 again, "
                "and Microsoft's Visual C++ Redistributable."
            )


@contextlib.contextmanager
def running(folder: Folder, arguments: Sequence[str], ini: Ini) -> Iterator[Ucc]:
    """Runs ucc with these settings in place of the owner's. It is gone when the block is left."""
    program = folder.ucc()
    with _private_file(folder.system, bytes(ini)) as ini_path, contextlib.ExitStack() as guard:
        # Relative, because Unreal cuts its command line at spaces.
        name = Path(os.path.relpath(ini_path, program.parent))
        files = f"-ini={name}", f"-log={name.with_suffix('.log')}"
        # Without this flag it would prefer the files in ~/.ut2004.
        flags = [] if sys.platform == "win32" else ["-nohomedir"]
        ucc = Ucc(program, _start(program, [*arguments, *files, *flags]))
        try:
            # The guard stays until the process is gone.
            guard.enter_context(guarded(ucc.process.pid, ini_path, ini_path.with_suffix(".log")))
            yield ucc
        finally:
            ucc.end()


def _start(program: Path, arguments: list[str]) -> "subprocess.Popen[str]":
    try:
        return subprocess.Popen(
            [str(program), *arguments],
            cwd=program.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        causes: dict[int | None, str] = {
            # The file is there, so what is missing is its loader.
            errno.ENOENT: "it needs the 32-bit loader ld-linux.so.2",
            errno.ENOEXEC: "it is for another processor or system",
        }
        raise BridgeError(
            f"{program} does not start, as {causes[error.errno]}; "
            "install OldUnreal's patch 3374 for this computer."
            if error.errno in causes
            else f"{program} does not start ({error.strerror}); check that it may be run there."
        ) from error


def _missing_dlls(program: Path) -> str:
    """Windows says only that one is missing, so this looks for each that the program names."""
    files = filter(None, [program, find(program.parent, "Core.dll")])
    named = {
        name.decode()
        for file in files
        for name in re.findall(rb"(?i)\b[\w-]{1,64}\.dll\b", file.read_bytes())
        if not name.lower().startswith(b"api-ms-")  # these are no files
    }
    places = [str(program.parent), *os.get_exec_path()]
    missing = [name for name in named if not any(Path(place, name).exists() for place in places)]
    return " and ".join(sorted(missing)) or "a library that is missing"


@contextlib.contextmanager
def _private_file(directory: Path, data: bytes) -> Iterator[Path]:
    """An ini file for this run alone, which other users cannot read.

    The log of the same name goes with it, unless the run fails.
    """
    # mkstemp would try new names for ever in a folder that Windows protects.
    path = directory / f"{PACKAGE}_{secrets.token_hex(4)}.ini"
    try:
        path.touch(0o600, exist_ok=False)
    except PermissionError:
        raise BridgeError(
            f"Cannot write an ini file in {directory}; use an account that may write there, "
            "or move the game to a folder of your own."
        ) from None
    try:
        path.write_bytes(data)
        yield path
    except BridgeError:
        with contextlib.suppress(OSError):
            path.with_suffix(".log").replace(directory / FAILED_LOG)
        raise
    finally:
        path.unlink(missing_ok=True)
        path.with_suffix(".log").unlink(missing_ok=True)
