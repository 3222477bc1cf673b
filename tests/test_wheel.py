"""The product as it is once installed, away from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.docs import save_examples
from tests.quake2_quagent.support import require_quake2
from tests.support import ROOT

PACKAGES = ["bridge", "controllers", "quake2_quagent", "unrealscript"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder into which a newly built wheel has been installed."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    (wheel,) = folder.glob("*.whl")
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder / "site"]
    subprocess.run([*install, wheel], check=True)
    return folder / "site"


def run(installed, *arguments):
    """Without `site`, the dependencies are on the path but the checkout is not."""
    path = os.pathsep.join([str(installed), sysconfig.get_path("purelib")])
    return subprocess.check_output(
        [sys.executable, "-S", installed / "bin" / "tickbridge", *arguments],
        cwd=installed.parent,
        env=os.environ | {"PYTHONPATH": path},
        text=True,
    )


def test_the_wheel_holds_every_file_and_runs_the_demo_and_quake2(installed):
    def files(root):
        found = (path for package in PACKAGES for path in Path(root, package).rglob("*.*"))
        return {path.relative_to(root) for path in found if "__pycache__" not in path.parts}

    assert files(installed) == files(ROOT)
    assert "100-120 s" in run(installed, "demo", "--runs", "2")
    require_quake2()
    (cell,) = json.loads(run(installed, "run", "--engine", "quake2", "--runs", "2", "--json"))
    assert (cell["engine"], cell["runs"]) == ("quake2", 2)
    assert 0 < cell["overall"] < 1


def test_the_manuals_own_task_runs_from_the_wheel(installed):
    require_quake2()
    save_examples("tasks.md", installed.parent)
    options = "--controller random --no-baselines --runs 2 --steps 2000 --workers 1 --json"
    (cell,) = json.loads(run(installed, "run", "--task", "hill.py:Hill", *options.split()))
    assert 0 < cell["metrics"]["held"] == pytest.approx(cell["metrics"]["return"])
