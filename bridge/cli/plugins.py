"""`tickbridge controllers`."""

import textwrap
from typing import Annotated

import typer
from typer import Argument, Option

from bridge.cli import options
from bridge.errors import BridgeError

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
    task: options.OptionalTask = None,
    inputs: Annotated[
        int | None,
        Option(min=1, max=4096, help="Make up a problem with this many inputs instead."),
    ] = None,
    actions: Annotated[int, Option(min=1, max=4096, help="How many there are to choose from.")] = 3,
    seed: options.Seed = 0,
    timeout: Annotated[
        float, Option(min=1, max=1e6, metavar="SECONDS", help="Give up on a longer check.")
    ] = 300,
) -> None:
    """Try a controller's actions, seeding, saving and speed on made-up ticks."""
    from bridge.storage.resolving import resolve_controller
    from bridge.tasks.catalogue import TaskSpec
    from controllers import Problem
    from controllers.loading import check

    if task and inputs:
        raise BridgeError("A task has inputs of its own; give either --task or --inputs.")
    if inputs:
        problem = Problem((-1.0,) * inputs, (1.0,) * inputs, actions)
    else:
        problem = TaskSpec.of(task or f"dodge,actions={actions}").build().problem
    findings = check.check(resolve_controller(name), problem, seed or 0)
    failed = []
    while finding := check.next_finding(findings, timeout):
        verdict, style = _VERDICTS[finding.passed]
        _print_entry(f"{verdict:9}{finding.check}", style, 36, finding.detail)
        if finding.passed is False:
            failed.append(finding.check)
    if failed:
        raise BridgeError(f"{name} failed: {'; '.join(failed)}.")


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
