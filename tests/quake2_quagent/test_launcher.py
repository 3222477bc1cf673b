import dataclasses
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from quake2_quagent.engine.install import build_shim, find_engine
from quake2_quagent.engine.launcher import EngineError
from quake2_quagent.errors import Quake2Error
from quake2_quagent.level import arena
from quake2_quagent.server import Server
from tests.quake2_quagent.support import is_running, require_quake2
from tests.support import eventually


@pytest.fixture(autouse=True)
def _engine():
    require_quake2()


@pytest.fixture
def own_build(tmp_path, monkeypatch):
    """A copy of the engine where no other user can look."""
    (folder := tmp_path / "home/build").joinpath("baseq2").mkdir(parents=True)
    shutil.copy(find_engine().server, folder)
    shutil.copy(find_engine().game, folder / "baseq2")
    folder.parent.chmod(0o700)
    monkeypatch.setenv("TICKBRIDGE_QUAKE2", str(folder))
    return folder


def bound_addresses(pid):
    sockets = {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()}
    tables = [Path("/proc/net", name) for name in ("udp", "udp6", "tcp", "tcp6")]
    rows = [line.split() for t in tables if t.exists() for line in t.read_text().splitlines()]
    return {row[1] for row in rows if f"socket:[{row[9]}]" in sockets}


def test_engines_are_unprivileged_on_loopback_and_leave_nothing():
    with Server(arena()) as first, Server(arena()) as second:
        pid = first.engine.process.pid
        assert first.port != second.port
        assert "\nUid:\t0\t" not in Path(f"/proc/{pid}/status").read_text()
        addresses = bound_addresses(pid)
        assert f"0100007F:{first.port:04X}" in addresses
        assert all(address.startswith("0100007F:") for address in addresses)
    assert not is_running(pid)
    assert not first.engine.sandbox.folder.exists()
    with pytest.raises(EngineError, match="has been closed"):
        first.step()


@pytest.mark.parametrize("real_time", [False, True])
@pytest.mark.parametrize("number", ["SIGINT", "SIGKILL"])
def test_the_engine_goes_with_its_program(number, real_time):
    script = f"""if True:
        import signal, time
        from quake2_quagent.level import arena
        from quake2_quagent.server import Server
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with Server(arena(), real_time={real_time}) as server:
            print(server.engine.process.pid, server.engine.sandbox.folder, flush=True)
            time.sleep(300)"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as program:
        pid, folder = program.stdout.readline().split()
        os.killpg(program.pid, getattr(signal, number))
    eventually(lambda: not is_running(pid) and not Path(folder).exists())


def test_the_engine_outlives_the_thread_that_started_it():
    with ThreadPoolExecutor(1) as pool:
        server = pool.submit(Server, arena()).result()
    with server:
        assert [server.step().rockets for _ in range(100)] == [[]] * 100


def test_a_private_home_and_umask_are_no_obstacle(own_build, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(own_build.parent))
    monkeypatch.setattr("tempfile.tempdir", str(own_build.parent))
    umask = os.umask(0o077)
    try:
        with ThreadPoolExecutor(3) as pool:  # and parallel first uses agree
            (shim,) = set(pool.map(lambda _: build_shim(), range(3)))
        assert list(shim.parent.iterdir()) == [shim]
        with Server(arena(), files={"baseq2/pics/a.pcx": b"art"}) as server:
            assert server.engine.installation.folder == own_build
            assert (server.engine.data / "baseq2/pics/a.pcx").read_bytes() == b"art"
    finally:
        os.umask(umask)


def test_a_missing_compiler_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CC", str(tmp_path / "absent"))
    with pytest.raises(Quake2Error, match="needs a C compiler"):
        Server(arena())


def test_a_stalled_start_names_its_stage(own_build):
    (own_build / "q2ded").write_text("#!/bin/sh\nread never\n")
    with pytest.raises(EngineError, match=r"stalled for 0\.3 s while loading the game library"):
        Server(arena(), timeout=0.3)


def test_a_bad_game_library_shows_the_log(own_build):
    (own_build / "baseq2/game.so").write_bytes(b"?" * 100)
    with pytest.raises(EngineError, match=r"(?s)loading the game library.*invalid ELF"):
        Server(arena())


def test_a_bad_map_shows_the_log():
    level = dataclasses.replace(arena(), bsp=arena().bsp[:8] + bytes(200))
    with pytest.raises(EngineError, match=r"(?s)ended while loading the map arena.*Map with no"):
        Server(level)


@pytest.mark.parametrize("real_time", [False, True])
def test_a_death_in_mid_game_is_reported(real_time):
    with Server(arena(), real_time=real_time) as server:
        server.engine.process.kill()
        server.engine.process.wait()
        with pytest.raises(EngineError, match=r"ended \(signal 9\) while running the game"):
            server.step()


def test_other_systems_are_refused_clearly(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    with pytest.raises(Quake2Error, match="Linux only"):
        Server(arena())
