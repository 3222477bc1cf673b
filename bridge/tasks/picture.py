"""A game from above."""

import math
from collections.abc import Iterator

import numpy as np

from bridge.env import Image, drawing
from bridge.tasks.game import Game
from bridge.tasks.rooms import HALF_WIDTH
from quake2_quagent.kinds import Category
from quake2_quagent.maps.rectangles import rectangles
from quake2_quagent.plan import CELL, DROP, WALL
from quake2_quagent.server import WALLS

_MARGIN = 16
_SAMPLES = 96
"""Along the longer side of a .bsp."""
_ITEM_COLOURS = {
    Category.HEALTH: drawing.GOOD,
    Category.ARMOUR: "#c792ea",
    Category.WEAPON: "#f2f4f6",
    Category.AMMUNITION: "#c9a66b",
    Category.POWERUP: "#5ee6e6",
}
_ITEM_LETTERS = {"RAILGUN": "G", "SLUGS": "g", "BULLETS": "m", "ROCKETS": "r"}

Patch = tuple[drawing.Point, drawing.Point, str]


def picture(game: Game, title: str, learners: int) -> Image:
    """The walls, goal, items and shots, and the players with their numbers and health."""
    (x0, y0, _), (x1, y1, _) = game.room.bounds
    low, high = (x0 - _MARGIN, y0 - _MARGIN), (x1 + _MARGIN, y1 + _MARGIN)
    view = drawing.TopDown(low, high)
    view.box(low, high, drawing.WALL)
    view.box((x0, y0), (x1, y1), drawing.FLOOR)
    for patch in _obstacles(game):
        view.box(*patch)
    text_height = max(x1 - x0, y1 - y0) / 40
    if goal := game.goal:
        view.disc(goal[:2], 28, drawing.GOOD, hollow=True)
        view.disc(goal[:2], 8, drawing.GOOD)
    for item in game.items:
        if item.present:
            corners = (item.x - 15, item.y - 15), (item.x + 15, item.y + 15)
            view.box(*corners, _ITEM_COLOURS[item.kind.category])
            weapon = item.kind.category == Category.WEAPON
            letter = item.kind.name[0] if weapon else item.kind.category.name[0]
            view.label((item.x, item.y), _ITEM_LETTERS.get(item.kind.name, letter), "black")
    for player in game.players:
        colour = drawing.LEARNER if player.index < learners else drawing.OPPONENT
        at, yaw = (player.x, player.y), math.radians(player.yaw)
        view.disc(at, HALF_WIDTH, colour, hollow=player.dead)
        view.line(at, (player.x + 40 * math.cos(yaw), player.y + 40 * math.sin(yaw)), colour, 3)
        gap = HALF_WIDTH + text_height
        y = player.y - math.copysign(gap, math.sin(yaw))  # behind him, unless that is outside
        y = y if y0 < y < y1 else 2 * player.y - y
        x = min(x1 - 2 * text_height, max(x0 + 2 * text_height, player.x))
        name = f"P{player.index + 1}: " if len(game.players) > 1 else ""
        view.label((x, y), f"{name}{player.health}")
    for shot in game.projectiles:
        tail = shot.x - shot.vx / 20, shot.y - shot.vy / 20
        view.line((shot.x, shot.y), tail, drawing.PROJECTILE)
        view.disc((shot.x, shot.y), 6, drawing.PROJECTILE)
    for burst in game.explosions:
        view.disc((burst.x, burst.y), 60, drawing.PROJECTILE, hollow=True)
    caption = f"{title}   {game.time:.1f} s"
    if any(player.frags or player.deaths for player in game.players) and len(game.players) > 1:
        caption += "   frags " + ", ".join(str(player.frags) for player in game.players)
    return view.finish(caption)


def _obstacles(game: Game) -> Iterator[Patch]:
    """A plan's walls and drops, or whatever of a .bsp is solid at the first player's height."""
    (x0, y0, _), (x1, y1, _) = game.room.bounds
    side: float = CELL
    if plan := game.plan:
        cells = plan.columns()
        layers = {drawing.WALL: cells == WALL, "black": cells == DROP}
    else:
        side = max(x1 - x0, y1 - y0) / _SAMPLES
        xs, ys = np.arange(x0 + side / 2, x1, side), np.arange(y0 + side / 2, y1, side)
        points = np.stack(np.meshgrid(xs, ys, [game.player.z], indexing="ij"), -1).reshape(-1, 3)
        box = (-side / 4, -side / 4, 0), (side / 4, side / 4, 0)
        solid = game.server.trace(points, points, mask=WALLS, box=box)["stuck"]
        layers = {drawing.WALL: solid.reshape(len(xs), len(ys)) > 0}
    for colour, marked in layers.items():
        for i0, j0, i1, j1 in rectangles(marked):
            yield (x0 + i0 * side, y0 + j0 * side), (x0 + i1 * side, y0 + j1 * side), colour
