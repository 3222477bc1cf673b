"""`tickbridge play`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from bridge.cli import options
from bridge.errors import BridgeError

if TYPE_CHECKING:
    from bridge.play.fight_hud import Standing

DODGE = "Dodge only"


def play(
    task: Annotated[
        str,
        Option(
            metavar=options.NAME_WITH_PARAMETERS,
            help="duel or deathmatch, which you fight in Quake II; or dodge, in which you shoot.",
        ),
    ] = "dodge",
    controller: Annotated[
        list[str] | None,
        Option(
            metavar=options.NAME_WITH_PARAMETERS,
            help=f"{options.CONTROLLER_HELP} Give it twice to watch a fight of two. "
            "[default: fighter; for dodge, the brain's or planner]",
        ),
    ] = None,
    spectate: Annotated[bool, Option("--spectate", help="Watch bots play in your place.")] = False,
    frozen: options.Frozen = False,
    seed: options.Seed = None,
    quake2: options.Quake2 = None,
    engine: Annotated[
        options.EngineName | None,
        Option(help="Where you play dodge. [default: mock, which is played in a browser]"),
    ] = None,
    actions: options.Actions = None,
    brain: Annotated[
        Path | None,
        Option(
            metavar="FILE", dir_okay=False, help=f"{DODGE}: start from this file, and save to it."
        ),
    ] = None,
    experiment: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help=f"{DODGE}: the range, and the automatic attacker's aim and pace. [default: yd]",
        ),
    ] = None,
    port: Annotated[
        int | None,
        Option(
            "--web",
            "--port",
            min=0,
            max=65535,
            metavar="PORT",
            help=f"{DODGE}: the page's; 0 takes a free one. [default: the last one, if it is free]",
        ),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open the page.")] = False,
    state: options.State = None,
    record: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            file_okay=False,
            help=f"{DODGE}: for recordings. [default: your data folder]",
        ),
    ] = None,
    no_record: Annotated[bool, Option("--no-record", help="Record nothing.")] = False,
    ut2004: options.UT2004 = None,
) -> None:
    """Fight a bot in the real Quake II, or shoot at one that learns to dodge."""
    import logging

    from bridge import logs
    from bridge.env.engines import Launch
    from bridge.tasks.catalogue import TaskSpec

    logs.configure(level=logging.WARNING)
    spec, controllers = TaskSpec.of(task), controller or []
    if spec.name != "dodge":
        from bridge.play.fight import fight
        from bridge.play.lineup import Lineup

        lineup = Lineup.of(spec, controllers, spectate=spectate)
        if brain:
            raise BridgeError(f"A fight saves no brain; to fight one, use --controller {brain}.")
        _refuse_for_a_fight(
            engine=None if engine == lineup.task.engine else engine,
            actions=actions,
            experiment=experiment,
            web=port,
            record=record,
        )
        _print_scores(fight(lineup, seed=seed, frozen=frozen, folder=quake2))
        return

    from bridge.play.attack import Attack, dodge_for, learner_settings, recordings_folder

    if len(controllers) > 1:
        raise BridgeError("Dodge has one learner; give --controller once.")
    dodge, actions = dodge_for(spec, engine=engine, experiment=experiment, actions=actions)
    settings = learner_settings(
        controller=controllers[0] if controllers else None,
        actions=actions,
        brain=brain,
        frozen=frozen,
        seed=seed,
        state=state,
        record=None if no_record else record or recordings_folder(),
    )
    launch = Launch(quake2, ut2004)
    Attack(settings, dodge.experiment, launch, seed, port, spectate, not no_browser).play(
        dodge.engine
    )


def _refuse_for_a_fight(**dodge_options: object) -> None:
    for name, value in dodge_options.items():
        if value is not None:
            raise BridgeError(f"--{name} is for dodge alone; leave it out of a fight.")


def _print_scores(totals: "dict[str, Standing]") -> None:
    from bridge.cli import output
    from bridge.logs import printable

    ranked = sorted(totals.items(), key=lambda pair: -pair[1].frags)
    rows = ([printable(name), str(score.frags), str(score.deaths)] for name, score in ranked)
    output.print_table(["player", "frags", "deaths"], rows)
