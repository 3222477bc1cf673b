"""The sessions page in a real browser."""

import contextlib

import pytest
from playwright.sync_api import expect

import tickbridge
from controllers import Controller
from tests.bridge.daemon.support import Peer, script, session
from tests.bridge.vector_engine import VectorEngine
from tests.bridge.web.support import tab

WIDE = {"viewport": {"width": 1400, "height": 900}}


class Brittle(Controller):
    def act(self, observation, reward):
        if self.seed == 13:
            raise ValueError("unlucky")
        return 0


@pytest.fixture
def daemon():
    with tickbridge.serve(Brittle, port=0, web=0, max_line=1000) as service:
        yield service


def names(page):
    return page.locator("#rows td:first-child p:first-child")


def test_the_list_filters_and_sorts_and_the_choice_stays(chromium, daemon):
    stem = "a-name-that-is-far-too-long-for-any-column-of-the-table-"
    with contextlib.ExitStack() as stack:
        peers = [stack.enter_context(Peer(daemon.address.port)) for _ in range(103)]
        for number, peer in enumerate(peers):
            peer.hello(session=f"{stem}{number:03}", seed=1)
        peers[7].play(0, 5), peers[102].play(0, 9)
        page = stack.enter_context(tab(chromium, daemon.page))
        expect(page.locator("#name")).to_have_text(f"{stem}000")
        assert names(page).first.evaluate("p => p.scrollWidth <= p.clientWidth")

        peers[0].say("bye")  # it moves to the second page
        expect(names(page).first).to_have_text(f"{stem}001")
        expect(page.locator("#state")).to_have_text("finished")
        expect(page.locator("#name")).to_have_text(f"{stem}000")

        page.get_by_role("searchbox").fill("PLAYING table-")
        expect(names(page)).to_have_text([f"{stem}007", f"{stem}102"])
        for _ in range(2):
            page.get_by_role("button", name="Session").click()
        expect(names(page)).to_have_text([f"{stem}102", f"{stem}007"])
        names(page).last.click()
        page.reload()
        expect(names(page)).to_have_text([f"{stem}102", f"{stem}007"])
        expect(page.locator("#name")).to_have_text(f"{stem}007")


def test_each_kind_of_trouble_has_its_name_and_reason(chromium, daemon):
    port = daemon.address.port
    session(port, 0, 5, session="clean", seed=1)
    session(port, 0, 5, session="dropped", seed=1, bye=False)
    with Peer(port) as vain:
        vain.hello(session="vain", seed=1), vain.say("tick", n=0), vain.say("bye")
    with Peer(port) as crashed, Peer(port) as wordy, Peer(port) as wrong, Peer(port) as stranger:
        crashed.hello(session="crashed", seed=13), crashed.say("tick", **script(0))
        wordy.hello(session="wordy", seed=1), wordy.raw(b"x" * 2000)
        wrong.hello(session="wrong", seed=1), wrong.say("tick", n=0)
        stranger.say("hello", version=2)
        with tab(chromium, daemon.page, **WIDE) as page:
            for name, state, reason in [
                ("clean", "finished", ""),
                ("dropped", "link dropped", ""),
                ("crashed", "crashed", "The controller raised ValueError: unlucky"),
                ("wordy", "protocol error", "A line is longer than the limit"),
                ("vain", "ticks refused", "The attribute time is missing"),
                ("wrong", "ticks refused", "The attribute time is missing"),
            ]:
                row = page.get_by_role("row", name=name)
                row.click()
                expect(row.locator(".state")).to_have_text(state)
                expect(page.locator("#name")).to_have_text(name)
                expect(page.locator("#trouble")).to_contain_text(reason)
            expect(page.locator("#refused")).to_contain_text("This daemon speaks version 1")


def test_a_vector_session_shows_its_metrics_and_a_curve_that_rises(chromium, daemon):
    with VectorEngine(daemon.address.port, inputs=1, seed=1) as engine:
        engine.read()
        for n in range(200):
            last = {"terminated": 1, "metrics": "frags=3"} if n % 10 == 9 else {}
            engine.tick(n, [-0.004 + n / 1e5, 0], **last)
        with tab(chromium, daemon.page, **WIDE) as page:
            for figure in "return-0.027", "frags3", "length9", "reward-0.0030":
                expect(page.locator("#figures")).to_contain_text(figure)
            points = page.locator("#rows polyline").get_attribute("points").split()
    heights = [float(point.split(",")[1]) for point in points]
    assert heights == sorted(heights, reverse=True)
    assert heights[0] - heights[-1] == pytest.approx(26)


def test_the_page_of_a_daemon_with_a_token_needs_it(chromium, monkeypatch):
    monkeypatch.setenv("TICKBRIDGE_TOKEN", "made-up")
    with tickbridge.serve("idle", port=0, web=0) as daemon:
        for options in {}, {"http_credentials": {"username": "me", "password": "guess"}}:
            with chromium.new_context(**options) as context:
                for path in "", "sessions/live":
                    assert context.request.get(daemon.page + path).status == 401
        with tab(
            chromium, daemon.page, http_credentials={"username": "", "password": "made-up"}
        ) as page:
            expect(page.locator("#status")).to_have_text("Live")
