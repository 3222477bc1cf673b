"""`tickbridge tasks`."""

from typing import Annotated

import typer
from typer import Argument

from bridge.cli import options

app = typer.Typer()


@app.callback(invoke_without_command=True)
def tasks(context: typer.Context) -> None:
    """List the tasks with their parameters, or check one."""
    if context.invoked_subcommand:
        return
    from bridge.cli import listing, output
    from bridge.tasks import catalogue
    from controllers.loading import plugins
    from controllers.loading.naming import spell

    installed = plugins.installed(catalogue.ENTRY_POINTS)
    indent = max(map(len, [*catalogue.BUILT_INS, *installed])) + 2
    for name in catalogue.BUILT_INS:
        task_class = catalogue.TaskSpec(name).task_class()
        defaults = catalogue.parameters_of(task_class).items()
        pairs = (f"{key}={'...' if value is None else spell(value)}" for key, value in defaults)
        listing.print_entry(name, "bold", indent, task_class.__doc__.partition("\n")[0])
        listing.print_entry("", "", indent, " ".join(pairs), "dim")
    listing.print_entry("gym:ID", "bold", indent, "A Gymnasium environment, with its own keywords.")
    for name in installed:
        listing.print_entry(name, "bold", indent, "an installed plug-in")
    output.notices.print(
        "\nParameters follow commas:  --task duel,weapon=railgun"
        "\nYour own:                  --task file.py:Class, or module:Class"
        "\nCheck it first:            tickbridge tasks check file.py:Class"
    )


@app.command()
def check(
    name: Annotated[str, Argument(metavar=options.NAME_WITH_PARAMETERS, help="As for --task.")],
    seed: options.Seed = 0,
    quake2: options.Quake2 = None,
    timeout: options.CheckTimeout = 300,
) -> None:
    """Play a task at random, looking for wrong shapes, NaN, broken bounds and unseeded chance."""
    from bridge.cli import listing
    from bridge.env.engines import Launch
    from bridge.tasks import check
    from bridge.tasks.catalogue import TaskSpec

    findings = check.check(TaskSpec.parse(name), Launch(quake2), seed or 0)
    listing.print_findings(name, findings, timeout)
