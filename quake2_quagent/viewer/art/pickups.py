"""The game's own items: health, armour and ammunition. Each rests with its base at z = -15."""

from quake2_quagent.viewer.art.images import Files
from quake2_quagent.viewer.art.mesh import Mesh, Paint, X, Z, ball, block, icon, lathe, md2, union

_BASE = -15


def files() -> Files:
    """Each item's model, and its icon for the status bar."""
    found: Files = {}
    for folder, icon_name, mesh in (
        ("healing/stimpack", None, _health(Paint.SHELL).scaled(0.6)),
        ("healing/medium", None, _health(Paint.SHELL)),
        ("healing/large", "i_health", _health(Paint.SHELL).scaled(1.3)),
        ("mega_h", None, _health(Paint.BLUE).scaled(1.5)),
        ("armor/shard", None, _shield(Paint.STEEL).scaled(0.5)),
        ("armor/jacket", "i_jacketarmor", _shield(Paint.STEEL)),
        ("armor/combat", "i_combatarmor", _shield(Paint.GOLD)),
        ("armor/body", "i_bodyarmor", _shield(Paint.RED)),
        ("ammo/bullets/medium", "a_bullets", _rounds(Paint.GOLD, Paint.WOOD, 4, 11)),
        ("ammo/slugs/medium", "a_slugs", _rounds(Paint.BLUE, Paint.EYE, 3, 15)),
        ("ammo/rockets/medium", "a_rockets", _rounds(Paint.SHELL, Paint.ORANGE, 2, 20)),
        ("quaddama", "p_quad", ball(Paint.EYE, 11).moved(z=16)),
    ):
        found[f"models/items/{folder}/tris.md2"] = md2([mesh.moved(z=_BASE)])
        if icon_name:
            found |= icon(icon_name, mesh)
    pad = lathe(Paint.STEEL, [(-24, 42), (-16.5, 38)], sides=4)
    pad += lathe(Paint.ACCENT, [(-17, 20), (-16, 20)], sides=16)
    return found | {"models/objects/dmspot/tris.md2": md2([pad])}


def _health(case: Paint) -> Mesh:
    """A case with a cross on every side."""
    bars = block(Paint.POISON, 12, 19, 4) + block(Paint.POISON, 4, 19, 12)
    crosses = union([bars, bars.turned(Z, 90), bars.turned(X, 90)])
    return (block(case, 18, 18, 18, bevel=2) + crosses).moved(z=9)


def _shield(paint: Paint) -> Mesh:
    outline = [(4, 0.5), (11, 10), (19, 14), (30, 14), (34, 1)]
    plate = lathe(paint, outline, sides=6).turned(Z, 30).scaled((1, 0.3, 1))
    return plate + block(Paint.SHELL, 4, 9, 17).moved(z=21)


def _rounds(case: Paint, tip: Paint, count: int, height: float) -> Mesh:
    """Rounds that stand in a tray."""
    radius = 10 / count
    shoulder = 4 + height * 0.7
    one = lathe(case, [(4, radius), (shoulder, radius)], sides=8)
    one += lathe(tip, [(shoulder, radius), (4 + height, radius / 4)], sides=8)
    row = (one.moved(x=2.2 * radius * (n - (count - 1) / 2)) for n in range(count))
    return union([block(Paint.STEEL, 26, 14, 5, bevel=1).moved(z=2.5), *row])
