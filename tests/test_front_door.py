import subprocess
import sys

import pytest

import tickbridge


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def test_each_public_name_exists_and_says_what_it_is():
    assert set(tickbridge.__all__) == set(tickbridge._HOMES)
    assert all(getattr(tickbridge, name).__doc__ for name in tickbridge.__all__)


def test_importing_it_loads_no_library():
    assert python("-c", "import sys, tickbridge; print('numpy' in sys.modules)").stdout == "False\n"


def test_it_runs_as_a_module(tmp_path):
    assert (
        python("-m", "tickbridge", "--version", cwd=tmp_path).stdout
        == f"tickbridge {tickbridge.__version__}\n"
    )


@pytest.mark.parametrize(
    "theirs", ["controllers/__init__.py", "bridge/__init__.py", "controllers.py"]
)
@pytest.mark.parametrize("start", [["-m", "tickbridge", "doctor"], ["-c", "import tickbridge"]])
def test_a_users_package_that_shadows_ours_is_named(tmp_path, theirs, start):
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).touch()
    done = python(*start, cwd=tmp_path)
    assert f"{tmp_path / theirs.removesuffix('/__init__.py')} shadows tickbridge's" in done.stderr
    assert start[0] == "-c" or "Traceback" not in done.stderr


def test_a_folder_that_is_no_package_shadows_nothing(tmp_path):
    (tmp_path / "controllers").mkdir()
    assert python("-m", "tickbridge", "--version", cwd=tmp_path).returncode == 0
