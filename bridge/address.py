"""Network addresses as users type them."""

import errno
import ipaddress
import os
import re
import sys
from typing import NamedTuple, Self

from bridge.errors import BridgeError

LOOPBACK = "127.0.0.1"

_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|\[?[\w:.%]*:[\w:.%]*]?", re.ASCII)


class Address(NamedTuple):
    """A host's name or IP address, and a port."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """The address that HOST:PORT names. An IPv6 host may be in brackets."""
        host, _, port = text.strip().rpartition(":")
        if not (_HOST.fullmatch(host) and port.isdecimal() and 0 < int(port) < 65536):
            raise BridgeError(f"{text!r} is no address; write HOST:PORT, such as {LOOPBACK}:3400.")
        return cls(host.strip("[]"), int(port))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def is_loopback(host: str) -> bool:
    """Whether the host is this computer, on an address that no other can reach."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def socket_cause(error: OSError) -> str:
    """Why a socket failed, in the system's words and without those that asyncio adds."""
    if error.errno == errno.EADDRINUSE:
        return "Address already in use"
    if not error.errno or error.errno < 0:  # a name that was not found
        return error.strerror or str(error)
    if sys.platform == "win32":
        import ctypes

        return ctypes.FormatError(error.errno)  # os.strerror does not know Winsock's codes
    return os.strerror(error.errno)
