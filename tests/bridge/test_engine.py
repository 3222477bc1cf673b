import socket
import threading
import time
from xml.etree import ElementTree

import pytest

from bridge.address import LOOPBACK, Address
from bridge.arena.experiment import NAMED, Experiment
from bridge.client.session import run_engine
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.env.engines import Launch
from bridge.lab.job import Job
from controllers import Spec
from tests.support import listening, refusal, tickbridge

WELCOME = b'<welcome version="1" session="a" controller="x" seed="1" period="0.1" resumed="0"/>\n'


@pytest.mark.parametrize(
    ("controller", "actions"), [("sarn-40", 3), ("q-learning", 3), ("random", 8)]
)
def test_a_seed_gives_the_same_result_over_tcp_as_in_process(engine, controller, actions):
    (expected,) = Job(engine, NAMED["yzd"], Spec(controller), actions).run([12])
    with serve_in_background(Settings(Spec(controller), actions)) as daemon:
        result = run_engine(engine, NAMED["yzd"], daemon.address, seed=12)
    assert (result.overall, result.final) == (expected.overall.fitness, expected.final.fitness)


def test_the_engine_command_drives_a_separate_daemon(engine):
    (score,) = Job(engine, NAMED["direct"], Spec("planner")).run([5])
    with listening("serve", "--seed", 5) as (_, port):
        done = tickbridge(
            "engine", engine, "--connect", f"{LOOPBACK}:{port}", "--experiment", "direct"
        )
    overall, final = score.overall.fitness, score.final.fitness
    assert done.stdout == f"1200 ticks, overall {overall:.3f}, final {final:.3f}\n"


def test_real_time_holds_the_last_action_and_then_idles(engine):
    """A daemon answers up to tick 9 and then falls silent."""
    ticks = []

    def answer(listener):
        with listener.accept()[0] as peer, peer.makefile("rb") as lines:
            lines.readline()
            peer.sendall(WELCOME)
            for message in map(ElementTree.fromstring, lines):
                if message.tag == "bye":
                    return peer.sendall(b'<result ticks="0"/>\n')
                ticks.append(message.get("did"))
                if len(ticks) <= 10:
                    peer.sendall(b'<action n="%d" do="left"/>\n' % (len(ticks) - 1))
        return None

    with socket.create_server((LOOPBACK, 0)) as listener:
        threading.Thread(target=answer, args=[listener], daemon=True).start()
        address, start = Address(*listener.getsockname()), time.monotonic()
        run_engine(engine, Experiment("brief", duration=2.5), address, Launch(real_time=True))
    assert time.monotonic() - start >= 2.4
    assert len(ticks) == 25
    assert (ticks[0], ticks[11], ticks[-1]) == ("idle", "left", "idle")


def test_an_absent_or_silent_daemon_is_named():
    with socket.socket() as port_holder:
        port_holder.bind((LOOPBACK, 0))
        command = (
            "engine",
            "mock",
            "--patience",
            0.3,
            "--connect",
            Address(*port_holder.getsockname()),
        )
        assert "tickbridge serve" in refusal(*command)
        port_holder.listen()
        assert "sent no welcome" in refusal(*command)


def test_the_demo_shows_the_learner_beside_the_baselines():
    header, _, *rows = tickbridge("demo", "--runs", 3).stdout.splitlines()[1:]
    assert header.split()[2:] == ["planner", "idle", "random", "strafe", "q-learning"]
    first, *_, last, _ = ([float(cell) for cell in row.split()[-5:]] for row in rows)
    assert len(rows) == 7
    assert last[0] > max(first[0], last[1] + 0.2, last[2] + 0.2)
