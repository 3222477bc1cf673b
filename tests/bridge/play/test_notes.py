from bridge.play.browser.notes import session_notes
from bridge.play.sessions import OpponentSettings
from controllers import Spec


def test_a_policy_from_elsewhere_is_not_called_untrained():
    def note(controller):
        settings = OpponentSettings(Spec(controller))
        return session_notes(settings, resumed=False, unused_brain=None).now

    assert note("planner") == "This bot started untrained."
    assert note("sb3.onnx") == "This bot was trained elsewhere, and learns nothing here."
