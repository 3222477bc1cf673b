"""`tickbridge doctor`."""

from bridge.cli import options


def doctor(quake2: options.Quake2 = None, ut2004: options.UT2004 = None) -> None:
    """Show which engines work here, and how to get the rest."""
    from importlib.util import find_spec

    import typer

    from bridge.cli import output
    from bridge.ut2004.doctor import check
    from quake2_quagent import server
    from quake2_quagent.viewer import client

    findings = {
        "mock": (True, "built in"),
        "quake2": server.diagnose(quake2),
        "quake2 client": client.diagnose(quake2),
        "ut2004": check(ut2004),
    }
    extras = {"gym": ["gymnasium", "pettingzoo"], "onnx": ["onnxruntime"], "dask": ["distributed"]}
    for extra, modules in extras.items():
        found = all(map(find_spec, modules))
        cure = f'In the checkout, run: pip install ".[{extra}]"'
        findings[f"{extra} extra"] = (found, "installed" if found else cure)
    rows = [[name, "yes" if works else "no", note] for name, (works, note) in findings.items()]
    output.print_table(["part", "works", "details"], rows)
    if (quake2 and not findings["quake2"][0]) or (ut2004 and not findings["ut2004"][0]):
        raise typer.Exit(1)
