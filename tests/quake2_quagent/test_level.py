import random
import struct
import zipfile

import numpy as np
import pytest

from quake2_quagent.errors import Quake2Error
from quake2_quagent.level import PIT_DEPTH, Level, load_level
from quake2_quagent.plan import Plan
from quake2_quagent.server import Server
from tests.quake2_quagent.support import require_quake2

SMALL = Level.from_plan(Plan.parse("S..\n.#."))


def random_plan(side, symbols):
    draw = random.Random(side)
    return Plan(tuple("".join(draw.choices(symbols, k=side)) for _ in range(side)))


@pytest.mark.parametrize(("side", "symbols"), [(1, "."), (100, ".#~"), (126, "......#")])
def test_the_engine_finds_every_cell_as_planned(side, symbols):
    require_quake2()
    plan = random_plan(side, symbols)
    cells = [(row, column) for row in range(-1, side + 1) for column in range(-1, side + 1)]
    with Server(level := Level.from_plan(plan)) as server:
        starts = np.array([(*plan.centre(cell), 50) for cell in cells]) + level.shift
        hits = server.trace(starts, starts - (0, 0, 1000))
    depths = np.where(hits["stuck"], 0, np.round(hits["fraction"] * 1000))
    assert depths.tolist() == [{".": 50, "#": 0, "~": 50 + PIT_DEPTH}[plan[c]] for c in cells]


def test_a_plan_beyond_the_engine_is_refused_with_the_limit():
    with pytest.raises(Quake2Error, match="limit is 126 × 126"):
        Level.from_plan(Plan.parse("." * 127))
    chequers = Plan(("." + "~#" * 55, "~" + "#~" * 55) * 55)
    with pytest.raises(Quake2Error, match="limit of 8,192"):
        Level.from_plan(chequers)


def write_pak(path, name, content):
    entry = struct.pack("<56s2I", name.encode(), 12, len(content))
    path.write_bytes(struct.pack("<4s2I", b"PACK", 12 + len(content), len(entry)) + content + entry)


def test_maps_come_out_of_game_data(tmp_path):
    (base := tmp_path / "baseq2").mkdir()
    write_pak(base / "pak0.pak", "maps/one.bsp", b"replaced by a later pack")
    write_pak(base / "pak1.pak", "maps/one.bsp", SMALL.bsp)
    with zipfile.ZipFile(base / "more.pk3", "w") as archive:
        archive.writestr("maps/two.bsp", SMALL.bsp)
    assert load_level("ONE", tmp_path).bsp == load_level("two.bsp", base).bsp == SMALL.bsp
    with pytest.raises(Quake2Error, match="holds no map 'three'"):
        load_level("three", tmp_path)
    (base / "pak2.pak").write_bytes(b"PACK")
    with pytest.raises(Quake2Error, match=r"pak2\.pak is damaged"):
        load_level("one", tmp_path)


def test_a_file_name_never_becomes_a_console_command():
    assert Level.from_bsp(SMALL.bsp, "a; +quit $x.bsp").name == "a___quit__x"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"PK" * 200, "not a Quake II map"),
        (SMALL.bsp[:-40], "cut short"),
        (SMALL.bsp.replace(b"player_start", b"player_other"), "no usable spawn point"),
    ],
    ids=["foreign", "short", "no start"],
)
def test_unusable_maps(data, message):
    with pytest.raises(Quake2Error, match=message):
        Level.from_bsp(data, "mine.bsp")
