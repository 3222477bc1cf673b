import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quake2_quagent import protocol
from quake2_quagent.protocol import Event, GarbledMessage, LineBuffer, Refusal, Reply, Request


@pytest.mark.parametrize("piece", [1, 7, 1000])
def test_lines_come_out_however_they_were_cut(piece):
    stream = b"do stand\r\n\n \r\n\nask rays 4\n\nunfinished"
    buffer, lines = LineBuffer(20), []
    for at in range(0, len(stream), piece):
        buffer.feed(stream[at : at + piece])
        lines += iter(buffer.next_line, None)
    assert lines == ["do stand", "ask rays 4"]


@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_an_oversize_line_is_an_error(ending):
    buffer = LineBuffer(20)
    buffer.feed(b"x" * 21 + ending)
    with pytest.raises(GarbledMessage, match="longer than 20"):
        buffer.next_line()


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("DO WalkBy\t+20.", Request("walkby", 20)),
        ("do turnby -.5", Request("turnby", -0.5)),
        ("ask radius 1.0E7", Request("radius", 1e7)),
        ("ask radius Infinity", Request("radius", math.inf)),
        ("do pickup TOFU", Request("pickup", item="tofu")),
        ("ask getwhere", Request("getwhere")),
    ],
)
def test_requests(line, meaning):
    assert protocol.parse_request(line) == meaning


@given(st.sampled_from(["", "do ", "do walkby ", "do drop ", "do stand "]), st.binary(max_size=12))
def test_any_line_gets_one_line_that_misleads_no_client(start, rest):
    line = start + rest.decode("latin-1")
    try:
        assert not math.isnan(protocol.parse_request(line).number)
        reason = ""
    except Refusal as refusal:
        reason = str(refusal)
    assert not any(word in reason for word in ("rays", "radius", "getwhere", "turnby", "STOPPED"))
    assert len(protocol.encode(Reply(False, line, reason)).splitlines()) == 1


@pytest.mark.parametrize(
    ("message", "line"),
    [
        (Reply(True, "do pickup tofu", ""), "OK  (do pickup tofu)\n"),
        (Reply(False, "do fly", "unknown request"), "ERR (do fly) unknown request\n"),
        (Event("STOPPED", "0.00"), "TELL STOPPED 0.00\n"),
    ],
)
def test_messages_go_there_and_back(message, line):
    assert protocol.encode(message) == line.encode()
    assert protocol.parse_message(line.strip()) == message


@pytest.mark.parametrize("text", ["", "2 tofu 1 2 3", "1 tofu 1 2 nan", "x"])
def test_garbled_results_are_errors(text):
    with pytest.raises(GarbledMessage):
        protocol.parse_radius(text)
