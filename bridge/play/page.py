"""The daemon's end of the page on which a human plays."""

from dataclasses import replace

import msgspec

from bridge.arena.mock import UT2004
from bridge.daemon.sessions import Sessions
from bridge.play.commands import Command, Message
from bridge.play.duel import RELOAD
from bridge.play.game import Game
from bridge.web.mind import Mind


class Look(Message, frozen=True):
    """Says what the page has already, so that it is not sent again."""

    session: str | None = None
    settled: int = 0
    """Every shot up to this number."""
    ticks: int | None = None


class PlayPage:
    name = "play"

    def __init__(self, game: Game, sessions: Sessions) -> None:
        self.game = game
        self._seats = sessions.seats
        self._decoder: msgspec.json.Decoder[Look | Command] = msgspec.json.Decoder(Look | Command)
        self._setup = {
            "opponents": [{"label": o.label, "summary": o.summary} for o in game.opponents],
            "frozen": sessions.settings.frozen,
            "range": game.experiment.range,
            "reload": RELOAD,
            "blast": UT2004.blast_radius,
        }

    async def answer(self, message: str) -> object:
        look = self._decoder.decode(message)
        if not isinstance(look, Look):
            self.game.obey(look)
            return None
        view = self.game.look()
        answer: dict[str, object] = {"phase": view.phase, "opponent": view.opponent}
        if not view.scene or view.scene.session != look.session:
            look, answer["setup"] = Look(), self._setup
        if scene := view.scene:
            shots = tuple(shot for shot in scene.shots if shot.number > look.settled)
            answer["scene"] = replace(scene, shots=shots)
            seat = self._seats.get(scene.session)
            if seat and seat.session.ticks != look.ticks:
                answer |= {"ticks": seat.session.ticks, "mind": Mind.of(seat.session)}
        return answer
