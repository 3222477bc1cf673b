"""Edits Unreal's ini files, keeping every byte that an edit does not touch.

configparser cannot: Unreal repeats a key to make a list, and users' files come in any code page.
"""

import codecs
import re

# Unreal writes UTF-16 once a value does not fit the code page. Latin-1 keeps any other bytes.
_MARKS = {
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "latin-1",
    b"": "latin-1",
}


class Ini:
    """The contents of an ini file. Sections and keys are matched in any case."""

    def __init__(self, data: bytes) -> None:
        self._mark = next(mark for mark in _MARKS if data.startswith(mark))
        text = data.removeprefix(self._mark).decode(_MARKS[self._mark], "surrogatepass")
        self._lines: list[str] = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
        first_end = re.search(r"\r\n?|\n", text)
        self._line_end = first_end[0] if first_end else "\r\n"

    def __bytes__(self) -> bytes:
        return self._mark + "".join(self._lines).encode(_MARKS[self._mark], "surrogatepass")

    def values(self, section: str, key: str) -> list[str]:
        """The value of each entry of that key."""
        return [self._value(index) for index in self._entries(section, key)]

    def add(self, section: str, key: str, value: str) -> None:
        """Adds an entry after the last one of that key, or else at the head of the section."""
        if not self._section(section):
            self._insert(len(self._lines), f"[{section}]")
        entries = self._entries(section, key)
        self._insert((entries[-1] if entries else self._section(section)[0]) + 1, f"{key}={value}")

    def remove(self, section: str, key: str, value: str | None = None) -> None:
        """Removes every entry of that key, or only those with this value."""
        for index in reversed(self._entries(section, key)):
            if value is None or self._value(index).strip('"').lower() == value.lower():
                del self._lines[index]

    def replace(self, section: str, key: str, value: str) -> None:
        """Makes this the only entry of that key."""
        self.remove(section, key)
        self.add(section, key, value)

    def _value(self, index: int) -> str:
        return self._lines[index].partition("=")[2].strip()

    def _insert(self, index: int, line: str) -> None:
        if index and not self._lines[index - 1].endswith(("\r", "\n")):
            self._lines[index - 1] += self._line_end
        self._lines.insert(index, line + self._line_end)

    def _section(self, section: str) -> list[int]:
        """The indices of a section's lines, its header included."""
        indices, inside = [], False
        for index, line in enumerate(self._lines):
            if line.lstrip().startswith("["):
                inside = line.strip().lower() == f"[{section.lower()}]"
            if inside:
                indices.append(index)
        return indices

    def _entries(self, section: str, key: str) -> list[int]:
        return [
            index
            for index in self._section(section)
            if self._lines[index].partition("=")[0].strip().lower() == key.lower()
        ]
