"""The kinds of thing in the game: its items, its projectiles, and whatever else a ray can hit."""

import difflib
import functools
from enum import IntEnum
from typing import Self

from quake2_quagent.errors import Quake2Error


class Category(IntEnum):
    """A family of kinds. These numbers are the labels of a camera's pixels."""

    NOTHING = 0
    WALL = 1
    """Any part of the level, floors and doors too."""
    PLAYER = 2
    PROJECTILE = 3
    HEALTH = 4
    ARMOUR = 5
    WEAPON = 6
    AMMUNITION = 7
    POWERUP = 8
    EXPLOSION = 9


ITEMS = Category.HEALTH, Category.ARMOUR, Category.WEAPON, Category.AMMUNITION, Category.POWERUP
"""The categories that players pick up."""

_SHOT = Category.PROJECTILE
_HEALTH, _ARMOUR, _WEAPON, _AMMO, _POWERUP = ITEMS


class Kind(IntEnum):
    """What a thing is. Up to `ENVIRONMENT_SUIT`, its number is its place in an inventory."""

    category: Category
    model: str
    """The file of its model, by which the shim knows it."""
    classname: str
    """Its name in a map's list of entities."""
    title: str
    """Its name in the commands `give` and `use`."""

    def __new__(
        cls, number: int, category: Category, model: str = "", classname: str = "", title: str = ""
    ) -> Self:
        """Makes a member from its row below, where a model is named by its folder."""
        kind = int.__new__(cls, number)
        kind._value_, kind.category, kind.classname, kind.title = number, category, classname, title
        kind.model = model if not model or "." in model else f"models/{model}/tris.md2"
        return kind

    NOTHING = 0, Category.NOTHING
    BODY_ARMOUR = 1, _ARMOUR, "items/armor/body", "item_armor_body", "Body Armor"
    COMBAT_ARMOUR = 2, _ARMOUR, "items/armor/combat", "item_armor_combat", "Combat Armor"
    JACKET_ARMOUR = 3, _ARMOUR, "items/armor/jacket", "item_armor_jacket", "Jacket Armor"
    ARMOUR_SHARD = 4, _ARMOUR, "items/armor/shard", "item_armor_shard", "Armor Shard"
    POWER_SCREEN = 5, _POWERUP, "items/armor/screen", "item_power_screen", "Power Screen"
    POWER_SHIELD = 6, _POWERUP, "items/armor/shield", "item_power_shield", "Power Shield"
    BLASTER = 7, _WEAPON, "", "", "Blaster"
    SHOTGUN = 8, _WEAPON, "weapons/g_shotg", "weapon_shotgun", "Shotgun"
    SUPER_SHOTGUN = 9, _WEAPON, "weapons/g_shotg2", "weapon_supershotgun", "Super Shotgun"
    MACHINEGUN = 10, _WEAPON, "weapons/g_machn", "weapon_machinegun", "Machinegun"
    CHAINGUN = 11, _WEAPON, "weapons/g_chain", "weapon_chaingun", "Chaingun"
    GRENADES = 12, _AMMO, "items/ammo/grenades/medium", "ammo_grenades", "Grenades"
    GRENADE_LAUNCHER = 13, _WEAPON, "weapons/g_launch", "weapon_grenadelauncher", "Grenade Launcher"
    ROCKET_LAUNCHER = 14, _WEAPON, "weapons/g_rocket", "weapon_rocketlauncher", "Rocket Launcher"
    HYPERBLASTER = 15, _WEAPON, "weapons/g_hyperb", "weapon_hyperblaster", "HyperBlaster"
    RAILGUN = 16, _WEAPON, "weapons/g_rail", "weapon_railgun", "Railgun"
    BFG = 17, _WEAPON, "weapons/g_bfg", "weapon_bfg", "BFG10K"
    SHELLS = 18, _AMMO, "items/ammo/shells/medium", "ammo_shells", "Shells"
    BULLETS = 19, _AMMO, "items/ammo/bullets/medium", "ammo_bullets", "Bullets"
    CELLS = 20, _AMMO, "items/ammo/cells/medium", "ammo_cells", "Cells"
    ROCKETS = 21, _AMMO, "items/ammo/rockets/medium", "ammo_rockets", "Rockets"
    SLUGS = 22, _AMMO, "items/ammo/slugs/medium", "ammo_slugs", "Slugs"
    QUAD_DAMAGE = 23, _POWERUP, "items/quaddama", "item_quad", "Quad Damage"
    INVULNERABILITY = 24, _POWERUP, "items/invulner", "item_invulnerability", "Invulnerability"
    SILENCER = 25, _POWERUP, "items/silencer", "item_silencer", "Silencer"
    REBREATHER = 26, _POWERUP, "items/breather", "item_breather", "Rebreather"
    ENVIRONMENT_SUIT = 27, _POWERUP, "items/enviro", "item_enviro", "Environment Suit"
    ANCIENT_HEAD = 28, _HEALTH, "items/c_head", "item_ancient_head", "Ancient Head"
    ADRENALINE = 29, _HEALTH, "items/adrenal", "item_adrenaline", "Adrenaline"
    BANDOLIER = 30, _AMMO, "items/band", "item_bandolier", "Bandolier"
    AMMUNITION_PACK = 31, _AMMO, "items/pack", "item_pack", "Ammo Pack"
    SMALL_HEALTH = 32, _HEALTH, "items/healing/stimpack", "item_health_small"
    MEDIUM_HEALTH = 33, _HEALTH, "items/healing/medium", "item_health"
    LARGE_HEALTH = 34, _HEALTH, "items/healing/large", "item_health_large"
    MEGA_HEALTH = 35, _HEALTH, "items/mega_h", "item_health_mega"
    ROCKET = 36, _SHOT, "objects/rocket"
    BOLT = 37, _SHOT, "objects/laser"
    GRENADE = 38, _SHOT, "objects/grenade"
    HAND_GRENADE = 39, _SHOT, "objects/grenade2"
    BFG_BALL = 40, _SHOT, "sprites/s_bfg1.sp2"
    EXPLOSION = 41, Category.EXPLOSION
    WALL = 42, Category.WALL
    PLAYER = 43, Category.PLAYER


KINDS = tuple(Kind)
"""Each at its number."""
AMMUNITION = {
    Kind.SHOTGUN: Kind.SHELLS,
    Kind.SUPER_SHOTGUN: Kind.SHELLS,
    Kind.MACHINEGUN: Kind.BULLETS,
    Kind.CHAINGUN: Kind.BULLETS,
    Kind.GRENADE_LAUNCHER: Kind.GRENADES,
    Kind.ROCKET_LAUNCHER: Kind.ROCKETS,
    Kind.HYPERBLASTER: Kind.CELLS,
    Kind.RAILGUN: Kind.SLUGS,
    Kind.BFG: Kind.CELLS,
}
"""What each weapon uses up. The blaster needs nothing."""
WEAPONS = (Kind.BLASTER, *AMMUNITION)
PLACEABLE = tuple(kind for kind in Kind if kind.classname)
"""The items that can lie in a level."""


@functools.lru_cache(typed=True)
def kind_named(name: Kind | str, among: tuple[Kind, ...], what: str) -> Kind:
    """The kind that a user means by a name such as "rocket_launcher"; `what` names `among`."""
    known = {kind.name.lower(): kind for kind in among}
    text = (name.name if isinstance(name, Kind) else str(name)).lower()
    text = text.replace(" ", "_").replace("-", "_").replace("armor", "armour")
    if text not in known:
        close = difflib.get_close_matches(text, known, n=1)
        cure = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}."
        raise Quake2Error(f"There is no {what} {text!r}; {cure}")
    return known[text]
