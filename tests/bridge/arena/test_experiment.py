import pytest

from bridge.arena.experiment import Experiment, load
from bridge.errors import BridgeError


def test_a_file_changes_its_base(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b'\xef\xbb\xbfbase = "yzd"\r\nrange = 2000\r\nlate_penalty = true\r\n')
    assert load(str(path)) == Experiment("mine", range=2000, spread=50, short=120, late_penalty=1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"# nothing", "sets nothing"),
        (b"Spred = 5", "did you mean spread"),
        (b"[experiment]\nspread = 5", "no key 'experiment'"),
        (b"spread = nan", "spread must be a number"),
        (b'spread = "5"', "spread must be a number"),
        (b"burst = 1.5", "burst must be a whole number"),
        (b"interval = 1\njitter = 2", "jitter"),
        (b"range = 300\nshort = 300", "short"),
        (b'base = "xy"', "base must be one of"),
        (b"\n\nspread = 0,5", "line 3"),
        ("spread = 5".encode("utf-16"), "UTF-8"),
        (b" " * 70_000, "at most"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_mistakes_name_the_file_and_the_cause(tmp_path, content, message):
    (path := tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(BridgeError, match=f"mine.toml.*{message}"):
        load(str(path))
