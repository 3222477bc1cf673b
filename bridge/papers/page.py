"""A report as one HTML file that needs nothing else. All that is put into it stays text."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from bridge.storage.files import write_atomically

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;
  max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1, h2, h3 { line-height: 1.2; overflow-wrap: anywhere; }
h2 { margin-top: 3rem; border-bottom: 1px solid #ddd; padding-bottom: .3rem; }
nav a { margin-right: 1.2rem; color: #0072b2; display: inline-block; }
figure { margin: 1.5rem 0; overflow-x: auto; }
figcaption { color: #555; font-size: .9rem; margin: .3rem 0; }
img { max-width: 100%; }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .3rem .7rem;
  border-bottom: 1px solid #e4e4e4; white-space: pre-line; }
th { border-bottom-color: #888; }
.good, .mixed, .bad { white-space: nowrap; font-weight: 600; }
.good { background: #dff3e6; } .mixed { background: #fdf1cf; } .bad { background: #fbe0dc; }
"""


class Marked(str):
    """A table's cell that is coloured as "good", "mixed" or "bad"."""

    tone: str

    def __new__(cls, text: str, tone: str) -> "Marked":
        """The text, in that tone."""
        marked = super().__new__(cls, text)
        marked.tone = tone
        return marked


class Page:
    """An HTML page that is built up from top to bottom."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._parts: list[str] = []
        self._chapters = {"": self._parts}

    def chapter(self, title: str) -> None:
        """Starts a chapter, or goes back to add to one."""
        self._parts = self._chapters.setdefault(title, [])

    def section(self, title: str) -> None:
        """Adds a heading."""
        self._parts.append(f"<h3>{escape(title)}</h3>")

    def text(self, paragraph: str) -> None:
        """Adds a paragraph."""
        self._parts.append(f"<p>{escape(paragraph)}</p>")

    def figure(self, png: bytes, caption: str) -> None:
        """Adds a picture, inside the file itself."""
        source = "data:image/png;base64," + base64.b64encode(png).decode()
        self._parts.append(
            f'<figure><img src="{source}" alt="{escape(caption)}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[str]], caption: str = ""
    ) -> None:
        """Adds a table of texts."""
        lines = ["".join(f"<th>{escape(name)}</th>" for name in header)]
        lines += ("".join(map(_cell, row)) for row in rows)
        body = "\n".join(f"<tr>{line}</tr>" for line in lines)
        self._parts.append(
            f"<figure><figcaption>{escape(caption)}</figcaption><table>{body}</table></figure>"
        )

    def write(self, path: Path) -> None:
        """Saves the page, with a link to each chapter."""
        titles = [(i, escape(title)) for i, title in enumerate(self._chapters) if title]
        links = " ".join(f'<a href="#part-{i}">{title}</a>' for i, title in titles)
        lines = [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(self._title)}</title><style>{_STYLE}</style>",
            f"<h1>{escape(self._title)}</h1><nav>{links}</nav>",
        ]
        for i, (title, parts) in enumerate(self._chapters.items()):
            lines += [f'<h2 id="part-{i}">{escape(title)}</h2>', *parts] if title else parts
        write_atomically(path, "\n".join([*lines, "</html>\n"]).encode(errors="replace"))


def _cell(text: str) -> str:
    tone = f' class="{text.tone}"' if isinstance(text, Marked) else ""
    return f"<td{tone}>{escape(text)}</td>"
