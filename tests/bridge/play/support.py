"""Starts `play`, and trains an opponent for it."""

import contextlib
from dataclasses import replace

from bridge.arena.experiment import NAMED
from bridge.client.session import run_engine
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from controllers import Spec
from tests.bridge.web.support import page_address
from tests.support import running


def train(brain, seed=0):
    with serve_in_background(Settings(Spec("sarn-40"), brain=brain)) as daemon:
        run_engine("mock", replace(NAMED["yd"], duration=360), daemon.address, seed=seed)
    return brain


@contextlib.contextmanager
def playing(recordings, *arguments, **options):
    """Gives the process and its page's address."""
    with running("play", "--no-browser", "--record", recordings, *arguments, **options) as process:
        yield process, page_address(process)
