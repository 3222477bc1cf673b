"""The self-test's findings, and the text that an owner can attach to a bug report."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from bridge.logs import printable
from bridge.ut2004.folder import Folder, find

Measurements = dict[str, str]
"""What OPSelfTest has announced, by its names there."""

_KEY = r"\b\w{5}-\w{5}-\w{5}-\w{5}\b"
_HASH = r"\b[0-9a-f]{32}\b"  # of a CD key, or one of our secrets
_WHO = r"(?:(?<=\bUser: )|(?<=\bComputer: )).*"  # as the engine logs when it starts


class Outcome(StrEnum):
    """How a check came out."""

    OK = "ok"
    DIFFERS = "DIFFERS"
    FAILED = "FAILED"
    UNTESTED = "untested"


@dataclass(frozen=True)
class Finding:
    """One line of the report: something that was checked, and what was seen."""

    outcome: Outcome
    subject: str
    seen: str = ""

    @classmethod
    def of(cls, holds: bool, subject: str, seen: str = "") -> "Finding":
        """The finding on an assumption that holds or fails."""
        return cls(Outcome.OK if holds else Outcome.FAILED, subject, seen)

    def __str__(self) -> str:
        return f"{self.outcome:9}{self.subject:46}{self.seen}".rstrip()


@dataclass
class SelfTestReport:
    """The findings, and under headings the lines that the game printed."""

    heading: list[str]
    findings: list[Finding] = field(default_factory=list)
    logs: dict[str, list[str]] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        """Whether all that was tested is as the package assumes."""
        return all(each.outcome in (Outcome.OK, Outcome.UNTESTED) for each in self.findings)

    def text(self, game: Folder) -> str:
        """The whole report, without the owner's token, key, name or folders."""
        parts = [self.heading, list(map(str, self.findings))]
        parts += [[f"{title}:", *_indented(lines)] for title, lines in self.logs.items()]
        text = "\n\n".join("\n".join(map(printable, part)) for part in parts)
        return _redacted(text, game) + "\n"


def _indented(lines: list[str]) -> Iterable[str]:
    return (f"  {line}" for line in lines or ["(nothing)"])


def _redacted(text: str, game: Folder) -> str:
    key_file = find(game.system, "cdkey")
    private = [os.environ.get("TICKBRIDGE_TOKEN", "").strip()]
    private += key_file.read_text("latin-1").split() if key_file else []
    patterns = {
        _any_spelling(game.root): "<UT2004>",
        _any_spelling(Path.home()): "<home>",
        _any_spelling(Path.home().resolve()): "<home>",
        "|".join([*map(re.escape, filter(None, private)), _KEY, _HASH, _WHO]): "<hidden>",
    }
    for pattern, replacement in patterns.items():
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return text


def _any_spelling(path: Path) -> str:
    """With either slash, and with whatever ucc's code page makes of letters beyond ASCII."""
    parts = [
        r"[^\\/\n]*?".join(map(re.escape, re.split(r"[^ -~]+", part)))
        + (r"[^\\/\s]*" if not part[-1].isascii() else "")
        for part in path.parts[1:]
    ]
    return r"(?:[a-z]:)?" + "".join(rf"[\\/]+{part}" for part in parts) if parts else r"(?!)"
