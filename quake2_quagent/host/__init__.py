"""The game's side of the Quagent protocol: one set of rules over a mock or the real Quake II."""

from quake2_quagent.host.config import BotSettings, Config
from quake2_quagent.host.hosting import Host, open_host

__all__ = ["BotSettings", "Config", "Host", "open_host"]
