"""The Quagent rules, over any world and without sockets or a clock."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from quake2_quagent import protocol
from quake2_quagent.host.config import BotSettings, Config, ConfigError, Placement
from quake2_quagent.host.items import Item, LooseItems
from quake2_quagent.host.rays import cast_rays
from quake2_quagent.host.spots import Spots, settle
from quake2_quagent.host.vitals import KRYPTONITE_RANGE, Vitals
from quake2_quagent.host.walking import SPEED, Walkby, clear_strides
from quake2_quagent.host.world import MAX_BOTS, HostedBody, HostedWorld
from quake2_quagent.level import Point
from quake2_quagent.protocol import DYING, STOPPED, Event, Refusal, Request, Sighting, Where
from quake2_quagent.server import FRAME_SECONDS

MAX_WALK = 1e6
HUMAN_DISTANCE = 60
MAX_CARRIED = 10_000


@dataclass(eq=False)
class HostedBot:
    """A Quagent as the host keeps it. `tell` sends its client an event."""

    body: int
    yaw: float
    vitals: Vitals
    tell: Callable[[Event], None]
    walk: Walkby | None = None
    carried: defaultdict[str, list[Item]] = field(default_factory=lambda: defaultdict(list))


class QuagentGame:
    """The bots and items in a world, and what requests and time do to them."""

    def __init__(self, world: HostedWorld, config: Config) -> None:
        self.world = world
        self.bots: list[HostedBot] = []
        self.walled_in: list[Placement] = []
        """Items of the config that no floor lies under."""
        self._decay = config.decay
        self._settings = itertools.chain(config.bots, itertools.repeat(BotSettings()))
        self._starts = itertools.cycle(world.starts)
        self._spots = functools.cache(functools.partial(Spots, world))
        self._on_camera: HostedBot | None = None
        respawn = None if config.respawn is None else round(config.respawn / FRAME_SECONDS)
        self._items = LooseItems(world, respawn)
        places = settle(world, [placement.location for placement in config.items])
        for placement, at in zip(config.items, places, strict=True):
            self._items.put(Item(placement.item, at or placement.location))
            if at is None:
                self.walled_in.append(placement)
        for settings in config.bots:
            if settings.location and not self._spots(settings.location).nearest_free():
                raise ConfigError(
                    f"{settings.source}: this bot's initiallocation is nowhere near a floor; "
                    "move it into the level."
                )

    @property
    def anyone_walking(self) -> bool:
        """Whether some bot has a walk under way."""
        return any(bot.walk for bot in self.bots)

    def join(self, tell: Callable[[Event], None]) -> HostedBot:
        """Adds the config's next bot at a free spot, or raises `Refusal`."""
        if len(self.bots) == MAX_BOTS:
            raise Refusal(f"the host is full, with {MAX_BOTS} bots")
        settings = next(self._settings)
        wanted, yaw = (settings.location, 0.0) if settings.location else next(self._starts)
        if not (at := self._spots(wanted).nearest_free()):
            raise Refusal("the level has no free spot for another bot")
        bot = HostedBot(self.world.add(settings.type, at, yaw), yaw % 360, Vitals(settings), tell)
        self.bots.append(bot)
        return bot

    def leave(self, bot: HostedBot) -> None:
        """Takes a bot out of the game, with all that it carries."""
        self._release_camera(bot)
        self.bots.remove(bot)
        self.world.remove(bot.body)

    def answer(self, bot: HostedBot, request: Request) -> str:
        """Carries out any request but for rays, and gives its results."""
        at = self.world.bodies[bot.body].at
        match request.command:
            case "walkby":
                if request.number < 0:
                    raise Refusal("a distance cannot be negative; turn round first")
                bot.walk = Walkby(
                    min(request.number, MAX_WALK), self.world.bodies[bot.body], bot.yaw
                )
            case "stand":
                bot.walk = None
            case "turnby":
                self._turn(bot, at, request.number)
            case "pickup":
                self._pick_up(bot, at, request.item)
            case "drop":
                self._drop(bot, at, request.item)
            case "cameraon":
                self._on_camera = bot
                self.world.follow(bot.body)
            case "cameraoff":
                self._release_camera(bot)
            case "getwhere":
                yaw, speed = round(bot.yaw, 2) % 360, SPEED if bot.walk else 0
                return protocol.format_numbers(Where(*at, 0, yaw, 0, speed))
            case "getinventory":
                return " ".join(item.name for items in bot.carried.values() for item in items)
            case "getwellbeing":
                return protocol.format_numbers(bot.vitals.wellbeing)
            case "radius":
                items = self._items.near(at, min(max(request.number, 0), bot.vitals.sight))
                return protocol.format_radius([_sighting(item, at) for item in items])
        return ""

    def answer_rays(self, askers: Sequence[tuple[HostedBot, float]]) -> list[str]:
        """For many bots at once, since each question to the engine has a cost of its own."""
        counts = [int(min(max(count, 0), protocol.MAX_RAYS)) for _, count in askers]
        bots = [bot for bot, _ in askers]
        yaws = [
            bot.yaw + 360 * i / n for bot, n in zip(bots, counts, strict=True) for i in range(n)
        ]
        rays = cast_rays(self.world, [bot.body for bot in bots], counts, yaws)
        return [protocol.format_rays(itertools.islice(rays, count)) for count in counts]

    def tick(self) -> None:
        """Lets a tenth of a second pass."""
        walks = {
            bot.body: walk
            for bot in self.bots
            if (walk := bot.walk) and not (walk.complete or walk.paused)
        }
        strides = clear_strides(self.world, walks)
        for human in self.world.step(strides):
            self._receive(human)
        self._items.tick()
        for bot in list(self.bots):
            body = self.world.bodies[bot.body]
            # Off the spot if another is there: bodies that overlap are both stuck.
            if body.teleported and (at := Spots(self.world, body.at).nearest_free(bot.body)):
                self.world.place(bot.body, at)
            walked = self._go_on(bot, body, math.hypot(*strides.get(bot.body, ())))
            if body.dead:
                bot.tell(Event(DYING, "of its injuries"))
            elif self._decay:
                for event in bot.vitals.decay(walked, self._poisoned(bot, body.at)):
                    bot.tell(event)

    def _receive(self, human: int) -> None:
        """Puts a human behind the first start, where he sees a bot and is not in its way."""
        (x, y, z), yaw = self.world.starts[0]
        dx, dy = (HUMAN_DISTANCE * f(math.radians(yaw)) for f in (math.cos, math.sin))
        if at := self._spots((x - dx, y - dy, z)).nearest_free(human):
            self.world.place(human, at)

    def _go_on(self, bot: HostedBot, body: HostedBody, stride: float) -> float:
        """Ends the bot's walk if it is over, and gives how far it got in this tick."""
        if not (walk := bot.walk):
            return 0
        progress = walk.advance(body, stride)
        if walk.over:
            bot.walk = None
            bot.tell(Event(STOPPED, f"{walk.reported:.2f}"))
        return progress

    def _turn(self, bot: HostedBot, at: Point, angle: float) -> None:
        if math.isinf(angle):
            raise Refusal("an angle must be finite")
        bot.yaw = (bot.yaw + angle % 360) % 360
        self.world.face(bot.body, bot.yaw)
        if bot.walk:
            bot.walk.aim(at, bot.yaw)

    def _pick_up(self, bot: HostedBot, at: Point, name: str) -> None:
        item = next((i for i in self._items.near(at, protocol.REACH) if i.name == name), None)
        if item is None:
            raise Refusal("there is none within reach")
        if sum(map(len, bot.carried.values())) >= MAX_CARRIED:
            raise Refusal(f"a bot carries at most {MAX_CARRIED} items")
        self._items.take(item)
        bot.vitals.pick_up(item)
        bot.carried[name].append(item)

    def _drop(self, bot: HostedBot, at: Point, name: str) -> None:
        if not bot.carried[name]:
            raise Refusal("the bot carries none")
        bot.vitals.drop(bot.carried[name].pop())
        self._items.put(Item(name, at, fresh=False))

    def _poisoned(self, bot: HostedBot, at: Point) -> bool:
        return bool(bot.carried.get("kryptonite")) or any(
            item.name == "kryptonite" for item in self._items.near(at, KRYPTONITE_RANGE)
        )

    def _release_camera(self, bot: HostedBot) -> None:
        if self._on_camera is bot:
            self._on_camera = None
            self.world.follow(None)


def _sighting(item: Item, at: Point) -> Sighting:
    return Sighting(item.name, item.at[0] - at[0], item.at[1] - at[1], item.at[2] - at[2])
