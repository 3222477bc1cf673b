import pytest

from controllers import ControllerError
from controllers.mdp.rates import learning_rate


@pytest.mark.parametrize(
    ("rate", "fourth"),
    [
        ("1/n", 0.25),
        ("60/(59+n)", 60 / 63),
        (" 1 / N ", 0.25),
        ("n^-0.5", 0.5),
        ("max(0.3, 1/sqrt(n)**2)", 0.3),
        ("0.1", 0.1),
        (0.1, 0.1),
        (lambda n: 2 / (1 + n), 0.4),
    ],
)
def test_rates(rate, fourth):
    assert learning_rate(rate)(4) == pytest.approx(fourth)


def test_a_rate_from_a_file(tmp_path):
    (tmp_path / "mine.py").write_text("def halving(n):\n    return 0.5 ** n\n")
    assert learning_rate(f"{tmp_path / 'mine.py'}:halving")(2) == 0.25


@pytest.mark.parametrize(
    "text", ["", "1/m", "1/", "n.real", "abs(n)", "'1'", "0,5", "-" * 999 + "n"]
)
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(ControllerError, match="is no formula"):
        learning_rate(text)


def test_a_formula_is_never_run_as_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ControllerError):
        learning_rate("open('made', 'w').write('')")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["2", "-1/n", "1/(n-1)", "9^9^9^9", "log(n-1)", "sqrt()"])
def test_a_rate_must_lie_between_zero_and_one(text):
    with pytest.raises(ControllerError, match="at n = 1"):
        learning_rate(text)


def test_a_rate_that_goes_wrong_later_is_caught_then():
    with pytest.raises(ControllerError, match=r"is 1\.1 at n = 11"):
        learning_rate("n/10")(11)
