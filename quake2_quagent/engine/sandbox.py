"""A scratch folder and a process group for the engine, which never outlive this program."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from quake2_quagent.errors import Quake2Error

NOBODY = 65534
GRACE_SECONDS = 2
LOG_LINES = 12

# Waits for our end of its pipe to close, which even SIGKILL does. The kernel's parent-death
# signal would not do: it fires when the thread that started the engine ends.
_REAPER = 'trap "" HUP USR1; read -r _; kill -s USR1 0; rm -rf -- "$1"; kill -s KILL 0'


class Sandbox:
    """Programs run here without root, from copies, so it matters not who can read the originals."""

    def __init__(self) -> None:
        self._drop_root = sys.platform != "win32" and os.getuid() == 0
        self._processes: list[subprocess.Popen[bytes]] = []
        self.folder = Path(tempfile.mkdtemp(prefix="tickbridge-", dir=self._parent_folder()))
        self._reaper = subprocess.Popen(
            ["/bin/sh", "-c", _REAPER, "tickbridge-reaper", self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            process_group=0,
        )
        if self._drop_root:
            self.folder.chmod(0o755)

    def add(self, name: str, content: bytes | Path) -> Path:
        """Writes a file, or copies one, to a relative path."""
        path = self.folder
        for part in Path(name).parts:
            if part in ("..", "/"):
                raise ValueError(f"{name!r} leaves the engine's folder")
            if not path.exists():
                path.mkdir()
                path.chmod(0o755)
            path /= part
        path.write_bytes(content if isinstance(content, bytes) else content.read_bytes())
        path.chmod(0o755)
        return path

    def spawn(
        self,
        name: str,
        command: Sequence[str | Path],
        environment: Mapping[str, str],
        pass_fds: Sequence[int] = (),
    ) -> subprocess.Popen[bytes]:
        """Starts a program with a home and a log under `name`, and a pipe for its input."""
        home = self.folder / f"{name}-home"
        home.mkdir()
        if self._drop_root:
            shutil.chown(home, NOBODY, NOBODY)
        with (self.folder / f"{name}.log").open("wb") as log:
            try:
                process = subprocess.Popen(
                    command,
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    cwd=home,
                    env={**environment, "HOME": str(home)},
                    pass_fds=pass_fds,
                    process_group=self._reaper.pid,
                    user=NOBODY if self._drop_root else None,
                    group=NOBODY if self._drop_root else None,
                    extra_groups=[] if self._drop_root else None,
                )
            except OSError as error:
                raise Quake2Error(
                    f"Quake II's {name} would not start ({error.strerror}); check that it is built "
                    f"for this machine and that programs may run in {self.folder.parent} (TMPDIR)."
                ) from None
        self._processes.append(process)
        return process

    def log(self, name: str) -> str:
        """The last lines that a program printed."""
        text = (self.folder / f"{name}.log").read_text("ascii", errors="replace")
        lines = ("".join(filter(str.isprintable, line[:200])) for line in text.splitlines())
        return "\n".join([f"  {line}" for line in lines if line.strip(" -=*")][-LOG_LINES:])

    def stop(self) -> None:
        """Ends the programs, politely at first. Their logs stay readable."""
        while self._processes:
            with self._processes.pop() as process:
                process.terminate()
                try:
                    process.wait(GRACE_SECONDS)
                except subprocess.TimeoutExpired:
                    pass
                finally:
                    process.kill()

    def close(self) -> None:
        """Ends the programs and removes the folder."""
        try:
            self.stop()
        finally:
            if self._reaper.returncode is None:
                # A line, since a forked copy of this program may hold the pipe open.
                self._reaper.communicate(b"\n")

    def _parent_folder(self) -> Path:
        usual = Path(tempfile.gettempdir()).resolve()
        open_to_all = all(path.stat().st_mode & stat.S_IXOTH for path in (usual, *usual.parents))
        return usual if open_to_all or not self._drop_root else Path("/tmp")
