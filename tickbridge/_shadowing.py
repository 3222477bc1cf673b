"""Notices a file or folder of the user's that Python would import in place of one of ours."""

import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("bridge", "controllers", "quake2_quagent", "unrealscript")


def check() -> None:
    """Raises unless each of our packages is the one that lies beside this."""
    home = Path(__file__).resolve().parents[1]
    for package in PACKAGES:
        spec = find_spec(package)
        ours = home / package / "__init__.py"
        if spec and spec.origin and (found := Path(spec.origin).resolve()) != ours.resolve():
            theirs = found.parent if found.name == "__init__.py" else found
            message = (
                f"{theirs} shadows tickbridge's own package {package!r}; "
                "rename it, or work in another folder."
            )
            # Python sets this while it looks for the module that `python -m` names.
            raise SystemExit(message) if sys.argv[:1] == ["-m"] else ImportError(message)
