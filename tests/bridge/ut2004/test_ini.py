import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.ut2004.ini import Ini


@pytest.mark.parametrize("line_end", ["\r\n", "\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "cp1252"),
        (b"", "shift-jis"),
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_an_edit_keeps_every_other_byte(mark, encoding, line_end):
    def spelt(entry):
        lines = ["[core.system] ", "suppress = DevLoad", entry, ";Suppress=Old", "", "[URL]"]
        return mark + line_end.join([*lines, "Name=Zoë… 表\f"]).encode(encoding, "replace")

    ini = Ini(spelt('SUPPRESS = "scriptlog" '))
    ini.remove("Core.System", "Suppress", "ScriptLog")
    ini.add("Core.System", "Suppress", "New")
    assert bytes(ini) == spelt("Suppress=New")


@given(st.binary(), st.sampled_from([b"", b"[A]\nK=1", b"[a]\r\n"]))
def test_any_ini_takes_an_entry(junk, start):
    data = b";" + junk + b"\n" + start
    ini = Ini(data)
    assert bytes(ini) == data
    ini.add("A", "K", "2")
    assert Ini(bytes(ini)).values("a", "k")[-1] == "2"
