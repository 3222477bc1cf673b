import pytest

from tests.quake2_quagent.support import require_quake2


@pytest.fixture(autouse=True)
def _engine():
    require_quake2()
