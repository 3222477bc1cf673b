"""Notices a file or folder of the user's that Python would import in place of one of ours."""

from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("bridge", "controllers", "quake2_quagent", "unrealscript")


class ShadowedError(ImportError):
    """One of tickbridge's packages is hidden by another of the same name."""


def check() -> None:
    """Raises unless each of our packages is the one that lies beside this."""
    home = Path(__file__).resolve().parents[1]
    for package in PACKAGES:
        spec = find_spec(package)
        if spec and spec.origin and (found := Path(spec.origin).resolve()).parents[1] != home:
            theirs = found.parent if found.name == "__init__.py" else found
            raise ShadowedError(
                f"{theirs} shadows tickbridge's own package {package!r}; "
                "rename it, or work in another folder."
            )
