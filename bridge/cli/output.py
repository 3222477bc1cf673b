"""Results go to standard output; progress and notices to standard error."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from rich.table import Table

# Without markup, so that users' names are printed as they are.
results = Console(markup=False, highlight=False, emoji=False)
notices = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str = "") -> None:
    """Prints a table of results."""
    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*row)
    if title:
        results.print(title, style="bold", soft_wrap=True)
    if not results.is_terminal:
        results.width = 1000  # a pipe has no edge to wrap at
    results.print(table)


@contextlib.contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Shows a bar on a terminal, and gives a function that advances it by an amount."""
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(
        *columns, console=notices, transient=True, disable=not notices.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)


def fitness(value: float | None) -> str:
    """A fitness as tables show it, or a dash for none."""
    return "-" if value is None else f"{value:.3f}"
