"""`tickbridge play`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bridge.cli import options


def play(
    engine: Annotated[
        options.Engine, Option(help="Where you play; the mock is played in a browser.")
    ] = options.Engine.mock,
    controller: options.Controller = None,
    actions: options.Actions = None,
    brain: Annotated[
        Path | None,
        Option(metavar="FILE", dir_okay=False, help="Keep your opponent here for next time."),
    ] = None,
    frozen: options.Frozen = False,
    seed: options.Seed = None,
    spectate: Annotated[
        bool, Option("--spectate", help="Watch the automatic attacker instead.")
    ] = False,
    experiment: options.Experiment = "yd",
    port: Annotated[
        int | None,
        Option(
            "--web",
            "--port",
            min=0,
            max=65535,
            metavar="PORT",
            help="The page's; 0 takes a free one. [default: the last one, if it is free]",
        ),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open the page.")] = False,
    state: options.State = None,
    record: Annotated[
        Path | None,
        Option(metavar="DIR", file_okay=False, help="For recordings. [default: your data folder]"),
    ] = None,
    no_record: Annotated[bool, Option("--no-record", help="Record nothing.")] = False,
    quake2: options.Quake2 = None,
    ut2004: options.UT2004 = None,
) -> None:
    """Be the attacker: shoot at a learner, and watch it adapt."""
    import logging

    from bridge import logs
    from bridge.arena.experiment import load
    from bridge.env.engines import Launch
    from bridge.play.attack import Attack, learner_settings, recordings_folder

    logs.configure(level=logging.WARNING)
    settings = learner_settings(
        controller=controller,
        actions=actions,
        brain=brain,
        frozen=frozen,
        seed=seed,
        state=options.state_folder(state),
        record=None if no_record else record or recordings_folder(),
    )
    launch = Launch(quake2, ut2004)
    Attack(settings, load(experiment), launch, seed, port, spectate, not no_browser).play(engine)
