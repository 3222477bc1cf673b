"""The host: gives each connection a bot, takes requests in turn, and keeps the game's clock."""

import asyncio
import contextlib
import dataclasses
import errno
import ipaddress
import socket
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from pathlib import Path

from quake2_quagent import protocol
from quake2_quagent.accepting import keep_accepting
from quake2_quagent.engine.launcher import LOOPBACK
from quake2_quagent.errors import Quake2Error
from quake2_quagent.host.config import Config, Placement
from quake2_quagent.host.connection import LINGER_SECONDS, BotConnection
from quake2_quagent.host.game import HostedBot, QuagentGame
from quake2_quagent.host.mock import MockWorld
from quake2_quagent.host.real import RealWorld
from quake2_quagent.host.world import MAX_BOTS, HostedWorld
from quake2_quagent.level import Level
from quake2_quagent.plan import DATA, KRYPTONITE, Plan
from quake2_quagent.protocol import DYING, Event, Refusal, Reply
from quake2_quagent.server import FRAME_SECONDS, Server

ENGINE_TIMEOUT = 15
MAX_CONNECTIONS = 4 * MAX_BOTS  # with those that linger after a death or a refusal

Network = ipaddress.IPv4Network | ipaddress.IPv6Network
Log = Callable[..., object]
"""Takes an event's name, and its details as keywords."""


def _no_log(event: str, **details: object) -> None:
    pass


class Host:
    """A game that is being served at `address` and `port`; `open_host` makes one."""

    port: int
    address: str

    def __init__(
        self, game: QuagentGame, *, fast: bool, allow: Sequence[Network], log: Log
    ) -> None:
        self.game = game
        self.failure: Exception | None = None
        self.failed = asyncio.Event()
        self._fast, self._allow, self._log = fast, allow, log
        self._loop = asyncio.get_running_loop()
        self._connections: set[BotConnection] = set()
        self._waiting: dict[BotConnection, None] = {}  # a set that keeps its order
        self._next_round: asyncio.Handle | None = None
        self._next_tick: asyncio.TimerHandle | None = None
        self._running = True
        self._keep_time(self._loop.time())

    @property
    def server(self) -> Server | None:
        """The Quake II server, if that is the engine. In real time, humans can join its `port`."""
        return self.game.world.server if isinstance(self.game.world, RealWorld) else None

    def admit(self, connection: BotConnection) -> None:
        """Gives a new connection its bot, or turns it away."""
        address = ipaddress.ip_address(connection.address)
        allowed = address.is_loopback or any(address in network for network in self._allow)
        if not (allowed and self._running and len(self._connections) < MAX_CONNECTIONS):
            self._log("connection refused", address=connection.address, allowed=allowed)
            connection.abort()
            return
        self._connections.add(connection)
        try:
            connection.bot = self.game.join(connection.tell)
        except Refusal as refusal:
            self._log("bot refused", address=connection.address, reason=str(refusal))
            connection.drop(str(refusal))
        except Exception as error:
            self._fail(error)
        else:
            self._log("bot joined", address=connection.address, port=connection.port)

    def attend(self, connection: BotConnection) -> None:
        """Gives a connection a turn in the next round of requests."""
        self._waiting[connection] = None
        self._plan_round()

    def remove_bot(self, connection: BotConnection, reason: str) -> None:
        """Takes a connection's bot out of the game, if it has one."""
        if bot := connection.bot:
            connection.bot = None
            self.game.leave(bot)
            self._log("bot gone", address=connection.address, port=connection.port, reason=reason)

    def forget(self, connection: BotConnection) -> None:
        """Drops all trace of a connection that has closed."""
        self.remove_bot(connection, "the client left")
        self._connections.discard(connection)
        self._waiting.pop(connection, None)

    async def close(self) -> None:
        """Tells the clients that their bots are dying, and closes their sockets."""
        self._stop("because the host is closing")
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LINGER_SECONDS if self.failure else 0):
                while self._connections:  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
        for connection in list(self._connections):
            connection.abort()

    def _plan_round(self) -> None:
        if self._running and not self._next_round:
            self._next_round = self._loop.call_soon(self._round)

    def _round(self) -> None:
        """One request from each client that has any, so that none can keep the others waiting."""
        self._next_round = None
        try:
            self._answer_one_each()
            if self._fast and self.game.anyone_walking:
                self.game.tick()
                self._plan_round()
        except Exception as error:
            self._fail(error)

    def _answer_one_each(self) -> None:
        waiting, self._waiting = self._waiting, {}
        looking: list[tuple[BotConnection, str, tuple[HostedBot, float]]] = []
        for connection in waiting:
            bot = connection.bot
            if self._fast and bot and bot.walk:
                # How far the walk had got would depend on the race with the client.
                self.attend(connection)
                continue
            if (line := connection.next_request()) is None:
                continue
            try:
                if not bot:
                    raise Refusal("the bot is dead")
                request = protocol.parse_request(line)
                if request.command == "rays":
                    looking.append((connection, line, (bot, request.number)))
                else:
                    connection.send(Reply(True, line, self.game.answer(bot, request)))
            except Refusal as refusal:
                connection.send(Reply(False, line, str(refusal)))
            if connection.has_more:
                self.attend(connection)
        if looking:
            results = self.game.answer_rays([asker for _, _, asker in looking])
            for (connection, line, _), text in zip(looking, results, strict=True):
                connection.send(Reply(True, line, text))

    def _keep_time(self, last_due: float) -> None:
        # A short delay is made up for; a long one, such as a suspended machine, is not.
        due = max(last_due + FRAME_SECONDS, self._loop.time() - FRAME_SECONDS)
        self._next_tick = self._loop.call_at(due, self._tick, due)

    def _tick(self, due: float) -> None:
        self._keep_time(due)
        try:
            if not self._fast:
                self.game.tick()
            elif self.server:
                self.server.look()  # time stands still, but a dead engine must be noticed
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self.failure = error
        self.failed.set()
        self._stop("because the engine failed")

    def _stop(self, reason: str) -> None:
        self._running = False
        for handle in self._next_round, self._next_tick:
            if handle:
                handle.cancel()
        for connection in list(self._connections):
            connection.tell(Event(DYING, reason))


@contextlib.asynccontextmanager
async def open_host(
    level: Plan | Level,
    *,
    engine: str = "mock",
    config: Config | None = None,
    fast: bool = False,
    address: str = LOOPBACK,
    port: int = 0,
    allow: Sequence[Network] = (),
    folder: Path | None = None,
    files: Mapping[str, bytes] | None = None,
    log: Log = _no_log,
) -> AsyncIterator[Host]:
    """Hosts a level on the running loop; port 0 takes a free one.

    Only loopback and the `allow` networks may connect. `folder` and `files` go to the Quake II
    `Server`. If the engine fails, the clients are told, `failed` is set, and leaving the block
    raises the cause.
    """
    config = config or Config()
    if isinstance(level, Plan):
        config = dataclasses.replace(config, items=(*_items_of(level), *config.items))
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(_bind(address, port))
        world: HostedWorld
        if engine == "quake2":
            server = Server(
                Level.from_plan(level) if isinstance(level, Plan) else level,
                bots=MAX_BOTS,
                real_time=not fast,
                substeps=1,
                files=files,
                folder=folder,
                timeout=ENGINE_TIMEOUT,
            )
            world = RealWorld(stack.enter_context(server), flat=isinstance(level, Plan))
        elif engine != "mock":
            raise Quake2Error(f"There is no engine {engine!r} for Quagents; use mock or quake2.")
        elif isinstance(level, Plan):
            world = MockWorld(level)
        else:
            raise Quake2Error("The mock takes only floor plans; add --engine quake2 for a map.")

        host = Host(QuagentGame(world, config), fast=fast, allow=allow, log=log)
        host.address, host.port, *_ = listener.getsockname()
        try:
            loop = asyncio.get_running_loop()
            keep_accepting(loop)
            accepting = await loop.create_server(
                lambda: BotConnection(host), sock=listener, backlog=MAX_CONNECTIONS
            )
            stack.callback(accepting.close)
            yield host
        finally:
            await host.close()
            if host.failure:  # and not what the body made of its bot's death
                raise host.failure


def _items_of(plan: Plan) -> list[Placement]:
    return [
        Placement(item, (*plan.centre(cell), 0), plan.name)
        for symbol, item in ((DATA, "data"), (KRYPTONITE, "kryptonite"))
        for cell in plan.find(symbol)
    ]


def _bind(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Quake2Error(
                f"Port {port} is in use; stop what holds it or pass --port."
            ) from None
        raise Quake2Error(
            f"Cannot listen on {address}, port {port}; pass one of this machine's addresses "
            "as --host, and a --port above 1023."
        ) from None
    # Connections inherit this. Without it a STOPPED waits 40 ms behind the walk's OK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
