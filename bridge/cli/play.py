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
        int,
        Option(
            "--web",
            "--port",
            min=0,
            max=65535,
            metavar="PORT",
            help="The page's; 0 takes a free one.",
        ),
    ] = 0,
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
    import math

    import platformdirs

    from bridge import logs
    from bridge.arena.experiment import load
    from bridge.daemon.limits import Limits
    from bridge.daemon.settings import Settings
    from bridge.play.visit import Visit
    from bridge.storage.brain import choose_learner, starting_brain
    from controllers.seeds import fresh_seed

    logs.configure(level=logging.WARNING)
    saved = starting_brain(brain, frozen=frozen)
    record = record or platformdirs.user_data_path("tickbridge", appauthor=False) / "recordings"
    settings = Settings(
        *choose_learner(controller, actions, saved),
        seed=fresh_seed() if seed is None else seed,
        state=options.state_folder(state),
        brain=brain,
        frozen=frozen,
        record=None if no_record else record,
        limits=Limits(idle_seconds=math.inf),  # a game may stay paused all night
    )
    visit = Visit(settings, load(experiment), port, spectate)
    match engine:
        case options.Engine.mock:
            visit.in_browser(launch=not no_browser)
        case options.Engine.quake2:
            visit.in_quake2(quake2, seed)
        case options.Engine.ut2004:
            visit.in_ut2004(ut2004, seed)
