import re
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bridge.arena.experiment import NAMED, Experiment
from bridge.arena.physics import IDLE
from bridge.arena.quake2 import HEALTH, HumanPhysics
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.dodge.wire import Tick
from bridge.play.fight import frame_clock
from bridge.play.quake2 import play
from bridge.play.quake2_hud import AttackHud, pictures
from controllers import Spec
from quake2_quagent.level import REST_HEIGHT, arena
from quake2_quagent.server import MAX_LAYOUT, Server
from quake2_quagent.viewer.client import LEAVING, Client
from tests.quake2_quagent.human import Human
from tests.quake2_quagent.screen import descendants, orange, screen_fixture  # noqa: F401
from tests.quake2_quagent.support import is_running, require_quake2
from tests.support import eventually, refusal, running, tickbridge


def test_the_daemon_sees_a_humans_rockets_and_the_damage(screen, tmp_path, monkeypatch):
    humans, opponent = [], HumanPhysics.opponent

    def note_human(physics, frame):
        humans.append(opponent(physics, frame))
        return humans[-1]

    monkeypatch.setattr(HumanPhysics, "opponent", note_human)
    settings = Settings(Spec("idle"), record=tmp_path)
    with serve_in_background(settings) as daemon, ThreadPoolExecutor() as pool:
        options = {"seed": 1, "session": "duel", "spectate": False, "folder": None}
        game = pool.submit(play, daemon.address, experiment=NAMED["yd"], **options)
        try:
            eventually(lambda: game.done() or screen.where(orange))  # the launcher is raised
            session = daemon.sessions.leases["duel"].session
            eventually(lambda: session.ticks > 25)
            assert session.setup.hello.human
            assert session.codec.score().overall.shots == 0

            screen.send("click", 1)
            eventually(lambda: session.codec.score().overall.hits == 1)
            damage = session.codec.score().overall.damage
            assert 100 <= damage < 120

            screen.send("mousemove_relative", "--", -150, 0)
            eventually(lambda: humans[-1].yaw > 5)
            screen.send("click", 1)
            eventually(lambda: session.codec.score().overall.shots == 2)
            assert session.codec.score().overall.damage == damage
        finally:
            screen.send("key", "F10")
        assert game.result(60).overall == pytest.approx(1 - damage / 240)
        assert session.finished
    # The learner faces him, so a miss to his left passes on its right.
    first, *_, last = re.findall(r' y="(.*?)"', (tmp_path / "duel.ticks").read_text())
    assert abs(float(first)) < 1
    assert float(last) > 50


def test_a_spectator_sees_an_experiment_to_its_end(screen):
    brief = Experiment("brief", duration=4, interval=2)
    with serve_in_background(Settings(Spec("idle"))) as daemon:
        result = play(
            daemon.address, seed=1, session=None, experiment=brief, spectate=True, folder=None
        )
    assert result.ticks == 40
    assert 0 < result.overall <= 1 - 100 / 120


def test_ctrl_c_says_bye_and_leaves_nothing_running(screen, tmp_path):
    with running("play", "--engine", "quake2", "--record", tmp_path) as game:
        eventually(lambda: screen.where(orange), 120)
        started = descendants(game.pid)
        game.send_signal(signal.SIGINT)
        assert game.wait(60) == 0
    assert len(started) >= 2
    assert not any(map(is_running, started))
    (recording,) = tmp_path.glob("*.ticks")
    assert "<bye/>" in recording.read_text()
    tickbridge("replay", recording)


def test_without_a_display_nothing_starts(screen, monkeypatch):
    monkeypatch.delenv("DISPLAY")
    (sentence,) = refusal("play", "--engine", "quake2", "--no-record").splitlines()
    assert "needs a desktop" in sentence


def test_the_learner_faces_the_human_and_comes_back_from_afar():
    require_quake2()
    with Server(arena(), real_time=True) as server:
        physics, human = HumanPhysics(server), Human(server.port)
        physics.reset(650)

        def until(condition):
            def advanced():
                human.listen()
                physics.advance(np.array([IDLE]), 1)
                players = physics.frame.players
                return 1 in players and condition(players[1], players[physics.learner])

            eventually(advanced)

        until(lambda me, learner: (me.x, me.y, me.health, learner.x) == (0, 0, HEALTH, 650))
        server.place(1, (650, 300, REST_HEIGHT))
        until(lambda _, learner: learner.yaw == pytest.approx(90, abs=0.1))
        physics.reset(650)
        server.place(1, (650, -1500, REST_HEIGHT))
        until(lambda me, learner: (me.y, learner.y) == (-1500, 0))
        physics.reset(650)
        until(lambda me, learner: (me.y, learner.x, learner.y) == (-1500, 650, -850))
        human.leave()


def test_point_blank_shots_are_counted_and_kill_nobody(screen):
    with Server(arena(), real_time=True) as server:
        physics = HumanPhysics(server)
        physics.reset(50)
        Client(server, LEAVING, spectator=False)
        clock = frame_clock()

        def after_a_frame(field):
            next(clock)
            physics.advance(np.array([IDLE]), 1)
            return physics.scenes[field].item()

        eventually(lambda: after_a_frame("x") == 50 and screen.where(orange))
        with screen.holding("Control_L"):
            eventually(lambda: after_a_frame("damage") >= 100)
        assert after_a_frame("shots") == 1
        assert [player.health for player in physics.frame.players.values()] == [HEALTH] * 2


def test_the_hud_counts_hits_with_pictures_that_exist():
    hud, known = AttackHud(), pictures('a "very" long name\n' * 99)

    def shown(now, shots, health):
        layout = hud.layout(Tick(0, now, shots, health))
        assert len(layout) < MAX_LAYOUT - 50
        names = [part.split()[0] for part in layout.split("picn ")[1:]]
        assert all(f"pics/{name}.pcx" in known for name in names)
        return [name.removeprefix("g") for name in names[1:]]

    # Shots, hits, the rate and the time; p draws a per cent sign, and c a colon.
    assert shown(0, 0, 500) == [*"0", *"0", *"0c00"]
    assert shown(1, 1, 400) == [*"1", *"1", *"100p", *"0c01", "hit"]
    assert shown(75, 4, 400) == [*"4", *"1", *"25p", *"1c15"]
    assert shown(76, 5, 510) == [*"5", *"2", *"40p", *"1c16", "healed"]
    assert shown(1e6, 1_000_000, 510)[:7] == [*"1000000"]
