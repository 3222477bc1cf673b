import io
import re
import signal

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from bridge.daemon.replay import Replayed, replay
from tests.bridge.play.support import playing, train
from tests.bridge.web.support import tab

# As shares of the arena's width and height, while the bot stands in the middle.
CHEST, BY_THE_FEET, WIDE = (0.5, 0.39), (0.6, 0.5), (0.9, 0.3)
VERDICTS = "hit", "splash", "heal", "dodge", "miss"
PHONE_ON_ITS_SIDE = {"width": 667, "height": 375}

PLUG_INS = """
from controllers import Controller

class Runner(Controller):
    def act(self, observation, reward):
        return 1

class Fragile(Controller):
    def act(self, observation, reward):
        if observation[0]:
            raise ValueError("a <b>rocket</b>")
        return 0

class Counter(Controller):
    # Stands still for its first rocket, and runs ever after.
    hurt = False

    def act(self, observation, reward):
        self.hurt |= reward < -50
        return int(self.hurt)

    def state(self):
        return {"hurt": int(self.hurt)}

    def restore(self, state):
        self.hurt = bool(state["hurt"])
"""


def plug_in(folder, name):
    (folder / "mine.py").write_text(PLUG_INS)
    return f"{folder}/mine.py:{name}"


def spot(page, place):
    box = page.locator("#arena").bounding_box()
    return box["x"] + place[0] * box["width"], box["y"] + place[1] * box["height"]


def await_game(page, opponent):
    expect(page.locator("#opponent-name")).to_have_text(opponent)
    expect(page.locator("#clock")).to_have_text(re.compile("0:0[1-9]|0:[1-5]|[1-9]:"))
    expect(page.locator("#curtain")).to_be_hidden()


def expect_score(page, **counts):
    for verdict in VERDICTS:
        expect(page.locator(f"#{verdict}-count")).to_have_text(str(counts.get(verdict, 0)))


def fire_and_wait(page):
    """Shoots at the chest, where the keys' sight rests, and waits for the verdict."""
    settled = (
        "[...document.querySelectorAll('[id$=-count]')].reduce((n, e) => n + +e.textContent, 0)"
    )
    before = page.evaluate(settled)
    page.keyboard.press("Space")
    page.wait_for_function(f"before => {settled} > before", arg=before)


def pixels(page, selector, colour):
    picture = Image.open(io.BytesIO(page.locator(selector).screenshot())).convert("RGB")
    return colour(*np.asarray(picture).transpose(2, 0, 1)).sum()


def test_a_trained_learner_dodges_and_an_idle_one_is_hit(chromium, tmp_path):
    brain, recordings = train(tmp_path / "rival.brain"), tmp_path / "recordings"
    with playing(recordings, "--brain", brain) as (_, url), tab(chromium, url) as page:
        await_game(page, "rival.brain")
        expect(page.locator("#mind")).to_contain_text("40 weights each")
        for _ in range(5):  # on a busy machine the learner may be late for some
            fire_and_wait(page)
            if dodged := page.locator("#dodge-count").text_content() == "1":
                break
        assert dodged

        page.get_by_label("Opponent").select_option("idle")
        await_game(page, "idle")
        expect_score(page)
        page.mouse.click(*spot(page, CHEST))
        expect_score(page, hit=1)
        page.mouse.click(*spot(page, WIDE))
        expect_score(page, hit=1, miss=1)
        expect(page.locator("#rate")).to_have_text("50%")

        page.keyboard.press("p")
        expect(page.locator("#curtain")).to_contain_text("Paused")
        page.mouse.click(*spot(page, CHEST))
        expect(page.locator("#curtain")).to_be_hidden()
        page.get_by_role("button", name="Reset").click()
        expect_score(page)
        await_game(page, "idle")

    sessions = []
    for recording in sorted(recordings.iterdir()):
        session, *steps = replay(recording)
        assert all(isinstance(step, Replayed) and not step.differs for step in steps)
        assert session.setup.hello.human
        sessions.append((session.setup.controller, session.codec.score().overall))
    assert [controller for controller, _ in sessions] == ["sarn-40", "idle", "idle"]
    assert (sessions[1][1].shots, sessions[1][1].hits) == (2, 1)


def test_touch_and_keys_aim(chromium, tmp_path):
    with (
        playing(tmp_path, "--controller", "idle") as (_, url),
        tab(chromium, url, has_touch=True) as page,
    ):
        await_game(page, "idle")
        page.touchscreen.tap(*spot(page, BY_THE_FEET))
        expect_score(page, splash=1)

        page.keyboard.down("ArrowLeft")
        for _ in range(2):  # long enough for the sight to leave the body
            expect(page.locator("#clock")).not_to_have_text(page.locator("#clock").text_content())
        page.keyboard.up("ArrowLeft")
        page.keyboard.press("Space")
        expect_score(page, splash=1, miss=1)

        for name in "Rockets heal", "Auto attacker":
            page.get_by_role("button", name=name).tap()
            expect(page.get_by_role("button", name=name, pressed=True)).to_be_visible()


def test_a_shot_at_the_chest_of_a_running_learner_is_never_a_miss(chromium, tmp_path):
    runner = plug_in(tmp_path, "Runner")
    with playing(tmp_path, "--controller", runner) as (_, url), tab(chromium, url) as page:
        await_game(page, runner)
        expect(page.locator("#opponent-note")).to_contain_text("forgets all when you stop")
        for _ in range(4):
            fire_and_wait(page)
        expect_score(page, dodge=4)


def test_an_opponent_outlasts_keys_a_switch_and_a_stop(chromium, tmp_path):
    arguments = tmp_path, "--controller", (counter := plug_in(tmp_path, "Counter"))
    with playing(*arguments) as (game, url), tab(chromium, url, tolerated="WebSocket") as page:
        await_game(page, counter)
        expect(page.locator("#opponent-note")).to_have_text("This bot started untrained.")
        fire_and_wait(page)
        choice = page.get_by_label("Opponent")
        choice.focus()
        for key in "s", "ArrowDown", "ArrowRight", "End", "PageDown", "i", "p":
            page.keyboard.press(key)
        expect(page.locator("#curtain")).to_contain_text("Paused")
        expect(choice).to_have_value(counter)
        expect_score(page, hit=1)

        choice.select_option("idle")
        await_game(page, "idle")
        expect_score(page)
        choice.select_option(counter)
        expect_score(page, hit=1)
        choice.select_option("idle")
        await_game(page, "idle")

        game.send_signal(signal.SIGINT)
        assert game.wait(60) == 0
        expect(page.locator("#curtain")).to_contain_text("Start tickbridge play again")
        with playing(*arguments) as (_, again):
            assert again == url
            await_game(page, "idle")
            choice.select_option(counter)
            await_game(page, counter)
            expect(page.locator("#opponent-note")).to_have_text(
                "This bot goes on from your last game."
            )
            expect(page.locator("#mind .chosen")).to_have_text("right")
            page.get_by_role("button", name="Reset").click()
            expect(page.locator("#opponent-note")).to_have_text("This bot started untrained.")
            expect(page.locator("#mind .chosen")).to_have_text("idle")


def test_a_phone_on_its_side_shows_the_rules_and_the_fitness_that_is_printed(chromium, tmp_path):
    with (
        playing(tmp_path, "--controller", "idle") as (game, url),
        tab(chromium, url, tolerated="WebSocket", viewport=PHONE_ON_ITS_SIDE) as page,
    ):
        await_game(page, "idle")
        fire_and_wait(page)
        for part in "about", "stage", "controls", "opponent-note", "score .figures", "terms":
            expect(page.locator(f"#{part}")).to_be_in_viewport(ratio=1)
        expect(page.locator("#about")).to_contain_text("starts untrained")
        expect(page.locator("#terms")).to_contain_text(re.compile("dodge was.*miss was", re.DOTALL))

        # Two more are in the air as the game stops.
        page.evaluate("""async () => {
            const press = (code, key) => stage.dispatchEvent(
                new KeyboardEvent("keydown", { code, key, bubbles: true }));
            press("Space", " ");
            await new Promise((done) => setTimeout(done, 50));
            press("Space", " ");
            setTimeout(() => press("KeyP", "p"), 500);
        }""")
        expect(page.locator("#curtain")).to_contain_text("Paused")
        hits, fitness = (page.text_content(f"#{name}") for name in ("hit-count", "fitness"))
        game.send_signal(signal.SIGINT)
        printed = re.search(r"idle, (\d+) shots?, fitness ([\d.]+),", game.communicate()[0])
    (recording,) = tmp_path.glob("*.ticks")
    assert 'shots="3"' in recording.read_text()
    assert printed[1] == hits
    assert float(printed[2]) == pytest.approx(float(fitness), abs=0.006)
    assert float(fitness) < 0.2  # a hit takes nine tenths of the worst


def test_the_page_says_where_a_brain_is_really_saved(chromium, tmp_path):
    brain = tmp_path / "rival.brain"
    arguments = tmp_path / "recordings", "--brain", brain, "--controller", "idle"
    with playing(*arguments) as (_, url), tab(chromium, url) as page:
        note = page.locator("#opponent-note")
        expect(note).to_contain_text("is saved in rival.brain as you play")
        expect(note).to_contain_text("Reset changes to an untrained bot, and stops the saving")
        with playing(*arguments) as (_, second_url), tab(chromium, second_url) as second:
            expect(second.locator("#opponent-note")).to_contain_text("saved beside it")
            beside = re.search(r"as (rival\.\S+\.brain)", second.text_content("#opponent-note"))[1]
            await_game(second, "rival.brain")
        assert (tmp_path / beside).is_file()
        page.get_by_role("button", name="Reset").click()
        expect(note).to_contain_text("not saved in rival.brain")


def test_a_plug_in_that_raises_ends_only_its_own_match(chromium, tmp_path):
    fragile = plug_in(tmp_path, "Fragile")
    with playing(tmp_path, "--controller", fragile) as (_, url), tab(chromium, url) as page:
        await_game(page, fragile)
        page.keyboard.press("Space")
        expect(page.locator("#curtain")).to_contain_text("ValueError: a <b>rocket</b>")
        page.mouse.click(*spot(page, CHEST))
        await_game(page, fragile)


def test_a_damaged_brain_is_named_and_others_can_still_be_played(chromium, tmp_path):
    brain = tmp_path / "rival.brain"
    arguments = tmp_path / "recordings", "--brain", brain, "--controller", "idle"
    with playing(*arguments) as (_, url), tab(chromium, url) as page:
        await_game(page, "rival.brain")
        page.get_by_role("button", name="Reset").click()
        await_game(page, "idle")
    with playing(*arguments) as (_, url), tab(chromium, url) as page:
        await_game(page, "idle")
        brain.write_bytes(damaged := brain.read_bytes()[:-9])
        page.get_by_label("Opponent").select_option("rival.brain")
        expect(page.locator("#curtain-detail")).to_contain_text(re.compile("rival.brain.*damaged"))
        page.get_by_label("Opponent").select_option("idle")
        await_game(page, "idle")
    assert brain.read_bytes() == damaged


def test_healing_rockets_are_green_and_no_hits(chromium, tmp_path):
    with playing(tmp_path, "--controller", "idle") as (_, url), tab(chromium, url) as page:
        await_game(page, "idle")
        page.keyboard.press("h")
        expect(page.get_by_role("button", name="Rockets heal", pressed=True)).to_be_visible()
        fire_and_wait(page)
        expect_score(page, heal=1)
        for canvas in "#aims", "#rates":
            assert pixels(page, canvas, lambda r, g, b: (g > 220) & (r < 160) & (b < 160)) > 5
            assert pixels(page, canvas, lambda r, g, _: (r > 220) & (g < 130)) == 0
