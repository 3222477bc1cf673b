"""Cuts a byte stream into lines."""

from bridge.protocol.errors import Code, ProtocolError

_LOOKAHEAD = 200


class Lines:
    """The bytes that have come from a peer, and have not been taken yet."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.buffer = bytearray()
        self._searched = 0  # so that a line that comes byte by byte is not searched anew each time

    def feed(self, data: bytes) -> None:
        """Adds what has come."""
        self.buffer += data

    def comes_next(self, start: bytes) -> bool:
        """Whether a line that starts so has begun to arrive. A long one takes several reads."""
        return self.buffer.find(start, 0, _LOOKAHEAD) >= 0

    def next(self) -> bytes | None:
        """The next whole line, stripped and so perhaps empty, or None until there is one."""
        buffer = self.buffer
        end = buffer.find(10, self._searched)
        if (len(buffer) if end < 0 else end) > self.limit:
            raise ProtocolError(
                Code.LINE_TOO_LONG,
                f"A line is longer than the limit of {self.limit} bytes (--max-line).",
            )
        if end < 0:
            self._searched = len(buffer)
            return None
        line = bytes(buffer[:end]).strip()
        del buffer[: end + 1]
        self._searched = 0
        return line
