"""A stand-in for TcpLink over a real loopback socket, with short reads and short writes.

Game time stands while the daemon thinks, so a busy machine changes no result. A reply is late
only by the world's `lag`.
"""

import collections
import ipaddress
import select
import socket

from tests.unrealscript.evaluator.values import IpAddr

REPLY_SECONDS = 120
WOULD_BLOCK, NO_NETWORK = 10035, 10050  # Winsock's numbers


class TcpLink:
    def __init__(self):
        super().__init__()
        self.LinkState = "STATE_Initialized"
        self.socket, self.error, self.accepted = None, 0, False
        self.allowance = 0  # of bytes that can still be read in this frame
        self.unfinished = ""  # the part of a line that has been sent
        self.arrivals = collections.deque()  # game time and text; "" is the end of the stream

    def Resolve(self, host):
        address = ipaddress.IPv4Address("127.0.0.1" if host == "localhost" else host)
        assert address.is_loopback
        self.Resolved(IpAddr(int(address), 0))

    def GetLastError(self):
        return self.error

    def _is_broken(self, name):
        self.error = NO_NETWORK * (name in self.world.build.broken)
        return bool(self.error)

    def BindPort(self):
        if self._is_broken("BindPort"):
            return 0
        self.socket = socket.socket()
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.bind(("127.0.0.1", 0))
        self.LinkState = "STATE_Ready"
        return self.socket.getsockname()[1]

    def Open(self, address):
        """As in the engine, a refused attempt just never completes. Nor does a broken one."""
        assert self.LinkState == "STATE_Ready"
        self.LinkState = "STATE_Connecting"
        peer = str(ipaddress.IPv4Address(address.Addr)), address.Port
        self.accepted = not self._is_broken("Open") and self.socket.connect_ex(peer) == 0
        self.error = WOULD_BLOCK
        return True

    def Listen(self):
        assert self.LinkState == "STATE_Ready"
        if self._is_broken("Listen"):
            return False
        self.socket.listen()
        self.LinkState = "STATE_Listening"
        return True

    def Close(self):
        """It takes until the next frame."""
        if self.LinkState != "STATE_Initialized":
            self.LinkState = "STATE_ConnectClosePending"
        return True

    def Destroy(self):
        assert self.LinkState == "STATE_Initialized", "destroyed before it has closed"
        return super().Destroy()

    def release(self):
        if self.socket:
            self.socket.close()
        self.LinkState = "STATE_Initialized"

    def _finish_closing(self):
        self.release()
        if "Closed" not in self.world.build.broken:
            self.Closed()

    def _accept(self):
        caller = self.Spawn(self.AcceptClass, self)
        caller.socket, caller.LinkState = self.socket.accept()[0], "STATE_Connected"
        caller.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def SendText(self, text):
        assert self.LinkState == "STATE_Connected"
        text = text[: self.world.chance.randrange(150)]
        try:
            self.socket.sendall(text.encode("ascii"))
        except OSError:
            return -1
        *lines, self.unfinished = (self.unfinished + text).split("\n")
        for line in lines:
            self.world.note_sent(line)
            while self._receive(REPLY_SECONDS)[-1:] not in ("", "\n"):
                pass
        return len(text)

    def ReadText(self, _):
        text = self._take()
        return len(text), text

    def run_frame(self, seconds):
        if self.LifeSpan:
            self.LifeSpan -= seconds
            if self.LifeSpan <= 0:
                self.Destroy()
                return
        self.allowance = self.world.bytes_a_frame
        if self.LinkState == "STATE_Connecting" and self.accepted:
            self.LinkState = "STATE_Connected"
        elif self.LinkState == "STATE_ConnectClosePending":
            self._finish_closing()
        elif self.LinkState == "STATE_Listening":
            while select.select([self.socket], [], [], 0)[0]:
                self._accept()
        elif self.LinkState == "STATE_Connected":
            self._receive(0)
            while text := self._take():
                self.ReceivedText(text)

    def _receive(self, seconds):
        if not select.select([self.socket], [], [], seconds)[0]:
            return ""
        try:
            text = self.socket.recv(4096).decode("latin-1")
        except OSError:
            text = ""
        self.arrivals.append((self.world.time + self.world.lag, text))
        return text

    def _take(self):
        """A piece of what has arrived by now."""
        if not self.arrivals or self.arrivals[0][0] > self.world.time + 1e-9:
            return ""
        due, text = self.arrivals.popleft()
        if not text and "end of stream" not in self.world.build.broken:
            self._finish_closing()
        size = min(self.world.chance.randrange(1, 50), self.allowance, len(text))
        self.allowance -= size
        if text[size:]:
            self.arrivals.appendleft((due, text[size:]))
        return text[:size]
