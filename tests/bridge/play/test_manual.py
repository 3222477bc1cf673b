"""The manual's commands, up to the opening of a window, where the other tests take over."""

import shlex

import pytest
from typer.testing import CliRunner

from bridge import logs
from bridge.cli.app import app
from bridge.play import attack, fight
from bridge.play.fight_hud import Standing
from tests.docs import code_blocks
from tests.quake2_quagent.support import require_quake2
from tests.support import tickbridge


@pytest.mark.parametrize("line", "".join(code_blocks("play.md", "sh")).splitlines())
def test_a_command_gets_a_controller_that_fits(line, tmp_path, monkeypatch):
    def before_a_fight(lineup, **_):
        built.append(lineup.controller.build(lineup.task.problem, [0]))
        return dict.fromkeys(lineup.names(), Standing())

    def before_an_attack(self, engine):
        problem = attack.dodge_problem(self.settings.actions)
        built.append(self.settings.controller.build(problem, [0]))

    built = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logs, "configure", lambda **_: None)
    monkeypatch.setattr(fight, "fight", before_a_fight)
    monkeypatch.setattr(attack.Attack, "play", before_an_attack)
    if "duel.brain" in line:
        require_quake2()
        tickbridge("train", "--task", "duel", "--brain", "duel.brain", "--games", 1, "--steps", 10)
    CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
    assert len(built) == 1
