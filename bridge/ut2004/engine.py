"""UT2004's row in the table of engines."""

from typing import Any

from bridge.address import Address
from bridge.arena.experiment import Experiment
from bridge.env.engines import Launch
from bridge.protocol.messages import Result
from bridge.ut2004.folder import Folder
from bridge.ut2004.server import MAX_SPEED, MIN_SPEED, run_server
from controllers.parameters import number


def check(launch: Launch) -> None:
    """Raises unless the game is there, with our package compiled."""
    number("--speed", launch.speed, MIN_SPEED, MAX_SPEED)
    Folder.open(launch.ut2004_folder).check_ready()


def connect(experiment: Experiment, address: Address, launch: Launch, **session: Any) -> Result:
    """Starts the game, and has it play an experiment against the daemon at `address`."""
    return run_server(launch.ut2004_folder, experiment, address, speed=launch.speed, **session)
