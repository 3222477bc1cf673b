"""`tickbridge controllers`."""

import typer

app = typer.Typer()


@app.callback(invoke_without_command=True)
def controllers(context: typer.Context) -> None:
    """List the controllers that can be plugged in, or check one."""
    if context.invoked_subcommand:
        return
    from bridge.cli import output
    from controllers import Spec, catalogue, plugins
    from controllers.spec import ENTRY_POINTS

    rows = []
    for name, built_in in catalogue.BUILT_INS.items():
        defaults = tuple((k, "…" if v is None else v) for k, v in built_in.defaults().items())
        rows.append([name, built_in.summary, " ".join(str(Spec("", defaults)).split(",")[1:])])
    rows += [[name, "an installed plug-in", ""] for name in plugins.installed(ENTRY_POINTS)]
    output.print_table(["controller", "what it is", "parameters"], rows)
    output.notices.print("\nParameters follow commas: sarn-80,aging=0.001")
    output.notices.print("Your own: --controller file.py:Class or module:Class")
