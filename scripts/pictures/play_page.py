"""Photographs the play page in mid-game: `python -m scripts.pictures.play_page`."""

import io
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

TARGET = Path(__file__).parents[2] / "docs/images/play.png"
SIZE = {"width": 1280, "height": 720}
SHOTS = 20


def shoot(page: Page) -> None:
    """Fires at the chest, and now and then at the floor, and stops just after a dodge."""
    rng, box = random.Random(1), page.locator("#arena").bounding_box()
    assert box is not None
    for shot in range(SHOTS):
        if shot % 4 == 3:
            x, y = rng.uniform(0.3, 0.7), rng.uniform(0.48, 0.54)
            page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])
        else:
            page.keyboard.press(rng.choice("ad"))
            page.keyboard.press("Space")
        page.wait_for_timeout(2200)
    page.keyboard.press("a")
    page.keyboard.press("Space")
    page.wait_for_timeout(900)
    page.keyboard.press("Space")
    page.wait_for_timeout(350)


def main() -> None:
    """Plays for a minute, and writes the picture."""
    with tempfile.TemporaryDirectory() as state, sync_playwright() as playwright:
        command = [sys.executable, "-c", "from bridge.cli.app import main; main()", "play"]
        command += ["--no-browser", "--no-record", "--seed", "1", "--state", state]
        command += ["--controller", "planner"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as game:
            try:
                assert game.stdout is not None
                url = game.stdout.readline().split()[-1]
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport=SIZE)
                page.goto(url)
                page.locator("#curtain").wait_for(state="hidden", timeout=120_000)
                shoot(page)
                picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
            finally:
                game.terminate()
    picture.save(TARGET, optimize=True)


if __name__ == "__main__":
    main()
