"""An engine that speaks the protocol by hand, independently of the product's own."""

import socket
from xml.etree import ElementTree


def script(n):
    """A tick's attributes: a rocket every two seconds, and each one hits."""
    tick = {"n": n, "time": n / 10, "shots": (n + 19) // 20, "health": -80 * ((n + 10) // 20)}
    return tick | ({"t": 1 - n % 20 / 10, "y": n % 7 * 5, "z": 0} if 0 < n % 20 < 10 else {})


class Peer:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), 120)
        self.replies = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.replies.close()
        self.socket.close()

    def read(self):
        """The next reply's attributes with its tag and text, or None once the daemon has closed."""
        if not (line := self.replies.readline()):
            return None
        element = ElementTree.fromstring(line)
        return {"tag": element.tag, "text": element.text, **element.attrib}

    def raw(self, data):
        self.socket.sendall(data)
        return self.read()

    def say(self, tag, **attributes):
        element = ElementTree.Element(tag, {key: str(value) for key, value in attributes.items()})
        return self.raw(ElementTree.tostring(element) + b"\n")

    def hello(self, **attributes):
        return self.say("hello", version=1, **attributes)

    def play(self, start, stop):
        return [self.say("tick", **script(n))["do"] for n in range(start, stop)]


def session(port, start, stop, *, bye=True, **hello):
    """Plays some ticks on a connection of their own, and returns the actions."""
    with Peer(port) as peer:
        assert peer.hello(**hello)["tag"] == "welcome"
        actions = peer.play(start, stop)
        assert not bye or peer.say("bye")["tag"] == "result"
        return actions
