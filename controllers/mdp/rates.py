"""Learning rates: how much weight the n-th sample of a state gets."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

from controllers.errors import ControllerError
from controllers.loading import plugins

Rate = Callable[[int], float]

AVERAGE = "1/n"
SLOW_DECAY = "60/(59+n)"

_LONGEST = 200
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "sqrt": math.sqrt,
    "log": math.log,
    "exp": math.exp,
    "min": min,
    "max": max,
}


def learning_rate(rate: str | float | Rate) -> Rate:
    """Takes a constant, a formula in n, a function of n, or `file.py:name` of such a function."""
    if callable(rate):
        function = rate
    elif ":" in str(rate):
        function = plugins.load(str(rate), "learning rate")
    else:
        function = _formula(str(rate))

    def checked(n: int) -> float:
        try:
            weight = float(function(n))
        except (ArithmeticError, TypeError, ValueError) as error:
            problem = f"fails at n = {n} ({error})"
        else:
            if 0 <= weight <= 1:
                return weight
            problem = f"is {weight:g} at n = {n}"
        raise ControllerError(
            f"The learning rate {rate} {problem}; it must lie between 0 and 1 from n = 1 on."
        )

    checked(1)
    return checked


def _formula(text: str) -> Rate:
    try:
        if len(text) > _LONGEST:
            raise SyntaxError
        return _function_of(ast.parse(text.strip().lower().replace("^", "**"), mode="eval").body)
    except (SyntaxError, ValueError):
        raise ControllerError(
            f"The learning rate {text[:_LONGEST]!r} is no formula; use up to {_LONGEST} characters "
            f"of n, numbers, + - * / ^ and {', '.join(_FUNCTIONS)}, as in {SLOW_DECAY}."
        ) from None


def _function_of(node: ast.expr) -> Rate:
    """Builds the function from arithmetic alone: the text is never run as code."""
    match node:
        case ast.Name("n"):
            return float
        case ast.Constant(int(number) | float(number)):
            return lambda _: float(number)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            operation, first, second = _OPERATORS[type(sign)], *map(_function_of, (left, right))
            return lambda n: operation(first(n), second(n))
        case ast.UnaryOp(negation, operand) if type(negation) in _OPERATORS:
            return _call(_OPERATORS[type(negation)], [operand])
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            return _call(_FUNCTIONS[name], arguments)
    raise SyntaxError


def _call(function: Callable[..., Any], arguments: list[ast.expr]) -> Rate:
    parts = [_function_of(argument) for argument in arguments]
    return lambda n: function(*[part(n) for part in parts])
