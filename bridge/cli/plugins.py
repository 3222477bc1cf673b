"""`tickbridge controllers`."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from bridge.cli import options
from bridge.errors import BridgeError

if TYPE_CHECKING:
    from collections.abc import Iterator

    from controllers.loading.check import Finding

WIDEST = 100

app = typer.Typer()


@app.callback(invoke_without_command=True)
def controllers(context: typer.Context) -> None:
    """List the controllers that can be plugged in, or check one."""
    if context.invoked_subcommand:
        return
    from bridge.cli import output
    from controllers import Spec
    from controllers.loading import catalogue, plugins
    from controllers.loading.spec import ENTRY_POINTS

    installed = plugins.installed(ENTRY_POINTS)
    indent = max(map(len, [*catalogue.BUILT_INS, *installed])) + 2
    for name, built_in in catalogue.BUILT_INS.items():
        defaults = tuple((k, "..." if v is None else v) for k, v in built_in.defaults().items())
        _print_entry(name, "bold", indent, built_in.summary)
        _print_entry("", "", indent, " ".join(str(Spec("", defaults)).split(",")[1:]), "dim")
    for name in installed:
        _print_entry(name, "bold", indent, "an installed plug-in")
    output.notices.print(
        "\nParameters follow commas:  --controller sarn-80,aging=0.001"
        "\nYour own:                  --controller file.py:Class, or module:Class"
        "\nCheck it first:            tickbridge controllers check file.py:Class"
    )


@app.command()
def check(
    name: Annotated[str, Argument(metavar="NAME[,KEY=VALUE...]", help="As for --controller.")],
    inputs: Annotated[
        int | None,
        Option(
            min=1, max=4096, help="Try a problem with this many inputs instead of the dodge task."
        ),
    ] = None,
    actions: Annotated[int, Option(min=1, max=4096, help="How many there are to choose from.")] = 3,
    seed: options.Seed = 0,
    timeout: Annotated[
        float, Option(min=1, max=1e6, metavar="SECONDS", help="Give up on a longer check.")
    ] = 300,
) -> None:
    """Try a controller's actions, seeding, saving and speed on made-up ticks."""
    from bridge.dodge.task import dodge_problem
    from controllers import Problem, Spec
    from controllers.loading import check

    problem = Problem((-1.0,) * inputs, (1.0,) * inputs, actions) if inputs else None
    findings = check.check(Spec.parse(name), problem or dodge_problem(actions), seed or 0)
    failed = []
    while finding := _next_finding(findings, timeout):
        verdict, style = _VERDICTS[finding.passed]
        _print_entry(f"{verdict:9}{finding.check}", style, 36, finding.detail)
        if finding.passed is False:
            failed.append(finding.check)
    if failed:
        raise BridgeError(f"{name} failed: {'; '.join(failed)}.")


def _next_finding(findings: "Iterator[Finding]", timeout: float) -> "Finding | None":
    import contextlib
    import os
    import sys
    import threading

    def give_up() -> None:
        advice = "see whether the controller hangs, or raise --timeout"
        print(f"tickbridge: A check had not ended after {timeout:g} s; {advice}.", file=sys.stderr)
        os._exit(1)  # nothing else ends a call that never returns

    watchdog = threading.Timer(timeout, give_up)
    watchdog.start()
    try:
        with contextlib.redirect_stdout(sys.stderr):  # what a plug-in prints is no result
            return next(findings, None)
    finally:
        watchdog.cancel()


_VERDICTS = {True: ("ok", "green"), False: ("FAILED", "bold red"), None: ("skipped", "dim")}


def _print_entry(label: str, label_style: str, indent: int, text: str, style: str = "") -> None:
    """Text that wraps beside its label, with no padding after it to clutter a pipe."""
    from rich.text import Text

    from bridge.cli.output import results

    width = min(results.width, WIDEST) if results.is_terminal else WIDEST
    lines = textwrap.wrap(
        text, max(20, width - indent), break_long_words=False, break_on_hyphens=False
    )
    body = ("\n" + " " * indent).join(lines)
    results.print(Text.assemble((label.ljust(indent), label_style), (body, style)), soft_wrap=True)
