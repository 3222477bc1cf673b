"""Network addresses as users type them."""

import ipaddress
import re
from typing import NamedTuple, Self

from bridge.errors import BridgeError

LOOPBACK = "127.0.0.1"

_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|\[?[\w:.%]*:[\w:.%]*]?", re.ASCII)


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        host, _, port = text.strip().rpartition(":")
        if not (_HOST.fullmatch(host) and port.isdecimal() and 0 < int(port) < 65536):
            raise BridgeError(f"{text!r} is no address; write HOST:PORT, such as {LOOPBACK}:3400.")
        return cls(host.strip("[]"), int(port))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
