import json
import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from tests.docs import code_blocks, save_examples
from tests.support import listening, tickbridge


@pytest.fixture
def examples(tmp_path, monkeypatch):
    for page in "any-engine.md", "gymnasium.md", "plug-ins.md":
        save_examples(page, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def python(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def shares_caught(output):
    shares = [int(share) for share in re.findall(r"caught (\d+)%", output)]
    assert len(shares) == len(output.splitlines()) == 10
    return shares


def test_the_default_controller_learns_the_orchard(examples):
    seeded = "import random; random.seed(1); import orchard"
    with listening("serve", "--seed", 1) as (_, port):
        shares = shares_caught(python("-S", "-c", seeded, port))  # -S: no package can be imported
    assert shares[-1] >= 95  # chance is 25


def test_the_orchard_plays_against_a_gymnasium_batch(examples):
    assert shares_caught(python("remote.py")) == [100] * 10


def test_an_episode_scores_what_run_scores(examples):
    options = "--controller", "strafe", "--experiment", "yd", "--seed", 1, "--runs", 1, "--json"
    (cell,) = json.loads(tickbridge("run", "--no-baselines", *options).stdout)
    assert python("dodge.py") == f"fitness {cell['overall']:.3f}\n"


@pytest.mark.parametrize("line", "".join(code_blocks("plug-ins.md", "sh")).splitlines())
def test_the_commands_of_the_plug_in_guide(examples, line):
    program, *arguments = shlex.split(line)
    assert program == "tickbridge"
    output = tickbridge(*arguments).stdout
    if "check" in arguments:
        assert len(re.findall("^ok ", output, re.MULTILINE)) == 5
    else:
        assert "Sidestep" in output


def test_an_entry_point_gives_a_plug_in_a_name(examples):
    (block,) = code_blocks("plug-ins.md", "toml")
    ((group, names),) = tomllib.loads(block)["project"]["entry-points"].items()
    metadata = examples / "sidestep-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: sidestep\nVersion: 1\n")
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in names.items())]
    (metadata / "entry_points.txt").write_text("\n".join(lines))
    installed = os.environ | {"PYTHONPATH": str(examples)}
    listing = tickbridge("controllers", env=installed).stdout
    assert re.search("^sidestep +an installed plug-in$", listing, re.MULTILINE)
    assert "It chose 0, 1 " in tickbridge("controllers", "check", "sidestep", env=installed).stdout
