"""What the client draws flat: its font, digits, crosshair, console and menus."""

from PIL import Image

from quake2_quagent.viewer.art.images import DETAIL, Files, picture
from quake2_quagent.viewer.art.lettering import (
    ACCENT,
    ALARM,
    KEY,
    MUTED,
    PANEL,
    TEXT,
    Canvas,
    digit,
    glyph,
    label,
)

_MENUS = "game", "multiplayer", "options", "video", "quit"
_BANNERS = *_MENUS[:-1], "addressbook", "join_server", "load_game", "save_game"
_BLANK = "m_main_plaque", "m_main_logo", "net", "tag1", "inventory", "help", "i_help", "field_3"
_CURSOR_FRAMES = 15

# The font's cells that are not letters. The second half of the font is highlighted text.
_FRAME, _FIELD = range(1, 10), (18, 19, 20, 24, 25, 26)
_CARET, _POINTER, _SLIDER_TRACK, _SLIDER_KNOB = 11, 13, (128, 129, 130), 131


def files() -> Files:
    """Every picture that the client asks for by a fixed name."""
    pictures = {
        "colormap": Canvas(256, 64, PANEL).image,  # read only for its palette
        "conchars": _font(),
        "conback": Canvas(8, 8, PANEL).image,
        "backtile": Canvas(64, 64, PANEL).image,
        "loading": label("Loading", 96, 24),
        "pause": label("Paused", 96, 24),
        "quit": label("Quit?   Y / N", 160, 32),
    }
    pictures |= {f"ch{n}": _crosshair(arm) for n, arm in enumerate((3, 0, 6), 1)}
    pictures |= dict.fromkeys(_BLANK, Canvas(2, 2).image)
    pictures |= {f"m_cursor{n}": Canvas(2, 2).image for n in range(_CURSOR_FRAMES)}
    for prefix, colour in ("num", TEXT), ("anum", ALARM):
        pictures |= {f"{prefix}_{n}": digit(str(n), colour) for n in range(10)}
        pictures[f"{prefix}_minus"] = digit("-", colour)
    for name in _MENUS:
        pictures[f"m_main_{name}"] = label(name.title(), 128, 26, MUTED)
        pictures[f"m_main_{name}_sel"] = label(name.title(), 128, 26, ACCENT)
    for name in _BANNERS:
        pictures[f"m_banner_{name}"] = label(name.replace("_", " ").capitalize(), 160, 28)
    found: Files = {}
    for name, image in pictures.items():
        found |= picture(f"pics/{name}", image)
    return found


def _font() -> Image.Image:
    sheet = Canvas(128, 128)
    characters = {code: chr(code) for code in range(33, 127)} | {_CARET: "_", _POINTER: ">"}
    for code, character in characters.items():
        for half, colour in (0, TEXT), (128, ACCENT):
            x, y = _cell(code + half)
            sheet.image.paste(glyph(character, colour), (x * DETAIL, y * DETAIL))
    for code in *_FRAME, *_FIELD:
        sheet.box(*_cell(code), 8, 8, KEY)
    for x, y in map(_cell, _SLIDER_TRACK):
        sheet.box(x, y + 3, 8, 2, MUTED)
    x, y = _cell(_SLIDER_KNOB)
    sheet.box(x + 1, y + 1, 6, 6, ACCENT, radius=3)
    return sheet.image


def _cell(code: int) -> tuple[int, int]:
    return code % 16 * 8, code // 16 * 8


def _crosshair(arm: int) -> Image.Image:
    canvas = Canvas(24, 24)
    bars = [(11.5, 11.5, 1, 1)]
    for start in (8 - arm, 16) if arm else ():
        bars += (start, 11.5, arm, 1), (11.5, start, 1, arm)
    for x, y, width, height in bars:
        canvas.box(x - 0.5, y - 0.5, width + 1, height + 1, PANEL)
        canvas.box(x, y, width, height, TEXT)
    return canvas.image
