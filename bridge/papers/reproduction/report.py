"""The whole reproduction, from the first run to the files."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from bridge.arena.experiment import NAMED
from bridge.dodge.score import WINDOW
from bridge.env.engines import Launch
from bridge.lab.job import Job
from bridge.lab.manifest import versions
from bridge.papers.reproduction import basics, case_study, exploration, further, learning, planning
from bridge.papers.reproduction.bench import FULL, Bench
from bridge.papers.reproduction.claims import FAILS, HOLDS, IN_PART, METHOD, Claim, Report
from bridge.storage.files import write_atomically
from controllers import Spec
from quake2_quagent.errors import Quake2Error

FORMAT = 1
REPORT, VERDICTS, FIGURES = "report.html", "verdicts.json", "figures"


def write_report(
    bench: Bench, folder: Path, *, mock_only: bool = False, quake2_folder: Path | None = None
) -> list[Claim]:
    """Measures everything, writes the files into `folder`, and returns the judged claims."""
    no_quake2 = "It was left out on request." if mock_only else _why_no_quake2(quake2_folder)
    (folder / FIGURES).mkdir(parents=True, exist_ok=True)
    report = Report("Two papers, reproduced with tickbridge")
    report.text(
        "The papers are Pacovský, On-line learning in real-time environments (2005), here "
        "“the thesis”, and Van Dam and Briggs, Quagent control via Passive and Active Learning "
        "(2004). Their claims are given in our words."
    )
    report.chapter("Verdicts")
    report.chapter("The thesis on the mock")
    report.text(
        "The thesis used UT2004, and the mock only imitates it. Idle's scores in direct and yzd "
        "were used to fit the mock, and table 4.1 to choose among readings of SARN where the "
        "thesis is unclear, so a match in those is no independent evidence."
    )
    report.text(
        f"Overall fitness is that of a whole run, and final fitness that of its last {WINDOW} s."
    )
    basics.on_the_mock(bench, report)
    further.study(bench, report)
    report.chapter("The thesis's case study")
    case_study.study(bench, report, folder)
    report.chapter("Table 4.1 on the real Quake II")
    if no_quake2:
        report.text(no_quake2)
    else:
        basics.on_quake2(bench, report, quake2_folder)
    report.chapter("The Quagent paper")
    for part in planning, learning, exploration:
        part.study(bench, report)
    report.chapter("Verdicts")
    _sum_up(bench, report)
    _save(bench, report, folder)
    return report.claims


def _why_no_quake2(folder: Path | None) -> str | None:
    try:
        Job("quake2", NAMED["yd"], Spec("idle"), launch=Launch(folder)).check_engine()
    except Quake2Error as error:
        if folder:
            raise
        return str(error)
    return None


def _sum_up(bench: Bench, report: Report) -> None:
    scale, counts = bench.scale, Counter(str(claim.verdict) for claim in report.claims)
    if scale != FULL:
        report.text("This is a quick report, with too few runs for its verdicts to be trusted.")
    report.text(
        f"Of {len(report.claims)} claims, {counts[HOLDS]} hold, {counts[IN_PART]} hold in part "
        f"and {counts[FAILS]} do not hold. {METHOD}"
    )
    report.text(
        f"Seed {bench.seed}; {scale.runs} runs a cell on the mock; {scale.learners} runs of "
        f"{scale.trials} trials for each curve in a grid world. Made with "
        + ", ".join(f"{name} {version}" for name, version in versions().items())
        + "."
    )
    rows = ([claim.where, claim.statement, claim.verdict] for claim in report.claims)
    report.table(["where", "claim", "verdict"], rows)


def _save(bench: Bench, report: Report, folder: Path) -> None:
    verdicts = {
        "format": FORMAT,
        "seed": bench.seed,
        "scale": asdict(bench.scale),
        "versions": versions(),
        "claims": [{**asdict(claim), "verdict": claim.verdict} for claim in report.claims],
    }
    write_atomically(folder / VERDICTS, json.dumps(verdicts, indent=2).encode())
    for name, png in report.figures.items():
        write_atomically(folder / FIGURES / f"{name}.png", png)
    report.write(folder / REPORT)
