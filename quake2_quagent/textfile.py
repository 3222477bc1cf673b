"""Reading the small text files that users write."""

from pathlib import Path

from quake2_quagent.errors import Quake2Error

MAX_BYTES = 4 << 20


def read_text(path: Path, error: type[Quake2Error]) -> str:
    """A file's text; `error` is raised for one that is too large or is not text."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise error(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
    if b"\0" in data:
        raise error(f"{path} is not UTF-8 text; save it as that.")
    # Only comments can hold anything but ASCII, so their encoding does not matter.
    return data.decode("utf-8-sig", errors="replace")
