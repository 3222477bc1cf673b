import subprocess
import sys


def test_a_cached_kernel_follows_a_change_in_one_that_it_calls(tmp_path):
    kernel = "from controllers.jit import kernel\n@kernel\ndef {}(): return {}\n"
    (tmp_path / "outer.py").write_text("from inner import g\n" + kernel.format("f", "g()"))
    for value in "1", "22":
        (tmp_path / "inner.py").write_text(kernel.format("g", value))
        command = [sys.executable, "-c", "import outer; print(outer.f())"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == value
