"""The root of this package's errors."""


class Quake2Error(Exception):
    """Something the user can mend. The message gives the cause and the cure."""
