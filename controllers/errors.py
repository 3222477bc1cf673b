"""The root of this package's errors."""


class ControllerError(Exception):
    """A learner cannot be found, built, restored or solved. The message gives cause and cure."""
