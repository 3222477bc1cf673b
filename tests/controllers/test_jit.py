import os
import subprocess
import sys

import pytest

KERNEL = "from controllers.jit import kernel\n@kernel\ndef {}(): return {}\n"


@pytest.fixture
def call(tmp_path):
    """Runs a kernel that calls one of another file, and gives its value and its cache hits."""
    (tmp_path / "outer.py").write_text("from inner import g\n" + KERNEL.format("f", "g()"))

    def call(value, cache=tmp_path / "cache"):
        (tmp_path / "inner.py").write_text(KERNEL.format("g", value))
        program = "from outer import f; print(f(), len(f.stats.cache_hits))"
        settings = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        output = subprocess.check_output(
            [sys.executable, "-c", program], cwd=tmp_path, env=settings
        )
        return tuple(map(int, output.split()))

    return call


def test_a_cached_kernel_follows_a_change_in_one_that_it_calls(call):
    assert [call(1), call(1), call(22)] == [(1, 0), (1, 1), (22, 0)]


def test_kernels_work_where_no_cache_can_be_written(call, tmp_path):
    assert call(1, cache=tmp_path / "outer.py" / "cache") == (1, 0)


def test_code_that_has_long_gone_unused_is_removed(call, tmp_path):
    old, recent = (tmp_path / "cache" / "kernels" / name for name in ("old", "recent"))
    old.mkdir(parents=True)
    recent.mkdir()
    os.utime(old, (0, 0))
    call(1)
    assert (old.exists(), recent.exists()) == (False, True)
