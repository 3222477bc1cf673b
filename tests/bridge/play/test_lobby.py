"""The lobby behind the page, driven over its WebSocket."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import aiohttp
import pytest

from bridge.arena.experiment import NAMED
from bridge.play.browser.bookmark import open_bookmark
from bridge.play.browser.commands import Pause
from bridge.play.browser.lobby import UNWATCHED, Lobby
from bridge.play.browser.opponents import opponents
from bridge.play.sessions import OpponentSettings
from bridge.storage.brain import Brain
from controllers import Spec
from tests.bridge.play.support import playing, train
from tests.bridge.web.support import PATIENCE, ask, live, page_address
from tests.support import eventually, refusal, running
from tests.unrealscript.support import make_ut2004

CHEST = 1350, 0, 50


async def look_until(page, condition):
    deadline = time.monotonic() + PATIENCE
    while not ("mind" in (view := await ask(page, do="look")) and condition(view)):
        assert time.monotonic() < deadline, view
        await asyncio.sleep(0.03)
    return view


async def restart(page, **command):
    """Gives a command that starts a new session, and returns that once it has ticked."""
    before = (await look_until(page, lambda _: True))["scene"]["session"]
    await page.send_json(command)
    return await look_until(page, lambda v: v["scene"]["session"] != before and v["ticks"] > 1)


def is_naive(view):
    return all(
        weight == pytest.approx(0.5, abs=0.05) for row in view["mind"]["weights"] for weight in row
    )


async def test_only_the_brains_own_sessions_write_it(tmp_path):
    brain = train(tmp_path / "rival.brain")
    saved = Brain.read(brain)
    with playing(tmp_path / "recordings", "--brain", brain) as (_, url):
        async with live(url, "play") as page:
            view = await look_until(page, lambda view: view["ticks"] > 1)
            labels = [opponent["label"] for opponent in view["setup"]["opponents"]]
            assert not is_naive(view)

            assert is_naive(await restart(page, do="reset"))
            for label in labels[2:]:
                view = await restart(page, do="switch", opponent=labels.index(label))
                assert labels[view["opponent"]] == label
            assert not is_naive(await restart(page, do="switch", opponent=0))
            assert is_naive(await restart(page, do="reset"))
    with playing(tmp_path / "recordings", "--brain", brain) as (_, url):
        async with live(url, "play") as page:
            view = await look_until(page, lambda view: view["ticks"] > 1)
            assert view["notes"]["now"].startswith("This bot goes on from your last game.")
    final = Brain.read(brain)
    assert final.header.session_id != saved.header.session_id
    assert final.state["weights"] == pytest.approx(saved.state["weights"], abs=0.05)
    assert [path.name for path in tmp_path.glob("*.brain")] == ["rival.brain"]


async def test_a_brain_given_as_the_controller_is_copied_and_goes_on(tmp_path):
    brain = train(tmp_path / "best.brain")
    before, arguments = brain.read_bytes(), (tmp_path, "--controller", brain)
    for experiment, note in ("yd", "is a copy of"), ("long", "goes on"):
        with playing(*arguments, "--experiment", experiment) as (_, url):
            async with live(url, "play") as page:
                view = await look_until(page, lambda view: view["ticks"] > 1)
                assert note in view["notes"]["now"]
                assert not is_naive(view)
                if experiment == "long":
                    assert is_naive(await restart(page, do="reset"))
    assert brain.read_bytes() == before


async def test_a_taken_port_and_a_damaged_bookmark_do_not_stop_play(tmp_path):
    bookmark = tmp_path / "play-1.json"
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = other.getsockname()[1]
        assert "--web" in refusal("play", "--no-record", "--controller", "idle", "--web", taken)
        for text in f'{{"port": {taken}}}', "\0{":
            bookmark.write_text(text)
            with playing(tmp_path, "--controller", "idle", "--state", tmp_path) as (_, url):
                async with live(url, "play") as page:
                    await look_until(page, lambda view: view["phase"] == "running")
            assert f":{json.loads(bookmark.read_text())['port']}/" in url


def test_the_game_stands_still_without_a_page_and_when_paused(tmp_path, monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr("bridge.play.browser.lobby.time", clock)

    def player():
        """Yields the command for each turn of the lobby's loop."""
        while not (scene := lobby.look().scene):
            yield None
        clock.now += UNWATCHED
        yield from [None] * 5
        assert lobby.look().scene.time == scene.time
        yield None
        left_at, scene = scene.time, lobby.look().scene
        assert scene.time > left_at

        yield Pause(on=True)
        yield from [None] * 5
        assert (lobby.look().phase, lobby.look().scene.time) == ("paused", scene.time)
        yield Pause(on=False)
        assert lobby.look().scene.time > scene.time
        raise KeyboardInterrupt

    choices, commands = opponents(OpponentSettings(Spec("idle"), state=tmp_path), None), player()
    monkeypatch.setattr(Lobby, "_next_command", lambda *_: next(commands))
    with (
        open_bookmark(tmp_path) as file,
        Lobby(choices, NAMED["yd"], file, automatic=False) as lobby,
        pytest.raises(KeyboardInterrupt),
    ):
        lobby.run()


async def test_the_game_waits_for_a_player_who_does_not_shoot():
    impatient = (
        "from bridge.cli import app; from bridge.play.browser import lobby; "
        "lobby.QUIET = 0.3; app.main()"
    )
    command = [sys.executable, "-c", impatient, "play", "--no-browser", "--no-record"]
    process = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)
    try:
        url = (await process.stdout.readline()).decode().split()[-1]
        async with live(url, "play") as page:
            view = await look_until(page, lambda view: view["phase"] == "waiting")
            assert view["scene"]["time"] == pytest.approx(0.3, abs=0.02)
            await page.send_json({"do": "pause", "on": False})
            await look_until(page, lambda view: view["scene"]["time"] > 0.5)
    finally:
        process.terminate()
        await process.wait()


async def test_rockets_heal_wait_for_the_reload_and_come_from_the_automatic_attacker(tmp_path):
    def shots(view):
        return view["scene"]["shots"]

    with playing(tmp_path, "--controller", "idle", "--spectate") as (_, url):
        async with live(url, "play") as page:
            view = await look_until(page, lambda view: shots(view) and shots(view)[0]["verdict"])
            assert view["scene"]["automatic"]

            await page.send_json({"do": "automatic", "on": False})
            await restart(page, do="reset")
            await page.send_json({"do": "heal", "on": True})
            for fired in 1, 2:
                await page.send_json({"do": "fire", "target": CHEST})
                await look_until(page, lambda view, fired=fired: len(shots(view)) == fired)
            view = await look_until(page, lambda view: view["scene"]["totals"]["heal"] == 2)
    first, second = shots(view)
    assert second["fired"] - first["fired"] > view["setup"]["reload"] - 0.001
    assert first["health"] == second["health"] > 80


async def test_a_page_can_name_no_code_and_break_nothing(tmp_path):
    with playing(tmp_path, "--controller", "idle") as (_, url):
        for bad in (
            '{"do": "switch", "opponent": "os:system"}',
            '{"do": "fire", "target": [1e300, 0, 0]}',
            '{"do": "fire", "target": [NaN, 0, 0]}',
            '{"do": "quit"}',
        ):
            async with live(url, "play") as page:
                await page.send_str(bad)
                assert (await page.receive()).data == aiohttp.WSCloseCode.POLICY_VIOLATION
        async with live(url, "play") as page:
            before = await look_until(page, lambda _: True)
            for opponent in -1, 99:
                await page.send_json({"do": "switch", "opponent": opponent})
            await page.send_json({"do": "fire", "target": [0, 0, 82]})
            after = await look_until(page, lambda view: view["ticks"] > before["ticks"] + 3)
    assert (after["scene"]["session"], after["scene"]["shots"]) == (before["scene"]["session"], [])


@pytest.mark.skipif(sys.platform != "linux", reason="sets the data folder and browser as on Linux")
async def test_by_default_it_opens_the_page_records_and_quits_cleanly(tmp_path):
    opened = tmp_path / "opened"
    environment = {"XDG_DATA_HOME": str(tmp_path), "BROWSER": f"sh -c 'echo %s > {opened}'"}
    with running("play", env=os.environ | environment, stderr=subprocess.PIPE) as process:
        url = page_address(process)
        eventually(lambda: opened.exists() and opened.read_text().strip() == url)
        async with live(url, "play") as page:
            await page.send_json({"do": "fire", "target": CHEST})
            await look_until(page, lambda view: view["scene"]["time"] > 1.5)
            process.send_signal(signal.SIGINT)
            summary, notices = await asyncio.to_thread(process.communicate)
    (recording,) = (tmp_path / "tickbridge" / "recordings").iterdir()
    assert process.returncode == 0
    assert str(recording.parent) in notices
    assert "planner, 1 shot" in summary
    assert str(recording) in summary
    assert b"<result " in recording.read_bytes()


async def test_ut2004_is_started_for_a_human_with_the_sessions_page(tmp_path):
    folder = make_ut2004(tmp_path, installed=True)
    with playing(tmp_path / "recordings", "--engine", "ut2004", "--ut2004", folder) as (game, url):
        assert game.stdout.readline().startswith("To attack, start UT2004")
        (ini,) = folder.glob("System/Tickbridge_*.ini")
        assert "bHuman=True" in ini.read_text()
        async with live(url, "sessions") as page:
            assert (await ask(page))["daemon"].rpartition(":")[2] in ini.read_text()
    assert not ini.exists()


def test_a_missing_game_is_named_before_anything_starts(tmp_path):
    recordings = tmp_path / "recordings"
    assert "UT2004" in refusal(
        "play", "--engine", "ut2004", "--ut2004", tmp_path, "--record", recordings
    )
    assert not recordings.exists()
