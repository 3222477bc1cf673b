"""The score on the Quake II client's screen."""

from bridge.dodge.wire import Tick
from bridge.logs import printable
from quake2_quagent.viewer.art.images import Files, picture
from quake2_quagent.viewer.art.lettering import ACCENT, MUTED, PANEL, WARM, Canvas, label, shortened

NEWS_SECONDS = 1.0

_MARGIN, _PADDING, _COLUMN, _WIDTH, _HEIGHT = 8, 8, 40, 168, 54
_HEADINGS = "SHOTS", "HITS", "HIT RATE", "TIME"
_DIGIT_WIDTH = 7
_GLYPHS = {**{digit: digit for digit in "0123456789"}, "%": "p", ":": "c"}


class AttackHud:
    """The attacker's panel of shots, hits and time, counted from the ticks that the daemon gets."""

    def __init__(self) -> None:
        self._health: float | None = None
        self._hits = 0
        self._news, self._news_ends = "", 0.0

    def layout(self, tick: Tick) -> str:
        """The panel after a tick, in the game's layout language."""
        if self._health is not None and tick.health != self._health:
            self._hits += 1
            self._news = "hit" if tick.health < self._health else "healed"
            self._news_ends = tick.time + NEWS_SECONDS
        self._health = tick.health
        minutes, seconds = divmod(int(tick.time), 60)
        rate = f"{min(1, self._hits / tick.shots):.0%}" if tick.shots else ""
        values = str(tick.shots), str(self._hits), rate, f"{minutes % 100}:{seconds:02}"
        words = [f"xl {_MARGIN} yt {_MARGIN} picn panel yt 42"]
        for column, value in enumerate(values):
            x = _MARGIN + _PADDING + column * _COLUMN
            for character in value:
                words.append(f"xl {x} picn g{_GLYPHS[character]}")
                x += _DIGIT_WIDTH if character != ":" else 4
        if tick.time < self._news_ends:
            words.append(f"xv 136 yv 72 picn {self._news}")
        return " ".join(words)


def pictures(controller: str) -> Files:
    """The pictures that the panel is made of."""
    panel = Canvas(_WIDTH, _HEIGHT)
    panel.box(0, 0, _WIDTH, _HEIGHT, PANEL, radius=4)
    name = shortened(printable(controller), 10, _WIDTH - 2 * _PADDING)
    panel.write(_PADDING, 12, name, 10, ACCENT)
    for column, heading in enumerate(_HEADINGS):
        panel.write(_PADDING + column * _COLUMN, 28, heading, 6, MUTED)
    found = picture("pics/panel", panel.image)
    found |= picture("pics/hit", label("Hit", 48, 20, WARM))
    found |= picture("pics/healed", label("Healed", 48, 20, ACCENT))
    for character, suffix in _GLYPHS.items():
        glyph = Canvas(12, 14, PANEL)
        glyph.write(0, 7, character, 12)
        found |= picture(f"pics/g{suffix}", glyph.image)
    return found
