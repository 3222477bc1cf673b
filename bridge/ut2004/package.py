"""The source of the UnrealScript package, as it is installed."""

import hashlib
from importlib import resources

PACKAGE = "Tickbridge"


def sources() -> dict[str, bytes]:
    """Each file by name: the shipped classes, and one more that holds their stamp."""
    stamped = f"class OPStamp extends Object;\r\n\r\nvar int {stamp()};\r\n"
    return _shipped() | {"OPStamp.uc": stamped.encode()}


def stamp() -> str:
    """A name that only this source declares. A compiled package keeps its names as plain text."""
    digest = hashlib.sha256(b"".join(data for _, data in sorted(_shipped().items())))
    return f"Source_{digest.hexdigest()[:16]}"


def _shipped() -> dict[str, bytes]:
    """With the line ends of the game's own scripts, whichever the checkout has."""
    classes = resources.files("unrealscript") / PACKAGE / "Classes"
    return {
        file.name: file.read_text("ascii").replace("\n", "\r\n").encode()
        for file in classes.iterdir()
        if file.name.endswith(".uc")
    }
