"""Safe names and atomic writes."""

import hashlib
import os
import re
import shutil
from pathlib import Path


def file_stem(name: str) -> str:
    """A file name for any text. Different texts get different names, even where case is ignored."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name) and not re.fullmatch(
        r"con|prn|aux|nul|(com|lpt)\d", name
    ):
        return name
    readable = re.sub(r"[^A-Za-z0-9]+", "_", name)[:40]
    return f"{readable}+{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def write_atomically(path: Path, *chunks: bytes | memoryview) -> None:
    """Whenever the program or the power stops, the file holds the old bytes or the new."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
