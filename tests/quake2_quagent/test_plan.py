import pytest

from quake2_quagent.plan import MAX_SIDE, Plan, PlanError, shipped_plans

CLEAN = "...+\n.#.-\nS...\n"


def test_coordinates_start_in_the_south_west():
    plan = Plan.parse(CLEAN)
    assert (plan.width, plan.height) == (4, 3)
    assert plan.centre(plan.starts[0]) == (32, 32)
    assert plan[plan.cell_at(255, 191)] == "+"
    assert plan[plan.cell_at(-1, 32)] == plan[plan.cell_at(32, 192)] == "#"


def test_without_a_start_the_first_floor_cell_is_one():
    assert Plan.parse("#+.\n...").starts == [(0, 2)]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.lower(),
        "\n\n" + CLEAN.replace("\n", " \t\n\n"),
        "\n".join("\t" + "\t".join(row) for row in CLEAN.split()),
        "\t\t\t\t\n" + "\n".join("\t".join(row) + "\t" for row in CLEAN.split()) + "\n\t\t\t\t",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    (path := tmp_path / "plan.txt").write_bytes(text.encode())
    assert Plan.read(path).rows == Plan.parse(CLEAN).rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"...\n\n.x.", "line 3: 'x' in column 2 is no cell"),
        (b"...\n. .", "line 2: ' ' in column 2"),
        (b"...\n..", "line 2: this row has 2 cells and the first has 3"),
        (b".\t\t.\t+\nS\t.\t\t.", "line 1: the cell in column 2 is empty"),
        (b"\t.\t+\nS\t.\t", "line 1: the cell in column 1 is empty"),
        (b".\t+\n\t\nS\t.", "line 2: the cell in column 1 is empty"),
        (b"##\n~+", "has no floor"),
        (b"", "has no floor"),
        (b"." * (MAX_SIDE + 1), "line 1: a plan has at most 1000"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"\n" * (5 << 20), "limit of 4 MB"),
    ],
    ids=range(11),
)
def test_a_mistake_names_file_line_and_cause(tmp_path, content, message):
    (path := tmp_path / "mine.txt").write_bytes(content)
    with pytest.raises(PlanError, match=rf"mine\.txt.*{message}"):
        Plan.read(path)


def test_shipped_plans_load_by_name():
    names = ["10x10-centre", "10x10-corner", "4x3", "hall", "room", "rooms"]
    assert [Plan.load(name).name for name in shipped_plans()] == names
    assert [Plan.load(name).name for name in ("4×3", "10X10-Center")] == ["4x3", "10x10-centre"]
    with pytest.raises(PlanError, match=f"one of {', '.join(names)}"):
        Plan.load("palace")
