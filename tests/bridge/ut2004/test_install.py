import platform
import shutil
import sys
from pathlib import Path

import pytest

from bridge.errors import BridgeError
from bridge.ut2004 import install as installer
from bridge.ut2004 import package
from bridge.ut2004.doctor import check
from bridge.ut2004.folder import Folder
from tests.support import refusal, tickbridge
from tests.unrealscript.support import BUILD_LABEL, UCC, USER_INI, evaluator, make_ut2004, write_ucc

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Linux's programs")


@pytest.fixture
def root(tmp_path):
    return make_ut2004(tmp_path)


@pytest.fixture
def installed(tmp_path):
    return make_ut2004(tmp_path, installed=True)


def reports(root):
    lines = []
    installer.install(root, lines.append)
    return "\n".join(lines)


def snapshot(root):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in root.rglob("*") if p.is_file()}


def test_install_adds_the_package_alone_and_a_second_one_nothing(root):
    """The owner's ini lists a mod that does not build. A .ucl would put us in Instant Action."""
    before = snapshot(root / "System")
    assert "Compiled" in tickbridge("ut2004", "install", root).stdout
    assert {p.name: p.read_bytes() for p in root.glob("Tickbridge/Classes/*")} == package.sources()
    after = snapshot(root / "System")
    assert after.pop(root / "System/Tickbridge.u")
    assert after == before
    before = snapshot(root)
    assert "up to date" in tickbridge("ut2004", "install", root / "System").stdout
    assert snapshot(root) == before
    assert BUILD_LABEL in check(root)[1]


def test_a_server_that_has_never_run_has_only_its_default_ini(root):
    (root / "System/UT2004.ini").rename(root / "System/Default.ini")
    assert "Compiled" in reports(root)


def test_a_package_compiled_elsewhere_is_taken(installed):
    write_ucc(installed, "print('Commandlet make not found')")
    shutil.rmtree(installed / "Tickbridge")
    assert "up to date" in reports(installed)
    assert check(installed)[0]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("Commandlet make not found", "has no compiler.*copy System/Tickbridge.u"),
        ("Can't find files matching ../Core/Classes/*.uc", "stock packages.*latest release"),
        ("Error saving file ../System/Tickbridge.u", "could not write.*close UT2004"),
        ("Classes/OPBot.uc(12) : Error, Missing ';'", "refused the source.*selftest"),
        ("Something new", "made no Tickbridge.u.*selftest"),
    ],
)
def test_each_failure_to_compile_has_its_own_cause_and_cure(root, output, cause):
    write_ucc(root, f"print({output!r})")
    before = snapshot(root / "System")
    with pytest.raises(BridgeError, match=cause) as failure:
        reports(root)
    assert output in str(failure.value)
    assert snapshot(root / "System") == before
    assert "is not compiled" in check(root)[1]


def test_a_compiler_that_hangs_is_ended(root, monkeypatch):
    monkeypatch.setattr(installer, "MAKE_SECONDS", 1)
    (root / "Tickbridge/Classes").mkdir(parents=True)
    (root / "Tickbridge/Classes/Mine.uc").write_text('class Mine extends Object; // a \\" b')
    with pytest.raises(BridgeError, match="ucc hung for 1 s"):
        reports(root)


def test_an_upgrade_recompiles_and_keeps_what_it_replaces(installed):
    system, source = installed / "System", installed / "Tickbridge/Classes/OPBot.uc"
    source.write_text("my edits")
    source.with_suffix(".uc.bak").write_text("older edits")
    (system / "Tickbridge.u").write_text("stale")
    (system / "Tickbridge.ucl").touch()
    ini = USER_INI.replace(b"BrokenMod", b"Tickbridge")
    (system / "UT2004.ini").write_bytes(ini)
    said = reports(installed)
    assert "Compiled" in said
    assert "Remove the line EditPackages=Tickbridge" in said
    assert (system / "UT2004.ini").read_bytes() == ini
    assert source.with_suffix(".uc.bak").read_text() == "older edits"
    assert source.with_suffix(".uc.bak1").read_text() == "my edits"
    assert (system / "Tickbridge.u.bak").read_text() == "stale"
    assert not (system / "Tickbridge.ucl").exists()


def test_a_stale_package_is_noticed_beside_fresh_source(installed):
    compiled = installed / "System/Tickbridge.u"
    compiled.write_text(compiled.read_text().replace(package.stamp(), "Source_0123456789abcdef"))
    assert "Tickbridge.u is of another version" in check(installed)[1]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("System/UT2004.ini", b"\xff\xfe[\0U", "cut short"),
        ("System/XGame.u", None, "lacks the game's own XGame.u"),
        (UCC, None, "has no UCC.*patch 3374"),
    ],
)
def test_a_damaged_installation_is_named(root, name, data, cause):
    (root / name).unlink()
    if data:
        (root / name).write_bytes(data)
    with pytest.raises(BridgeError, match=cause):
        reports(root)


def test_a_wrong_folder_is_refused(tmp_path):
    assert "is no UT2004 folder" in refusal("ut2004", "install", tmp_path / "nowhere")
    assert not any(tmp_path.iterdir())


@linux_only
def test_the_usual_place_is_found_by_itself(root, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "--ut2004 DIR" in check(None)[1]
    usual = tmp_path / ".local/share/OldUnreal/UT2004"
    shutil.move(root, usual)
    assert Folder.open(None).root == usual


@linux_only
@pytest.mark.parametrize(
    ("machine", "present", "chosen"),
    [
        ("x86_64", ["System/ucc-bin"], "System/ucc-bin-linux-amd64"),
        ("x86_64", ["System/ucc-bin-linux-amd64", "SystemARM64/UCC"], "System/UCC"),
        ("i686", ["System/ucc-bin-linux-amd64"], "System/ucc-bin"),
        ("ppc64le", ["System/UCC", "SystemARM64/UCC"], "SystemPPC64LE/UCC"),
    ],
)
def test_the_program_for_this_processor_is_chosen(root, monkeypatch, machine, present, chosen):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    (root / UCC).unlink()
    for name in [*present, chosen]:
        write_ucc(root, "", name)
    assert Folder.open(root).ucc() == root / chosen


@linux_only
def test_on_arm64_the_program_is_apart_from_the_packages(root, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    write_ucc(root, "sys.exit('for another processor')")
    write_ucc(root, evaluator(), "SystemARM64/UCC")
    assert f"Compiled {root}/System/Tickbridge.u" in reports(root / "SystemARM64")


def test_a_maps_name_is_taken_as_it_is_typed(installed, monkeypatch):
    monkeypatch.setenv("TICKBRIDGE_UT2004_MAP", "CTF-FaceClassic.UT2 ")
    assert Folder.open(installed).map_name() == "CTF-FaceClassic"


@pytest.mark.parametrize("name", ["DM-Plain (1)", "DM-No#2", "-Plain"])
def test_a_maps_name_that_the_url_would_garble_is_refused(installed, monkeypatch, name):
    (installed / f"Maps/{name}.ut2").touch()
    monkeypatch.setenv("TICKBRIDGE_UT2004_MAP", name)
    with pytest.raises(BridgeError, match="give its file a name"):
        Folder.open(installed).check_ready()


def test_doctor_names_each_thing_that_is_missing(installed, monkeypatch):
    write_ucc(installed, "print('Usage')")
    shutil.move(installed / "Maps/CTF-FaceClassic.ut2", installed / "Maps/ONS-Torlan.ut2")
    assert "TICKBRIDGE_UT2004_MAP" in check(installed)[1]
    monkeypatch.setenv("TICKBRIDGE_UT2004_MAP", "ons-torlan")
    assert check(installed)[0]
    (installed / "System/Tickbridge.u").unlink()
    shutil.rmtree(installed / "Tickbridge")
    cure = f'run: tickbridge ut2004 install "{installed}"'
    assert check(installed) == (False, f"The Tickbridge package is not installed; {cure}")


@linux_only
@pytest.mark.parametrize(
    ("program", "mode", "cause"),
    [
        ("#!/lib/no-such-loader\n", 0o755, "needs the 32-bit loader"),
        ("\x7fELF for another machine", 0o755, "for another processor"),
        ("#!/bin/sh\necho Init; kill -KILL $$", 0o755, "crashes"),
        ("#!/bin/sh\n", 0o644, "chmod +x"),
    ],
)
def test_doctor_starts_the_program(installed, program, mode, cause):
    (installed / UCC).write_text(program)
    (installed / UCC).chmod(mode)
    works, sentence = check(installed)
    assert not works
    assert cause in sentence


@linux_only
def test_doctor_names_a_library_that_the_real_loader_misses(installed):
    program = Path(shutil.which("true")).read_bytes()
    (installed / UCC).write_bytes(program.replace(b"libc.so.6", b"libQ.so.6"))
    assert "needs the library libQ.so.6" in check(installed)[1]
