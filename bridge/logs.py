"""Log set-up: readable on a terminal, JSON on request, always on standard error."""

import contextlib
import logging
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger


def configure(*, json: bool = False, level: int = logging.INFO) -> None:
    """Sends the log to standard error, from this level up."""
    processors: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso" if json else "%Y-%m-%d %H:%M:%S", utc=json),
    ]
    if json:
        processors += [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    else:
        console = structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty() and sys.platform != "win32",
            sort_keys=False,
            # Rich tracebacks show local variables, and a token could be among them.
            exception_formatter=structlog.dev.plain_traceback,
        )
        processors += [_escape_values, console]
    structlog.configure(
        processors,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _StandardError(),
    )


class _StandardError:
    def write(self, line: str) -> None:
        with contextlib.suppress(OSError):  # a full disk or a closed pipe must not stop play
            sys.stderr.write(line + "\n")

    debug = info = warning = error = critical = exception = write


def printable(text: str) -> str:
    """Escapes control characters, so that text from outside cannot drive a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _escape_values(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    texts = (key for key, value in event.items() if isinstance(value, str) and key != "stack")
    return {**event, **{key: printable(event[key]) for key in texts}}
