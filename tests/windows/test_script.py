"""scripts/test-windows on a machine that lacks its tools."""

import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

TOOLS = {
    "wine": "apt-get install",
    "x86_64-w64-mingw32-ld": "binutils-mingw-w64",
    "micromamba": "Micromamba Installation",
}


@pytest.mark.skipif(sys.platform != "linux", reason="it runs on Linux")
@pytest.mark.parametrize("missing", TOOLS)
def test_it_says_how_to_get_a_missing_tool_and_sets_up_nothing(tmp_path, missing):
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    for tool in TOOLS.keys() - {missing}:
        (tmp_path / tool).symlink_to(shutil.which("false"))
    environment = {"PATH": str(tmp_path), "TICKBRIDGE_WINE": str(tmp_path / "cache")}
    done = subprocess.run(
        [ROOT / "scripts/test-windows"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert f"needs {missing};" in done.stderr
    assert TOOLS[missing] in done.stderr
    assert not (tmp_path / "cache").exists()
