"""A human attacker, or a spectator, in the real Quake II client."""

import contextlib
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from bridge.address import Address
from bridge.arena import quake2
from bridge.arena.experiment import Experiment
from bridge.arena.physics import IDLE
from bridge.arena.rules import Arena
from bridge.client.drivers import RealTime
from bridge.client.link import Link
from bridge.client.session import hello_from
from bridge.play import quake2_hud
from bridge.protocol.messages import Result
from quake2_quagent import level
from quake2_quagent.frame import Player
from quake2_quagent.server import FRAME_SECONDS, Server
from quake2_quagent.viewer import client
from quake2_quagent.viewer.client import LEAVING, MOVING, Client

CAMERA_DISTANCE = 190


def play(
    address: Address,
    *,
    seed: int | None,
    session: str | None,
    experiment: Experiment,
    spectate: bool,
    folder: Path | None,
) -> Result | None:
    """Plays until the human quits or presses Ctrl+C. A spectator's experiment also ends by itself.

    Gives None if he left before the game began.
    """
    client.check(folder)
    if spectate:
        quake2.check(experiment)
    hello = hello_from("quake2", experiment, real_time=True)
    with Link(address, replace(hello, seed=seed, session=session, human=not spectate)) as link:
        seed = link.welcome.seed if seed is None else seed
        with Server(level.arena(), seed=seed, real_time=True, folder=folder) as server:
            physics = (quake2.Quake2Physics if spectate else quake2.HumanPhysics)(server)
            arena = Arena(physics, experiment, [seed])
            arena.automatic = spectate
            driver, hud = RealTime(arena, link), quake2_hud.AttackHud()
            keys = LEAVING if spectate else (*MOVING, *LEAVING)
            with contextlib.suppress(KeyboardInterrupt):
                pictures = quake2_hud.pictures(link.welcome.controller)
                window = Client(server, keys, spectator=spectate, files=pictures)
                window.show(hud.layout(driver.tick))
                human = _await_human(physics, window)
                if human and spectate:
                    server.follow(human.slot, physics.learner, CAMERA_DISTANCE)
                while human and window.is_open() and human.slot in physics.frame.players:
                    if spectate and driver.n >= driver.last_n:
                        break
                    driver.step()
                    window.show(hud.layout(driver.tick))
        result = driver.finish()
    return result if driver.n else None


def _await_human(physics: quake2.Quake2Physics, window: Client) -> Player | None:
    """The client needs frames to join, but the experiment's clock stands still."""
    while not (human := window.arrival(physics.frame)) and window.is_open():
        time.sleep(FRAME_SECONDS)
        physics.advance(np.array([IDLE]), 1)
    return human
