import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
pytest.register_assert_rewrite("tests.support")


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    """Keeps tests out of the user's own state folder."""
    monkeypatch.setenv("TICKBRIDGE_STATE", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(params=["mock", "quake2"])
def engine(request):
    if request.param == "quake2":
        from tests.quake2_quagent.support import require_quake2  # once asserts are rewritten

        require_quake2()
    return request.param
