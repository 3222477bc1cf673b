"""`tickbridge sessions`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bridge.cli import options

app = typer.Typer(help="List, export and remove saved sessions.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="As `sessions list` shows it.")]

_BARS = "▁▂▃▄▅▆▇█"
_PLAIN_BARS = "_.-=+*#@"


@app.command("list")
def list_sessions(state: options.State = None, as_json: options.Json = False) -> None:
    """Show the saved sessions with their scores and learning curves, the newest last."""
    import json

    from bridge.cli import output
    from bridge.daemon.saved import list_saved
    from bridge.logs import printable
    from bridge.storage.store import state_folder

    rows = list_saved(state)
    if as_json:
        print(json.dumps(rows, indent=2))
    elif rows:
        columns = ["session", "saved", "engine", "controller", "ticks", "score", "curve", "status"]
        bars = _PLAIN_BARS if output.results.options.ascii_only else _BARS
        shown = (
            row | {"score": _score(row), "curve": _sparkline(row.get("curve", []), bars)}
            for row in rows
        )
        cells = ([printable(str(row.get(key) or "-")) for key in columns] for row in shown)
        output.print_table(columns, cells)
    else:
        output.notices.print(f"There are no saved sessions in {state_folder(state)}.")


@app.command()
def export(
    name: Name,
    file: Annotated[Path, typer.Argument(help="The brain file to make.")],
    state: options.State = None,
) -> None:
    """Turn a saved session into a brain file."""
    from bridge.daemon.saved import export_saved

    export_saved(state, name, file)
    print(f"wrote {file}")


@app.command()
def remove(name: Name, state: options.State = None) -> None:
    """Delete a saved session that is not connected."""
    from bridge.daemon.saved import remove_saved

    remove_saved(state, name)


def _score(row: dict[str, Any]) -> str:
    if row.get("overall") is None:
        return ""
    if row["fitness"] is not None:
        return f"fitness {row['fitness']:.3f}"
    metrics = {row["measure"]: row["overall"]} | row["metrics"]
    return ", ".join(f"{name} {value:.4g}" for name, value in metrics.items())


def _sparkline(curve: list[float], bars: str) -> str:
    low, high = min(curve, default=0), max(curve, default=0)
    return "".join(bars[round((len(bars) - 1) * (x - low) / (high - low or 1))] for x in curve)
