"""CSV files that spreadsheets and pandas both read as they are meant."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from bridge.storage.files import write_atomically


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Replaces a file. A text that a spreadsheet would take for a formula gets a leading '."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    write_atomically(path, text.getvalue().encode(errors="replace"))


def _inert(value: object) -> object:
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
