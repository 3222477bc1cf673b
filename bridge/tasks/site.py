"""One server, and the games that are played in its rooms."""

import weakref
from collections.abc import Sequence
from typing import Any

from bridge.tasks.errors import TaskError
from bridge.tasks.game import MAX_ADDED_ITEMS, Game
from bridge.tasks.games import Games, absorb, steer
from bridge.tasks.rooms import Room
from bridge.tasks.rulebook import Rulebook
from quake2_quagent.engine import wire
from quake2_quagent.engine.launcher import NETWORK_ENTITIES
from quake2_quagent.server import ATTACKER_SKIN, BOT_SKIN, Server

PLAYERS_A_SERVER = 32
"""The game's cost for each player grows with their number, so several small servers are quicker."""
ENTITIES_A_PLAYER = 24
"""For his projectiles, and for the weapons that he drops, which lie for 30 seconds."""
_WARM_UP_FRAMES = 50  # the game refuses a suicide in its first five seconds


def entities_a_game(rules: Rulebook) -> int:
    """The most entities that a game needs beyond its level's own."""
    return rules.players * (1 + ENTITIES_A_PLAYER) + MAX_ADDED_ITEMS


def most_games(rules: Rulebook) -> int:
    """How many games one server may hold, if its map can."""
    return min(
        max(1, PLAYERS_A_SERVER // rules.players),
        (wire.MAX_ENTITIES - NETWORK_ENTITIES) // entities_a_game(rules),
        wire.MAX_HITS // max(1, rules.players * len(rules.rays)),
    )


class Site:
    """Seats some games on a server that has a slot for each of their players, and steps them."""

    def __init__(
        self,
        server: Server,
        rooms: Sequence[Room],
        rules: Rulebook,
        games: Games,
        seeds: Sequence[int],
    ) -> None:
        self.server, self._rules, self._first = server, rules, len(games.each)
        self._free_rooms = [room.settled(server, rules.players) for room in rooms]
        server.idle(_WARM_UP_FRAMES)
        server.watch(len(seeds), rules.players, rules.rays, rules.sighted)
        for number, seed in enumerate(seeds, self._first):
            for index in range(rules.players):
                skin = BOT_SKIN if index < rules.learners else ATTACKER_SKIN
                slot = server.join(f"player {index + 1}", server.level.starts[0][0], skin=skin)
                games.players["slot"][number, index] = slot
                server.seat(slot, number - self._first, index, watching=index < rules.controlled)
            # A game is part of a cycle, and would keep a closed server's memory and file open.
            games.each.append(Game(games, number, weakref.proxy(server), seed))

        own, tables = slice(self._first, len(games.each)), server.tables
        self._steering: tuple[Any, ...] = games.players[own], games.keys[own], tables.moves
        self._absorbing: tuple[Any, ...] = (
            *(tables.counts, tables.seats, tables.players, tables.things, tables.hits),
            *(games.offsets[own], games.players[own], games.things[own], games.hits[own]),
        )

    def begin_episode(self, game: Game) -> None:
        """Moves a game to a room that it draws from the free ones, and clears that room."""
        if hasattr(game, "room"):
            self.server.restore(*game.room.box)
            self._free_rooms.append(game.room)
        room = self._free_rooms.pop(int(game.rng.random() * len(self._free_rooms)))
        self.server.tables.rooms[game.number - self._first] = room.box
        game.begin(room)

    def begin_step(self) -> None:
        """Starts a frame with the keys as they are."""
        if not steer(*self._steering):
            raise TaskError(
                f"{self._rules.name} or one of its controls set a key that is not finite."
            )
        self.server.begin_step()

    def end_step(self) -> bool:
        """Waits for the frame and takes it in. Says whether anyone died."""
        self.server.end_step()
        return absorb(*self._absorbing)
