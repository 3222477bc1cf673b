"""The learning curve, and the folder that keeps it."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from bridge.errors import BridgeError
from bridge.lab.tables import write_csv
from bridge.storage.container import check_version, damaged
from bridge.storage.files import write_atomically

FORMAT = 2
RECORD, TABLE, PLOT = "training.json", "curve.csv", "curve.png"
PANELS_ACROSS = 3

Point = dict[str, int | float]
"""One stretch of training: `steps` and seconds `elapsed` at its end, the number of `episodes`
that ended in it, a step's mean `reward`, those episodes' mean metrics, and the diagnostics."""


def columns(curve: Sequence[Point]) -> list[str]:
    """The names in a curve, in the order of its fullest point."""
    return list(dict.fromkeys(name for point in sorted(curve, key=len)[::-1] for name in point))


@dataclass(frozen=True)
class _Version:
    format: int


@dataclass(frozen=True)
class _Record:
    format: int
    training: str
    """The session id of the brain whose curve it is."""
    curve: list[Point]


class CurveFolder:
    """The curve of one brain, which grows each time that the brain is trained."""

    def __init__(self, path: Path, training: str, steps: int) -> None:
        self._path, self._training = path, training
        self._earlier = self._read(steps)

    def write(self, curve: Sequence[Point]) -> None:
        """Writes the earlier points and these."""
        points = self._joined(curve)
        record = _Record(FORMAT, self._training, points)
        write_atomically(self._path / RECORD, msgspec.json.encode(record))
        names = columns(points)
        write_csv(self._path / TABLE, names, ([*map(point.get, names)] for point in points))

    def draw(self, curve: Sequence[Point], title: str) -> None:
        """Plots everything against the steps, a panel each."""
        from matplotlib.ticker import EngFormatter

        from bridge.lab import style

        points = self._joined(curve)
        names = [name for name in columns(points) if name not in ("steps", "elapsed", "episodes")]
        rows = math.ceil(len(names) / PANELS_ACROSS)
        with (chart := style.Chart(rows, PANELS_ACROSS, height=0.6 + 1.9 * rows)) as panels:
            for axes, name in zip(panels, names, strict=False):
                line = [(point["steps"], point[name]) for point in points if name in point]
                axes.plot(*zip(*line, strict=True), marker="o" if len(line) < 10 else "")
                axes.set(title=style.literal(name), xlim=(0, points[-1]["steps"] * 1.02))
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            for axes in panels[len(names) :]:
                axes.set_visible(False)
            chart.figure.suptitle(style.literal(title))
            chart.figure.supxlabel("steps", fontsize="medium")
        write_atomically(self._path / PLOT, chart.png)

    def _joined(self, curve: Sequence[Point]) -> list[Point]:
        before = self._earlier[-1]["elapsed"] if self._earlier else 0.0
        later = (point | {"elapsed": round(before + point["elapsed"], 3)} for point in curve)
        return [*self._earlier, *later]

    def _read(self, steps: int) -> list[Point]:
        file = self._path / RECORD
        if file.exists():
            try:
                data = file.read_bytes()
                check_version(msgspec.json.decode(data, type=_Version).format, FORMAT, str(file))
                record = msgspec.json.decode(data, type=_Record)
                reached, _ = record.curve[-1]["steps"], record.curve[-1]["elapsed"]
            except (ValueError, LookupError) as error:
                raise damaged(str(file)) from error
            if record.training == self._training and reached <= steps:
                return record.curve
        elif not any((self._path / name).exists() for name in (TABLE, PLOT)):
            return []
        raise BridgeError(f"{self._path} holds the curve of another brain; choose another --out.")


@contextlib.contextmanager
def open_folder(path: Path, training: str, steps: int) -> Iterator[CurveFolder]:
    """The folder for a brain that has come so far, locked against other commands."""
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / ".lock").acquire(blocking=False)
    except Timeout:
        raise BridgeError(f"Another command is writing to {path}; choose another --out.") from None
    with lock:
        yield CurveFolder(path, training, steps)
