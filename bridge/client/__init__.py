"""The engine's end of the tick protocol, for the arenas that run in Python."""
