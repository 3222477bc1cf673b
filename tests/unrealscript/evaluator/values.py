"""The language's values, and the functions that every object has."""

import ctypes
import math
import re
from typing import NamedTuple

TURN = 65536  # rotator units


def f32(number):
    return ctypes.c_float(number).value


def i32(number):
    return (number + 2**31) % 2**32 - 2**31


def parse_int(text):
    digits = re.match(r"\s*[-+]?\d+", text)
    return i32(int(digits[0])) if digits else 0


def parse_float(text):
    digits = re.match(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text)
    return f32(float(digits[0])) if digits else 0.0


def parse_bool(text):
    return text.lower() == "true" or parse_int(text) != 0


def parse(type_, text):
    """Reads a value as defaultproperties and ini files spell it."""
    if type_ == "string":
        return re.sub('^"(.*)"$', r"\1", text)
    return {"int": parse_int, "float": parse_float, "bool": parse_bool}[type_](text)


def cast(cls, instance):
    return instance if isinstance(instance, cls) else None


class IpAddr(NamedTuple):
    Addr: int = 0
    Port: int = 0


class Rotator(NamedTuple):
    Pitch: int = 0
    Yaw: int = 0
    Roll: int = 0

    def vector(self):
        pitch, yaw = self.Pitch * math.tau / TURN, self.Yaw * math.tau / TURN
        level = math.cos(pitch)
        return vector(level * math.cos(yaw), level * math.sin(yaw), math.sin(pitch))


def vector(x, y, z):
    return Vector(f32(x), f32(y), f32(z))


class Vector(NamedTuple):
    X: float = 0.0
    Y: float = 0.0
    Z: float = 0.0

    def __add__(self, other):
        return vector(self.X + other.X, self.Y + other.Y, self.Z + other.Z)

    def __sub__(self, other):
        return vector(self.X - other.X, self.Y - other.Y, self.Z - other.Z)

    def __mul__(self, factor):
        return vector(self.X * factor, self.Y * factor, self.Z * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor):
        return self * (1 / divisor)

    def __neg__(self):
        return self * -1

    def dot(self, other):
        return f32(self.X * other.X + self.Y * other.Y + self.Z * other.Z)

    def cross(self, other):
        (a, b, c), (x, y, z) = self, other
        return vector(b * z - c * y, c * x - a * z, a * y - b * x)

    def rotator(self):
        angles = math.atan2(self.Z, math.hypot(self.X, self.Y)), math.atan2(self.Y, self.X)
        return Rotator(*(int(angle * TURN / math.tau) for angle in angles))


class Array(list):
    """Raises where the engine would log a warning about an index and go on."""

    def __init__(self, items=(), fixed=False):
        super().__init__(items)
        self.fixed = fixed

    def __getitem__(self, index):
        if index < 0:
            raise IndexError(index)
        return super().__getitem__(index)

    def __setitem__(self, index, value):
        if index < 0:
            raise IndexError(index)
        if index == len(self) and not self.fixed:
            self.append(value)
        super().__setitem__(index, value)

    def Remove(self, start, count):
        del self[start : start + count]


class ObjectFunctions:
    FMin = staticmethod(min)
    Max = FMax = staticmethod(max)
    Abs = staticmethod(abs)
    Len = staticmethod(len)
    Chr = staticmethod(chr)
    InStr = staticmethod(str.find)

    def Sin(self, angle):
        return f32(math.sin(angle))

    def Cos(self, angle):
        return f32(math.cos(angle))

    def VSize(self, v):
        return f32(math.hypot(*v))

    def Normal(self, v):
        size = math.hypot(*v)
        return v / size if size > 1e-4 else Vector()

    def Left(self, text, count):
        return text[: max(count, 0)]

    def Right(self, text, count):
        return text[max(len(text) - count, 0) :]

    def Mid(self, text, start, count=65535):
        return text[max(start, 0) : max(start + count, 0)]

    def Asc(self, text):
        return ord(text[0]) if text else 0

    def Repl(self, text, old, new):
        return re.sub(re.escape(old), lambda _: new, text, flags=re.IGNORECASE)

    def GetPropertyText(self, name):
        return str(getattr(self, name))

    def Log(self, text):
        self.world.log(text)
