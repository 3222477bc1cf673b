"""The examples of the Quagent pages, as they are printed."""

import asyncio
import runpy
import shlex

import pytest

from quake2_quagent.host import Config, open_host
from quake2_quagent.plan import Plan
from tests.docs import code_blocks, save_examples
from tests.quake2_quagent.support import require_quake2
from tests.support import listening, tickbridge

HOSTS = "".join(code_blocks("quagent.md", "sh")).splitlines()
LEARNERS = code_blocks("mdp.md", "console")[0].split("$ ")[2:] + code_blocks("results/mdp.md", "sh")


@pytest.mark.parametrize("line", HOSTS)
def test_a_host_starts(line):
    if "quake2" in line:
        require_quake2()
    with listening(*shlex.split(line.replace("0.0.0.0", "127.0.0.1"))[1:]) as (_, port):
        assert port


@pytest.mark.parametrize("line", LEARNERS)
def test_a_learner_runs(line, tmp_path):
    words = shlex.split(line)[1:]
    assert "steps" in tickbridge(*words, cwd=tmp_path).stdout
    assert [path.name for path in tmp_path.iterdir()] == [w for w in words if w.endswith(".png")]


def test_the_client_walks(tmp_path, capsys):
    save_examples("quagent.md", tmp_path)
    runpy.run_path(tmp_path / "walker.py")
    assert capsys.readouterr().out.startswith("65.0 [")


async def test_the_conversation_is_what_the_host_says_with_the_config():
    (config,), (conversation,) = (code_blocks("quagent.md", kind) for kind in ("config", "text"))
    async with open_host(Plan.load("rooms"), fast=True, config=Config.parse(config)) as host:
        reader, writer = await asyncio.open_connection("127.0.0.1", host.port)
        for line in conversation.encode().splitlines(keepends=True):
            if line.startswith(b"do"):
                writer.write(line)
            else:
                assert await reader.readline() == line
        writer.close()
