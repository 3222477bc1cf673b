"""The peer's faults, each with the code that names it on the wire."""

from enum import StrEnum

from bridge.errors import BridgeError


class Code(StrEnum):
    """The kinds of error."""

    # The message is refused; after a good hello, the session goes on.
    MALFORMED = "malformed-xml"
    DTD = "dtd-forbidden"
    UNEXPECTED = "unexpected-message"
    MISSING = "missing-field"
    BAD_VALUE = "bad-value"
    # The connection closes.
    VERSION = "unknown-version"
    LINE_TOO_LONG = "line-too-long"
    BAD_TOKEN = "bad-token"
    TOO_MANY_SESSIONS = "too-many-sessions"
    TOO_MANY_AGENTS = "too-many-agents"
    HELLO_TIMEOUT = "hello-timeout"
    MISMATCH = "mismatch"
    IN_USE = "in-use"
    STORAGE = "storage"
    CONTROLLER_FAILED = "controller-failed"
    NOT_READING = "not-reading"
    TAKEN_OVER = "taken-over"
    # The connection closes, and the engine should connect again when it can.
    IDLE_TIMEOUT = "idle-timeout"
    SHUTDOWN = "shutdown"


class ProtocolError(BridgeError):
    """A fault that the peer is told of."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code
