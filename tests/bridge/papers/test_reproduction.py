"""`tickbridge reproduce`."""

import json
import re

import lxml.html
import numpy as np
import pytest

from bridge.papers.reproduction import exploration
from bridge.papers.reproduction.claims import Check, Claim, above, below, near, not_above
from quake2_quagent.plan import WALL, Plan
from tests.bridge.lab.support import run_json
from tests.docs import code_blocks
from tests.quake2_quagent.support import require_quake2
from tests.support import refusal, tickbridge


def test_a_quick_report_covers_both_papers_with_the_figures_that_run_gives(tmp_path):
    require_quake2()
    _, *command, _ = code_blocks("papers.md", "sh")[1].split()
    printed = tickbridge(*command, tmp_path, "--seed", 3).stdout
    verdicts = json.loads((tmp_path / "verdicts.json").read_text())
    claims = {(c["where"], c["statement"]): c for c in verdicts["claims"]}
    assert {where for where, _ in claims} >= {
        *(f"thesis {section}" for section in ("3.3", "4.5", "5.1", "5.2", "5.3", "6.3")),
        *("thesis 4.5, in Quake II", "Quagent, TD", "Quagent, 10×10", "Quagent, exploration"),
    }
    assert all(claim["checks"] and claim["statement"] in printed for claim in claims.values())
    flip = [c["checks"] for (where, _), c in claims.items() if where == "thesis 5.3"]
    assert all(re.search(r"\d s: ", check["measured"]) for checks in flip for check in checks)
    utilities = "Quagent, policy iteration", "Policy iteration gives the textbook's utilities."
    assert claims[utilities]["verdict"] == "holds"

    page = lxml.html.parse(tmp_path / "report.html")
    assert len(page.xpath("//img")) > len(list(tmp_path.glob("figures/*.png"))) >= 14
    assert all(link.startswith(("data:", "#")) for link in page.xpath("//@src | //@href"))
    assert "nan" not in page.getroot().text_content().split()
    table = page.xpath("//figure[starts-with(figcaption, 'Table 4.1')]/table")[0]
    column = [heading.text for heading in table[0]].index("SARN-40")
    (cell,) = run_json(
        "--controller",
        "sarn-40",
        "--experiment",
        "direct",
        "--runs",
        verdicts["scale"]["runs"],
        "--seed",
        3,
    )
    assert table[1][column].text == "0.688 (0.857)"
    assert table[2][column].text.startswith(f"{cell['overall']:.3f}±{cell['overall_margin']:.3f}")


def test_a_wrong_quake2_folder_is_refused_at_the_start(tmp_path):
    assert "Quake II" in refusal("reproduce", "--out", tmp_path / "out", "--quake2", tmp_path)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("passed", "verdict"),
    [([True, True], "holds"), ([False, True], "holds in part"), ([False], "does not hold")],
)
def test_a_verdict_follows_from_the_checks(passed, verdict):
    assert Claim("", "", tuple(Check("", each) for each in passed)).verdict == verdict


def test_a_difference_counts_only_if_it_is_beyond_chance_run_by_run():
    runs = np.array([0.1, 0.9, 0.4, 0.6])
    steady, erratic = runs + np.array([0.01, 0.012] * 2), runs + np.array([0.5, -0.3] * 2)
    assert above("", steady, runs).passed
    assert below("", runs, steady).passed
    assert not above("", runs, steady).passed
    assert not not_above("", steady, runs).passed
    assert not above("", erratic, runs).passed
    assert near("", runs, 0.54, 0.05).passed
    assert not near("", runs, 0.44, 0.05).passed


def test_a_tour_counts_the_steps_that_its_run_took(monkeypatch):
    runs, learn = [], exploration.learn_on_engine

    def spy(run, *arguments, **options):
        runs.append(run)
        return learn(run, *arguments, **options)

    monkeypatch.setattr(exploration, "learn_on_engine", spy)
    assert exploration._explore(0.9).steps == runs[0].steps


def test_the_first_room_is_the_one_in_which_the_level_starts():
    plan = Plan.load(exploration.LEVEL)
    assert plan.starts[0] in exploration.FIRST_ROOM
    assert WALL not in {plan[cell] for cell in exploration.FIRST_ROOM}
    row, column = min(exploration.FIRST_ROOM)
    last_row, last_column = max(exploration.FIRST_ROOM)
    assert plan[row - 1, column] == plan[last_row, last_column + 1] == WALL
