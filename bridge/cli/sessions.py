"""`tickbridge sessions`."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bridge.cli import options
from bridge.errors import BridgeError

if TYPE_CHECKING:
    from bridge.storage.store import Store

app = typer.Typer(help="List, export and remove saved sessions.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="As `sessions list` shows it.")]


@app.command("list")
def list_sessions(
    state: options.State = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show the saved sessions, the newest last."""
    import json

    from bridge.cli import output
    from bridge.logs import printable

    with _open(state) as store:
        rows = [_describe(store, name, saved) for name, saved in store.names().items()]
    if as_json:
        print(json.dumps(rows, indent=2))
    elif rows:
        columns = ["session", "saved", "engine", "controller", "ticks", "fitness", "status"]
        shown = (row | {"fitness": output.fitness(row.get("fitness"))} for row in rows)
        cells = ([printable(str(row.get(key) or "-")) for key in columns] for row in shown)
        output.print_table(columns, cells)
    else:
        output.notices.print(f"There are no saved sessions in {options.state_folder(state)}.")


@app.command()
def export(
    name: Name,
    file: Annotated[Path, typer.Argument(help="The brain file to make.")],
    state: options.State = None,
) -> None:
    """Turn a saved session into a brain file."""
    if file.exists():
        raise BridgeError(f"{file} exists already; remove it or choose another name.")
    with _open(state) as store:
        if (snapshot := store.load(name)) is None:
            raise _unknown(name)
    file.parent.mkdir(parents=True, exist_ok=True)
    snapshot.brain().write(file)
    print(f"wrote {file}")


@app.command()
def remove(name: Name, state: options.State = None) -> None:
    """Delete a saved session. Disconnect its engine first, or it is saved again."""
    with _open(state) as store:
        if not store.remove(name):
            raise _unknown(name)


def _open(state: Path | None) -> contextlib.closing["Store"]:
    from bridge.storage.store import Store

    folder = options.state_folder(state)
    if state and not folder.is_dir():
        raise BridgeError(f"There is no folder {folder}; give the --state that the daemon had.")
    return contextlib.closing(Store(folder))


def _unknown(name: str) -> BridgeError:
    return BridgeError(f"There is no saved session {name!r}; see `tickbridge sessions list`.")


def _describe(store: "Store", name: str, saved: float) -> dict[str, Any]:
    from datetime import datetime

    from bridge.storage.container import StorageError

    row = {"session": name, "saved": datetime.fromtimestamp(saved).isoformat(" ", "seconds")}
    try:
        snapshot = store.load(name)
    except StorageError as error:
        return row | {"status": str(error)}
    if snapshot is None:
        return row | {"status": "just removed"}
    progress, setup = snapshot.progress, snapshot.progress.setup
    return row | {
        "engine": setup.hello.engine,
        "experiment": setup.hello.experiment,
        "controller": setup.controller,
        "seed": setup.seed,
        "ticks": progress.ticks,
        "fitness": progress.fitness,
        "status": ("finished" if progress.finished else "open") + (", kept" if setup.kept else ""),
    }
