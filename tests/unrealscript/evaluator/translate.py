"""Checks statements and whole classes, and turns them into Python classes."""

import re
import textwrap

from tests.unrealscript.evaluator import values
from tests.unrealscript.evaluator.expressions import Expressions, Value
from tests.unrealscript.evaluator.symbols import (
    CompileError,
    Function,
    Symbols,
    Variable,
    element,
    type_name,
)

ZEROS = {"bool": "False", "byte": "0", "int": "0", "float": "0.0", "string": "''", "name": "''",
         "vector": "Vector()", "rotator": "Rotator()", "ipaddr": "IpAddr()"}  # fmt: skip
DEFAULTS = {"bool": "True|False", "int": r"-?\d+", "float": r"-?\d+(\.\d+)?", "string": '".*"'}


def zero(type_):
    if type_.startswith("array"):
        return "Array()"
    if size := re.search(r"\[(\d+)]", type_):
        return f"Array([{zero(element(type_))}] * {size[1]}, fixed=True)"
    return ZEROS.get(type_, "None")


def indent(code):
    return textwrap.indent(code or "pass", "    ")


class Statements(Expressions):
    def define(self, function):
        self.function = function
        modifiers = function.flags.union(*(each.flags for each in function.parameters))
        if modifiers - {"function", "event", "out"} and not function.overrides:
            raise CompileError(f"the modifiers of {function.name} are outside the subset")
        _, declarations, body = function.tree.children
        local = [
            Variable(name, type_name(each.children[0]))
            for each in declarations.children
            for name in each.children[1:]
        ]
        for variable in [*function.parameters, *local]:
            self.symbols.check_type(variable.type)
            self.symbols.check_free(self.cls, variable.name)
            if not variable.name or variable.name.lower() in self.variables:
                raise CompileError(f"each variable of {function.name} needs a name of its own")
            self.variables[variable.name.lower()] = variable
        if function.type and not (body.children and body.children[-1].data == "return_"):
            raise CompileError(f"{function.name} must end with return")
        lines = [f"_{each.name.lower()} = {zero(each.type)}" for each in local]
        lines += [self.visit(body), self.leave("None")]
        parameters = "".join(f", _{each.name.lower()}" for each in function.parameters)
        return f"def {function.name}(self{parameters}):\n" + indent("\n".join(lines))

    def leave(self, result):
        outs = [f"_{each.name.lower()}" for each in self.function.parameters if "out" in each.flags]
        return f"return {', '.join([result, *outs])}"

    def statements(self, *statements):
        lines = []
        for tree in statements:
            try:
                lines.append(self.visit(tree))
            except CompileError as error:
                if ".uc(" in str(error):
                    raise
                raise CompileError(f"{self.cls.name}.uc({tree.meta.line}): {error}") from None
        return "\n".join(lines)

    def condition(self, tree):
        return self.convert(self.visit(tree), "bool")

    def if_(self, condition, then, otherwise):
        code = f"if {self.condition(condition)}:\n{indent(self.visit(then))}"
        return f"{code}\nelse:\n{indent(self.visit(otherwise))}" if otherwise else code

    def while_(self, condition, *body):
        return f"while {self.condition(condition)}:\n{indent(self.statements(*body))}"

    def for_(self, start, condition, step, body):
        return f"{self.visit(start)}\n{self.while_(condition, body, step)}"

    def foreach(self, name, arguments, body):
        function = self.lookup(self.cls.name.lower(), name, Function)
        if "iterator" not in function.flags:
            raise CompileError(f"{name} is no iterator")
        (cls, _), (variable,) = self.bind(function, arguments)
        base, holder = (self.visit(each).type for each in arguments.children)
        self.convert(Value(element(base), ""), holder)
        return f"for {variable} in self.{function.name}({cls}):\n{indent(self.visit(body))}"

    def return_(self, result):
        value = self.visit(result) if result else Value("", "None")
        return self.leave(self.convert(value, self.function.type))

    def effect(self, tree):
        if tree.data not in ("call", "method", "super_call"):
            raise CompileError("this expression has no effect")
        return self.visit(tree).code

    def step(self, target, operator):
        value = self.visit(target)
        self.convert(value, "int")
        return self.store(target, self.operate(value, operator.children[0][0], Value("int", "1")))

    def assign(self, target, operator, tree):
        value = self.visit(tree)
        if compound := operator.children[0][:-1]:
            value = self.operate(self.visit(target), compound, value)
        return self.store(target, value)

    def store(self, target, value):
        place = self.visit(target)
        code = self.convert(value, place.type)
        if target.data == "member":
            owner = self.visit(target.children[0])
            variable = self.lookup(owner.type, target.children[1], Variable)
            if owner.type in self.symbols.structs:  # a struct is a value: replace the whole
                whole = Value(owner.type, f"{owner.code}._replace({variable.name}={code})")
                return self.store(target.children[0], whole)
        elif target.data == "name":
            name = target.children[0]
            variable = self.variables.get(name.lower())
            variable = variable or self.lookup(self.cls.name.lower(), name, Variable)
        elif target.data == "index":
            return f"{place.code} = {code}"
        else:
            raise CompileError("only a variable can be assigned")
        if "const" in variable.flags:
            raise CompileError(f"{variable.name} is const")
        return f"{place.code} = {code}"


def default(cls, place, text):
    """The code for one line of defaultproperties."""
    name, _, index = place.rstrip(")").partition("(")
    variable = cls.find(name)
    if isinstance(variable, Variable) and bool(index) == ("[" in variable.type):
        type_ = element(variable.type)
        target = f"self.{variable.name}" + (index and f"[{index}]")
        if type_ not in DEFAULTS and getattr(cls.find(text), "type", None) == type_:  # an enum
            return f"{target} = {cls.find(text).name!r}"
        if type_ in DEFAULTS and re.fullmatch(DEFAULTS[type_], text, re.IGNORECASE):
            return f"{target} = parse({type_!r}, {text!r})"
    raise CompileError(f"{cls.name} cannot have the default {place}={text}")


def class_code(cls, functions=()):
    settings = [f"self.{each.name} = {zero(each.type)}" for each in cls.own(Variable)]
    settings += [default(cls, *line) for line in cls.defaults]
    config = {each.name: each.type for each in cls.own(Variable) if "config" in each.flags}
    lines = [
        f"config, flags = {config}, {set(cls.flags)}",
        "def __init__(self):\n" + indent("\n".join(["super().__init__()", *settings])),
        *functions,
    ]
    return f"class {cls.name}({cls.parent.name if cls.parent else ''}):\n" + indent(
        "\n".join(lines)
    )


def load(sources, stand_ins):
    """Compiles source texts by file stem, and returns every Python class by name.

    `stand_ins` maps the names of stock classes to mixins that give them their behaviour.
    """
    symbols = Symbols(sources)
    scope = dict(vars(values))
    for cls in symbols.stock:
        exec(class_code(cls), scope)
        if mixin := stand_ins.get(cls.name):
            scope[cls.name] = type(cls.name, (mixin, scope[cls.name]), {})
    called = set()
    for cls in symbols.package:
        functions = [Statements(symbols, cls, called).define(each) for each in cls.own(Function)]
        code = class_code(cls, functions)
        exec(compile(code, f"{cls.name}.uc as Python", "exec"), scope)
    for cls in symbols.package:
        for function in cls.own(Function):
            if not function.overrides and function.name not in called:
                # To ucc, a misspelt override is simply a new function.
                raise CompileError(
                    f"{cls.name}.{function.name} overrides nothing and is not called"
                )
    return {cls.name: scope[cls.name] for cls in symbols.classes.values()}
