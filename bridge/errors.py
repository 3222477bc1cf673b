"""The root of the errors that the command line prints without a traceback."""


class BridgeError(Exception):
    """Something the user can mend. The message is one sentence with the cause and the cure."""
