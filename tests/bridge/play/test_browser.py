import re

from playwright.sync_api import expect

from bridge.daemon.replay import Replayed, replay
from tests.bridge.play.support import playing, train
from tests.bridge.web.support import tab

# As shares of the arena's width and height, while the bot stands in the middle.
CHEST, BY_THE_FEET, WIDE = (0.5, 0.39), (0.6, 0.5), (0.9, 0.3)
OUTCOMES = "hit", "splash", "dodge", "miss"


def spot(page, place):
    box = page.locator("#arena").bounding_box()
    return box["x"] + place[0] * box["width"], box["y"] + place[1] * box["height"]


def await_game(page, opponent):
    expect(page.locator("#opponent-name")).to_have_text(opponent)
    expect(page.locator("#clock")).to_have_text(re.compile("0:0[1-9]|0:[1-5]|[1-9]:"))
    expect(page.locator("#curtain")).to_be_hidden()


def expect_score(page, **counts):
    for outcome in OUTCOMES:
        expect(page.locator(f"#{outcome}")).to_have_text(str(counts.get(outcome, 0)))


def test_a_trained_learner_dodges_and_an_idle_one_is_hit(chromium, tmp_path):
    brain, recordings = train(tmp_path / "rival.brain"), tmp_path / "recordings"
    with playing(recordings, "--brain", brain) as (_, url), tab(chromium, url) as page:
        await_game(page, "rival.brain")
        expect(page.locator("#mind")).to_contain_text("40 weights each")
        # The keys' sight rests on the chest. On a busy machine the learner may be late for some.
        for shots in range(1, 6):
            page.keyboard.press("Space")
            page.wait_for_function(
                "([ids, shots]) => shots === "
                "ids.reduce((sum, id) => sum + Number(document.getElementById(id).textContent), 0)",
                arg=[OUTCOMES, shots],
            )
            if dodged := page.locator("#dodge").text_content() == "1":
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
        sessions.append((session.setup.controller, session.score().overall))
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
