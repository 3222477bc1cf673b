import contextlib
import json
import signal
import sys
from subprocess import PIPE

import pytest
from playwright.sync_api import expect

from bridge.web.explorer import step_seconds
from tests.bridge.web.support import page_address, tab
from tests.support import running, tickbridge

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")

PIXELS = """(canvas, [red, green, blue]) => {
    const { width, height } = canvas;
    const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
    const found = [];
    for (let i = 0; i < data.length; i += 4)
        if (data[i] === red && data[i + 1] === green && data[i + 2] === blue)
            found.push([i / 4 % width / width, i / 4 / width / height]);
    return found;
}"""
START_COLOUR = [0x5C, 0xC8, 0xFF]


@contextlib.contextmanager
def watched(chromium, *options):
    with running("quagent", "learn", *options, "--web", 0, "--json", stderr=PIPE) as learner:
        url = learner.stderr.readline().removeprefix("page at ").strip()
        with tab(chromium, url, tolerated="WebSocket connection to") as page:
            yield learner, page


def set_hidden(page, hidden):
    """A headless browser hides no tab, so the page is only told that it is hidden."""
    page.evaluate(
        "value => Object.defineProperty(document, 'hidden', { value, configurable: true })", hidden
    )


def picture(page):
    return page.locator("#map").evaluate("canvas => canvas.toDataURL()")


def test_a_run_that_ends_in_a_hidden_tab_is_shown_and_survives_a_reload(chromium):
    with watched(chromium, "--world", "sense") as (learner, page):
        page.get_by_role("button", name="Slow").click()
        expect(page.locator("#stage")).to_have_text("learning")
        early = picture(page)
        set_hidden(page, True)
        report = json.loads(learner.stdout.readline())
        expect(page.locator("#stage")).to_have_text("learning")

        set_hidden(page, False)
        for _ in "before and", "after a reload":
            expect(page.locator("#outcome")).to_contain_text("The run has finished")
            expect(page.locator("#figures")).to_contain_text(f"states{report['states']}")
            expect(page.locator("#collected")).to_have_text("4 × data")
            expect(page.locator("#gone")).to_be_hidden()
            assert picture(page) != early
            page.reload()


def test_a_run_cut_by_trials_says_so_and_ends_when_its_page_is_closed(chromium):
    with running(*("quagent", "learn", "--world", "sense", "--trials", 5, "--web", 0)) as learner:
        with tab(chromium, page_address(learner)) as page:
            expect(page.locator("#stage")).to_have_text("cut short")
            expect(page.locator("#outcome")).to_contain_text("--trials 5, with more left")
            assert "finished" not in page.locator("body").inner_text()
            assert learner.poll() is None
        assert learner.wait(60) == 0


@posix_only
def test_the_start_is_marked_and_the_default_pace_gets_through_a_run(chromium):
    with watched(chromium, "--world", "4x3", "--trials", 3) as (learner, page):
        expect(page.locator("#stage")).to_have_text("finished")
        expect(page.locator("[data-pace=auto]")).to_have_attribute("aria-pressed", "true")
        assert page.locator("#key li").all_inner_texts()[:2] == ["bot", "start"]
        assert page.locator("#key canvas").nth(1).evaluate(PIXELS, START_COLOUR)
        marked = page.locator("#map").evaluate(PIXELS, START_COLOUR)
        assert marked
        assert all(x < 1 / 4 and y > 1 / 2 for x, y in marked)  # the south-west cell

        learner.send_signal(signal.SIGINT)
        assert learner.wait(60) == 0
        expect(page.locator("#status")).to_have_text("Disconnected")
        expect(page.locator("#gone")).to_be_hidden()


def test_the_default_pace_adds_half_a_minute_at_most():
    assert step_seconds("auto", 1) == step_seconds("brisk", 1)
    assert sum(step_seconds("auto", step) for step in range(1, 200_000)) < 30


@posix_only
def test_a_failed_run_gives_its_reason(chromium, tmp_path):
    (plan := tmp_path / "cell.txt").write_text("S\n")
    with watched(chromium, "--world", "sense", "--map", plan) as (learner, page):
        expect(page.locator("#outcome")).to_contain_text("failed. The bot could never move")
        learner.send_signal(signal.SIGINT)
        assert learner.wait(60) == 1


@posix_only
def test_an_interrupted_run_says_so(chromium):
    with watched(chromium, "--world", "4x3", "--trials", 10**9) as (learner, page):
        expect(page.locator("#stage")).to_have_text("learning")
        learner.send_signal(signal.SIGINT)
        expect(page.locator("#stage")).to_have_text("interrupted")
        assert learner.wait(60) == 130


def test_a_bad_map_is_refused_before_there_is_a_page():
    done = tickbridge(
        "quagent", "learn", "--world", "sense", "--map", "palace", "--web", 0, check=False
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("tickbridge: There is no plan 'palace'")
