"""The tick protocol, version 1, without any I/O: bytes in, messages out, and back."""
