"""The saved sessions of a state folder, for `tickbridge sessions`."""

import contextlib
from datetime import datetime
from pathlib import Path
from typing import Any

from bridge.daemon import status
from bridge.daemon.session import saved_codec
from bridge.errors import BridgeError
from bridge.storage.store import InUseError, Store, state_folder
from controllers import ControllerError


def list_saved(state: Path | None) -> list[dict[str, Any]]:
    """A row for each session, the newest last."""
    with _open(state) as store:
        return [_describe(store, name, saved) for name, saved in store.names().items()]


def export_saved(state: Path | None, name: str, file: Path) -> None:
    """Makes a new brain file of a session's learner."""
    if file.exists():
        raise BridgeError(f"{file} exists already; remove it or choose another name.")
    with _open(state) as store:
        if (snapshot := store.load(name)) is None:
            raise _unknown(name)
    file.parent.mkdir(parents=True, exist_ok=True)
    snapshot.brain().write(file)


def remove_saved(state: Path | None, name: str) -> None:
    """Deletes a session that is not connected."""
    with _open(state) as store:
        try:
            if not store.remove(name):
                raise _unknown(name)
        except InUseError as error:
            raise BridgeError(f"{error}; disconnect its engine first.") from error


def _open(state: Path | None) -> contextlib.closing[Store]:
    if state and not state.is_dir():
        raise BridgeError(f"There is no folder {state}; give the --state that the daemon had.")
    return contextlib.closing(Store(state_folder(state)))


def _unknown(name: str) -> BridgeError:
    return BridgeError(f"There is no saved session {name!r}; see `tickbridge sessions list`.")


def _describe(store: Store, name: str, saved: float) -> dict[str, Any]:
    row = {"session": name, "saved": datetime.fromtimestamp(saved).isoformat(" ", "seconds")}
    try:
        if (snapshot := store.load(name)) is None:
            return row | {"status": "just removed"}
        card = saved_codec(snapshot).scorecard()
    except (BridgeError, ControllerError) as error:
        return row | {"status": str(error)}
    progress, setup = snapshot.progress, snapshot.progress.setup
    return row | {
        "engine": setup.hello.engine,
        "task": setup.hello.task,
        "experiment": setup.hello.experiment,
        "controller": setup.controller,
        "seed": setup.seed,
        "ticks": progress.ticks,
        "fitness": card.overall if card.measure == "fitness" else None,
        **status.figures(card),
        "status": ("finished" if progress.finished else "open") + (", kept" if setup.kept else ""),
    }
