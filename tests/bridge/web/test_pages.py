from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.bridge.daemon.support import Peer
from tests.bridge.web.support import page_address, tab
from tests.support import listening

MARKUP = "<img src=x onerror=console.error(1)>" * 3
RECONNECTING = "WebSocket connection to"


def test_sessions_appear_as_text_and_the_page_outlives_the_daemon(chromium):
    with listening("serve", "--web", 0, "--controller", "sarn-40") as (daemon, port):
        url = page_address(daemon)
        with tab(chromium, url, tolerated=RECONNECTING) as page:
            expect(page.locator("#example")).to_contain_text(f"--connect 127.0.0.1:{port}")
            with Peer(port) as bot, Peer(port) as crowd:
                bot.hello(session=MARKUP, engine="<i>ut2004")
                bot.play(0, 300)
                crowd.hello(session="crowd", agents=2, inputs=1, actions=5)
                crowd.raw(b'<ticks n="0">0 0 0 0</ticks>\n')
                crowd.raw(b'<ticks n="1">1 0 2 0</ticks>\n')

                expect(page.locator("#total")).to_have_text("2 live")
                expect(page.locator("#name")).to_have_text(MARKUP)
                expect(page.locator("#about")).to_have_text("sarn-40 · <i>ut2004")
                expect(page.locator("#health")).to_contain_text("ticks300")
                expect(page.locator("#mind")).to_contain_text("40 weights each")
                assert page.locator("main img, main i").count() == 0

                page.get_by_role("row", name="crowd").click()
                expect(page.locator("#figures")).to_contain_text("reward1.50")
                expect(page.locator("#mind .action")).to_have_count(5)

            daemon.terminate()
            daemon.wait()
            expect(page.get_by_role("alert")).to_contain_text("The daemon is gone")
            with listening("serve", "--web", urlsplit(url).port):
                expect(page.locator("#empty")).to_be_visible()
                expect(page.locator("#gone")).to_be_hidden()
