import contextlib
import sqlite3
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.daemon.replay import Replayed, replay
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.storage import container, recording
from bridge.storage.brain import Brain
from bridge.storage.container import StorageError
from bridge.storage.files import file_stem
from bridge.storage.schema import StoredBrain
from bridge.storage.store import Store
from controllers import Spec
from tests.bridge.daemon.support import session


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the brain, the recording and the saved state of a session of two parts."""
    folder = tmp_path_factory.mktemp("stored")
    settings = Settings(Spec("sarn-5"), state=folder, record=folder, brain=folder / "brain")
    with serve_in_background(settings) as daemon:
        session(daemon.address.port, 0, 40, session="a", bye=False)
        session(daemon.address.port, 40, 80, session="a")
    return folder


def replayed(folder, data):
    """The numbers of the ticks in a recording, all of which must replay as recorded."""
    (folder / "changed").write_bytes(data)
    steps = [step for step in replay(folder / "changed") if isinstance(step, Replayed)]
    assert not any(step.differs for step in steps)
    return [int(step.reply.split(b'"')[1]) for step in steps if step.reply.startswith(b"<action")]


@given(st.data())
def test_any_damage_to_a_brain_is_noticed(folder, draws):
    data = (folder / "brain").read_bytes()
    start = draws.draw(st.integers(0, len(data)))
    damaged = data[:start] + draws.draw(st.binary(max_size=3))
    damaged += data[start + draws.draw(st.integers(0, len(data))) :]
    if damaged.replace(b" 0", b" ", 1) != data != damaged:
        with pytest.raises(StorageError):
            container.unpack("brain", damaged, StoredBrain, "It")


@pytest.mark.parametrize("header", [{"controller": 1}, [], None])
def test_a_brain_with_a_sound_checksum_is_still_checked(tmp_path, header):
    (tmp_path / "brain").write_bytes(b"".join(container.pack("brain", header, {})))
    with pytest.raises(StorageError, match="damaged"):
        Brain.read(tmp_path / "brain")


@given(st.data())
def test_a_recording_cut_anywhere_replays_up_to_there_and_can_be_added_to(folder, draws):
    data = (folder / "a.ticks").read_bytes()
    cut = data[: draws.draw(st.integers(data.index(b"\n") + 1, len(data)))]
    whole_replies = sum(
        line.endswith(b"/>") for line in cut.splitlines() if line[:9] == b"< <action"
    )
    assert replayed(folder, cut) == list(range(whole_replies))

    start = next(recording.read(folder / "a.ticks"))
    tick = b'<tick n="7" time="0" shots="0" health="0"/>', b'<action n="7" do="idle"/>\n'
    recording.append(folder / "changed", start, [tick])
    assert replayed(folder, (folder / "changed").read_bytes())[-1] == 7


def test_a_recording_survives_an_editor(folder):
    data = (folder / "a.ticks").read_bytes()
    assert replayed(folder, b"\xef\xbb\xbf" + data.replace(b"\n", b" \r\n\r\n")) == list(range(80))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.replace(b"recording 2", b"recording 3"), "upgrade tickbridge"),
        (lambda data: data[:60] + data[64:], "Line 1 .* is damaged"),
        (lambda data: data.replace(b'< <action n="3"', b"?"), "Line 11 .* is damaged"),
        (lambda data: data[:100], "first line"),
        (lambda data: b"hello", "not a tickbridge recording"),
    ],
)
def test_a_bad_recording_is_named(folder, change, message):
    with pytest.raises(StorageError, match=message):
        replayed(folder, change((folder / "a.ticks").read_bytes()))


def test_a_newer_or_foreign_store_is_refused_and_left_untouched(tmp_path):
    path = tmp_path / "sessions.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 3")
    for data, message in (path.read_bytes(), "upgrade"), (b"my notes" * 100, "not a database"):
        path.write_bytes(data)
        with pytest.raises(StorageError, match=message):
            Store(tmp_path)
        assert path.read_bytes() == data


@given(st.text(min_size=1, max_size=200) | st.sampled_from(["..", "con", "A", "a/b", "-rf"]))
def test_any_name_makes_a_harmless_file_name_of_its_own(name):
    stem = file_stem(name)
    assert stem.isascii()
    assert stem.replace("_", "a").replace("+", "a")[0].isalnum()
    assert Path(stem).stem == stem != "con"
    assert name.swapcase() == name or file_stem(name.swapcase()).lower() != stem.lower()
