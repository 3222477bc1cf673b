import math

from bridge.arena.experiment import NAMED
from bridge.client.link import Link
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.play.browser.match import MAX_DRIFT, DodgeMatch
from bridge.protocol.messages import Hello
from controllers import Spec

COWARD = """
from controllers import Controller

class Coward(Controller):
    def act(self, observation, reward):
        return 4
"""


def test_a_learner_that_backs_away_is_put_back(tmp_path):
    (tmp_path / "coward.py").write_text(COWARD)
    settings = Settings(Spec(f"{tmp_path}/coward.py:Coward"), actions=8)
    experiment = NAMED["direct"]
    with serve_in_background(settings) as daemon, Link(daemon.address, Hello()) as link:
        match, distances = DodgeMatch(experiment, link), [0]
        match.automatic = False
        while distances[-1] == max(distances) and match.time < 60:
            match.step()
            distances.append(math.hypot(match.scene().bot.x, match.scene().bot.y))
    assert distances[-1] == experiment.range
    assert 0.99 < max(distances) / (experiment.range * (1 + MAX_DRIFT)) <= 1
