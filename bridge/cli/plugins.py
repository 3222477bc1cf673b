"""`tickbridge controllers`."""

from typing import Annotated

import typer
from typer import Argument, Option

from bridge.cli import options
from bridge.errors import BridgeError

app = typer.Typer()


@app.callback(invoke_without_command=True)
def controllers(context: typer.Context) -> None:
    """List the controllers that can be plugged in, or check one."""
    if context.invoked_subcommand:
        return
    from bridge.cli import listing, output
    from controllers import Spec
    from controllers.loading import catalogue, plugins
    from controllers.loading.spec import ENTRY_POINTS

    installed = plugins.installed(ENTRY_POINTS)
    indent = max(map(len, [*catalogue.BUILT_INS, *installed])) + 2
    for name, built_in in catalogue.BUILT_INS.items():
        defaults = tuple((k, "..." if v is None else v) for k, v in built_in.defaults().items())
        listing.print_entry(name, "bold", indent, built_in.summary)
        listing.print_entry("", "", indent, " ".join(str(Spec("", defaults)).split(",")[1:]), "dim")
    for name in installed:
        listing.print_entry(name, "bold", indent, "an installed plug-in")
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
    timeout: options.CheckTimeout = 300,
) -> None:
    """Try a controller's actions, seeding, saving and speed on made-up ticks."""
    from bridge.cli import listing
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
    listing.print_findings(name, findings, timeout)
