"""Films a duel in the real client, up to a frag.

xvfb-run -a -s "-screen 0 1024x576x24" python -m scripts.pictures.duel
"""

import os
import tempfile
from collections import deque
from pathlib import Path

from PIL import Image, ImageGrab

from bridge.env.engines import Launch
from bridge.env.loop import interact
from bridge.play.fight import FightWindow, frame_clock
from bridge.play.lineup import Lineup
from bridge.tasks.catalogue import TaskSpec
from quake2_quagent.viewer import client

TARGET = Path(__file__).parents[2] / "docs/images/duel.gif"
SIDES = ["veteran", "regular"]
SEED = 1
WIDTH, HEIGHT = 512, 288
FRAMES, FRAMES_AFTER = 60, 12
IN_SIGHT = 0.8
"""The share of the film in which the opponent must be in the first bot's sight."""
SETTINGS = {
    "r_customwidth": 2 * WIDTH,
    "r_customheight": 2 * HEIGHT,
    "r_hudscale": 2,
    "vid_maxfps": 20,
    "fov": 80,
}


def film() -> list[Image.Image]:
    """The first stretch of open fighting that ends in a frag for the bot in view."""
    lineup = Lineup.of(TaskSpec.of("duel,seconds=600"), SIDES, spectate=True)
    with lineup.task.open(1, Launch(real_time=True)) as environment:
        controller = lineup.controller.build(environment.problem, [SEED])
        next(steps := interact(environment, controller, [SEED]))
        window, me = FightWindow(environment, lineup), environment.game().player
        window.admit_human()
        visible = environment.problem.names.index("player0.visible")
        frames: deque[Image.Image] = deque(maxlen=FRAMES)
        sightings: deque[float] = deque(maxlen=FRAMES - FRAMES_AFTER)
        left = None
        for _, step in zip(frame_clock(), steps, strict=False):
            window.show_step()
            frames.append(ImageGrab.grab().reduce(2))
            sightings.append(step.observations[0, visible])
            if me.died:
                sightings.clear()
                left = None
            elif (
                left is None
                and me.scored > 0
                and sum(sightings) > IN_SIGHT * (FRAMES - FRAMES_AFTER)
            ):
                left = FRAMES_AFTER
            elif left is not None and not (left := left - 1):
                break
        return list(frames)


def main() -> None:
    """Writes the film with one palette, which keeps it small."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        client.settings_file().parent.mkdir()
        client.settings_file().write_text("".join(f"set {k} {v}\n" for k, v in SETTINGS.items()))
        frames = film()
    strip = Image.new("RGB", (WIDTH, HEIGHT * len(frames)))
    for number, frame in enumerate(frames):
        strip.paste(frame, (0, HEIGHT * number))
    palette = strip.quantize(64, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(TARGET, save_all=True, append_images=rest, duration=100, loop=0)


if __name__ == "__main__":
    main()
