"""Whom the page may choose to play against."""

import secrets
import time
from dataclasses import dataclass

from bridge.daemon.settings import Settings
from bridge.logs import printable
from controllers import Spec
from controllers.loading.catalogue import BUILT_INS, find


@dataclass(frozen=True)
class Opponent:
    label: str
    summary: str
    controller: Spec
    has_brain: bool = False
    """Whether it starts from the brain file and saves to it. The others start from nothing."""


def opponents(settings: Settings) -> list[Opponent]:
    """The command line's choice first, then the built-in controllers."""
    given = settings.controller
    specs = dict.fromkeys([given, *map(Spec, BUILT_INS)])
    fresh = [Opponent(str(spec), _summary(spec), spec) for spec in specs]
    if not settings.brain:
        return fresh
    name = printable(settings.brain.name)
    summary = f"{given}, {'read from' if settings.frozen else 'kept in'} {name}"
    return [Opponent(name, summary, given, has_brain=True), *fresh]


def session_name() -> str:
    """Names that sort by time, so that a recording is easy to find."""
    return f"play-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


def _summary(spec: Spec) -> str:
    built_in = find(spec.name)
    return built_in.summary.partition(";")[0] if built_in else "your plug-in"
