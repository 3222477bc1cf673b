"""All the games of an environment as arrays, which is how senses and controls see them."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from controllers.jit import kernel
from controllers.problem import Floats, Integers, Record, Records
from quake2_quagent.engine import wire
from quake2_quagent.engine.wire import PLAYER_COUNT, THING_COUNT
from quake2_quagent.kinds import Category, Kind

if TYPE_CHECKING:
    from bridge.tasks.game import Game

RUN = 300.0
"""A player's top speed, in units a second."""
MAX_PITCH = 89.0
NOBODY = -1

KEYS = "forward", "right", "jump", "crouch", "turn", "look", "elevation", "fire", "weapon"
RELEASED = np.array([math.nan if key == "elevation" else 0.0 for key in KEYS])

PLAYER = wire.record(
    ("x y z vx vy vz pitch yaw reload", "f8"),
    ("slot health armour weapon ammunition frags deaths", "i4"),
    ("scored damage_taken damage_dealt attacker pickups", "i4"),
    ("gun_frame frags_ever", "i4"),
    ("on_ground crouched dead died", "?"),
    ("inventory", ("i2", wire.INVENTORY)),
)
THING = wire.record(
    ("x y z vx vy vz yaw", "f8"),
    ("id kind category owner", "i4"),
    ("seen_by", "u4"),
    ("present", "?"),
)

_CATEGORIES = np.array([kind.category for kind in Kind])
_SPARE_FRAMES = 5  # about what the next weapon takes to come up


def _animations() -> Integers:
    """By weapon, the last frames of raising it, of firing, of idling and of putting it away."""
    table = np.zeros((len(Kind), 4), np.int64)
    table[Kind.BLASTER] = 4, 8, 52, 55
    table[Kind.SHOTGUN] = 7, 18, 36, 39
    table[Kind.SUPER_SHOTGUN] = 6, 17, 57, 61
    table[Kind.GRENADES] = -1, 14, 48, 48
    table[Kind.GRENADE_LAUNCHER] = 5, 16, 59, 64
    table[Kind.ROCKET_LAUNCHER] = 4, 12, 50, 54
    table[Kind.RAILGUN] = 3, 18, 56, 61
    table[Kind.BFG] = 8, 32, 55, 58
    table[Kind.MACHINEGUN] = 3, 5, 45, 49
    table[Kind.CHAINGUN] = 4, 31, 61, 64
    table[Kind.HYPERBLASTER] = 5, 20, 49, 53
    return table


_ANIMATIONS = _animations()
_AUTOMATIC = np.isin(list(Kind), [Kind.MACHINEGUN, Kind.CHAINGUN, Kind.HYPERBLASTER])


class Games:
    """The state of all games. The first index of each array is the game; `games[n]` is one game."""

    def __init__(self, count: int, players: int, things: int, rays: int) -> None:
        self.players: Records = np.zeros((count, players), PLAYER)
        """By game and player, the fields that an `Avatar` has."""
        self.things: Records = np.zeros((count, things + 1), THING)
        """Each game's players, projectiles, items and explosions, and then rows of `kind` 0.

        `owner` is the number of the player or the shooter. Bit n of `seen_by` says that player n
        has a line of sight to it.
        """
        self.hits: Floats = np.zeros((count, players, 2, rays))
        """For each ray, the fraction of it that was free; then the `Category` of what it hit."""
        self.goals: Floats = np.full((count, 3), math.nan)
        self.starting: NDArray[np.bool_] = np.zeros(count, bool)
        """Whether this frame is an episode's first, in which a sense must forget the last."""
        self.key_values: Floats = np.tile(RELEASED, (count, players, 1))
        self.keys: Records = self.key_values.view([(key, "f8") for key in KEYS])[..., 0]
        """By game and player, what is pressed in the coming frame.

        `forward` and `right` are in units a second. `turn` (to the right) and `look` (up) are in
        degrees, and so is `elevation`, which sets the view's angle above level unless it is NaN.
        `jump`, `crouch` and `fire` act when above 0. `weapon` is a `Kind` to draw, or 0.
        """
        self.offsets: Floats = np.zeros((count, 2))
        self.each: list[Game] = []

    def __len__(self) -> int:
        return len(self.players)

    def __getitem__(self, number: int) -> "Game":
        return self.each[number]


@kernel
def steer(players: Records, keys: Records, moves: Records) -> bool:
    """Writes one server's moves from the keys of its games, and says whether those are finite."""
    total = 0.0
    for game in range(players.shape[0]):
        for index in range(players.shape[1]):
            player, key = players[game, index], keys[game, index]
            move, alive = moves[player.slot], not player.dead
            pitch = player.pitch if math.isnan(key.elevation) else -key.elevation
            move.pitch = min(MAX_PITCH, max(-MAX_PITCH, pitch - key.look))
            move.yaw = (player.yaw - key.turn) % 360
            move.forward = min(RUN, max(-RUN, key.forward))
            move.right = min(RUN, max(-RUN, key.right))
            # The game takes a new jump only once the key has been let go.
            move.up = RUN if key.jump > 0 and move.up <= 0 else -RUN if key.crouch > 0 else 0.0
            move.attack = alive and key.fire > 0  # or the game would respawn him
            move.weapon = int(key.weapon) if alive else 0
            total += key.forward + key.right + key.turn + key.look + key.weapon + pitch
    return math.isfinite(total)


@kernel
def absorb(
    counts: NDArray[np.int32],
    seats: Records,
    reports: Records,
    sightings: Records,
    traces: Records,
    offsets: Floats,
    players: Records,
    things: Records,
    hits: Floats,
) -> bool:
    """Takes one server's frame into the arrays of its games, and says whether anyone died."""
    games, seat_count = players.shape
    filled, deaths = np.zeros(games, np.int64), False
    for game in range(games):
        for index in range(seat_count):
            players[game, index].damage_dealt = 0
            for ray in range(hits.shape[3]):
                trace = traces[(game * seat_count + index) * hits.shape[3] + ray]
                hits[game, index, 0, ray] = trace.fraction
                hits[game, index, 1, ray] = _CATEGORIES[trace.kind]

    for row in range(counts[PLAYER_COUNT]):
        report = reports[row]
        game, index = seats[report.slot].room, seats[report.slot].index
        if game < 0:
            continue
        player, attacker = players[game, index], seats[report.attacker]
        _update_player(player, report, offsets[game, 0], offsets[game, 1])
        deaths |= player.died
        player.attacker = attacker.index if attacker.room == game else NOBODY
        if attacker.room == game and attacker.index != index:
            players[game, attacker.index].damage_dealt += player.damage_taken
        thing = things[game, filled[game]]
        filled[game] += 1
        _copy_motion(thing, report, offsets[game, 0], offsets[game, 1])
        thing.id, thing.kind, thing.category = 0, Kind.PLAYER.value, Category.PLAYER.value
        thing.yaw, thing.owner = report.yaw, index
        thing.seen_by, thing.present = report.seen_by, not report.dead

    for row in range(counts[THING_COUNT]):
        sighting = sightings[row]
        game = sighting.room
        if game < 0 or filled[game] == things.shape[1] - 1:
            continue
        thing, owner = things[game, filled[game]], seats[sighting.owner]
        filled[game] += 1
        _copy_motion(thing, sighting, offsets[game, 0], offsets[game, 1])
        thing.id, thing.kind, thing.category = (
            sighting.id,
            sighting.kind,
            _CATEGORIES[sighting.kind],
        )
        shot = thing.category == Category.PROJECTILE.value and owner.room == game
        thing.yaw, thing.owner = 0.0, owner.index if shot else NOBODY
        thing.seen_by, thing.present = sighting.seen_by, sighting.present != 0

    for game in range(games):
        for row in range(filled[game], things.shape[1]):
            stale = things[game, row]
            if not stale.kind:
                break
            stale.kind, stale.category, stale.seen_by, stale.present = 0, 0, 0, False
    return deaths


@kernel
def _copy_motion(target: Record, source: Record, offset_x: float, offset_y: float) -> None:
    target.x, target.y, target.z = source.x - offset_x, source.y - offset_y, source.z
    target.vx, target.vy, target.vz = source.vx, source.vy, source.vz


@kernel
def _update_player(player: Record, report: Record, offset_x: float, offset_y: float) -> None:
    _copy_motion(player, report, offset_x, offset_y)
    player.pitch, player.yaw = report.pitch, report.yaw
    player.on_ground, player.crouched = report.on_ground, report.crouched
    health, armour = max(0, report.health), 0 if report.dead else report.armour
    player.damage_taken = max(0, player.health - health) + max(0, player.armour - armour)
    player.health, player.armour, player.pickups = health, armour, report.pickups
    player.died, player.dead = report.dead and not player.dead, report.dead
    player.deaths += player.died
    player.scored, player.frags_ever = report.frags - player.frags_ever, report.frags
    player.frags += player.scored
    player.weapon, player.ammunition = report.weapon, report.ammunition
    player.reload = _frames_to_wait(report.weapon, report.gun_frame, player.gun_frame) / 10
    player.gun_frame = report.gun_frame
    for item in range(len(report.inventory)):
        player.inventory[item] = report.inventory[item]


@kernel
def _frames_to_wait(weapon: int, frame: int, frame_before: int) -> int:
    """How long until the trigger works, as the weapon's animation shows it."""
    raised, fired, idled, lowered = _ANIMATIONS[weapon]
    if frame <= raised:
        return int(raised - frame + 1)
    if frame > idled:
        return int(lowered - frame + 1 + _SPARE_FRAMES)
    if frame <= fired and _AUTOMATIC[weapon]:
        return 0
    # The frame after firing is also the first of idling, in which the weapon is ready.
    if frame <= fired or (frame == fired + 1 and frame_before == fired):
        return int(fired + 2 - frame)
    return 0
