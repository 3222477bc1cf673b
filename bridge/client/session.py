"""Plays a task against a daemon."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from bridge.address import Address
from bridge.arena.engines import open_arena
from bridge.arena.environment import Dodge, DodgeEnvironment
from bridge.arena.experiment import Experiment
from bridge.client.drivers import RealTime
from bridge.client.link import PATIENCE, Link
from bridge.client.proxies import DodgeProxy, VectorProxy
from bridge.dodge.wire import ACTIONS, Tick
from bridge.env import Episode
from bridge.env.engines import Launch, find_engine
from bridge.env.loop import play_episodes, seeds_of
from bridge.errors import BridgeError
from bridge.protocol.messages import MAX_NAME, Hello, Result
from bridge.tasks.catalogue import TaskSpec


@dataclass(frozen=True)
class Played:
    """What has come of playing a task."""

    result: Result
    """The daemon's."""
    episodes: list[Episode] | None = None
    """Those that count, as in a run. None for one experiment of dodge, which has the result."""


def task_on(engine: str | None, task: str | None, experiment: str | None) -> TaskSpec:
    """The task that `tickbridge engine` is asked for, checked against the engine that is named."""
    if not (engine or task):
        raise BridgeError("Name an engine for the dodge task, such as mock, or give --task.")
    spec = TaskSpec.of(task or "dodge")
    if spec.task_class() is Dodge:
        given = {"engine": engine, "experiment": experiment}
        spec = spec.with_parameters({k: v for k, v in given.items() if v} | dict(spec.parameters))
    elif experiment:
        raise BridgeError(f"--experiment is a setting of dodge, not of {spec.name}; leave it out.")
    spec = spec.settled()
    if engine not in (None, own := spec.build().engine):
        raise BridgeError(f"{spec.name} runs on {own}; write `tickbridge engine {own} --task ...`.")
    return spec


def play_task(
    task: TaskSpec,
    address: Address,
    launch: Launch,
    *,
    games: int = 1,
    steps: int = 0,
    seed: int | None = None,
    session: str | None = None,
    token: str | None = None,
    patience: float = PATIENCE,
) -> Played:
    """Plays as `run` would. One experiment of dodge goes as `<tick>`, and all else as `<ticks>`."""
    playable = task.build()
    dodge = playable if isinstance(playable, Dodge) else None
    if dodge and games == 1 and not steps:
        identity: dict[str, Any] = {"seed": seed, "session": session, "token": token}
        return Played(
            run_engine(
                dodge.engine, dodge.experiment, address, launch, patience=patience, **identity
            )
        )
    if launch.real_time:
        raise BridgeError("--real-time is for one experiment of dodge; leave it out.")
    with playable.open(games, launch) as environment:
        hello = Hello(
            engine=playable.engine,
            task=task.label[:MAX_NAME],
            session=session,
            seed=seed,
            lockstep=True,
            agents=environment.rows,
            problem=environment.problem,
            period=None if dodge else environment.period,
            token=token,
        )
        with Link(address, hello, patience) as link:
            seeds = seeds_of(link.game_seed, games)
            episodes = play_episodes(environment, VectorProxy(environment, link), seeds, steps)
            return Played(link.finish(), episodes)


def hello_from(engine: str, experiment: Experiment, *, real_time: bool) -> Hello:
    """The hello of one of our arenas."""
    return Hello(
        engine=engine,
        experiment=experiment.name,
        max_damage=find_engine(engine).load_arena().UNITS.max_damage,
        lockstep=not real_time,
    )


def run_engine(
    engine: str,
    experiment: Experiment,
    address: Address,
    launch: Launch | None = None,
    *,
    watch: Callable[[Tick], object] = lambda _: None,
    patience: float = PATIENCE,
    **identity: Any,
) -> Result:
    """Plays one experiment of dodge. `identity` is the hello's seed, session and token.

    `watch` is shown each tick of a game in lockstep.
    """
    launch = launch or Launch()
    if connector := find_engine(engine).connector:
        connect: Callable[..., Result] = pkgutil.resolve_name(connector)
        identity = dict.fromkeys(("seed", "session", "token")) | identity
        return connect(experiment, address, launch, patience=patience, **identity)
    hello = replace(hello_from(engine, experiment, real_time=launch.real_time), **identity)
    with Link(address, hello, patience) as link:
        if launch.real_time:
            with open_arena(engine, experiment, [link.game_seed], launch) as arena:
                return RealTime(arena, link).run()
        # The daemon decides how many of the actions its learner gets.
        task = Dodge(experiment=experiment, engine=engine, actions=len(ACTIONS))
        with task.open(1, launch) as environment:
            proxy = dodge_proxy(environment, link)
            play_episodes(environment, proxy, [link.game_seed], watch=lambda _: watch(proxy.tick))
        return link.finish()


def dodge_proxy(environment: object, link: Link) -> DodgeProxy:
    """The controller that has a daemon play a dodge environment of one game."""
    assert isinstance(environment, DodgeEnvironment)
    return DodgeProxy(environment.problem, lambda: environment.observer.ticks, link)
