"""A run on an engine that has dodge's rules itself, and so plays against a daemon."""

import pkgutil
import secrets
from typing import TYPE_CHECKING

from bridge.daemon.server import serve_in_background
from bridge.daemon.session import Session
from bridge.daemon.settings import Settings
from bridge.dodge.codec import score_of
from bridge.dodge.score import Score
from bridge.env.engines import find_engine
from bridge.errors import BridgeError

if TYPE_CHECKING:
    from bridge.lab.job import Job


def score_through_daemon(job: "Job", seed: int) -> Score:
    """Starts a daemon and the engine, and has them play the experiment once."""
    connect = pkgutil.resolve_name(str(find_engine(job.engine).connector))
    sessions: list[Session] = []
    token = secrets.token_hex(16)
    settings = Settings(job.controller, job.actions, seed, token=token, frozen=job.frozen)
    with serve_in_background(settings) as daemon:
        daemon.sessions.on_release.append(sessions.append)
        connect(job.experiment, daemon.address, job.launch, seed=seed, session="run", token=token)
    # A session that was resumed is the same object; another one has started from nothing.
    if len(set(sessions)) == 1 and sessions[0].finished and (score := score_of(sessions[0].codec)):
        return score
    raise BridgeError(f"{job.engine} did not play the experiment through; the log above says why.")
