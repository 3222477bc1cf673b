"""Classes and their members, read from the table of stock signatures and from source files.

A type is a lower-case string: `int`, `vector`, `pawn`, `class<pawn>`, `array<pawn>`, `int[8]`.
"""

import functools
import re
from dataclasses import dataclass, field
from pathlib import Path

from lark import Lark, Tree, UnexpectedInput

HERE = Path(__file__).parent
PRIMITIVES = {"bool", "byte", "int", "float", "string", "name"}
KEYWORDS = {"state", "event", "class", "default", "stop", "goto", "global", "static", "switch",
            "case", "break", "continue", "do", "until", "self", "none", "true", "false", "out",
            "optional", "const", "config", "begin", "rot", "rng", "assert", "new"}  # fmt: skip


class CompileError(Exception):
    """The source is wrong, or lies outside the subset."""


class CompilerHang(CompileError):
    """The real ucc would never come back from this source."""


@dataclass
class Variable:
    name: str
    type: str
    flags: frozenset = frozenset()


@dataclass
class Constant:
    name: str
    type: str
    value: object


@dataclass
class Function:
    name: str
    type: str  # of the result; "" without one
    parameters: list
    flags: frozenset
    tree: Tree
    overrides: bool = False

    @property
    def signature(self):
        return self.type, [(parameter.type, parameter.flags) for parameter in self.parameters]


@dataclass
class Class:
    """A class or a struct."""

    name: str
    parent: "Class | None" = None
    flags: frozenset = frozenset()
    members: dict = field(default_factory=dict)
    defaults: list = field(default_factory=list)

    @property
    def ancestry(self):
        return [self, *self.parent.ancestry] if self.parent else [self]

    def find(self, name):
        key = name.lower()
        return next((cls.members[key] for cls in self.ancestry if key in cls.members), None)

    def own(self, kind):
        return [member for member in self.members.values() if isinstance(member, kind)]


@functools.cache
def parser():
    return Lark.open(
        HERE / "grammar.lark", parser="lalr", start=["source", "table"], propagate_positions=True
    )


@functools.cache
def parse(text, start):
    try:
        return parser().parse(text, start=start).children
    except UnexpectedInput as error:
        raise CompileError(f"line {error.line} is outside the subset") from None


def flags(tree):
    return frozenset(token.lower() for token in tree.children)


def type_name(tree):
    name = tree.children[0].lower()
    return {"class_type": f"class<{name}>", "array_type": f"array<{name}>"}.get(tree.data, name)


def element(type_):
    """What an array holds, or a class type names; any other type is returned as it is."""
    return type_.partition("[")[0].rpartition("<")[2].rstrip(">")


class Symbols:
    def __init__(self, sources):
        """`sources` maps each file's stem to its text."""
        self.classes, self.structs, self.enums, self.package = {}, {}, {}, []
        for node in parse((HERE / "stock.txt").read_text(), "table"):
            if node.data == "header":
                cls = self._add_class(node)
            else:
                self._add_member(cls, node)
        self.stock = list(self.classes.values())
        for stem in sources:
            self._add_source(stem, sources)
        for cls in self.package:
            for member in cls.own(Variable | Function):
                for typed in [member, *getattr(member, "parameters", [])]:
                    self.check_type(typed.type)

    def check_type(self, type_):
        known = {"", *PRIMITIVES, *self.classes, *self.structs, *self.enums}
        if element(type_) not in known:
            raise CompileError(f"unknown type {type_}")
        if element(type_) == "bool" != type_:
            raise CompileError("there are no arrays of bool")

    def check_free(self, cls, name):
        if cls.find(name) or name.lower() in {*KEYWORDS, *self.classes, *self.structs}:
            raise CompileError(f"the name {name} is taken in {cls.name}")

    def is_a(self, type_, ancestor):
        cls = self.classes.get(type_)
        return cls is not None and any(each.name.lower() == ancestor for each in cls.ancestry)

    def _add_source(self, stem, sources):
        if stem.lower() in self.classes:
            return
        if not sources[stem].isascii():
            raise CompileError(f"{stem}.uc is not ASCII")
        for number, line in enumerate(sources[stem].splitlines(), 1):
            quotes = re.findall(r'\\?"', line)
            if quotes and set(quotes[1:] or quotes) == {r"\""}:  # even in a comment
                raise CompilerHang(f"{stem}.uc({number}): ucc hangs on these escaped quotes")
        header, *members = parse(sources[stem], "source")
        name, parent, _ = header.children
        if name != stem or parent is None:
            raise CompileError(f"{stem}.uc must declare a class {stem} that extends another")
        if parent in sources:
            self._add_source(parent, sources)
        cls = self._add_class(header)
        self.package.append(cls)
        for node in members:
            self._add_member(cls, node)

    def _add_class(self, header):
        name, parent, class_flags = header.children
        if parent and parent.lower() not in self.classes:
            raise CompileError(f"unknown class {parent}")
        cls = Class(str(name), parent and self.classes[parent.lower()], flags(class_flags))
        self.classes[name.lower()] = cls
        return cls

    def _add_member(self, cls, node):
        match node.data, node.children:
            case "constant", [name, number]:
                kind = float if "." in number else int
                self._declare(cls, Constant(str(name), kind.__name__, kind(number)))
            case "variable", [var_flags, type_, name, size]:
                type_ = type_name(type_) + (f"[{size}]" if size else "")
                if "config" in flags(var_flags) and "config" not in cls.flags:
                    raise CompileError(f"{name} is config, but {cls.name} is not")
                self._declare(cls, Variable(str(name), type_, flags(var_flags)))
            case "struct", [name, *fields]:
                struct = self.structs[name.lower()] = Class(str(name))
                for each in fields:
                    self._add_member(struct, each)
            case "enum", [name, *values]:
                self.enums[name.lower()] = values
                for value in values:
                    self._declare(cls, Constant(str(value), name.lower(), str(value)))
            case "defaults", lines:
                cls.defaults = [line.split("=", 1) for line in lines]
            case _:
                self._add_function(cls, node)

    def _declare(self, cls, member):
        if cls in self.package:
            self.check_free(cls, member.name)
        cls.members[member.name.lower()] = member

    def _add_function(self, cls, node):
        function_flags, result, name, *rest = node.children[0].children
        parameters = [
            Variable(str(label or ""), type_name(type_), flags(parameter_flags))
            for parameter_flags, type_, label in (each.children for each in rest)
        ]
        function = Function(
            str(name), type_name(result) if result else "", parameters, flags(function_flags), node
        )
        inherited = cls.parent and cls.parent.find(name)
        if not isinstance(inherited, Function) or name.lower() in cls.members:
            self._declare(cls, function)
        elif inherited.flags & {"final", "static"}:
            raise CompileError(f"{cls.name}.{name} overrides a final or static function")
        elif function.signature != inherited.signature:
            raise CompileError(f"{cls.name}.{name} differs from the function that it overrides")
        else:
            function.name, function.overrides = inherited.name, True
            cls.members[name.lower()] = function
