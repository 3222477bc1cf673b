"""Walked and sensed worlds, over real sockets."""

import asyncio
import contextlib
import itertools
import random
import re
import threading

import pytest

from bridge.errors import BridgeError
from bridge.quagent.background import learn_in_thread, learn_on_engine
from bridge.quagent.client import QuagentError, connect
from bridge.quagent.learning import Run, Settings
from quake2_quagent.host import Config, open_host
from quake2_quagent.plan import Plan
from tests.bridge.quagent.levels import assert_explored, rooms


def host_of(plan, engine="mock"):
    return open_host(plan, engine=engine, fast=True, config=Config(decay=False))


async def explore(plan, engine="mock", **settings):
    run = Run("sense", Settings(**settings))
    async with host_of(plan, engine) as host, connect(port=host.port) as bot:
        await learn_in_thread(run, bot)
        assert sorted(await bot.inventory()) == sorted(run.world.collected)
    return run.report()


@contextlib.asynccontextmanager
async def meddled(plan, meddle, timeout=30):
    """A bot whose requests pass through `meddle` on their way to the host."""

    async def pump(reader, writer, change):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            async for line in reader:
                writer.write(change(line.decode()).encode())

    async def relay(reader, writer):
        answers, requests = await asyncio.open_connection("127.0.0.1", host.port)
        await asyncio.gather(pump(reader, requests, meddle), pump(answers, writer, str))

    async with (
        host_of(plan) as host,
        await asyncio.start_server(relay, "127.0.0.1", 0) as server,
        connect(port=server.sockets[0].getsockname()[1], timeout=timeout) as bot,
    ):
        yield bot


async def test_a_walked_world_teaches_what_a_simulated_one_does(engine):
    settings = Settings("td", trials=25, seed=3)
    walked = Run("4x3", settings, walked=True)
    plan = Plan.load("4x3")

    def check_position(run):
        assert plan.cell_at(*run.pilot.position) == run.world.grid.cells[run.world.state]

    async with host_of(plan, engine) as host, connect(port=host.port) as bot:
        await learn_in_thread(walked, bot, check_position)
        assert await bot.inventory() == []
    assert walked.report() == Run("4x3", settings).learn().report()


async def test_a_host_with_another_level_is_noticed():
    run = Run("4x3", Settings(), walked=True)
    async with host_of(Plan.parse("....\n####\nS...")) as host, connect(port=host.port) as bot:
        with pytest.raises(BridgeError, match="--map on the same plan"):
            await learn_in_thread(run, bot)


@pytest.mark.parametrize("seed", range(70_001, 70_006))
async def test_generated_levels_are_explored(engine, seed):
    plan = rooms(seed)
    assert_explored(plan, await explore(plan, engine))


async def test_a_level_so_long_that_the_lattice_drifts_through_the_walls(engine):
    plan = rooms(70_010, across=9)
    assert_explored(plan, await explore(plan, engine))


@pytest.mark.parametrize("settings", [{"gamma": 1}, {"spacing": 48}, {"spacing": 90}])
async def test_other_settings_explore_too(settings):
    plan = rooms(70_020)
    assert_explored(plan, await explore(plan, **settings))


@pytest.mark.parametrize("learner", ["due", "adp", "td"])
async def test_learners_that_ignore_the_map_explore_and_are_kept_from_harm(learner):
    plan = Plan.parse("S..#.+\n.-....\n...#~~")
    assert_explored(plan, await explore(plan, learner=learner))


async def test_data_is_fetched_when_its_own_state_lies_in_the_wall():
    report = await explore(Plan.parse("S+"), spacing=110)
    assert (report["states"], report["collected"]) == (1, ["data"])


async def test_data_behind_a_wall_or_kryptonite_is_given_up():
    report = await explore(Plan.parse("+#.S.-.+"))
    assert (report["finished"], report["collected"]) == (True, [])
    assert len(report["uncollected_positions"]) == 2


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize("plan", ["S", "~S~", "-S-"])
async def test_an_explorer_that_could_never_move_fails(plan, gamma):
    with pytest.raises(BridgeError, match="could never move from its start"):
        await explore(Plan.parse(plan), gamma=gamma)


async def test_the_map_so_far_has_the_papers_rewards():
    report = await explore(Plan.parse("#-##\n.S~.\n#+##"), trials=2)
    rewards = {
        symbol: utility
        for row in zip(report["map"], report["utilities"], strict=True)
        for symbol, utility in zip(*row, strict=True)
    }
    assert (rewards["?"], rewards["-"], rewards["~"]) == (0.5, -1, -1)
    assert report["collected"] == ["data"]


async def test_another_bot_in_the_way_is_no_cliff():
    run = Run("sense", Settings())
    async with (
        host_of(Plan.parse("S.S.")) as host,
        connect(port=host.port) as bot,
        connect(port=host.port),
    ):
        await learn_in_thread(run, bot)
    assert run.chart().map[1] == "#S.x"


@pytest.fixture
def sloppy():
    rng = random.Random(0)

    def sloppy(line):
        if match := re.match(r"do (walkby|turnby) (\S+)", line):
            error = rng.uniform(0.9, 1.08) if match[1] == "walkby" else rng.uniform(0.99, 1.01)
            return f"do {match[1]} {float(match[2]) * error}\n"
        return line

    return sloppy


async def test_drift_is_corrected(sloppy):
    plan, run = rooms(70_030), Run("sense", Settings())
    async with meddled(plan, sloppy) as bot:
        await learn_in_thread(run, bot)
    assert_explored(plan, run.report())


async def test_a_grid_world_is_walked_on_a_host_that_measures_roughly(sloppy):
    run = Run("4x3", Settings(trials=10), walked=True)
    async with meddled(Plan.load("4x3"), sloppy) as bot:
        await learn_in_thread(run, bot)
    assert run.report() == Run("4x3", run.settings).learn().report()


@pytest.mark.parametrize(
    ("instead", "cause", "timeout"), [("", "did not answer", 2), ("do dance\n", "refused", 30)]
)
async def test_a_host_that_fails_leaves_what_was_learned(instead, cause, timeout):
    run, count = Run("sense", Settings()), itertools.count()
    async with meddled(
        rooms(1), lambda line: line if next(count) < 100 else instead, timeout
    ) as bot:
        with pytest.raises(QuagentError, match=cause):
            await learn_in_thread(run, bot)
    report = run.report()
    assert report["states"] > 10
    assert not report["finished"]


async def test_the_event_loop_runs_while_the_learner_thinks():
    run, loop = Run("4x3", Settings(trials=1), walked=True), asyncio.get_running_loop()
    act, served = run.learner.act, []

    def think(state, reward):
        ran = threading.Event()
        loop.call_soon_threadsafe(ran.set)
        served.append(ran.wait(30))
        return act(state, reward)

    run.learner.act = think
    await learn_on_engine(run)
    assert served
    assert all(served)


async def test_a_cancelled_run_has_stopped():
    run, loop = Run("4x3", Settings(trials=10**9)), asyncio.get_running_loop()
    learn, threads, ended = run.learn, set(), threading.Event()

    def learn_until_cancelled(observer):
        threads.add(threading.get_ident())
        loop.call_soon_threadsafe(task.cancel)
        try:
            learn(observer)
        finally:
            ended.set()

    run.learn = learn_until_cancelled
    task = asyncio.create_task(learn_in_thread(run))
    with pytest.raises(asyncio.CancelledError):
        await task
    assert ended.is_set()
    assert threading.get_ident() not in threads
