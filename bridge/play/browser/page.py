"""The server's end of the page on which a human plays."""

from dataclasses import replace

import msgspec

from bridge.arena.mock import UT2004
from bridge.play.browser.commands import Command, PageMessage
from bridge.play.browser.lobby import Lobby
from bridge.play.browser.match import RELOAD


class Poll(PageMessage, tag="look", frozen=True):
    """The page's question. It says what the page has already, so that it is not sent again."""

    session: str | None = None
    settled: int = 0
    """Every shot up to this number."""
    ticks: int | None = None


class PlayPage:
    """Answers the page's questions from the lobby's view, and passes its commands on."""

    name = "play"

    def __init__(self, lobby: Lobby) -> None:
        self._lobby = lobby
        self._decoder: msgspec.json.Decoder[Poll | Command] = msgspec.json.Decoder(Poll | Command)
        self._setup = {
            "opponents": [{"label": o.label, "summary": o.summary} for o in lobby.opponents],
            "range": lobby.experiment.range,
            "reload": RELOAD,
            "blast": UT2004.blast_radius,
        }

    async def answer(self, message: str) -> object:
        """The view for a `Poll`; a command gets no answer."""
        look = self._decoder.decode(message)
        if not isinstance(look, Poll):
            self._lobby.obey(look)
            return None
        view = self._lobby.look()
        answer: dict[str, object] = {
            "phase": view.phase,
            "opponent": view.opponent,
            "notes": view.notes,
            "failure": view.failure,
        }
        if not view.scene or view.scene.session != look.session:
            look, answer["setup"] = Poll(), self._setup
        if scene := view.scene:
            shots = tuple(shot for shot in scene.shots if shot.number > look.settled)
            answer["scene"] = replace(scene, shots=shots)
        if view.inspection and view.inspection.ticks != look.ticks:
            answer |= {"ticks": view.inspection.ticks, "mind": view.inspection.mind}
        return answer
