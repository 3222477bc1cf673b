import signal
import subprocess
import sys

import pytest

from tests.support import refusal, tickbridge


def test_help_imports_nothing_heavy():
    code = "import sys, bridge.cli.app; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "lxml", "asyncio", "structlog", "aiohttp"} & set(modules)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("replay absent.ticks", "Cannot use absent.ticks"),
        ("engine mock --connect a..b:1", "HOST:PORT"),
        ("engine mock --experiment ydd", "use direct, yd"),
        ("sessions list --state absent", "no folder absent"),
        ("sessions export nobody file", "sessions list"),
        ("serve --port 0 --frozen --brain absent", "no brain file"),
        ("demo --controller sarn40", "did you mean sarn-40"),
    ],
)
def test_a_mistake_gets_its_cause_and_leaves_nothing(arguments, message, tmp_path):
    assert message in refusal(*arguments.split(), cwd=tmp_path).splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_doctor_fails_only_for_a_folder_that_was_named(tmp_path):
    assert "mock" in tickbridge("doctor").stdout
    done = tickbridge("doctor", "--quake2", tmp_path, check=False)
    assert (done.returncode, "q2ded" in done.stdout) == (1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_signal_inside_a_socket_callback_ends_the_program_in_order():
    code = """if True:
        import asyncio, signal, socket
        from bridge import loop
        class Struck(asyncio.Protocol):
            def data_received(self, data):
                signal.raise_signal(signal.SIGTERM)
        async def main():
            ours, theirs = socket.socketpair()
            theirs.send(b"x")
            try:
                await asyncio.get_running_loop().create_connection(Struck, sock=ours)
                await asyncio.sleep(60)
            finally:
                print("tidied")
        loop.run(main())
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (128 + signal.SIGTERM, "tidied\n", "")
