"""An engine's end of a vector session, as a user would write it: with no code of ours."""

import socket
from xml.etree import ElementTree

import numpy as np


def words(values):
    return " ".join(map(str, np.ravel(values).tolist()))


class VectorEngine:
    def __init__(self, port, agents=1, inputs=2, actions=3, **hello):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self._replies = self.socket.makefile("rb")
        self.send("hello", version=1, agents=agents, inputs=inputs, actions=actions, **hello)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.drop()

    def drop(self):
        self._replies.close()
        self.socket.close()

    def send(self, tag, text="", **attributes):
        pairs = "".join(f' {key}="{words(value)}"' for key, value in attributes.items())
        self.socket.sendall(f"<{tag}{pairs}>{text}</{tag}>\n".encode())

    def read(self):
        return ElementTree.fromstring(self._replies.readline())

    def send_tick(self, n, rows, **flags):
        self.send("ticks", words(rows), n=n, **flags)

    def read_actions(self):
        reply = self.read()
        assert reply.tag == "actions", reply.text
        return [int(word) for word in reply.text.split()]

    def tick(self, n, rows, **flags):
        self.send_tick(n, rows, **flags)
        return self.read_actions()

    def bye(self):
        self.send("bye")
        return self.read()
