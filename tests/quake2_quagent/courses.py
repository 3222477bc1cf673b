"""Halls that run east from a start at (0, 0), each with one obstacle from x = 200 on."""

from tests.quake2_quagent.brushes import WATER, Brush, build, enclosure, ramp

WEST, EAST, SIDE, BOTTOM, TOP = -100, 800, 100, -256, 512
START = {"classname": "info_player_start", "origin": "0 0 24"}


def block(west, east, top, contents=1, bottom=BOTTOM):
    """From wall to wall."""
    return Brush((west, -SIDE, bottom), (east, SIDE, top), contents)


def hall(brushes, *entities):
    return build([*enclosure((WEST, -SIDE, BOTTOM), (EAST, SIDE, TOP)), *brushes], *entities)


def pad(height):
    start = {"classname": "info_player_deathmatch", "origin": f"0 0 {height}"}
    return hall([block(WEST, EAST, 0)], start)


def stairs(rise, tread, steps=8):
    """A negative rise leads down."""
    edges = [WEST, *range(200, 200 + tread * steps, tread), EAST]
    return hall([block(*edges[n : n + 2], n * rise) for n in range(steps + 1)], START)


def slope(rise, run):
    foot, top = sorted((0, rise))
    wedge = ramp((200, -SIDE, foot), (200 + run, SIDE, top), rising=rise > 0)
    floors = block(WEST, 200, 0), block(200, 200 + run, foot), block(200 + run, EAST, rise)
    return hall([wedge, *floors], START)


def door(**keys):
    """It slides up, unless the keys say otherwise."""
    leaf = {"classname": "func_door", "brush": block(200, 216, 128, bottom=0), "angle": -1}
    return hall([block(WEST, EAST, 0), block(200, 216, TOP, bottom=128)], START, leaf | keys)


def hinged_door(degrees):
    """Its hinge is on its south side, so a positive angle swings it towards the start."""
    leaf = {"classname": "func_door_rotating", "origin": "208 -48 0", "distance": degrees}
    jambs = [Brush((200, y, 0), (216, y + 40, TOP)) for y in (-SIDE, SIDE - 40)]
    leaf["brush"] = Brush((-4, 0, 1), (4, 96, 128))
    return hall([block(WEST, EAST, 0), *jambs], START, leaf)


def lift(height=160, **keys):
    """It rests 6 above the floor, and is 128 long."""
    platform = {"classname": "func_plat", "brush": block(200, 328, height, bottom=0)}
    return hall([block(WEST, 328, 0), block(328, EAST, height)], START, platform | keys)


def jump_pad():
    """It throws a player onto a ledge that is 100 high."""
    trigger = {"classname": "trigger_push", "brush": block(200, 260, 8, bottom=0)}
    throw = {"angles": "-65 0 0", "speed": 65}
    return hall([block(WEST, 400, 0), block(400, EAST, 100)], START, trigger | throw)


def pool(depth, liquid=WATER, shore=0):
    """300 long and full to the brim. Its ends are upright, or slope for `shore` units."""
    brushes = [block(WEST, 200, 0), block(200, 500, -depth), block(500, EAST, 0)]
    brushes.append(block(200, 500, 0, liquid, -depth))
    if shore:
        brushes.append(ramp((200, -SIDE, -depth), (200 + shore, SIDE, 0), rising=False))
        brushes.append(ramp((500 - shore, -SIDE, -depth), (500, SIDE, 0)))
    return hall(brushes, START)


def teleporter(*, back=False):
    """It leads to (500, 0), beyond a wall. The one back is in the far corner."""

    def pair(name, entrance, arrival):
        yield {"classname": "misc_teleporter", "origin": f"{entrance} 24", "target": name}
        yield {"classname": "misc_teleporter_dest", "origin": f"{arrival} 24", "targetname": name}

    entities = [*pair("there", "200 0", "500 0"), *(pair("back", "760 60", "0 0") if back else ())]
    return hall([block(WEST, EAST, 0), block(350, 380, TOP)], START, *entities)
