"""The evaluator keeps the language's traps, and refuses what ucc would."""

import pytest

from tests.unrealscript.evaluator.actors import STAND_INS
from tests.unrealscript.evaluator.symbols import CompileError, CompilerHang
from tests.unrealscript.evaluator.translate import load
from tests.unrealscript.support import package

PROBE = """class Probe extends Actor;
var int Count;
var vector Spot;
var array<int> Items;
function string ConsoleCommand(string Command, optional bool bLog)
{
    %s
}
"""


def run(body):
    return load({"Probe": PROBE % body}, STAND_INS)["Probe"]().ConsoleCommand("", False)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return string(0.126);", "0.13"),
        (r'return "a\nb\"";', 'anb"'),
        ("return (7 / 2) @ (-7 / 2) @ (7 / 2.0);", "3 -3 3.50"),
        ("COUNT = 3; RETURN String(count);", "3"),
        ("return string(16777216.0 + 1.0);", "16777216.00"),
        ("return (2147483647 + 1) @ (-1 >>> 28);", "-2147483648 15"),
        ('return "x" $ 1 == 1;', "xTrue"),
        ('return int("junk") @ float("1.5x") @ ("a" == "A") @ ("a" ~= "A");', "0 1.50 False True"),
        ("local vector V; V = Spot; V.X = 1; return Spot.X @ V.X;", "0.00 1.00"),
        ("Items[0] = 5; Items[1] = 6; Items.Remove(0, 1); return Items[0] @ Items.Length;", "6 1"),
    ],
)
def test_meaning(body, expected):
    assert run(body) == expected


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('return true ? "a" : "b";', "outside the subset"),
        ("local int i = 1; return Command;", "outside the subset"),
        ("Count = 1; local int i; return Command;", "outside the subset"),
        ("switch (Count) { case 1: } return Command;", "outside the subset"),
        ("Spot = vect(Count, 0, 0); return Command;", "outside the subset"),
        ("if (Count) Count = 0; return Command;", "bool expected"),
        ("Count = 1.5; return Command;", "int expected"),
        ("return Count;", "string expected"),
        ("return string(Command);", "no cast from string"),
        ('if ("a" $ "b" == "ab") Count++; return Command;', "bool expected"),
        ("return Left(Command);", "needs argument 2"),
        ("return Chr(1, 2);", "too many arguments"),
        ("return Trim(Command);", "Trim is no function"),
        ("Location.Z = 1; return Command;", "Location is const"),
        ("local int Velocity; return Command;", "Velocity is taken"),
        ("local int State; return Command;", "State is taken"),
        ("local array<bool> Flags; return Command;", "no arrays of bool"),
        ("Instigator = Self; return Command;", "pawn expected"),
        ("Count++;", "must end with return"),
    ],
)
def test_refusals(body, cause):
    with pytest.raises(CompileError, match=cause):
        run(body)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (("OPCommonBot", "(byte CallingByte)", "(int CallingByte)"), "differs from the function"),
        (("OPDMGame", "out vector Momentum", "vector Momentum"), "differs from the function"),
        (("OPCommonBot", "function SetFall()", "function SetFal()"), "overrides nothing"),
        (("OPCommonBot", "function SetFall()", "function Destroy()"), "final"),
        (("OPFloor", "defaultproperties\n{", "defaultproperties {"), "outside the subset"),
        (("OPFloor", "CollisionHeight=16.0", "CollisionHeight = 16.0"), "outside the subset"),
        (("OPFloor", "CollisionHeight=16.0", "CollisionHeight=Pi"), "cannot have the default"),
        (("OPFloor", "class OPFloor", "class OPDisc"), "must declare a class OPFloor"),
        (("OPBot", "var int Shots;", "var int Shots;\nvar int Focus;"), "Focus is taken"),
    ],
)
def test_a_fault_in_the_package_is_caught(fault, cause):
    with pytest.raises(CompileError, match=cause):
        package(*fault)


@pytest.mark.parametrize("comment", [r'// an open "quote\" and \"', r"// one \" alone"])
def test_escaped_quotes_that_hang_ucc_are_caught(comment):
    with pytest.raises(CompilerHang, match=r"Probe.uc\(7\)"):
        run(f"return Command;  {comment}")


@pytest.mark.parametrize(
    ("value", "text"), [(0.0, "0.000"), (-0.25, "-0.250"), (12.0504, "12.050"), (0.9996, "1.000")]
)
def test_the_package_writes_three_decimals(value, text):
    assert package()["OPXml"]().Decimal(value) == text
