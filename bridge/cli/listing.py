"""Printing that `controllers` and `tasks` share: entries of a list, and the findings of a check."""

import textwrap
from collections.abc import Iterator

from rich.text import Text

from bridge.cli.output import results
from bridge.errors import BridgeError
from controllers.loading.check import CheckResult, next_finding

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


def print_findings(name: str, findings: Iterator[CheckResult], timeout: float) -> None:
    """Prints each as it comes, and raises at the end if any failed."""
    failed = []
    while finding := next_finding(findings, timeout):
        verdict, style = _VERDICTS[finding.passed]
        print_entry(f"{verdict:9}{finding.check}", style, 36, finding.detail)
        if finding.passed is False:
            failed.append(finding.check)
    if failed:
        raise BridgeError(f"{name} failed: {'; '.join(failed)}.")
