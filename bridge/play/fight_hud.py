"""A fight's status bar, scoreboard and news, on the Quake II client's screen."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from bridge.logs import printable
from quake2_quagent.viewer.art.images import Files, picture
from quake2_quagent.viewer.art.lettering import (
    ACCENT,
    ALARM,
    MUTED,
    PANEL,
    TEXT,
    WARM,
    Canvas,
    label,
    shortened,
)

NEWS_SECONDS = 2.0
ROWS = 4
"""The scoreboard's; a layout has room for no more."""

# The numbers are the game's own, of the player in view: health, armour, ammunition, a pickup.
_STATUS_BAR = (
    "xl 8 yb -32 pic 0 xl 34 hnum if 4 yb -60 rnum xl 8 pic 4 endif "
    "if 2 yb -32 xr -86 anum xr -32 pic 2 endif if 7 yb -60 xr -32 pic 7 endif"
)
_MARGIN, _WIDTH, _ROW, _NAME_WIDTH = 8, 160, 14, 84
_NEWS_WIDTH = 220
_FOLDERS = re.compile(r"[^,=]*/")


@dataclass(frozen=True)
class Standing:
    """A player's score. A suicide costs a frag, and counts as a death."""

    frags: int = 0
    deaths: int = 0

    def __add__(self, other: "Standing") -> "Standing":
        return Standing(self.frags + other.frags, self.deaths + other.deaths)


class FightHud:
    """What one player's screen shows of a fight. The layout names pictures from `pictures`."""

    def __init__(self, names: Sequence[str], viewer: int, *, human: bool) -> None:
        self._names = [
            shortened(printable(_FOLDERS.sub("", name)), 9, _NAME_WIDTH) for name in names
        ]
        self._viewer = viewer
        self._human = human
        self._news, self._news_ends = "", 0.0

    def pictures(self) -> Files:
        """Every row and piece of news that can come up."""
        images = {"head": _heading().image}
        news = {f"in{n}": (f"Starts in {n}", TEXT) for n in (1, 2, 3)}
        news |= {"go": ("Fight!", TEXT), "draw": ("The round is a draw", TEXT)}
        me = self._names[self._viewer]
        for player, name in enumerate(self._names):
            own = player == self._viewer
            images[f"row{player}"] = _row(name, WARM if own == self._human else ACCENT).image
            wins = "win" if own and self._human else "wins"
            news[f"won{player}"] = f"{name} {wins} the round", TEXT
            if own:
                news[f"by{player}"] = f"{me} blew up", ALARM
            else:
                news[f"got{player}"] = f"{me} fragged {name}", ACCENT
                news[f"by{player}"] = f"{name} fragged {'you' if self._human else me}", ALARM
        images |= {key: label(text, _NEWS_WIDTH, 22, tint) for key, (text, tint) in news.items()}
        found: Files = {}
        for key, image in images.items():
            found |= picture(f"pics/{key}", image)
        return found

    def count_down(self, seconds: int) -> None:
        """Announces that the fight starts in three, two, one or no seconds."""
        self._announce(f"in{seconds}" if seconds else "go", 1.0)

    def note_death(self, victim: int, killer: int) -> None:
        """Announces a death, if the player in view had a part in it."""
        if victim == self._viewer:
            self._announce(f"by{killer}")
        elif killer == self._viewer:
            self._announce(f"got{victim}")

    def note_round(self, standings: Sequence[Standing]) -> None:
        """Announces who has won the round that ends with these standings."""
        most = max(standing.frags for standing in standings)
        first, *tied = (n for n, standing in enumerate(standings) if standing.frags == most)
        self._announce("draw" if tied else f"won{first}", 2 * NEWS_SECONDS)

    def layout(self, standings: Sequence[Standing], seconds_left: float) -> str:
        """The screen in the game's layout language: the leaders, and always the player in view."""
        ranked = sorted(range(len(standings)), key=lambda player: -standings[player].frags)
        shown = ranked[:ROWS]
        if self._viewer not in shown:
            shown[-1] = self._viewer
        minutes, seconds = divmod(min(5999, round(seconds_left)), 60)
        words = [_STATUS_BAR, f"xl {_MARGIN} yt {_MARGIN} picn head"]
        words.append(f"xl {_MARGIN + 4} yt {_MARGIN + 4} string {minutes}:{seconds:02}")
        for row, player in enumerate(shown, 1):
            y, standing = _MARGIN + row * _ROW, standings[player]
            words.append(f"xl {_MARGIN} yt {y} picn row{player} xl {_MARGIN + _WIDTH - 72}")
            words.append(f'yt {y + 4} string "{standing.frags:4}{standing.deaths:4}"')
        if time.monotonic() < self._news_ends:
            words.append(f"xv {160 - _NEWS_WIDTH // 2} yv 24 picn {self._news}")
        return " ".join(words)

    def _announce(self, news: str, seconds: float = NEWS_SECONDS) -> None:
        self._news, self._news_ends = news, time.monotonic() + seconds


def _heading() -> Canvas:
    canvas = Canvas(_WIDTH, _ROW, PANEL)
    for right, heading in (_WIDTH - 41, "FRAGS"), (_WIDTH - 7, "DEATHS"):
        canvas.write(right, _ROW / 2, heading, 7, MUTED, "rm")
    return canvas


def _row(name: str, colour: str) -> Canvas:
    canvas = Canvas(_WIDTH, _ROW, PANEL)
    canvas.write(5, _ROW / 2, name, 9, colour)
    return canvas
