"""Safe names and atomic writes."""

import contextlib
import errno
import hashlib
import os
import re
import shutil
import sys
import time
from pathlib import Path

_PAUSES = (0.01, 0.05, 0.2)  # seconds


def file_stem(name: str) -> str:
    """A file name for any text. Different texts get different names, even where case is ignored."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name) and not re.fullmatch(
        r"con|prn|aux|nul|(com|lpt)\d", name
    ):
        return name
    readable = re.sub(r"[^A-Za-z0-9]+", "_", name)[:40]
    return f"{readable}+{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def draft_of(path: Path) -> Path:
    """Where a file's new bytes lie until they are all written."""
    return path.with_name(f".{path.name}.draft")


def write_atomically(path: Path, *chunks: bytes | memoryview) -> None:
    """Whenever the program or the power stops, the file holds the old bytes or the new."""
    draft = draft_of(path)
    try:
        with draft.open("wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        _replace(path, draft)
    finally:
        draft.unlink(missing_ok=True)


def _replace(path: Path, draft: Path) -> None:
    """Windows refuses while the file is open anywhere, as it is for a moment in a virus scanner."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        with contextlib.suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    try:
        draft.replace(path)
    except OSError as error:  # which would name the draft
        held = sys.platform == "win32" and error.errno == errno.EACCES and os.access(path, os.W_OK)
        cause = "another program, such as Excel, has it open" if held else error.strerror
        raise OSError(error.errno, cause, str(path)) from error
