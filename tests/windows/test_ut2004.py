"""UT2004's installer and launcher, with a stand-in UCC.exe."""

import json
import subprocess
import sys

import psutil
import pytest

from bridge.ut2004.doctor import check
from tests.support import eventually, tickbridge
from tests.unrealscript.support import UCC, make_ut2004, write_ucc

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="for scripts/test-windows")


def test_it_is_installed_and_passes_its_self_test(tmp_path):
    root = make_ut2004(tmp_path, real_time=True)
    assert "Compiled" in tickbridge("ut2004", "install", root).stdout
    tickbridge("ut2004", "selftest", root, cwd=tmp_path)
    assert "Program: <UT2004>\\System\\UCC.exe" in (tmp_path / "ut2004-selftest.txt").read_text()


def test_a_run_is_relayed(tmp_path):
    root = make_ut2004(tmp_path, installed=True, broken={"Open"})
    (tmp_path / "short.toml").write_text("duration = 20")
    done = tickbridge(
        *("run", "--engine", "ut2004", "--ut2004", root, "--speed", 8, "--json"),
        *("--controller", "idle", "--experiment", tmp_path / "short.toml", "--runs", 1),
    )
    assert json.loads(done.stdout)[0]["overall"] == pytest.approx(0.19)
    assert "relays" in done.stderr
    assert not list(root.glob("System/Tickbridge_*"))


def test_a_killed_launcher_leaves_no_server_and_no_ini(tmp_path):
    root = make_ut2004(tmp_path, installed=True)
    ready = "print('Tickbridge note: pid', os.getpid(), flush=True)"
    write_ucc(root, f"import os, time\n{ready}\ntime.sleep(600)")
    command = [sys.executable, "-m", "tickbridge", "engine", "ut2004", "--ut2004", root]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as launcher:
        pid = int(launcher.stderr.readline().split()[-1])
        launcher.kill()
    eventually(lambda: not psutil.pid_exists(pid))
    eventually(lambda: not list(root.glob("System/Tickbridge_*")))


def test_doctor_names_a_dll_that_the_loader_misses(tmp_path):
    root = make_ut2004(tmp_path, installed=True)
    (root / UCC).write_bytes((root / UCC).read_bytes().replace(b"SHLWAPI.dll", b"MISSING.dll"))
    assert "needs MISSING.dll;" in check(root)[1]
