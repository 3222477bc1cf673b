import contextlib

import pytest
import structlog

from bridge.daemon.limits import Limits
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.storage.resolving import resolve_controller


@pytest.fixture
def daemon(tmp_path):
    """Makes daemons that share a state folder; use each in a `with` block, which gives the port."""

    @contextlib.contextmanager
    def make(controller="sarn-40", limits=None, **settings):
        settings = {"state": tmp_path / "state", "limits": Limits(**limits or {})} | settings
        spec = controller and resolve_controller(controller)
        with serve_in_background(Settings(spec, **settings)) as running:
            yield running.address.port

    return make


@pytest.fixture
def logged():
    """The events of this process's log, whatever an earlier test has set it to leave out."""
    structlog.reset_defaults()
    with structlog.testing.capture_logs() as events:
        yield events
    structlog.reset_defaults()


@pytest.fixture
def plug_in(tmp_path):
    """Writes a class body into a file, and gives the controller's name."""

    def write(body):
        path = tmp_path / "plug_in.py"
        path.write_text(f"from controllers import Controller\nclass Mine(Controller):\n{body}\n")
        return f"{path}:Mine"

    return write
