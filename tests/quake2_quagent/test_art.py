import dataclasses
import io
import struct

import numpy as np
import pytest
from PIL import Image

from quake2_quagent.host.real import ITEM_MODEL
from quake2_quagent.kinds import Category, Kind
from quake2_quagent.level import arena
from quake2_quagent.maps import bsp
from quake2_quagent.protocol import ITEMS
from quake2_quagent.viewer import art
from quake2_quagent.viewer.art.mesh import Paint, Y, ball, block, md2


@pytest.fixture(scope="module")
def files():
    return art.files(arena())


def triangles_of(model):
    header = struct.unpack_from("<4s16i", model)
    points, count, triangles_at, frames_at = header[6], header[8], header[13], header[14]
    scale, low = np.frombuffer(model, "<f4", 6, frames_at).reshape(2, 3)
    corners = np.frombuffer(model, "u1", 4 * points, frames_at + 40).reshape(-1, 4)[:, :3]
    indices = np.frombuffer(model, "<i2", 6 * count, triangles_at).reshape(-1, 6)[:, :3]
    return (corners * scale + low)[indices]


def test_every_texture_and_item_has_art_of_its_own(files):
    assert len({files[f"textures/{name}.png"] for name in bsp.TEXTURES}) == len(bsp.TEXTURES)
    assert len({files[ITEM_MODEL.format(name)] for name in ITEMS}) == len(ITEMS) == 7


def test_all_that_a_fight_holds_has_a_model_of_its_own(files):
    arms = "machinegun railgun rocket_launcher bullets slugs rockets rocket bolt"
    kinds = [Kind[name] for name in arms.upper().split()]
    kinds += [kind for kind in Kind if kind.category is Category.ARMOUR or "_HEALTH" in kind.name]
    assert len({files[kind.model] for kind in kinds}) == len(kinds) == 16


def test_models_keep_to_the_clients_limits_and_have_their_skins(files):
    for model in (data for name, data in files.items() if name.endswith(".md2")):
        *_, skins, points, _, triangles, _, frames, at, _, _, _, _, end = struct.unpack_from(
            "<4s16i", model
        )
        assert (points <= 2048, triangles <= 4096, frames <= 512, end) == (*[True] * 3, len(model))
        for (skin,) in struct.iter_unpack("64s", model[at : at + 64 * skins]):
            assert skin.rstrip(b"\0").decode() in files


@pytest.mark.parametrize(
    ("mesh", "volume"),
    [
        (block(Paint.SHELL, 2, 3, 4).turned(Y, 30), 24),
        (block(Paint.SHELL, 20, 30, 40, bevel=1), 24_000),
        (ball(Paint.SHELL, 10), 4189),
    ],
)
def test_solids_are_closed_and_wound_clockwise(mesh, volume):
    enclosed = -np.linalg.det(triangles_of(md2([mesh]))).sum() / 6
    assert 0.85 * volume < enclosed < 1.02 * volume


def test_the_robot_is_as_large_as_the_box_that_rockets_hit(files):
    corners = triangles_of(files["players/male/tris.md2"]).reshape(-1, 3)
    assert corners.min(axis=0)[1:] == pytest.approx((-16, -24), abs=2)
    assert corners.max(axis=0)[1:] == pytest.approx((16, 32), abs=2)


def test_each_printable_character_has_its_own_glyph(files):
    sheet = np.asarray(Image.open(io.BytesIO(files["pics/conchars.png"])))
    cells = sheet.reshape(16, 32, 16, 32, 4).swapaxes(1, 2).reshape(256, -1)
    assert len({cell.tobytes() for cell in cells[32:127]}) == 95


def test_a_foreign_map_gets_its_textures_but_cannot_name_other_files(files):
    data = arena().bsp.replace(b"tickbridge/floor", b"e1u1/floor1_3\0\0\0")
    data = data.replace(b"tickbridge/wall", b"../../../escape")
    added = art.files(dataclasses.replace(arena(), bsp=data)).keys() - files.keys()
    assert added == {"textures/e1u1/floor1_3.wal", "textures/e1u1/floor1_3.png"}
