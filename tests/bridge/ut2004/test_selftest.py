"""The self-test on the evaluator, as it is and with planted faults."""

import os
import socket
from dataclasses import replace

import pytest

from bridge.arena.mock import UT2004
from bridge.ut2004.folder import Folder
from bridge.ut2004.selftest import physics
from bridge.ut2004.selftest.report import Outcome, SelfTestReport
from bridge.ut2004.selftest.run import selftest
from bridge.ut2004.server import announcement
from tests.support import refusal, tickbridge
from tests.unrealscript.evaluator.world import Build, Map, World
from tests.unrealscript.support import BUILD_LABEL, evaluator, make_ut2004, package, write_ucc

KEY = "ABCDE-FGHJK-LMNPQ-RSTUV"
NO_COMPILER = "if 'make' in sys.argv: sys.exit('Commandlet make not found')\n"


def measured(level=None, **build):
    world = World(package(), level=level, build=Build(**build), game="OPSelfTest")
    world.run()
    found = [text for kind, text in map(announcement, world.logged) if kind == "measured"]
    return dict(text.split("=") for text in found)


def flagged(**build):
    findings = physics.findings(measured(**build))
    return [each.subject for each in findings if each.outcome in (Outcome.FAILED, Outcome.DIFFERS)]


def outcomes(report):
    """The subjects of each outcome."""
    lines = report.split("\n\n")[1].splitlines()
    return {each: [s[9:55].strip() for s in lines if s.startswith(each)] for each in Outcome}


def run(root, code, link=True):
    write_ucc(root, code)
    assert not selftest(root, root / "report.txt", link=link, say=lambda _: None)
    return (root / "report.txt").read_text("utf-8")


@pytest.fixture
def root(tmp_path):
    return make_ut2004(tmp_path, installed=True)


def test_a_sound_game_passes_from_a_fresh_folder(tmp_path):
    root = make_ut2004(tmp_path, real_time=True)
    done = tickbridge("ut2004", "selftest", root, cwd=tmp_path)
    report = (tmp_path / "ut2004-selftest.txt").read_text("utf-8")
    assert len(outcomes(report)[Outcome.OK]) == 25
    for text in BUILD_LABEL, "Success - 0 error(s)", "440 units/s, mock 440", "round trip":
        assert text in report
    assert "every interface" in done.stdout


@pytest.mark.parametrize(
    ("change", "first"),
    [
        ({"speed": 420}, "Walking: top speed"),
        ({"acceleration": 1400}, "Walking: 0.5 s from rest"),
        ({"friction": 4}, "Braking from top speed"),
        ({"jump_speed": 380}, "Jumping: height"),
        ({"rocket_speed": 1250}, "Rocket speed"),
        ({"damage": 100}, "Damage: a level shot"),
        ({"blast_radius": 190}, "Damage: a blast 60 units away"),
    ],
    ids=str,
)
def test_other_physics_is_caught(change, first):
    assert flagged(constants=replace(UT2004, **change))[0] == first


def test_a_faulty_floor_is_caught():
    assert flagged(floor_carries=False) == ["The floor carries pawns"]
    assert flagged(floor_stops_rockets=False)[0] == "The floor stops rockets"
    assert "no open space" in measured(Map(half_size=2100))["arena"]


def test_slow_frames_alone_are_no_difference_in_physics():
    assert flagged(frames_a_second=40) == []


def test_faults_are_reported_and_nothing_private_is(root, tmp_path):
    """With no compiler it goes on with the package that is there. The log comes in one burst."""
    (root / "System/cdkey").write_text("not-the-usual-form\n")
    home = tmp_path / "Zoë Doe"
    chatter = [
        f"Init: Base directory: {root}",
        f"Log: {home}, also {str(home).replace('/', chr(92))}",
        f"Log: {KEY} not-the-usual-form open-sesame",
        "Init: User: zoe",
        *["Warning: OPBot (Function UnrealGame.Bot.Timer:0021) Accessed None 'Squad'"] * 3,
    ]
    code = f"print(*{chatter!r}, sep='\\n')\n" + evaluator(broken={"Open"}, frames_a_second=35)
    write_ucc(root, NO_COMPILER + code)
    private = {"HOME": str(home), "USERPROFILE": str(home), "TICKBRIDGE_TOKEN": "open-sesame"}
    refusal("ut2004", "selftest", root, "--out", tmp_path / "r.txt", env=os.environ | private)
    report = (tmp_path / "r.txt").read_text("utf-8")
    assert set(outcomes(report)[Outcome.FAILED]) - {"It prints its log at once"} == {
        "ucc compiles the package",
        "Link: the game connects",
        'No "Accessed None" or the like',
    }
    assert outcomes(report)[Outcome.DIFFERS] == ["Frame rate"]
    for text in "has no compiler", "step Open, state STATE_Connecting", "3 times: Warning":
        assert text in report
    for text in tmp_path.name, "Doe", KEY, "usual-form", "sesame", "zoe":
        assert text not in report
    assert Folder.open(root).is_compiled


def test_all_but_the_link_works_without_the_games_sockets(root):
    report = outcomes(run(root, NO_COMPILER + evaluator(broken={"BindPort"})))
    assert {"Link: the game connects", "Link: the game listens"} <= set(report[Outcome.FAILED])
    assert "Knock-back of a level shot" in report[Outcome.OK]


def test_all_but_the_link_works_without_the_launchers_sockets(root, monkeypatch):
    def denied(_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(socket, "create_server", denied)
    report = outcomes(run(root, NO_COMPILER + evaluator()))
    assert report[Outcome.UNTESTED] == ["Link: the game connects", "Link: the game listens"]


def test_the_owners_own_parameters_do_not_upset_it(root):
    with (root / "System/UT2004.ini").open("ab") as ini:
        ini.write(b"\r\n[Tickbridge.OPParameters]\r\nbHuman=True\r\nSpeedup=0\r\n")
    report = outcomes(run(root, NO_COMPILER + evaluator(), link=False))
    assert "Knock-back of a level shot" in report[Outcome.OK]


def test_a_server_that_ignores_its_options_holds_back_its_log_and_crashes(root):
    lines = ["version=3369", "label=direct", "arena=", "frames=72000", "seconds=600"]
    said = "".join(f"Tickbridge measured: {line}\n" for line in lines) + "Critical: gone"
    report = run(root, f"{NO_COMPILER}print({said!r})", link=False)
    assert set(outcomes(report)[Outcome.FAILED]) >= {
        "The server runs the self-test to its end",
        "It reads the launcher's ini file",
        "It prints its log at once",
    }
    assert "It takes its port, on loopback only" not in outcomes(report)[Outcome.OK]
    assert "Critical: gone" in report


def test_a_server_on_another_port_than_it_was_given_is_caught(root):
    lines = [
        "measured: version=3369",
        "measured: label=selftest",
        "measured: arena=",
        "finished: x",
    ]
    said = "".join(f"Tickbridge {line}\n" for line in lines)
    code = (
        "import socket, time\nplayers = socket.socket(type=socket.SOCK_DGRAM)\n"
        f"players.bind(('127.0.0.1', 0))\nprint({said!r}, flush=True)\ntime.sleep(600)"
    )
    report = outcomes(run(root, NO_COMPILER + code, link=False))
    assert "It takes its port, on loopback only" in report[Outcome.FAILED]


def test_a_package_that_does_not_compile_still_gives_a_report(tmp_path):
    report = run(make_ut2004(tmp_path), "print('OPBot.uc(3) : Error, Bad name')")
    assert outcomes(report)[Outcome.FAILED] == ["ucc compiles the package"]
    assert "  OPBot.uc(3) : Error, Bad name" in report


def test_a_home_folder_is_hidden_however_ucc_spells_its_letters(root, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, "/Users/Zoë Müller")
    report = SelfTestReport(["c:\\users\\Zo? M\ufffdller\\x"])
    assert report.text(Folder.open(root)).startswith("<home>\\x")


def test_a_report_that_could_not_be_saved_is_refused_at_once(root):
    assert "folder that exists" in refusal("ut2004", "selftest", root, "--out", root / "no/r.txt")
