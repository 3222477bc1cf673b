"""The token that engines and a daemon beyond loopback share."""

import os
from pathlib import Path

from bridge.errors import BridgeError


def read_token(file: Path | None) -> str | None:
    """There is no option for the token itself, because other users can read a command line."""
    if file is None:
        return os.environ.get("TICKBRIDGE_TOKEN", "").strip() or None
    token = file.read_text(encoding="utf-8-sig", errors="replace").strip()
    if not token or not token.isprintable() or "\ufffd" in token:
        raise BridgeError(f"{file} must hold the token alone, as one line of UTF-8 text.")
    return token
