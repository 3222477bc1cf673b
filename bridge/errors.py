"""The errors that the command line prints without a traceback."""

import errno
import sys

_WINDOWS_PATH_LIMIT = 259


class BridgeError(Exception):
    """Something the user can mend. The message is one sentence with the cause and the cure."""


def file_trouble(error: OSError) -> str:
    """A sentence with the cause and the cure of a file that could not be used."""
    cure = "check the path"
    if error.errno == errno.ENOSPC:
        cure = "make room on its disk"
    elif sys.platform == "win32" and len(str(error.filename)) > _WINDOWS_PATH_LIMIT:
        cure = f"keep its path within {_WINDOWS_PATH_LIMIT} characters, as Windows needs"
    elif sys.platform == "win32" and isinstance(error, PermissionError):
        cure = "close any program that has it open, such as Excel, or else check its permissions"
    return f"Cannot use {error.filename} ({error.strerror}); {cure}."
