"""Just enough of Quake II's network client to join a server and see where the camera is."""

import socket
import struct

RELIABLE = 1 << 31
FRAME, COMMAND = 20, 4
SERVER_DATA = struct.pack("<Bi", 12, 34)
HAS_MOVE_TYPE, HAS_ORIGIN = 1, 2


class Human:
    def __init__(self, port):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.settimeout(60)
        self.socket.connect(("127.0.0.1", port))
        self.view = None
        self.heard = b""
        self._sent = self._received = self._reliable = 0
        challenge = self._ask("getchallenge").split()[1].decode()
        assert b"client_connect" in self._ask(
            f'connect 34 7 {challenge} "\\name\\you\\rate\\15000"'
        )
        self.socket.setblocking(False)
        self.command("new")

    def command(self, line):
        self._send(bytes([COMMAND]) + line.encode() + b"\0")

    def listen(self):
        """Takes in the packets that have come, and acknowledges them."""
        while True:
            try:
                packet = self.socket.recv(4096)
            except BlockingIOError:
                return
            (sequence,), body = struct.unpack_from("<I", packet), packet[8:]
            self._received = sequence & ~RELIABLE
            self._reliable ^= sequence & RELIABLE
            self.heard += body
            if self.view is None and (level := body.partition(SERVER_DATA)[2]):
                self.command(f"begin {struct.unpack_from('<i', level)[0]}")
            elif body[:1] == bytes([FRAME]):
                state = body[12 + body[10] :]
                if state[0] & HAS_ORIGIN:
                    origin = struct.unpack_from("<3h", state, 2 + (state[0] & HAS_MOVE_TYPE))
                    self.view = tuple(eighths / 8 for eighths in origin)
            self._send(b"")

    def leave(self):
        self.command("disconnect")
        self.socket.close()

    def _ask(self, text):
        self.socket.send(b"\xff\xff\xff\xff" + text.encode() + b"\n")
        return self.socket.recv(4096)

    def _send(self, body):
        self._sent += 1
        self.socket.send(struct.pack("<IIH", self._sent, self._received | self._reliable, 7) + body)
