from functools import partial
from itertools import pairwise

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.dodge import wire
from bridge.dodge.wire import Tick
from bridge.protocol import daemon_side, engine_side
from bridge.protocol.errors import ProtocolError
from bridge.protocol.lines import Lines
from bridge.protocol.messages import Answer, Error, Hello, Result, Ticks, Welcome
from controllers import Problem

HELLO, TICK = daemon_side.read_hello, partial(wire.read_tick, on_unknown=len)
FIELDS = b'n="1" time="0.1" shots="1" health="99.5"'
PLAIN = Tick(1, 0.1, 1, 99.5)


def vector_ticks(line):
    ticks = daemon_side.read_ticks(line, Problem((0,), (1,), 3), 2, len)
    return ticks and [part.tolist() if isinstance(part, np.ndarray) else part for part in ticks]


CASES = [
    (HELLO, b'<hello version="1"/>', Hello()),
    (
        HELLO,
        b'\xef\xbb\xbf<hello version="1" seed="7" lockstep="1"/>',
        Hello(seed=7, lockstep=True),
    ),
    (HELLO, '<hello version="1" session="a&amp;é&#10;"/>'.encode(), Hello(session="a&é\n")),
    (
        HELLO,
        b'<hello version="1" agents="2" inputs="2" actions="4" high="1 5"/>',
        Hello(agents=2, problem=Problem((-1, -1), (1, 5), 4)),
    ),
    (
        HELLO,
        b'<hello version="1" inputs="1" actions="3 2" continuous="1" names="a%20b" period="0.5"/>',
        Hello(problem=Problem((-1,), (1,), (3, 2), names=("a b",), continuous=1), period=0.5),
    ),
    (
        HELLO,
        b'<hello version="1" inputs="1" continuous="2"/>',
        Hello(problem=Problem((-1,), (1,), continuous=2)),
    ),
    (HELLO, b'<hello version="1" inputs="1" continuous="0"/>', "missing-field"),
    (HELLO, b'<hello version="1" inputs="1" actions=""/>', "bad-value"),
    (HELLO, b'<hello version="1" inputs="1" actions="3 0"/>', "bad-value"),
    (HELLO, b'<hello version="1" inputs="1" actions="4000 4000"/>', "bad-value"),
    (HELLO, b'<hello version="1" inputs="1" actions="2" names="a b"/>', "bad-value"),
    (HELLO, b"<hello/>", "missing-field"),
    (HELLO, b'<hello version="2"/>', "unknown-version"),
    (HELLO, b'<hello version="1" seed="-1"/>', "bad-value"),
    (HELLO, b'<hello version="1" max_damage="0"/>', "bad-value"),
    (HELLO, b'<hello version="1" session="%b"/>' % (b"x" * 201), "bad-value"),
    (HELLO, b'<hello version="1" agents="2"/>', "missing-field"),
    (HELLO, b'<hello version="1" inputs="1" actions="2" low="1"/>', "bad-value"),
    (HELLO, b"<tick %b/>" % FIELDS, "unexpected-message"),
    (TICK, b"<tick %b/>" % FIELDS, PLAIN),
    (TICK, b"  <tick\tnew='x' %b ></tick><!-- note -->\r" % FIELDS.replace(b'"', b"'"), PLAIN),
    (TICK, b'<?xml version="1.0"?><tick %b/>' % FIELDS.replace(b"99", b"&#57;9"), PLAIN),
    (
        TICK,
        b'<tick %b did="duck" t="0.5" y="-1e1" z="0" vz="3" crouching="1"/>' % FIELDS,
        PLAIN._replace(did=6, p=True, t=0.5, y=-10, vz=3, crouching=True),
    ),
    (TICK, b"<bye></bye>", None),
    (TICK, b"<tick %b" % FIELDS, "malformed-xml"),
    (TICK, b"<bye/><bye/>", "malformed-xml"),
    (TICK, b"<bye><bye/></bye>", "malformed-xml"),
    (TICK, b'<bye a="\xff"/>', "malformed-xml"),
    (TICK, b'<bye a="&undeclared;"/>', "malformed-xml"),
    (TICK, b'<!DOCTYPE bye [<!ENTITY a "b">]><bye x="&a;"/>', "dtd-forbidden"),
    (TICK, b'<tick n="1" time="0" shots="0"/>', "missing-field"),
    (TICK, b'<tick %b t="1" y="0"/>' % FIELDS, "missing-field"),
    (TICK, b"<tick %b/>" % FIELDS.replace(b"99.5", b"NaN"), "bad-value"),
    (TICK, b"<tick %b/>" % FIELDS.replace(b"0.1", b"1e999"), "bad-value"),
    (TICK, b"<tick %b/>" % FIELDS.replace(b'n="1"', b'n="1.5"'), "bad-value"),
    (TICK, b'<tick %b did="fly"/>' % FIELDS, "bad-value"),
    (TICK, b'<tick %b jumping="yes"/>' % FIELDS, "bad-value"),
    (TICK, b'<hello version="1"/>', "unexpected-message"),
    (
        vector_ticks,
        b'<ticks n="7" terminated="0 1"> 1 0.5\t-1&#10;1e300 </ticks>',
        [7, [1, -1], [[0.5], [1e12]], [0, 1], None, None, ()],
    ),
    (
        vector_ticks,
        b'<ticks n="7" did="2 0" metrics="frags=2 frags=+1">1 .5 -1 007</ticks>',
        [7, [1, -1], [[0.5], [7]], None, None, [2, 0], (("frags", 2), ("frags", 1))],
    ),
    (vector_ticks, b'<ticks n="7" metrics="frags">1 2 3 4</ticks>', "bad-value"),
    (vector_ticks, b'<ticks n="7">1,2 3,4</ticks>', "bad-value"),
    (vector_ticks, b'<ticks n="7">1 2 3 1e999</ticks>', "bad-value"),
    (vector_ticks, b'<ticks n="7" did="0 1.5">1 2 3 4</ticks>', "bad-value"),
    (vector_ticks, b'<ticks n="7">1 2 3</ticks>', "bad-value"),
    (vector_ticks, b'<ticks n="7"/>', "bad-value"),
    (vector_ticks, b'<ticks n="7">1 2 3 nan</ticks>', "bad-value"),
    (vector_ticks, b'<ticks n="7">1 2 3 4 # x</ticks>', "bad-value"),
    (vector_ticks, b'<ticks n="7" did="0 3">1 2 3 4</ticks>', "bad-value"),
    (vector_ticks, b'<ticks n="7" truncated="1">1 2 3 4</ticks>', "bad-value"),
]


def cut(chunks, limit=1000):
    lines, found = Lines(limit), []
    for chunk in chunks:
        lines.feed(chunk)
        found += filter(None, iter(lines.next, None))
    return found


def outcome(read, line):
    try:
        return read(line)
    except ProtocolError as error:
        return error.code


@pytest.mark.parametrize(("read", "line", "expected"), CASES)
def test_whole_and_byte_by_byte(read, line, expected):
    data = line + b"\n"
    for chunks in [data], [bytes([byte]) for byte in data]:
        assert [outcome(read, found) for found in cut(chunks)] == [expected]


@given(st.lists(st.integers(0, 3000)), st.sampled_from([b"\n", b"\r\n", b"\n \r\n\n"]))
def test_glued_together_and_cut_anywhere(cuts, ending):
    data = b"".join(line + ending for _, line, _ in CASES)
    edges = [0, *sorted(cuts), None]
    found = cut(data[start:end] for start, end in pairwise(edges))
    outcomes = [outcome(read, line) for (read, _, _), line in zip(CASES, found, strict=True)]
    assert outcomes == [expected for _, _, expected in CASES]


@pytest.mark.parametrize("data", [b"x" * 11, b"x" * 11 + b"\n"])
def test_an_oversize_line_is_refused_before_it_ends(data):
    assert cut([b"x" * 10 + b"\n"], limit=10) == [b"x" * 10]
    assert outcome(lambda chunks: cut(chunks, limit=10), [data]) == "line-too-long"


@given(st.sampled_from(CASES), st.integers(0, 100), st.integers(0, 5), st.binary(max_size=4))
def test_any_damage_gives_a_message_or_one_error_line(case, start, length, filling):
    read, line, _ = case
    damaged = line[:start] + filling + line[start + length :]
    try:
        read(damaged)
    except ProtocolError as error:
        (reply,) = cut([daemon_side.error_line(error)])
        assert engine_side.read_reply(reply).code == error.code  # noqa: PT017
    assert TICK(b"<tick %b/>" % FIELDS) == PLAIN


reals = st.floats(allow_nan=False, allow_infinity=False)
counts = st.integers(0, 2**63 - 1)
names = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]) | st.just("\n"), min_size=1)


@given(
    st.builds(
        Tick,
        *(counts, reals, counts, reals, st.integers(-1, 7), st.just(True), *[reals] * 4),
        flying=counts,
    )
)
def test_a_tick_crosses_the_wire_exactly(tick):
    assert TICK(wire.tick_line(tick)) == tick


@given(st.lists(st.text("-.e0123456789", max_size=6) | st.just("1"), min_size=8, max_size=8))
def test_the_usual_spelling_of_a_tick_is_read_as_any_other(words):
    line = (
        '<tick n="{}" time="{}" shots="{}" did="left" health="{}" vz="{}" crouching="0" '
        'jumping="1" t="{}" y="{}" z="{}"/>'.format(*words)
    ).encode()
    assert outcome(TICK, line) == outcome(TICK, line.replace(b'"', b"'"))


@given(st.lists(st.floats(-1e12, 1e12), min_size=4, max_size=4), st.floats(-1, 1))
def test_steps_and_action_parts_cross_the_wire_exactly(numbers, part):
    problem, rows = Problem((0,), (1,), (3, 2), continuous=1), np.reshape(numbers, (2, 2))
    actions, flags = np.array([[2, 0, part], [1, 1, 0.7]]), np.array([False, True])
    sent = Ticks(7, rows[:, 0], rows[:, 1:], flags, ~flags, actions, (("a b=c", part),))
    received = daemon_side.read_ticks(engine_side.ticks_line(sent), problem, 2, len)
    np.testing.assert_equal(received, sent)
    answer = engine_side.read_reply(daemon_side.actions_line(7, actions, 2))
    assert daemon_side.read_actions("", answer.text, problem, 2).tolist() == actions.tolist()


def test_invented_names_are_not_kept():
    def invent(start):
        for number in range(start, start + 300):
            assert HELLO(b'<hello version="1" %b%d="1"/>' % (b"x" * 40_000, number)) == Hello()
        return psutil.Process().memory_info().rss

    before = invent(0)
    assert invent(300) - before < 4_000_000


@given(names, counts)
def test_names_cross_the_wire_as_text(name, seed):
    hello = Hello(
        session=name, token=name, seed=seed, problem=Problem((0,), (1,), 2, names=(name,))
    )
    assert [HELLO(line) for line in cut([engine_side.hello_line(hello)])] == [hello]
    welcome = Welcome(name, "idle", seed, 0.1, True)
    assert engine_side.read_reply(daemon_side.welcome_line(welcome)) == welcome


def test_replies_are_spelt_as_documented():
    assert wire.action_line(1, 1) == b'<action n="1" do="right"/>\n'
    parts = daemon_side.actions_line(7, np.array([[2, 0, -0.25], [1, 1, 0.7]]), 2)
    assert parts == b'<actions n="7">2 0 -0.25 1 1 0.7</actions>\n'
    assert daemon_side.result_line(Result(3)) == b'<result ticks="3"/>\n'
    assert engine_side.read_reply(b'<action n="1" do="left"/>') == Answer(1, "left")
    assert engine_side.read_reply(b'<error code="a">b</error>') == Error("a", "b")
