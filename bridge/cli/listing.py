"""Printing that `controllers` and `tasks` share: entries of a list, and the findings of a check."""

import contextlib
import os
import sys
import textwrap
import threading
from collections.abc import Iterator

from rich.text import Text

from bridge.cli.output import results
from bridge.errors import BridgeError
from controllers.loading.check import Finding

WIDEST = 100

_VERDICTS = {True: ("ok", "green"), False: ("FAILED", "bold red"), None: ("skipped", "dim")}


def print_entry(label: str, label_style: str, indent: int, text: str, style: str = "") -> None:
    """Text that wraps beside its label, with no padding after it to clutter a pipe."""
    width = min(results.width, WIDEST) if results.is_terminal else WIDEST
    lines = textwrap.wrap(
        text, max(20, width - indent), break_long_words=False, break_on_hyphens=False
    )
    body = ("\n" + " " * indent).join(lines)
    results.print(Text.assemble((label.ljust(indent), label_style), (body, style)), soft_wrap=True)


def print_findings(name: str, findings: Iterator[Finding], timeout: float) -> None:
    """Prints each as it comes, and raises at the end if any failed."""
    failed = []
    while finding := _next_finding(name, findings, timeout):
        verdict, style = _VERDICTS[finding.passed]
        print_entry(f"{verdict:9}{finding.check}", style, 36, finding.detail)
        if finding.passed is False:
            failed.append(finding.check)
    if failed:
        raise BridgeError(f"{name} failed: {'; '.join(failed)}.")


def _next_finding(name: str, findings: Iterator[Finding], timeout: float) -> Finding | None:
    def give_up() -> None:
        advice = f"see whether {name} hangs, or raise --timeout"
        print(f"tickbridge: A check had not ended after {timeout:g} s; {advice}.", file=sys.stderr)
        os._exit(1)  # nothing else ends a call that never returns

    watchdog = threading.Timer(timeout, give_up)
    watchdog.start()
    try:
        with contextlib.redirect_stdout(sys.stderr):  # what a plug-in prints is no result
            return next(findings, None)
    finally:
        watchdog.cancel()
