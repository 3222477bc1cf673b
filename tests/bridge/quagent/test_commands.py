import json
import shlex
import socket
import sys
from subprocess import PIPE

import pytest
from PIL import Image

from tests.docs import code_blocks, save_examples
from tests.support import listening, refusal, running, tickbridge

SESSIONS = "".join(code_blocks("mdp.md", "console"))


def quagent_json(*arguments, **options):
    return json.loads(tickbridge("quagent", *arguments, "--json", **options).stdout)


def test_solve_gives_the_papers_utilities():
    report = quagent_json("solve", "--world", "4x3")
    assert [[u and round(u, 3) for u in row] for row in report["utilities"]] == [
        [0.812, 0.868, 0.918, 1],
        [0.762, None, 0.660, -1],
        [0.705, 0.655, 0.611, 0.388],
    ]
    assert report["policy"] == [[*">>>", None], ["^", None, "^", None], [*"^<<<"]]


def test_the_manual_shows_the_table_as_it_is_printed():
    table = tickbridge("quagent", "solve", "--world", "4x3").stdout
    assert "0.812 >" in table
    assert table in SESSIONS


def test_the_manuals_plug_in_learns(tmp_path):
    save_examples("mdp.md", tmp_path)
    (command,) = [line for line in SESSIONS.splitlines() if "qlearner.py" in line]
    report = quagent_json(*shlex.split(command.removeprefix("$ tickbridge quagent")), cwd=tmp_path)
    assert report["rms_error"] < 0.15


def test_the_manuals_library_example_runs(capsys):
    exec(code_blocks("mdp.md", "python")[-1], {})
    assert float(capsys.readouterr().out.split()[0]) < 0.3


def test_learning_draws_its_curve_and_policy(tmp_path):
    world = tmp_path / "$a_b^$.txt"  # not to be read as mathematics in a title
    world.write_text("...+\n.#.-\nS...\n")
    report = quagent_json(
        *("learn", "--world", world, "--learner", "td", "--rate", "max(0.01, 1/n)", "--greedy"),
        *("--trials", 50, "--curve", tmp_path / "curve.png", "--picture", tmp_path / "map.svg"),
    )
    assert report["rms_by_trial"][-1] == [50, report["rms_error"]]
    assert Image.open(tmp_path / "curve.png").width > 500
    assert "<svg" in (tmp_path / "map.svg").read_text("utf-8")


def test_one_command_explores_a_level(tmp_path):
    picture = tmp_path / "map.png"
    done = tickbridge("quagent", "learn", "--world", "sense", "--picture", picture)
    assert "6 of them cliffs" in done.stdout
    assert "nothing is left to explore.\nCollected: data, data, data, data." in done.stdout
    colours = {colour for _, colour in Image.open(picture).convert("RGB").getcolors(1 << 20)}
    assert (0xE2, 0x57, 0x4C) in colours  # the cliff


def test_an_explorer_that_could_never_move_says_so_and_fails(tmp_path):
    (plan := tmp_path / "island.txt").write_text("~S~\n")
    done = tickbridge("quagent", "learn", "--world", "sense", "--map", plan, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith("tickbridge: The bot could never move from its start at (96, 32")
    assert "nothing is left" not in done.stdout


def test_a_large_plan_tells_how_its_solving_goes(tmp_path):
    (plan := tmp_path / "large.txt").write_text("S" + "+" * 399 + "\n" + ("#" * 400 + "\n") * 249)
    done = tickbridge("quagent", "solve", "--world", plan, "--json")
    assert json.loads(done.stdout)["rounds"] >= 1
    assert "400 × 250 cells" in done.stderr
    assert "the residual is" in done.stderr
    assert tickbridge("quagent", "solve", "--world", "4x3").stderr == ""


def test_a_named_world_is_hosted_by_its_name():
    learn = "learn", "--world", "4x3", "--trials", 10
    with listening("quagent", "host", "--fast", "--map", "4x3") as (_, port):
        assert quagent_json(*learn, "--connect", f"127.0.0.1:{port}") == quagent_json(*learn)


def test_a_bot_that_dies_leaves_what_it_learned(tmp_path):
    (tmp_path / "short.config").write_text("quagent { lifetime 100 }\n")
    with listening("quagent", "host", "--fast", "--config", tmp_path / "short.config") as (_, port):
        learn = "quagent", "learn", "--world", "sense", "--connect", f"127.0.0.1:{port}", "--json"
        done = tickbridge(*learn, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith("tickbridge: The bot died")
    report = json.loads(done.stdout)
    assert report["states"] > 10
    assert not report["finished"]


@pytest.mark.skipif(sys.platform == "win32", reason="terminating is killing there")
def test_a_terminated_run_leaves_what_it_learned():
    with listening("quagent", "host", "--fast", "--map", "4x3", stderr=PIPE) as (host, port):
        learn = "quagent", "learn", "--world", "4x3", "--trials", 10**9, "--json"
        with running(*learn, "--connect", f"127.0.0.1:{port}", stderr=PIPE) as learner:
            assert "bot joined" in host.stderr.readline()
            learner.terminate()
            report, errors = learner.communicate(timeout=60)
    assert (learner.returncode, errors, json.loads(report)["finished"]) == (130, "", False)


def test_an_absent_host():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        message = refusal("quagent", "learn", "--world", "4x3", "--connect", address)
    assert f"No Quagent host answers at {address}" in message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("solve --world 5x5", "There is no plan '5x5'"),
        ("learn --world sense --passive", "no known optimum"),
        ("learn --world 4x3 --map rooms", "--map chooses the level"),
        ("learn --world 4x3 --picture out.txt", "end it in .png"),
    ],
)
def test_mistakes_get_a_sentence(arguments, cause):
    assert cause in refusal("quagent", *arguments.split())
