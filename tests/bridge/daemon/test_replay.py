import pytest

from tests.bridge.daemon.support import Peer, session
from tests.support import eventually, refusal, tickbridge


@pytest.fixture
def recording(daemon, tmp_path):
    with daemon("sarn-30", record=tmp_path) as port:
        session(port, 0, 100, session="a", bye=False)
        with Peer(port) as peer:
            peer.hello(session="a")
            peer.raw(b"nonsense\n")
            peer.play(99, 200)
            peer.say("bye")
    return tmp_path / "a.ticks"


def test_a_resumed_session_replays_from_one_file(recording):
    assert tickbridge("replay", recording).stdout == "201 ticks replayed, all as recorded\n"


def test_the_first_differing_action_is_reported(recording):
    lines = recording.read_bytes().splitlines(keepends=True)
    for index in 104, 150:
        lines[index] = lines[index].partition(b" do=")[0] + b' do="fire"/>\n'
    recording.write_bytes(b"".join(lines))
    done = tickbridge("replay", recording, check=False)
    assert done.returncode == 1
    assert done.stdout.startswith('line 105: recorded <action n="50" do="fire"/>, replayed <action')
    assert "tick 50" in done.stderr


def test_a_plug_in_must_be_named_again(daemon, plug_in, tmp_path):
    name = plug_in(" k = 0\n def act(self, o, r):\n  self.k += 1\n  return self.k % 3")
    with daemon(name, record=tmp_path) as port:
        session(port, 0, 10, session="a", bye=False)
        session(port, 10, 30, session="a")
    assert "--controller" in refusal("replay", tmp_path / "a.ticks")
    assert "30 ticks" in tickbridge("replay", tmp_path / "a.ticks", "--controller", name).stdout


def test_repeats_are_written_and_a_moved_recording_starts_anew(daemon, tmp_path):
    path = tmp_path / "a.ticks"
    with daemon(record=tmp_path) as port, Peer(port) as peer:
        peer.hello(session="a")
        for count in 1, 2:
            peer.play(0, 1)
            eventually(lambda: path.exists() and path.read_text().count("<tick ") == count)  # noqa: B023
        path.rename(tmp_path / "old")
        peer.play(1, 2)
        eventually(path.exists)
        peer.play(2, 6)
    assert tickbridge("replay", path).stdout.startswith("4 ticks")


def test_a_recording_of_a_learner_that_has_been_mended_since_opens_whole(daemon, plug_in, tmp_path):
    with daemon(plug_in(" def act(self, o, r): return 1"), record=tmp_path) as port:
        session(port, 0, 30, session="a")
    mended = plug_in(" version = 2\n def act(self, o, r): return 1 + int(o[0])")
    printed = tickbridge("replay", tmp_path / "a.ticks", "--controller", mended).stdout
    assert printed.startswith("30 ticks replayed, 18 answered otherwise\n")
    assert "recorded with version 1 of" in printed
