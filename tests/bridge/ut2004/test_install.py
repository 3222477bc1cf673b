import codecs
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.errors import BridgeError
from bridge.ut2004.doctor import check
from bridge.ut2004.folder import shipped_sources
from bridge.ut2004.ini import Ini
from bridge.ut2004.install import install
from tests.support import refusal, tickbridge
from tests.unrealscript.support import USER_INI, make_ut2004, write_ucc

ENTRY = "EditPackages=Tickbridge"


@pytest.fixture
def root(tmp_path):
    return make_ut2004(tmp_path)


@pytest.fixture
def bare(root):
    """A folder without a compiler."""
    (root / "System/ucc-bin").unlink()
    return root


def reports(root):
    lines = []
    install(root, lines.append)
    return "\n".join(lines)


def snapshot(root):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in root.rglob("*") if p.is_file()}


def test_install_compiles_and_a_second_one_changes_nothing(root):
    assert "Compiled" in tickbridge("ut2004", "install", root).stdout
    assert {p.name: p.read_bytes() for p in root.glob("Tickbridge/Classes/*")} == shipped_sources()
    assert (root / "System/UT2004.ini.bak").read_bytes() == USER_INI
    before = snapshot(root)
    assert "up to date" in tickbridge("ut2004", "install", root / "System").stdout
    assert snapshot(root) == before
    assert check(root)[0]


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
def test_every_other_byte_of_the_ini_is_kept(bare, mark, encoding, line_end):
    def spelt(*added):
        lines = ["[editor.editorengine] ", "editpackages = Core", *added, f";{ENTRY}", "", "[URL]"]
        return mark + line_end.join([*lines, "Name=Zoë… 表\f"]).encode(encoding, "replace")

    ini = bare / "System/UT2004.ini"
    ini.write_bytes(spelt())
    reports(bare)
    reports(bare)
    assert ini.read_bytes() == spelt(ENTRY)


@given(st.binary(), st.sampled_from([b"", b"[A]\nK=1", b"[a]\r\n"]))
def test_any_ini_takes_an_entry(junk, start):
    data = b";" + junk + b"\n" + start
    ini = Ini(data)
    assert bytes(ini) == data
    ini.add("A", "K", "2")
    assert Ini(bytes(ini)).values("a", "k")[-1] == "2"


def test_a_server_that_has_never_run_has_only_its_default_ini(root):
    (root / "System/UT2004.ini").rename(root / "System/Default.ini")
    assert "Compiled" in reports(root)


def test_without_a_compiler_it_says_what_to_do(bare):
    assert "wine UCC.exe make" in reports(bare)
    assert "has no UCC or ucc-bin" in check(bare)[1]


def test_a_package_compiled_elsewhere_is_taken(root):
    write_ucc(root, "print('Commandlet make not found')")
    (root / "System/Tickbridge.u").write_text("from Windows")
    assert "up to date" in reports(root)
    assert check(root)[0]


def test_a_failed_make_shows_the_compilers_words(root):
    write_ucc(root, "print('Commandlet make not found')")
    message = refusal("ut2004", "install", root)
    assert "wine UCC.exe make" in message
    assert "Commandlet make not found" in message
    assert "is not compiled" in check(root)[1]


def test_an_upgrade_recompiles_and_keeps_what_it_replaces(root):
    reports(root)
    (root / "Tickbridge/Classes/OPBot.uc").write_text("my edits")
    (root / "System/Tickbridge.u").write_text("stale")
    assert "another version" in check(root)[1]
    assert "Compiled" in reports(root)
    assert (root / "Tickbridge/Classes/OPBot.uc.bak").read_text() == "my edits"
    assert (root / "System/Tickbridge.u.bak").read_text() == "stale"


def test_an_earlier_backup_is_not_overwritten(bare):
    (bare / "System/UT2004.ini.bak").write_text("mine")
    assert "UT2004.ini.bak1" in reports(bare)
    assert (bare / "System/UT2004.ini.bak").read_text() == "mine"


@pytest.mark.parametrize(
    ("data", "cause"), [(b"[URL]\r\n", "no EditPackages"), (b"\xff\xfe[\0U", "cut short")]
)
def test_an_unusable_ini_is_left_alone(bare, data, cause):
    (bare / "System/UT2004.ini").write_bytes(data)
    before = snapshot(bare)
    with pytest.raises(BridgeError, match=cause):
        reports(bare)
    assert snapshot(bare) == before


def test_a_wrong_folder_is_refused(tmp_path):
    assert "is no UT2004 folder" in refusal("ut2004", "install", tmp_path / "nowhere")
    assert not any(tmp_path.iterdir())


def test_doctor_names_each_thing_that_is_missing(root, monkeypatch):
    assert "--ut2004 DIR" in check(None)[1]
    assert check(root) == (
        False,
        f'The Tickbridge package is not installed; run: tickbridge ut2004 install "{root}"',
    )
    reports(root)
    shutil.move(root / "Maps/CTF-FaceClassic.ut2", root / "Maps/ONS-Torlan.ut2")
    assert "TICKBRIDGE_UT2004_MAP" in check(root)[1]
    monkeypatch.setenv("TICKBRIDGE_UT2004_MAP", "ons-torlan")
    assert check(root)[0]
    (root / "System/ucc-bin").chmod(0o644)
    assert "chmod +x" in check(root)[1]
