"""Checks the types of expressions and turns them into Python.

Stricter than ucc in one way: a float never becomes an int without a cast.
"""

import re
from typing import NamedTuple

from tests.unrealscript.evaluator.symbols import (
    CompileError,
    Constant,
    Function,
    Variable,
    element,
)
from tests.unrealscript.evaluator.values import f32

COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")
# (left, operator, right): (result, Python). An int is tried as it is, and then as a float.
OPERATORS = {
    **{(t, op, t): ("bool", f"{{}} {op} {{}}") for t in ("int", "float") for op in COMPARISONS},
    **{("int", op, "int"): ("int", f"i32({{}} {op} {{}})") for op in "+-*&^"},
    **{("float", op, "float"): ("float", f"f32({{}} {op} {{}})") for op in "+-*/"},
    **{("vector", op, "vector"): ("vector", f"{{}} {op} {{}}") for op in "+-"},
    **{("vector", op, "float"): ("vector", f"{{}} {op} {{}}") for op in "*/"},
    ("float", "*", "vector"): ("vector", "{} * {}"),
    ("vector", "dot", "vector"): ("float", "{}.dot({})"),
    ("vector", "cross", "vector"): ("vector", "{}.cross({})"),
    ("int", "/", "int"): ("int", "int({} / {})"),
    ("int", ">>>", "int"): ("int", "i32({} % 2**32 >> {})"),
    ("bool", "&&", "bool"): ("bool", "{} and {}"),
    ("bool", "||", "bool"): ("bool", "{} or {}"),
    ("string", "==", "string"): ("bool", "{} == {}"),
    ("string", "!=", "string"): ("bool", "{} != {}"),
    ("string", "~=", "string"): ("bool", "{}.lower() == {}.lower()"),
}
CASTS = {
    ("int", "float"): "f32({})",
    ("float", "int"): "i32(int({}))",
    ("bool", "int"): "int({})",
    ("int", "string"): "str({})",
    ("float", "string"): "format({}, '.2f')",
    ("bool", "string"): "str({})",
    ("string", "int"): "parse_int({})",
    ("string", "float"): "parse_float({})",
    ("string", "bool"): "parse_bool({})",
    ("vector", "rotator"): "{}.rotator()",
}


class Value(NamedTuple):
    type: str
    code: str


class Expressions:
    """Walks the expressions of one function. Each method is named after a rule of the grammar."""

    def __init__(self, symbols, cls, called):
        self.symbols, self.cls, self.called = symbols, cls, called
        self.variables = {}  # parameters and locals

    def visit(self, tree):
        return getattr(self, tree.data)(*tree.children)

    def convert(self, value, type_, coerce=False):
        """The code for `value` where a `type_` is wanted."""
        if "[" in value.type or value.type.startswith("array"):
            raise CompileError("whole arrays are outside the subset")
        both_classes = value.type.startswith("class<") and type_.startswith("class<")
        if (
            value.type == type_
            or (value.type == "none" and type_ in self.symbols.classes)
            or self.symbols.is_a(value.type, type_)
            or (both_classes and self.symbols.is_a(element(value.type), element(type_)))
        ):
            return value.code
        if (value.type, type_) == ("int", "float") or (coerce and (value.type, type_) in CASTS):
            return CASTS[value.type, type_].format(value.code)
        raise CompileError(f"{type_} expected, but {value.type or 'nothing'} given")

    def number(self, token):
        if "." in token:
            return Value("float", repr(f32(float(token))))
        if int(token) >= 2**31:
            raise CompileError(f"{token} does not fit an int")
        return Value("int", str(int(token)))

    def string(self, token):
        return Value("string", repr(re.sub(r"\\(.)", r"\1", token[1:-1])))  # so "\n" is "n"

    def vect(self, *components):
        return Value("vector", f"vector({', '.join(''.join(c.children) for c in components)})")

    def class_(self, token):
        name = token[6:-1].lower()
        self.symbols.check_type(name)
        return Value(f"class<{name}>", self.symbols.classes[name].name)

    def new(self, token):
        cls = self.class_(token)
        if self.symbols.is_a(element(cls.type), "actor"):
            raise CompileError("an actor is made by Spawn, not by new")
        return Value(element(cls.type), f"self.world.new({cls.code})")

    def name(self, token):
        match token.lower():
            case "true" | "false":
                return Value("bool", token.capitalize())
            case "none":
                return Value("none", "None")
            case "self":
                return Value(self.cls.name.lower(), "self")
            case key if key in self.variables:
                return Value(self.variables[key].type, f"_{key}")
        if isinstance(constant := self.cls.find(token), Constant):
            value = f32(constant.value) if constant.type == "float" else constant.value
            return Value(constant.type, repr(value))
        variable = self.lookup(self.cls.name.lower(), token, Variable)
        return Value(variable.type, f"self.{variable.name}")

    def lookup(self, type_, name, kind):
        owner = self.symbols.classes.get(type_) or self.symbols.structs.get(type_)
        found = owner and owner.find(name)
        if not isinstance(found, kind):
            raise CompileError(f"{type_} has no {kind.__name__.lower()} {name}")
        return found

    def member(self, owner, name):
        owner = self.visit(owner)
        if owner.type.startswith("array") and name.lower() == "length":
            return Value("int", f"len({owner.code})")
        variable = self.lookup(owner.type, name, Variable)
        return Value(variable.type, f"{owner.code}.{variable.name}")

    def index(self, array, position):
        array, position = self.visit(array), self.convert(self.visit(position), "int")
        if "[" not in array.type and not array.type.startswith("array"):
            raise CompileError(f"{array.type} is no array")
        return Value(element(array.type), f"{array.code}[{position}]")

    def not_(self, operand):
        return Value("bool", f"(not {self.convert(self.visit(operand), 'bool')})")

    def negate(self, operand):
        value = self.visit(operand)
        if value.type not in ("int", "float", "vector"):
            raise CompileError(f"{value.type} has no negative")
        return Value(value.type, f"(-{value.code})")

    def binary(self, left, operator, right):
        left = self.visit(left)
        # After an enum, ucc knows the names of its values, whichever class declares them.
        if right.data == "name" and right.children[0] in self.symbols.enums.get(left.type, ()):
            right = Value(left.type, repr(str(right.children[0])))
        else:
            right = self.visit(right)
        return self.operate(left, operator.children[0].lower(), right)

    def operate(self, left, operator, right):
        if operator in ("$", "@"):
            parts = [self.convert(value, "string", coerce=True) for value in (left, right)]
            return Value("string", "({})".format((" + ", " + ' ' + ")[operator == "@"].join(parts)))
        types = {left.type, right.type}
        objects = types <= {"none", *self.symbols.classes}
        if operator in ("==", "!=") and (
            objects or (len(types) == 1 and types <= self.symbols.enums.keys())
        ):
            return Value("bool", f"({left.code} {operator} {right.code})")
        widened = ["float" if value.type == "int" else value.type for value in (left, right)]
        for first, second in ((left.type, right.type), widened):
            if (first, operator, second) in OPERATORS:
                type_, code = OPERATORS[first, operator, second]
                operands = self.convert(left, first), self.convert(right, second)
                return Value(type_, f"({code.format(*operands)})")
        raise CompileError(f"there is no {left.type} {operator} {right.type}")

    def call(self, name, arguments):
        if self.cls.find(name) or len(arguments.children) != 1 or not arguments.children[0]:
            return self.invoke(Value(self.cls.name.lower(), "self"), name, arguments)
        type_, value = name.lower(), self.visit(arguments.children[0])
        if (value.type, type_) in CASTS:
            return Value(type_, CASTS[value.type, type_].format(value.code))
        if type_ != value.type and self.symbols.is_a(type_, value.type):
            return Value(type_, f"cast({self.symbols.classes[type_].name}, {value.code})")
        raise CompileError(f"{name} is no function, and no cast from {value.type}")

    def super_call(self, name, arguments):
        return self.invoke(Value(self.cls.parent.name.lower(), "super()"), name, arguments)

    def method(self, owner, name, arguments):
        owner = self.visit(owner)
        if owner.type.startswith("array") and name.lower() == "remove":
            start, count = (self.convert(self.visit(each), "int") for each in arguments.children)
            return Value("", f"{owner.code}.Remove({start}, {count})")
        return self.invoke(owner, name, arguments)

    def invoke(self, owner, name, arguments):
        """A function with `out` parameters returns a tuple: its result, then their new values."""
        function = self.lookup(owner.type, name, Function)
        if "iterator" in function.flags:
            raise CompileError(f"{name} needs foreach")
        self.called.add(function.name)
        codes, outs = self.bind(function, arguments)
        code = f"{owner.code}.{function.name}({', '.join(codes)})"
        if outs:
            stores = "".join(f"{out} := r[{i}], " for i, out in enumerate(outs, 1))
            code = f"(r := {code}, {stores}r[0])[-1]"
        if function.name == "Spawn":  # the compiler gives it the type of its first argument
            return Value(element(self.visit(arguments.children[0]).type), code)
        return Value(function.type, code)

    def bind(self, function, arguments):
        """The code of each argument that is given, and the variables bound to `out` ones."""
        given = [] if arguments.children == [None] else arguments.children
        if len(given) > len(function.parameters):
            raise CompileError(f"too many arguments for {function.name}")
        codes, outs = [], []
        for position, parameter in enumerate(function.parameters):
            tree = given[position] if position < len(given) else None
            if tree is None:
                if "optional" not in parameter.flags:
                    raise CompileError(f"{function.name} needs argument {position + 1}")
                codes += ["None"] * (position < len(given))
                continue
            value = self.visit(tree)
            codes.append(self.convert(value, parameter.type, "coerce" in parameter.flags))
            if "out" in parameter.flags:
                if tree.data != "name" or not value.code.startswith("_") or value.code != codes[-1]:
                    raise CompileError(f"an out argument must be a local {parameter.type}")
                outs.append(value.code)
        return codes, outs
